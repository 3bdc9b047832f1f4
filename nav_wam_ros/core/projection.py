"""Panoramas as one wrapping cylindrical strip, of which the four 180° views are crops.

Forward is the centre column and left is to the left. Rows are evenly spaced in slope, the tangent
of the elevation.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array

Pixels = NDArray[np.uint8]

VIEWS = ("front", "left", "back", "right")


def column_bearings(count: int) -> Array:
    """The bearing (rad, left positive) at the centre of each of `count` columns."""
    return math.pi - (np.arange(count) + 0.5) * (math.tau / count)


def bearing_column(bearing: float, count: int) -> float:
    """Where `bearing` lies, from 0 at the left edge to `count` at the right edge."""
    return (math.pi - bearing) / math.tau % 1.0 * count


@dataclass(frozen=True)
class Projection:
    """A strip `width` pixels round, from the slope `top` down to the slope `bottom`."""

    width: int = 1536
    top: float = 1.0
    bottom: float = -1.75

    def __post_init__(self) -> None:
        if self.width % 4 or not 64 <= self.width <= 4096:
            raise NavWamError(f"width must be a multiple of 4 from 64 to 4096, not {self.width}")
        if not -3.0 <= self.bottom < 0.0 < self.top <= 3.0:
            raise NavWamError(
                f"top must be in (0, 3] and bottom in [-3, 0), not {self.top} and {self.bottom}"
            )

    @property
    def height(self) -> int:
        """The number of rows that makes pixels square at the horizon."""
        return round((self.top - self.bottom) * self.width / math.tau)

    def row_slopes(self) -> Array:
        """The slope at the centre of each row."""
        return self.top - (np.arange(self.height) + 0.5) * (self.top - self.bottom) / self.height

    def rays(self) -> Array:
        """Each pixel's direction (height, width, 3): ahead, left and up, one metre out."""
        bearing, slope = np.meshgrid(column_bearings(self.width), self.row_slopes())
        return np.stack([np.cos(bearing), np.sin(bearing), slope], axis=-1)


@dataclass(frozen=True)
class Strip:
    """RGB pixels (height, width, 3) all round the camera, and their projection."""

    pixels: Pixels
    projection: Projection

    def rolled(self, share: float) -> "Strip":
        """Moved to the right by `share` of the way round."""
        return Strip(np.roll(self.pixels, round(share * self.projection.width), 1), self.projection)

    def views(self) -> Pixels:
        """The four overlapping 180° views (4, height, width / 2, 3), in the order of VIEWS."""
        back_left, front_left, front_right, back_right = np.hsplit(self.pixels, 4)
        lefts = [front_left, back_left, back_right, front_right]
        views = np.empty((4, len(front_left), 2, *front_left.shape[1:]), np.uint8)
        for index, view in enumerate(views):
            view[:, 0], view[:, 1] = lefts[index], lefts[index - 1]
        return views.reshape(4, len(front_left), -1, 3)


def check_pixels(image: Pixels, kind: str) -> None:
    """Refuse anything but a uint8 RGB image. `kind` names it in the message."""
    if not isinstance(image, np.ndarray) or image.dtype != np.uint8 or image.shape[2:] != (3,):
        found = f"{image.dtype} {image.shape}" if isinstance(image, np.ndarray) else type(image)
        raise NavWamError(f"a {kind} must be a uint8 array of (height, width, 3), not {found}")


def is_two_to_one(width: int, height: int) -> bool:
    """Whether this is the shape of a panorama. An odd width may be a pixel off."""
    return height > 0 and abs(width - 2 * height) <= 1


def check_panorama(image: Pixels) -> None:
    """Refuse anything but a 2:1 uint8 RGB image."""
    check_pixels(image, "panorama")
    height, width = image.shape[:2]
    if not is_two_to_one(width, height):
        raise NavWamError(f"the image is {width}x{height}, but a 360° panorama must be 2:1")


def shrink(image: Pixels, width: int, height: int) -> Pixels:
    """Resize without aliasing. Exact halvings come first, as OpenCV is much faster at them."""
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        half = (image.shape[1] // 2, image.shape[0] // 2)
        image = np.asarray(cv2.resize(image, half, interpolation=cv2.INTER_AREA))
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR))


def sample_rows(image: Pixels, rows: Array) -> Pixels:
    """Interpolate `image` at the fractional `rows`, where 0.5 is the centre of the first."""
    rows = (rows - 0.5).clip(0, len(image) - 1)
    mixed = np.empty((len(rows), *image.shape[1:]), np.uint8)
    # Row by row, this is several times as fast as cv2.remap, and makes no large temporaries.
    for out, row in zip(mixed, rows.tolist(), strict=True):
        cv2.addWeighted(image[int(row)], 1 - row % 1, image[math.ceil(row)], row % 1, 0.0, out)
    return mixed


def project(panorama: Pixels, projection: Projection) -> Strip:
    """The strip of an equirectangular panorama."""
    check_panorama(panorama)
    height = projection.width // 2
    rows = (0.5 - np.arctan(projection.row_slopes()) / math.pi) * height
    return Strip(sample_rows(shrink(panorama, projection.width, height), rows), projection)


def unproject(strip: Strip) -> Pixels:
    """The 2:1 panorama of a strip, as wide as it is, and black where the strip has nothing."""
    top, bottom, height = strip.projection.top, strip.projection.bottom, strip.projection.width // 2
    slopes = np.tan((0.5 - (np.arange(height) + 0.5) / height) * math.pi)
    rows = (top - slopes.clip(bottom, top)) / (top - bottom) * strip.projection.height
    panorama = sample_rows(strip.pixels, rows)
    panorama[(slopes > top) | (slopes < bottom)] = 0
    return panorama
