"""Building blocks for signals that wrap round the robot."""

import math
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def mlp(*sizes: int) -> nn.Sequential:
    """Linear layers of the given sizes with GELU between them."""
    layers: list[nn.Module] = []
    for size_in, size_out in pairwise(sizes):
        layers += [nn.Linear(size_in, size_out), nn.GELU()]
    return nn.Sequential(*layers[:-1])


def bearings(count: int, like: Tensor) -> Tensor:
    """The `column_bearings` of `count` columns, made on the device of `like`."""
    steps = torch.arange(count, dtype=like.dtype, device=like.device)
    return math.pi - (steps + 0.5) * (math.tau / count)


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
