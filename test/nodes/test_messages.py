"""What crosses the wire."""

import array
import math

import cv2
import numpy as np
import pytest

pytest.importorskip("nav_wam_ros.action", reason="ROS 2 or the built package is absent")

from geometry_msgs.msg import Pose, Quaternion
from nav_wam_ros.action import FollowPerson, ImageGoalNav, InstructionNav
from rclpy.parameter import Parameter
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image, LaserScan

from nav_wam_ros.camera.images import fit_panorama
from nav_wam_ros.camera.raw import read_raw
from nav_wam_ros.camera.viewfinder import LIVE
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import TICK, Landmark, Place, Target
from nav_wam_ros.core.projection import Strip
from nav_wam_ros.core.status import Reason
from nav_wam_ros.nodes import messages
from nav_wam_ros.nodes.arguments import parameter_rule
from nav_wam_ros.nodes.packer import Packer
from nav_wam_ros.nodes.scanner import read_scan
from nav_wam_ros.nodes.settings import BitrateSettings
from nav_wam_ros.nodes.wiring import ScanSettings


@pytest.mark.parametrize(
    ("action", "others"),
    [
        (FollowPerson, ("GOAL_", "LANDMARK_", "TIMEOUT")),
        (ImageGoalNav, ("PERSON_", "LANDMARK_")),
        (InstructionNav, ("PERSON_", "GOAL_")),
    ],
)
def test_the_error_codes_of_the_actions_are_the_executors(action, others):
    ends = set(Reason) - {Reason.PERSON_TOO_NEAR, Reason.SEARCHING}
    ends = {end for end in ends if not end.name.startswith(others)}
    assert {end: getattr(action.Result, end.name) for end in ends} == {e: e for e in ends}


@pytest.mark.parametrize(
    "target",
    [
        None,
        Target(0.5, 2.0, 0.9),
        Place(0.5, 2.0, 0.9, -1.0, 7),
        Landmark(0.5, 2.0, 0.9, "red sofa", 0, 2),
    ],
)
def test_a_target_keeps_its_kind(target):
    assert messages.read_target(messages.target_message(target)) == target


def test_text_reaches_a_node_as_text(domain):
    import rclpy

    texts = ["123", "yes", "1e3", "null", "[a, b]", "a: b", "'\"", " $(x) ", "é 红 🚶", "a\nb" * 99]
    words = [word for n, text in enumerate(texts) for word in ("-p", parameter_rule(f"p{n}", text))]
    context = rclpy.Context()
    rclpy.init(args=["--ros-args", *words], context=context)
    node = rclpy.create_node("texts", context=context)
    values = [node.declare_parameter(f"p{n}", Parameter.Type.STRING) for n in range(len(texts))]
    node.destroy_node()
    context.shutdown()
    assert [value.value for value in values] == texts


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize(
    ("encoding", "order"),
    [("rgb8", [0, 1, 2]), ("bgr8", [2, 1, 0]), ("rgba8", [0, 1, 2, 0]), ("bgra8", [2, 1, 0, 0])],
)
def test_every_raw_encoding_gives_the_same_pixels(encoding, order, padding):
    pixels = np.random.default_rng(0).integers(0, 256, (32, 64, 3), np.uint8)
    rows = np.pad(pixels[..., order].reshape(32, -1), ((0, 0), (0, padding)))
    image = Image(height=32, width=64, encoding=encoding, step=rows.shape[1])
    image.data = array.array("B", rows.tobytes())
    np.testing.assert_array_equal(read_raw(image, fit_panorama(64)), pixels)


@pytest.mark.parametrize(
    ("encoding", "width", "words"),
    [("16UC1", 64, "not one of rgb8"), ("rgb8", 48, "2:1"), ("rgb8", 64, "0 bytes")],
)
def test_a_raw_image_that_is_no_panorama_is_refused(encoding, width, words):
    with pytest.raises(NavWamError, match=words):
        read_raw(Image(height=32, width=width, encoding=encoding, step=3 * width), fit_panorama(64))


def test_a_scan_is_turned_to_the_robot_and_its_special_values_are_understood():
    ranges = [0.9, math.nan, 2.0, math.inf, 0.0, 0.05, -math.inf]
    scan = LaserScan(angle_increment=math.pi / 4, range_min=0.1, ranges=ranges)
    points = read_scan(scan, ScanSettings(scan_x=0.5, scan_yaw=90.0))
    np.testing.assert_allclose(points, [[0.5, 0.9], [-1.5, 0.0], [0.6, 0.0]], atol=1e-6)
    points = read_scan(scan, ScanSettings(scan_upside_down=True, scan_min_range=1.0))
    np.testing.assert_allclose(points, [[0.0, -2.0]], atol=1e-6)


@pytest.mark.parametrize(
    ("ranges", "step"),
    [([], 0.1), ([1.0] * 20_001, 0.1), ([math.nan, 0.0], 0.1), ([1.0] * 9, 0.0), ([1.0], math.nan)],
)
def test_a_scan_that_shows_nothing_is_not_taken_for_a_clear_way(ranges, step):
    with pytest.raises(NavWamError):
        read_scan(LaserScan(angle_increment=step, ranges=ranges), ScanSettings())


def test_views_are_squeezed_only_when_they_exceed_the_bitrate():
    rng = np.random.default_rng(0)
    pixels = cv2.resize(rng.integers(0, 256, (40, 90, 3), np.uint8), (LIVE.width, LIVE.height))
    strip, pack = Strip(pixels, LIVE), Packer(BitrateSettings(1.3))
    for _ in range(2):
        capture = pack(strip)
        assert 0.8 < len(capture.compact.image.data) * 8 / TICK / 1.3e6 <= 1
        assert messages.read_views(capture.compact).projection.width == 1024
    assert capture.views == Packer()(strip).views
    assert not Packer(BitrateSettings(50.0))(strip).compact.width


def test_yaw_is_read_from_a_tilted_base_but_not_from_a_quaternion_of_zeros():
    x, y, z, w = Rotation.from_euler("ZYX", [2.5, 0.2, -0.1]).as_quat().tolist()
    assert messages.read_pose(Pose(orientation=Quaternion(x=x, y=y, z=z, w=w)))[2] == pytest.approx(
        2.5
    )
    assert math.isnan(messages.read_pose(Pose(orientation=Quaternion(w=0.0)))[2])
