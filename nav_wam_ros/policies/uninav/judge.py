"""The judge: how well a photo would fit the view, had it been taken from some pose.

From afar, a scene covers a few patches, and most of them match many places. So the judge sets the
photo's layout down at each pose, and compares what the view shows there, and how far away.
"""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nav_wam_ros.policies.encoder import PATCH_DEGREES, BandConfig
from nav_wam_ros.policies.layers import bearings, mlp
from nav_wam_ros.policies.scene import CELLS
from nav_wam_ros.policies.uninav.depth import elevations
from nav_wam_ros.policies.uninav.matcher import LIKENESSES

REACH = 7.0
"""Metres from the view within which poses are judged."""

_HIDDEN = 20


class Shape(NamedTuple):
    """Patches as `points` (N, 3): metres ahead, left and above ground, with their log `error`."""

    points: Tensor
    error: Tensor

    @classmethod
    def of_panorama(cls, around: "Surroundings", config: BandConfig) -> "Shape":
        """The patches of a view."""
        distance = F.avg_pool2d(around.log_distance[None], CELLS)[0].exp()
        bearing = bearings(distance.shape[1], distance)
        slope = torch.from_numpy(elevations(config, config.rows)).to(distance).tan()[:, None]
        parts = [
            distance * bearing.cos(),
            distance * bearing.sin(),
            distance * slope + around.height,
        ]
        return cls(
            torch.stack(parts, dim=-1).flatten(0, 1), distance.new_full([distance.numel()], 0.1)
        )


class Surroundings(NamedTuple):
    """A view's `log_distance` map, its `log_range` (RAYS,), and its camera's `height` (m)."""

    log_distance: Tensor
    log_range: Tensor
    height: float


def _wrapped(maps: Tensor) -> Tensor:
    return torch.cat([maps[..., -1:], maps, maps[..., :1]], dim=-1)


def _sample(maps: Tensor, across: Tensor, down: Tensor) -> Tensor:
    """`maps` (B, C, rows, columns) at (B, H) places from -1 to 1, as (B, C, H)."""
    columns = maps.shape[-1]
    grid = torch.stack([across * (columns / (columns + 2)), down], dim=-1)[:, None]
    return F.grid_sample(_wrapped(maps), grid, padding_mode="border", align_corners=False)[:, :, 0]


class Judge(nn.Module):
    """Both of its methods take `Matcher.likenesses` (N, LIKENESSES, rows, columns)."""

    def __init__(self, config: BandConfig) -> None:
        super().__init__()
        self._span = math.radians(config.rows * PATCH_DEGREES)
        self._middle = math.radians(config.top) - self._span / 2
        self.own = mlp(2 * LIKENESSES + 3, 32, _HIDDEN)
        self.there = nn.Parameter(torch.randn(_HIDDEN, LIKENESSES + 6) * 0.3)
        self.pose = mlp(2 * _HIDDEN + 3, 48, 48, 1)
        self.share = nn.Linear(2 * LIKENESSES + 3, 2)
        self.patch = mlp(2 * LIKENESSES, 32, 16)
        self.place = mlp(16, 32, 1)

    def familiarity(self, likenesses: Tensor) -> Tensor:
        """The logit that the photo is of this place at all."""
        logit: Tensor = self.place(self.patch(self._summary(likenesses)).mean(0))[0]
        return 3 * logit

    def _summary(self, likenesses: Tensor) -> Tensor:
        flat = likenesses.flatten(2)
        return torch.cat([flat.amax(-1), (3 * flat).logsumexp(-1) / 3 - 2], dim=-1)

    def forward(
        self, likenesses: Tensor, shape: Shape, around: Surroundings, poses: Tensor
    ) -> Tensor:
        """The log odds (H,) that the view gives each of `poses` (H, 3), in the camera's frame."""
        ahead, left, height = shape.points.T[..., None]
        cos, sin = poses[:, 2].cos(), poses[:, 2].sin()
        dx, dy = ahead * cos - left * sin, ahead * sin + left * cos
        x, y = poses[:, 0] + dx, poses[:, 1] + dy
        far, near = (x * x + y * y + 0.01).sqrt(), ahead.hypot(left)
        across = torch.atan2(y, x) / -math.pi
        down = (self._middle - ((height - around.height) / far).atan()) / (self._span / 2)
        depth = _sample(around.log_distance[None, None], across.view(1, -1), down.view(1, -1))
        behind = far.log() - depth.view_as(far)
        geometry = [
            (3 * behind).tanh(),
            1 / (1 + 25 * behind * behind),
            far.log() - 1,
            (far / near).log().abs(),
            (x * dx + y * dy) / (far * near),
            (4 * down.abs() - 4).clamp(0, 1),
        ]
        there = torch.cat([_sample(likenesses, across, down), torch.stack(geometry, dim=1)], dim=1)
        alone = [self._summary(likenesses), near.log() - 1, height.clamp(max=3) - 1]
        own = torch.cat([*alone, 3 * shape.error[:, None]], dim=-1)
        hidden = torch.baddbmm(self.own(own)[..., None], self.there.expand(len(own), -1, -1), there)
        pooled = (2 * self.share(own)).softmax(0).T @ hidden.relu_().flatten(1)

        bearing = torch.atan2(poses[:, 1], poses[:, 0])[None] / -math.pi
        distance = (poses[:, :2].norm(dim=-1) + 0.1).log()
        past = distance - _sample(around.log_range[None, None, None], bearing, 0 * bearing)[0, 0]
        spot = torch.stack([distance, past.clamp(-1, 1), (6 * past).tanh()])
        score: Tensor = self.pose(torch.cat([3 * pooled.view(2 * _HIDDEN, -1), spot]).T)[:, 0]
        return 3 * score
