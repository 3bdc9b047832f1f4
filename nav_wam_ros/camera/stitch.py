"""From a dual fisheye straight to the strip, through stored maps."""

import math

import cv2
import numpy as np

from nav_wam_ros.camera.lens import Calibration, Lens
from nav_wam_ros.camera.settings import CameraSettings
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.projection import Pixels, Projection, check_panorama, shrink

_BLEND = math.radians(5)
"""Both lenses count within this angle of the seam."""


class Stitcher:
    """Gives the pixels of `projection`, upright, with the front lens in the centre column."""

    def __init__(
        self, lenses: Calibration, settings: CameraSettings, projection: Projection
    ) -> None:
        self._side = side = projection.width // 2
        ahead, left, up = np.moveaxis(projection.rays(), -1, 0)
        rays = np.stack([-left, -up, ahead], axis=-1) / np.hypot(1, up)[..., None]
        rays *= (-1, -1, 1) if settings.upside_down else 1
        rays *= (-1, 1, -1) if settings.front_lens == "left" else 1
        on_left = _pixels(lenses[0], rays * (-1, 1, -1), settings.left_lens_turn, side)
        on_right = _pixels(lenses[1], rays, settings.right_lens_turn, side) + np.array([side, 0])

        beyond = np.arcsin(rays[..., 2]) / _BLEND
        is_right = beyond[..., None] > 0
        self._nearer = _maps(np.where(is_right, on_right, on_left))
        further = np.where(is_right, on_left, on_right)
        share = (0.5 - np.abs(beyond) / 2).clip(0).astype(np.float32)
        edges = np.flatnonzero(np.diff(share.any(axis=0), prepend=False, append=False))
        self._seams = [
            (seam, _maps(further[seam]), 1 - share[seam], share[seam].copy())
            for seam in (np.s_[:, start:stop] for start, stop in edges.reshape(-1, 2))
        ]

    def __call__(self, frame: Pixels) -> Pixels:
        """`frame` has the two square halves side by side, at any size."""
        check_panorama(frame)
        # OpenCV remaps four channels much faster than three.
        padded = cv2.cvtColor(shrink(frame, 2 * self._side, self._side), cv2.COLOR_RGB2RGBA)
        pixels = cv2.remap(padded, *self._nearer, cv2.INTER_LINEAR)
        for seam, maps, own, share in self._seams:
            other = cv2.remap(padded, *maps, cv2.INTER_LINEAR)
            pixels[seam] = cv2.blendLinear(pixels[seam], other, own, share)
        return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB))


def _pixels(lens: Lens, rays: Array, turn: float, side: int) -> Array:
    """Where `rays` fall in a half that has been turned clockwise by `turn` degrees."""
    cos, sin = math.cos(math.radians(turn)), math.sin(math.radians(turn))
    places = (lens.places(rays) - 0.5) @ np.array([[cos, sin], [-sin, cos]]) + 0.5
    return np.asarray((places * side - 0.5).clip(0, side - 1))


def _maps(pixels: Array) -> tuple[Array, Array]:
    x, y = np.moveaxis(pixels, -1, 0).astype(np.float32, order="C")
    return x, y


def check_stitched(frame: Pixels) -> None:
    """Refuse a 2:1 frame that is two lit discs on black.

    A panorama's top and bottom rows each show one point, and so cannot be lit only in places.
    """
    grey = cv2.resize(frame, (64, 32), interpolation=cv2.INTER_NEAREST_EXACT).max(axis=2)
    steps = (np.arange(32) - 15.5) / 16
    x, y = np.meshgrid(np.tile(steps, 2), steps)
    radius = np.hypot(x, y)
    corners, caps = grey[radius > 1.25], grey[(np.abs(y) > 0.85) & (radius < 0.96)]
    if corners.max() < min(40, caps.mean() / 3 - 3):
        raise NavWamError("the image is a dual fisheye: set fisheye:=true, or add --fisheye")
