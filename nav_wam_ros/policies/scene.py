"""The scene head: where the floor, the obstacles and the people are, from frozen features."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nav_wam_ros.policies.encoder import COLUMNS
from nav_wam_ros.policies.layers import RingBlock, mlp
from nav_wam_ros.policies.rays import MAX_RANGE, RAYS

CELLS = RAYS // COLUMNS
"""Each patch is read out as CELLS x CELLS cells."""


class Scene(NamedTuple):
    """Logits for each cell (B, rows, RAYS), then values for each ray (B, RAYS).

    `log_range` is of the nearest fixed thing. `presence` is the logit that a person is on the ray,
    and `log_distance` is that person's. Lengths are metres.
    """

    person: Tensor
    floor: Tensor
    log_range: Tensor
    presence: Tensor
    log_distance: Tensor

    @property
    def ranges(self) -> Tensor:
        """Metres to the nearest fixed thing."""
        return self.log_range.exp().clamp(max=MAX_RANGE)

    @property
    def people(self) -> Tensor:
        """Metres to the nearest person."""
        distance = self.log_distance.exp().clamp(max=MAX_RANGE)
        return torch.where(self.presence > 0, distance, MAX_RANGE)


def cells(patches: Tensor) -> Tensor:
    """(B, rows, columns, CELLS²) to (B, rows x CELLS, columns x CELLS)."""
    return F.pixel_shuffle(patches.permute(0, 3, 1, 2), CELLS)[:, 0]


class SceneHead(nn.Module):
    """People are found by a linear probe: it has too little room to learn the simulator's look."""

    def __init__(self, features: int, rows: int, width: int) -> None:
        super().__init__()
        self.person = nn.Linear(features, CELLS**2)
        self.patch = mlp(features, 96, CELLS**2 + 24)
        self.column = nn.Linear(rows * (24 + 2 * CELLS**2), width)
        self.height = mlp(1, 32, width)
        self.ring = nn.Sequential(*(RingBlock(width, reach) for reach in (1, 2, 1)))
        self.split = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, CELLS * 64))
        self.profile = nn.Linear(2 * rows * CELLS, 64)
        self.ray = mlp(64, 64, 3)

    def people(self, features: Tensor) -> Tensor:
        """The person logit of each cell, for features (B, rows, columns, C) at any zoom."""
        return cells(self.person(features))

    def forward(self, features: Tensor, camera_height: Tensor) -> Scene:
        """`features` is (B, rows, COLUMNS, C), and `camera_height` (B,) is in metres."""
        person = self.people(features)
        patches = self.patch(features)
        floor = cells(patches[..., : CELLS**2])
        profiles = torch.cat([person.detach(), floor], dim=1).sigmoid().transpose(1, 2)

        log_height = camera_height.log()[:, None]
        described = patches[..., CELLS**2 :].transpose(1, 2).flatten(2)
        columns = torch.cat([described, profiles.reshape(len(features), COLUMNS, -1)], dim=-1)
        columns = self.ring(self.column(columns) + self.height(2 * log_height)[:, None])
        rays = self.split(columns).view(len(features), RAYS, -1) + self.profile(profiles)
        log_range, presence, log_distance = self.ray(F.gelu(rays)).unbind(-1)
        return Scene(person, floor, log_range + log_height + 1, 4 * presence, log_distance + 1)
