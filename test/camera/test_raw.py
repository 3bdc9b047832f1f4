from types import SimpleNamespace

import numpy as np
import pytest

from nav_wam_ros.camera.images import fit_panorama
from nav_wam_ros.camera.raw import read_raw

ORANGE = {"r": 200, "g": 120, "b": 40, "y": 132, "u": 81, "v": 169}


@pytest.mark.parametrize(
    ("encoding", "rows"),
    [
        ("yuv422", ["uyvy", "uyvy"]),
        ("yuv422_yuy2", ["yuyv", "yuyv"]),
        *((f"bayer_{one}8", [one[:2], one[2:]]) for one in ("rggb", "bggr", "gbrg", "grbg")),
    ],
)
def test_colours_that_pixels_share_survive_shrinking(encoding, rows):
    data = np.tile([[ORANGE[letter] for letter in row] for row in rows], (16, 32)).astype(np.uint8)
    step = data.shape[1]
    image = SimpleNamespace(encoding=encoding, width=64, height=32, step=step, data=data.tobytes())
    pixels = read_raw(image, fit_panorama(32))
    assert pixels.shape == (16, 32, 3)
    np.testing.assert_allclose(pixels[8, 16], (200, 120, 40), atol=3)
