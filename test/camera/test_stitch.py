import math
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from fisheye_rig import FACTORY, dual_fisheye
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from nav_wam_ros.camera.images import read_panorama
from nav_wam_ros.camera.lens import NOMINAL, parse_calibration, read_calibration
from nav_wam_ros.camera.settings import CameraSettings
from nav_wam_ros.camera.stitch import check_stitched
from nav_wam_ros.camera.viewfinder import LIVE, Viewfinder
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.projection import Projection, project, unproject

REAL = Path(__file__).parents[3] / "shared/real"
needs_real = pytest.mark.skipif(not REAL.is_dir(), reason="the real recordings are absent")

BEARINGS = (0, 33, 60, 84, 90, 96, 140, 180, -135, -96, -90, -84, -45)
MARKERS = [(bearing, elevation) for bearing in BEARINGS for elevation in (-40, 0, 25)]


def direction(bearing, elevation):
    bearing, elevation = np.radians(bearing), np.radians(elevation)
    flat = np.cos(elevation)
    return np.stack([flat * np.cos(bearing), flat * np.sin(bearing), np.sin(elevation)], axis=-1)


@pytest.fixture(scope="module")
def scene():
    """A grey panorama with a white spot at each of MARKERS."""
    steps = (np.arange(1440) + 0.5) / 4
    rays = direction(*np.meshgrid(180 - steps, 90 - steps[:720]))
    nearest = (rays @ direction(*np.transpose(MARKERS)).T).max(axis=-1)
    grey = 60 + 190 * np.exp((nearest - 1) / math.radians(0.7) ** 2)
    return np.repeat(grey.astype(np.uint8)[..., None], 3, axis=2)


@pytest.fixture(scope="module")
def frame(scene):
    return dual_fisheye(scene)


def worst_error(strip, turn=0):
    """Degrees between a marker and its spot in `strip`, which should be `turn` further left."""
    rays, errors = strip.projection.rays(), []
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    light = (strip.pixels[..., 0] - 100.0).clip(0)
    rays, light = rays[light > 0], light[light > 0]
    for bearing, elevation in MARKERS:
        truth = direction(bearing + turn, elevation)
        centre = (light * (rays @ truth > math.cos(math.radians(3)))) @ rays
        errors.append(math.degrees(math.acos(min(centre @ truth / np.linalg.norm(centre), 1))))
    return np.max(errors)


def calibrated(**options):
    viewfinder = Viewfinder(CameraSettings(fisheye=True, **options))
    viewfinder.calibrate(parse_calibration(FACTORY))
    return viewfinder


@pytest.mark.parametrize("lens", [NOMINAL[0], *parse_calibration(FACTORY)])
def test_the_lenses_give_another_units_radii(lens):
    radii = [1440 * lens.radius(math.radians(angle)) for angle in (30, 45, 60, 90, 95)]
    assert radii == pytest.approx([212.8, 325.2, 444.1, 680.0, 712.1], rel=0.01)


def test_markers_come_out_where_they_are_across_both_seams(frame):
    assert worst_error(calibrated()(frame)) < 0.1
    assert worst_error(calibrated()(cv2.resize(frame, (2880, 1440)))) < 0.1
    assert worst_error(Viewfinder(CameraSettings(fisheye=True))(frame)) < 1.0


def test_mountings_and_other_layouts_of_the_halves(scene, frame):
    assert worst_error(calibrated(camera_yaw=-30.1)(frame), -30.1) < 0.25
    assert worst_error(calibrated(front_lens="left")(frame), 180) < 0.1
    hanging = scene[::-1, ::-1].copy()
    assert worst_error(calibrated(upside_down=True, camera_yaw=90)(dual_fisheye(hanging)), 90) < 0.1
    left, right = np.hsplit(frame, 2)
    turned = np.hstack([np.rot90(left), np.rot90(right, -1)])
    assert worst_error(calibrated(left_lens_turn=-90, right_lens_turn=90)(turned)) < 0.1
    viewfinder = Viewfinder(CameraSettings(upside_down=True, camera_yaw=70))
    assert worst_error(viewfinder.panorama(hanging, lag=math.radians(20)), 50) < 0.1


def test_the_seam_fades_from_one_exposure_to_the_other():
    frame = np.repeat(np.array([100, 200], np.uint8), 720)[None, :, None] * np.ones(
        (720, 1, 3), "u1"
    )
    horizon = calibrated()(frame).pixels[round(LIVE.height / 2.75), :, 0].astype(int)
    at = {bearing: horizon[4 * (180 - bearing)] for bearing in (84, 90, 96, -84, -90, -96)}
    assert at == pytest.approx({84: 200, 90: 150, 96: 100, -84: 200, -90: 150, -96: 100}, abs=2)
    assert np.abs(np.diff(horizon)).max() <= 3


def test_a_view_agrees_with_ffmpegs_cylindrical_projection(scene):
    rng = np.random.default_rng(0)
    texture = cv2.resize(rng.integers(0, 255, (36, 72, 3), np.uint8), (1440, 720))
    projection = Projection(1440, 1.0, -1.0)
    views = Viewfinder(CameraSettings(fisheye=True), projection)
    views.calibrate(parse_calibration(FACTORY))
    for view, yaw in zip(views(dual_fisheye(texture)).views(), (0, -90, 180, 90), strict=True):
        graph = av.filter.Graph()
        options = f"e:cylindrical:h_fov=180:v_fov=90:yaw={yaw}:w=720:h={projection.height}"
        source = graph.add_buffer(width=1440, height=720, format="rgb24", time_base=1)
        graph.link_nodes(source, graph.add("v360", options), graph.add("buffersink")).configure()
        graph.push(av.VideoFrame.from_ndarray(texture, "rgb24"))
        theirs = graph.pull().to_ndarray(format="rgb24").astype(int)
        # Being half a degree off makes this 8.
        assert np.abs(view - theirs).mean() < 2.5


@needs_real
def test_a_real_frame_is_not_mirrored():
    frame, truth = (
        read_panorama(REAL / f"fisheye/air_lettered_boards{end}.jpg") for end in ("", "_stitched")
    )
    projection = Projection(256, 0.6, -0.6)
    ours = Viewfinder(CameraSettings(fisheye=True, camera_yaw=90), projection)(frame).pixels
    truth = project(truth, projection).pixels.ravel()
    mirrored = np.roll(ours[:, ::-1], 128, axis=1)
    assert np.corrcoef(ours.ravel(), truth)[0, 1] > 0.8
    assert np.corrcoef(mirrored.ravel(), truth)[0, 1] < 0.4


@needs_real
def test_real_fisheyes_are_told_from_real_panoramas():
    with pytest.raises(NavWamError, match="fisheye:=true"):
        check_stitched(read_panorama(REAL / "fisheye/air_lettered_boards.jpg"))
    for photo in (REAL / "people").glob("*.jpg"):
        check_stitched(read_panorama(photo, 256))


def test_a_dual_fisheye_is_never_taken_for_a_panorama(scene, frame):
    viewfinder = Viewfinder(CameraSettings())
    with pytest.raises(NavWamError, match="fisheye:=true"):
        viewfinder(frame)
    for panorama in (scene, scene // 20, 0 * scene, unproject(project(scene, LIVE))):
        assert viewfinder(panorama).projection == LIVE


def test_the_cameras_calibration_comes_before_a_files(tmp_path, frame):
    (tmp_path / "lens.txt").write_text(FACTORY)
    viewfinder = Viewfinder(CameraSettings(fisheye=True, calibration=str(tmp_path / "lens.txt")))
    assert viewfinder.calibrate(NOMINAL) == "camera" and worst_error(viewfinder(frame)) > 0.2
    assert viewfinder.calibrate(None) == "file" and worst_error(viewfinder(frame)) < 0.1
    assert Viewfinder(CameraSettings()).calibrate(None) == "nominal"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("form", ["{}", ' "{}"\r\n\r\n', "\u201c{}\u201d\u00a0\n"])
def test_a_calibration_file_as_it_is_saved(tmp_path, encoding, form):
    wrapped = FACTORY[:80] + "\n" + FACTORY[80:]
    (tmp_path / "lens.txt").write_bytes(form.format(wrapped).encode(encoding))
    assert read_calibration(tmp_path / "lens.txt") == parse_calibration(FACTORY)


@settings(derandomize=True, max_examples=200)
@given(st.integers(0, 39), st.one_of(st.floats().map(str), st.text(max_size=4)))
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_calibration_is_refused_or_still_a_fisheye(index, token):
    tokens = FACTORY.split("_")
    tokens[index] = token
    try:
        lenses = parse_calibration("_".join(tokens))
    except NavWamError:
        return
    assert all(0.4 < lens.radius(math.pi / 2) < 0.5 for lens in lenses)


def test_the_body_is_replaced_by_what_is_beside_it(tmp_path):
    panorama = np.full((720, 1440, 3), 90, np.uint8)
    panorama[520:], panorama[300:, :20], panorama[300:, -20:] = 255, 255, 255
    panorama[350:370, 700:740] = 200
    body = np.roll(cv2.dilate(panorama, np.ones((5, 5))) == 255, -360, axis=1)
    Image.fromarray(~body[..., 0]).resize((720, 360)).save(tmp_path / "plain.png")
    layer = np.dstack([0 * panorama, 255 * body[..., 0].astype(np.uint8)])
    Image.fromarray(layer).save(tmp_path / "layer.png")
    for name in ("plain.png", "layer.png"):
        mounted = CameraSettings(body_mask=str(tmp_path / name), camera_yaw=90)
        pixels = Viewfinder(mounted)(panorama).pixels
        assert (pixels.min(), pixels.max()) == (90, 200)


@pytest.mark.parametrize(
    ("pixels", "words"),
    [
        (np.zeros((50, 100), np.uint8), "hides the way ahead"),
        (np.full((50, 100), 120, np.uint8), "black on white"),
        (np.full((50, 50), 255, np.uint8), "50x50"),
    ],
)
def test_a_mask_that_cannot_be_meant_is_refused(tmp_path, pixels, words):
    Image.fromarray(pixels).save(tmp_path / "mask.png")
    with pytest.raises(NavWamError, match=f"mask.png: .*{words}"):
        Viewfinder(CameraSettings(body_mask=str(tmp_path / "mask.png")))
