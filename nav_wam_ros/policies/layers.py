"""Building blocks for signals that wrap round the robot."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nav_wam_ros.core.projection import column_bearings


def mlp(*sizes: int) -> nn.Sequential:
    """Linear layers of the given sizes with GELU between them."""
    layers: list[nn.Module] = []
    for size_in, size_out in pairwise(sizes):
        layers += [nn.Linear(size_in, size_out), nn.GELU()]
    return nn.Sequential(*layers[:-1])


def bearings(count: int, like: Tensor) -> Tensor:
    """The bearings of `count` columns, on the device of `like`."""
    return torch.from_numpy(column_bearings(count)).to(like)


class RingBlock(nn.Module):
    """A residual convolution over columns (B, columns, C) that reaches `reach` to either side."""

    def __init__(self, width: int, reach: int = 1) -> None:
        super().__init__()
        self.reach = reach
        self.norm = nn.LayerNorm(width)
        self.mix = nn.Linear(3 * width, width)
        self.out = nn.Linear(width, width)

    def forward(self, columns: Tensor) -> Tensor:
        x = self.norm(columns)
        x = torch.cat([x.roll(self.reach, 1), x, x.roll(-self.reach, 1)], dim=-1)
        update: Tensor = self.out(F.gelu(self.mix(x)))
        return columns + update
