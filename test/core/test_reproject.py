import math

import numpy as np
import pytest

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.projection import Projection, column_bearings, project, unproject
from nav_wam_ros.core.reproject import cut, paste


def compass(width=720):
    """A panorama whose colour is the unit vector of each pixel's direction."""
    ups = (0.5 - (np.arange(width // 2) + 0.5) / (width // 2)) * math.pi
    bearing, up = np.meshgrid(column_bearings(width), ups)
    vectors = np.stack([np.cos(up) * np.cos(bearing), np.cos(up) * np.sin(bearing), np.sin(up)], -1)
    return (128 + 120 * vectors).round().astype(np.uint8)


def gap(first, second):
    return np.abs(first.astype(float) - second).max()


@pytest.mark.parametrize("seed", range(12))
def test_a_cut_shows_the_directions_of_its_rays(seed):
    rng = np.random.default_rng(seed)
    bearing = (math.pi, -math.pi, 7.0)[seed] if seed < 3 else rng.uniform(-math.pi, math.pi)
    size = rng.integers(40, 120, 2).tolist()
    lens = Pinhole(*size, rng.uniform(0.5, 2.4), *rng.uniform(-0.8, 0.8, 2))
    x, y, z = np.moveaxis(lens.rays() / np.linalg.norm(lens.rays(), axis=-1, keepdims=True), -1, 0)
    turned = (x + 1j * y) * np.exp(1j * bearing)
    expected = 128 + 120 * np.stack([turned.real, turned.imag, z], -1)
    assert gap(cut(compass(), bearing, lens), expected) < 3


def test_a_small_cut_does_not_alias():
    stripes = np.zeros((1024, 2048, 3), np.uint8)
    stripes[:, ::2] = 200
    assert gap(cut(stripes, 0.3, Pinhole(64, 48)), 100) < 5


@pytest.mark.parametrize(
    ("size", "degrees"), [((640, 480), 90), ((90, 160), 50), ((200, 100), 130)]
)
def test_a_pasted_frame_is_that_part_of_the_strip(size, degrees):
    hfov, projection = math.radians(degrees), Projection(360)
    pasted = paste(cut(compass(), 0.0, Pinhole(*size, hfov)), hfov, projection).pixels
    inside = pasted.any(axis=-1)
    assert gap(pasted[inside], project(compass(), projection).pixels[inside]) < 4
    assert (inside.any(axis=0) == (np.abs(column_bearings(360)) < hfov / 2)).all()


def test_unproject_restores_what_the_strip_covers():
    restored = unproject(project(compass(), Projection(720)))
    # The strip reaches from 45 degrees up to 60.3 down, and a row is half a degree.
    assert gap(restored[90:301], compass()[90:301]) < 3
    assert restored.shape == (360, 720, 3)
    assert not restored[:90].any() and not restored[301:].any()


@pytest.mark.parametrize(
    ("frame", "hfov", "message"),
    [
        (np.zeros((48, 64), np.uint8), 1.5, "uint8 array"),
        (np.zeros((0, 64, 3), np.uint8), 1.5, "empty"),
        (np.zeros((48, 64, 3), np.uint8), math.nan, "hfov"),
        (np.zeros((48, 64, 3), np.uint8), math.pi, "hfov"),
    ],
)
def test_paste_refuses_bad_input(frame, hfov, message):
    with pytest.raises(NavWamError, match=message):
        paste(frame, hfov, Projection())
