"""One tick's image as the networks understand it, and a photo that is looked for in it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from torch import Tensor

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.projection import Pixels, Strip
from nav_wam_ros.policies.encoder import PATCH_DEGREES, BandConfig, band
from nav_wam_ros.policies.uninav.judge import Shape, Surroundings
from nav_wam_ros.policies.uninav.matcher import Keys, Queries
from nav_wam_ros.policies.uninav.resection import Belief, Frame

GREY_WIDTH = 864
"""Pixels round the grey band in which matches are sharpened."""


@dataclass(frozen=True)
class Photo:
    """A goal or keyframe: its patches as `queries`, and their image coordinates `places` (N, 2).

    `grey` is the image; for a panorama, its band. `prior` is what it alone says of its camera.
    `worth` (N,) sums to one, and is how much each patch says of the place once it lines up.
    """

    frame: Frame
    queries: Queries
    places: Array
    shape: Shape
    grey: Pixels
    prior: Belief
    worth: Array


def grey_band(strip: Strip, config: BandConfig) -> Pixels:
    """The band in grey, GREY_WIDTH pixels round."""
    height = round(config.rows * PATCH_DEGREES * GREY_WIDTH / 360)
    return np.asarray(cv2.cvtColor(band(strip, config.top, height, GREY_WIDTH), cv2.COLOR_RGB2GRAY))


def band_angles(where: Array, config: BandConfig) -> Array:
    """Bearing and elevation (..., 2) of the band's shares `where` (..., 2), as in `Peaks`."""
    return np.radians((180, config.top) - where * (360, config.rows * PATCH_DEGREES))


def grid_shares(rows: int, columns: int) -> Array:
    """The centres (rows, columns, 2) of a grid, as shares from the left and from the top."""
    centres = ((np.arange(count) + 0.5) / count for count in (columns, rows))
    return np.stack(np.meshgrid(*centres), axis=-1)


def photo_places(rows: int, columns: int, aspect: float) -> Array:
    """The image coordinates (rows, columns, 2) of a grid over a photo of this width per height."""
    return (1 - 2 * grid_shares(rows, columns)) * (min(aspect, 1), min(1 / aspect, 1))


@dataclass(frozen=True)
class View:
    """A strip's patches and `grey_band`, its depth with the `error` of each cell, and its rays."""

    config: BandConfig
    features: Tensor
    grey: Pixels
    keys: Keys
    around: Surroundings
    error: Array
    ranges: Tensor
    people: Tensor

    @property
    def log_distance(self) -> Array:
        """The depth of each cell."""
        return self.around.log_distance.cpu().numpy()

    def lift(self, where: Array, spread: Array) -> tuple[Array, Array]:
        """The points (N, 3) at the band's shares `where` (N, 2), and their `Matches.spread`.

        The columns of `spread` (N, 2, 2) are independent errors of bearing and elevation.
        """
        bearing, elevation = band_angles(where, self.config).T
        rows, columns = self.log_distance.shape
        cells = (np.clip(where[:, 1] * rows, 0, rows - 1), where[:, 0] % 1 * columns % columns)
        cell = tuple(index.astype(int) for index in cells)
        distance = np.exp(self.log_distance[cell])
        cos, sin, zero = np.cos(bearing), np.sin(bearing), 0 * bearing
        points = np.stack([cos, sin, np.tan(elevation)], axis=-1) * distance[:, None]
        turns = np.array([[-sin, zero], [cos, zero], [zero, np.cos(elevation) ** -2]])
        across = turns.transpose(2, 0, 1) @ spread * distance[:, None, None]
        along = points * (0.03 + math.sqrt(2) * self.error[cell])[:, None]
        return points, np.concatenate([across, along[..., None]], axis=-1)
