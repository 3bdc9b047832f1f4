"""What crosses the wire."""

import array
import math

import numpy as np
import pytest

pytest.importorskip("nav_wam_ros.action", reason="ROS 2 or the built package is absent")

from geometry_msgs.msg import Pose, Quaternion
from nav_wam_ros.action import FollowPerson, ImageGoalNav
from rclpy.parameter import Parameter
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import Place, Target
from nav_wam_ros.core.status import Reason
from nav_wam_ros.nodes import messages
from nav_wam_ros.nodes.arguments import parameter_rule
from nav_wam_ros.nodes.images import read_image


@pytest.mark.parametrize(
    ("action", "others"), [(FollowPerson, ("GOAL_", "TIMEOUT")), (ImageGoalNav, ("PERSON_",))]
)
def test_the_error_codes_of_the_actions_are_the_executors(action, others):
    ends = set(Reason) - {Reason.PERSON_TOO_NEAR, Reason.SEARCHING}
    ends = {end for end in ends if not end.name.startswith(others)}
    assert {end: getattr(action.Result, end.name) for end in ends} == {e: e for e in ends}


@pytest.mark.parametrize("target", [None, Target(0.5, 2.0, 0.9), Place(0.5, 2.0, 0.9, -1.0, 7)])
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
    np.testing.assert_array_equal(read_image(image, 64), pixels)


@pytest.mark.parametrize(
    ("encoding", "width", "words"),
    [("16UC1", 64, "not one of rgb8"), ("rgb8", 48, "2:1"), ("rgb8", 64, "0 bytes")],
)
def test_a_raw_image_that_is_no_panorama_is_refused(encoding, width, words):
    with pytest.raises(NavWamError, match=words):
        read_image(Image(height=32, width=width, encoding=encoding, step=3 * width), 64)


def test_yaw_is_read_from_a_tilted_base_but_not_from_a_quaternion_of_zeros():
    x, y, z, w = Rotation.from_euler("ZYX", [2.5, 0.2, -0.1]).as_quat().tolist()
    assert messages.read_pose(Pose(orientation=Quaternion(x=x, y=y, z=z, w=w)))[2] == pytest.approx(
        2.5
    )
    assert math.isnan(messages.read_pose(Pose(orientation=Quaternion(w=0.0)))[2])
