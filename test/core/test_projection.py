import math

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import wrap_angle
from nav_wam_ros.core.projection import (
    VIEWS,
    Projection,
    bearing_column,
    column_bearings,
    project,
    shrink,
)

seeded = settings(derandomize=True, max_examples=30, deadline=None)
projections = st.builds(
    Projection, st.integers(32, 96).map(lambda n: 4 * n), st.floats(0.3, 3), st.floats(-3, -0.3)
)


def smooth_panorama(width):
    coarse = np.random.default_rng(0).integers(0, 256, (16, 32, 3), np.uint8)
    return cv2.resize(coarse, (width, width // 2), interpolation=cv2.INTER_CUBIC)


def direction_panorama(width):
    """Each pixel's colour is its unit vector (forward, left, up), from -1 at 0 to 1 at 255."""
    bearing, elevation = np.meshgrid(
        np.linspace(math.pi, -math.pi, 2 * width + 1)[1::2],
        np.linspace(math.pi / 2, -math.pi / 2, 2 * (width // 2) + 1)[1::2],
    )
    level = np.cos(elevation)
    vectors = np.stack([level * np.cos(bearing), level * np.sin(bearing), np.sin(elevation)], -1)
    return np.round((vectors + 1) * 127.5).astype(np.uint8)


def ffmpeg_v360(image, options):
    frame = av.VideoFrame.from_ndarray(image, "rgb24")
    graph = av.filter.Graph()
    source = graph.add_buffer(width=frame.width, height=frame.height, format="rgb24", time_base=1)
    graph.link_nodes(source, graph.add("v360", options), graph.add("buffersink")).configure()
    graph.push(frame)
    return graph.pull().to_ndarray(format="rgb24")


@pytest.mark.parametrize(("view", "yaw"), list(zip(VIEWS, (0, -90, 180, 90), strict=True)))
def test_views_match_ffmpegs_cylindrical_views(view, yaw):
    panorama, projection = smooth_panorama(1024), Projection(512, 1.0, -1.0)
    ours = project(panorama, projection).views()[VIEWS.index(view)]
    theirs = ffmpeg_v360(
        panorama, f"e:cylindrical:h_fov=180:v_fov=90:yaw={yaw}:w=256:h={projection.height}"
    )
    error = np.abs(ours.astype(int) - theirs).mean()
    assert error < 1.5
    assert error < np.abs(np.roll(ours, 1, axis=1).astype(int) - theirs).mean() / 2


@seeded
@given(projections, st.integers(400, 1100))
def test_every_pixel_shows_its_own_direction(projection, width):
    strip = project(direction_panorama(width), projection)
    x, y, z = np.moveaxis(strip.pixels / 127.5 - 1, -1, 0)
    assert strip.pixels.shape == (projection.height, projection.width, 3)
    assert np.abs(wrap_angle(np.arctan2(y, x) - column_bearings(projection.width))).max() < 0.06
    elevations = np.arctan(projection.row_slopes())[:, None]
    assert np.abs(np.arctan2(z, np.hypot(x, y)) - elevations).max() < 0.02


@seeded
@given(projections, st.integers(-400, 400))
def test_turning_the_camera_rolls_the_strip(projection, columns):
    panorama = smooth_panorama(2 * projection.width)
    turned = project(np.roll(panorama, 2 * columns, axis=1), projection)
    assert (turned.pixels == np.roll(project(panorama, projection).pixels, columns, axis=1)).all()


@seeded
@given(st.floats(-20, 20), st.integers(4, 4096))
def test_a_bearing_falls_in_the_column_that_is_nearest_to_it(bearing, count):
    column = bearing_column(bearing, count)
    assert 0 <= column <= count
    nearest = column_bearings(count)[int(column) % count]
    assert abs(wrap_angle(nearest - bearing)) <= math.pi / count + 1e-9


def test_forward_is_the_centre_and_left_is_to_the_left():
    assert [bearing_column(turn * math.pi / 2, 400) for turn in (1, 0, -1)] == [100, 200, 300]


@seeded
@given(st.integers(30, 120))
def test_shrinking_does_not_alias_fine_stripes(height):
    stripes = np.tile(np.array([0, 255], np.uint8)[:, None], (256, 256, 3))
    assert np.abs(shrink(stripes, 2 * height, height) - 127.5).max() < 1


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.zeros((480, 640, 3), np.uint8), "640x480.*2:1"),
        (np.zeros((0, 0, 3), np.uint8), "2:1"),
        (np.zeros((64, 128), np.uint8), "uint8 array"),
        (np.zeros((64, 128, 4), np.uint8), "uint8 array"),
        (np.zeros((64, 128, 3), np.float32), "float32"),
        ("photo.jpg", "str"),
    ],
)
def test_anything_but_a_panorama_is_refused(image, message):
    with pytest.raises(NavWamError, match=message):
        project(image, Projection())


@pytest.mark.parametrize("fields", [{"width": 1022}, {"top": -0.1}, {"bottom": math.nan}])
def test_an_impossible_projection_is_refused(fields):
    with pytest.raises(NavWamError, match=next(iter(fields))):
        Projection(**fields)
