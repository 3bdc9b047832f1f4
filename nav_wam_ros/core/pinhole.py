"""Ordinary cameras. Directions are x forward, y left and z up."""

import math
from dataclasses import dataclass

import numpy as np

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array


@dataclass(frozen=True)
class Pinhole:
    """`width` by `height` pixels that span `hfov`, tipped up by `pitch`, in radians.

    A positive `roll` lifts the camera's left side.
    """

    width: int
    height: int
    hfov: float = math.pi / 2
    pitch: float = 0.0
    roll: float = 0.0

    def __post_init__(self) -> None:
        if not 20 <= math.degrees(self.hfov) <= 150:
            raise NavWamError(f"hfov must be 20 to 150 degrees, not {math.degrees(self.hfov):g}")

    @property
    def focal(self) -> float:
        """The focal length in pixels."""
        return self.width / 2 / math.tan(self.hfov / 2)

    def axes(self) -> Array:
        """Rows: the camera's forward, left and up, in the level frame that shares its heading."""
        forward = np.array([math.cos(self.pitch), 0.0, math.sin(self.pitch)])
        left = np.array([0.0, 1.0, 0.0])
        up = np.cross(forward, left)
        cos, sin = math.cos(self.roll), math.sin(self.roll)
        return np.stack([forward, cos * left + sin * up, cos * up - sin * left])

    def rays(self) -> Array:
        """The direction (height, width, 3) of each pixel in that frame, at unit depth."""
        left, up = np.meshgrid(
            (self.width / 2 - 0.5 - np.arange(self.width)) / self.focal,
            (self.height / 2 - 0.5 - np.arange(self.height)) / self.focal,
        )
        return np.asarray(np.stack([np.ones_like(left), left, up], axis=-1) @ self.axes())

    def pixels(self, directions: Array) -> Array:
        """The (..., 2) column and row of `directions` (..., 3), from 0 at the top left corner.

        What lies behind the camera lands far outside the image.
        """
        local = directions @ self.axes().T
        depth = local[..., :1]
        centre = np.array([self.width, self.height]) / 2
        return np.where(depth > 1e-6, centre - self.focal * local[..., 1:] / depth.clip(1e-6), -1e6)
