"""Pinhole faces that cover a panorama, and the stored maps that join them into one image."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import cv2
import numpy as np

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.projection import Pixels, Projection, column_bearings

Vector = tuple[float, float, float]
Image = TypeVar("Image", Pixels, Array)


@dataclass(frozen=True)
class Face:
    """A pinhole view in the camera's frame (x forward, y left, z up).

    At unit depth it spans `side` to the left and right, and from `bottom` to `top` along `up`.
    """

    forward: Vector
    up: Vector
    side: float
    bottom: float
    top: float
    columns: int
    rows: int


class Lens:
    """Gives each of the `rays` (height, width, 3) its pixel in the face numbered `choice`."""

    def __init__(self, faces: Sequence[Face], rays: Array, choice: Array) -> None:
        self.faces = tuple(faces)
        self._x, self._y, self.stretch = np.zeros((3, *choice.shape), np.float32)
        """The horizontal distance of each pixel, for a unit of depth in its face."""
        first_row = 0
        for index, face in enumerate(faces):
            own = choice == index
            axes = np.array([face.forward, np.cross(face.forward, face.up), face.up])
            depth, right, up = axes @ rays[own].T
            row = (up / depth - face.bottom) / (face.top - face.bottom) * face.rows - 0.5
            column = (right / depth / face.side + 1) / 2 * face.columns - 0.5
            self._x[own] = column.clip(0, face.columns - 1)
            self._y[own] = row.clip(0, face.rows - 1) + first_row
            self.stretch[own] = np.hypot(*rays[own].T[:2]) / depth
            first_row += face.rows

    def join(self, images: Sequence[Image], interpolation: int = cv2.INTER_LINEAR) -> Image:
        """One image from those of the faces, which have their bottom row first."""
        return np.asarray(cv2.remap(np.concatenate(images), self._x, self._y, interpolation))


def _sides(band: Projection, width: int) -> list[Face]:
    """Front, left, back and right. A slope is √2 times steeper in a face's corner.

    A face has most pixels per radian at its edges, so its middle may have a little under `width`
    per turn.
    """
    focal = 0.9 * width / math.tau
    side, bottom, top = 1 + 1 / focal, band.bottom * math.sqrt(2), band.top * math.sqrt(2)
    columns, rows = math.ceil(2 * side * focal), math.ceil((top - bottom) * focal)
    forwards = ((1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0))
    return [Face(forward, (0, 0, 1), side, bottom, top, columns, rows) for forward in forwards]


def _rays(slopes: Array, width: int) -> tuple[Array, Array]:
    bearing, slope = np.meshgrid(column_bearings(width), slopes)
    rays = np.stack([np.cos(bearing), np.sin(bearing), slope], axis=-1)
    return rays, np.round(bearing / (math.pi / 2)) % 4


@lru_cache(maxsize=8)
def strip_lens(projection: Projection, width: int) -> Lens:
    """The lens of a cylindrical strip, rendered at `width` pixels round the horizon."""
    return Lens(_sides(projection, width), *_rays(projection.row_slopes(), projection.width))


@lru_cache(maxsize=2)
def panorama_lens(width: int) -> Lens:
    """The lens of an equirectangular image. Beyond the default strip it has fewer pixels."""
    band, height = Projection(), width // 2
    rays, choice = _rays(np.tan((0.5 - (np.arange(height) + 0.5) / height) * math.pi), width)
    faces = _sides(band, width)
    columns = faces[0].columns
    for sign, slope in ((1, band.top), (-1, band.bottom)):
        choice[rays[..., 2] / slope > 1] = len(faces)
        side = 1.02 / abs(slope)
        faces.append(Face((0, 0, sign), (1, 0, 0), side, -side, side, columns, columns // 2))
    return Lens(faces, rays, choice)


def pinhole_lens(pinhole: Pinhole) -> Lens:
    """The lens of an ordinary camera."""
    forward, _, up = map(tuple, pinhole.axes())
    side, top = pinhole.width / 2 / pinhole.focal, pinhole.height / 2 / pinhole.focal
    face = Face(forward, up, side, -top, top, pinhole.width, pinhole.height)
    return Lens([face], pinhole.rays(), np.zeros((pinhole.height, pinhole.width)))
