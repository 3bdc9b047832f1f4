"""Encoded images of a simulated place, with their true geometry. World frame, metres."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.core.geometry import relative
from nav_wam_ros.policies.scene import CELLS
from nav_wam_ros.policies.uninav.view import photo_places


@dataclass(frozen=True, eq=False)
class Shot:
    """An image's `features` (rows, columns, C), and the position of the camera, `eye` (3,).

    `points` (rows x CELLS, columns x CELLS, 3) are where its cells lie; NaN is black.
    """

    features: Tensor
    eye: Tensor
    points: Tensor

    @cached_property
    def patch_points(self) -> Tensor:
        """Where the middle of each patch lies, (patches, 3)."""
        middle = slice(CELLS // 2 - 1, CELLS // 2 + 1)
        cells = self.points.unflatten(0, (-1, CELLS)).unflatten(2, (-1, CELLS))[
            :, middle, :, middle
        ]
        offsets = cells.transpose(1, 2).flatten(0, 1).flatten(1, 2) - self.eye
        # A mean of the points would hang in the air where the patch lies on an edge.
        distance = offsets.norm(dim=-1).median(dim=1).values[:, None]
        rays = F.normalize(F.normalize(offsets, dim=-1).mean(1), dim=-1)
        return torch.addcmul(self.eye, rays, distance)

    @cached_property
    def places(self) -> Tensor:
        """The image coordinates (patches, 2) of a photo's patches."""
        rows, columns, _ = self.features.shape
        return torch.from_numpy(photo_places(rows, columns, columns / rows)).flatten(0, 1).float()

    @cached_property
    def _forward(self) -> Tensor:
        return F.normalize(F.normalize(self.points - self.eye, dim=-1).mean((0, 1)), dim=0)

    @cached_property
    def camera(self) -> Tensor:
        """A photo's `Layout.camera`."""
        along = F.normalize(self.patch_points - self.eye, dim=-1) @ self._forward
        focal = self.places.norm(dim=-1).sum() / along.clamp(max=1).acos().tan().sum()
        return torch.stack([self.eye[2], self._forward[2].asin(), focal.log()])

    @property
    def heading(self) -> float:
        """The way that the camera faced."""
        return math.atan2(self._forward[1], self._forward[0])


@dataclass(frozen=True, eq=False)
class Panorama(Shot):
    """A shot all round, with the `yaw` of its centre column."""

    yaw: float

    @property
    def heading(self) -> float:
        """The way that the centre column faced."""
        return self.yaw

    def pose_of(self, shot: Shot) -> Tensor:
        """Where `shot` was taken, from here."""
        here, there = (np.array([*one.eye[:2].tolist(), one.heading]) for one in (self, shot))
        return torch.from_numpy(relative(here, there)).float()
