"""The depth head: how far away each cell of the band is."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.policies.encoder import PATCH_DEGREES, BandConfig
from nav_wam_ros.policies.layers import mlp
from nav_wam_ros.policies.scene import CELLS, Scene

MAX_DEPTH = 40.0
"""Metres. The sky counts as this far."""


class Depth(NamedTuple):
    """For each cell (B, rows x CELLS, RAYS): log horizontal metres, and its expected error."""

    log_distance: Tensor
    error: Tensor


def elevations(config: BandConfig, count: int) -> Array:
    """The elevation (rad) at the centre of each of `count` rows of the band."""
    step = config.rows * PATCH_DEGREES / count
    return np.radians(config.top - (np.arange(count) + 0.5) * step)


class DepthHead(nn.Module):
    """Floor cells lie on the floor's plane. The rest are placed relative to the scene's ranges."""

    def __init__(self, config: BandConfig, features: int, width: int) -> None:
        super().__init__()
        self._drops = -np.tan(elevations(config, config.rows * CELLS))
        self.patch = nn.Linear(features, width)
        self.scene = nn.Conv2d(3, width, CELLS, CELLS)
        self.row = nn.Parameter(torch.randn(width, config.rows, 1) * 0.2)
        self.height = mlp(1, 32, width)
        self.blocks = nn.ModuleList(nn.Conv2d(width, width, 3, dilation=d) for d in (1, 2, 1, 1))
        self.cells = nn.Conv2d(width, 3 * CELLS**2, 1)

    def forward(self, features: Tensor, scene: Scene, camera_height: Tensor) -> Depth:
        """`features` is (B, rows, COLUMNS, C), and `camera_height` (B,) is in metres."""
        drops = torch.from_numpy(self._drops).to(features)[:, None]
        plane = (camera_height[:, None, None] / drops.clamp(min=1e-3)).clamp(max=MAX_DEPTH).log()
        ranges, plane, floor = torch.broadcast_tensors(scene.log_range[:, None], plane, scene.floor)
        x = self.patch(features).permute(0, 3, 1, 2) + self.row
        x = x + self.scene(torch.stack([ranges - 1, (plane - ranges).tanh(), floor.sigmoid()], 1))
        x = x + self.height(2 * camera_height.log()[:, None])[..., None, None]
        for block in self.blocks:
            assert isinstance(block, nn.Conv2d)
            reach = block.dilation[0]
            wrapped = F.pad(F.gelu(x), (reach, reach, 0, 0), "circular")
            x = x + block(F.pad(wrapped, (0, 0, reach, reach)))
        beyond, flat, error = F.pixel_shuffle(self.cells(F.gelu(x)), CELLS).unbind(1)
        log_distance = torch.lerp(ranges + beyond, plane, (floor + flat).sigmoid())
        return Depth(log_distance, 0.02 + F.softplus(error - 2))
