"""Tells people apart by a small picture of each, and names the colours that they wear."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.projection import Pixels, Strip
from nav_wam_ros.policies.unitrack.colours import NAMES

ROWS, COLUMNS = 32, 12

_TRAITS = 16
_TALL = 1.9
"""Metres from the floor to the top of a portrait."""


def portraits(strip: Strip, bearings: Array, distances: Array, camera_height: float) -> Pixels:
    """Pictures (N, ROWS, COLUMNS, 3) of whoever stands at each bearing and distance."""
    projection, cell = strip.projection, _TALL / ROWS / 2
    heights = _TALL - (np.arange(2 * ROWS) + 0.5) * cell - camera_height
    across = (np.arange(2 * COLUMNS) + 0.5 - COLUMNS) * cell
    nearness = 1 / distances.clip(0.4)[:, None, None]
    angles = np.pi - bearings[:, None, None] + np.arctan(across * nearness)
    columns = angles / (2 * np.pi) * projection.width - 0.5
    rows = (projection.top - heights[:, None] * nearness) / (projection.top - projection.bottom)
    rows = (rows * projection.height - 0.5).clip(0, projection.height - 1)
    x, y = (
        one.reshape(-1, 2 * COLUMNS).astype(np.float32)
        for one in np.broadcast_arrays(columns, rows)
    )
    large = cv2.remap(strip.pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    small = cv2.resize(large, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.uint8).reshape(-1, ROWS, COLUMNS, 3)


def _evidence(traits: Tensor) -> Tensor:
    weighted, sureness = traits.unbind(-2)
    return (weighted**2 / (1 + sureness) - sureness.log1p()).sum(-1) / 2


def sameness(first: Tensor, second: Tensor) -> Tensor:
    """The log of how much likelier two sets of traits are from one person than from two.

    Each is a Gaussian measurement (..., 2, _TRAITS): its mean times its precision, and that
    precision. So what is hidden has no weight, and zeros say nothing either way.
    """
    return _evidence(first + second) - _evidence(first) - _evidence(second)


@dataclass(frozen=True)
class Looks:
    """The `traits` of portraits, and their `colours` (..., 2, NAMES) above and below the waist.

    Those are logits, as if all colours were worn equally often.
    """

    traits: Tensor
    colours: Tensor


class Recogniser(nn.Module):
    """Three convolutions. They see little but colours and their places, so real people suit too."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(6, 24, 1), nn.GELU()),
            *(nn.Conv2d(24, 32, 3, 2, 1), nn.GELU()),
            *(nn.Conv2d(32, 48, 3, 2, 1), nn.GELU()),
            *(nn.Flatten(), nn.Linear(48 * ROWS * COLUMNS // 16, 128), nn.GELU()),
            nn.Linear(128, 2 * _TRAITS + 2 * len(NAMES)),
        )

    def forward(self, pictures: Tensor) -> Looks:
        """From `portraits`, as numbers from 0 to 255."""
        levels = ((pictures + 12) / 90).log()
        hues = 3 * (levels - levels.mean(-1, keepdim=True))
        out = self.layers(torch.cat([levels, hues], dim=-1).permute(0, 3, 1, 2))
        mean, root, colours = out.split([_TRAITS, _TRAITS, 2 * len(NAMES)], dim=-1)
        traits = torch.stack([mean * root**2, root**2], dim=-2)
        return Looks(traits, colours.unflatten(-1, (2, -1)))

    def at(self, strip: Strip, bearings: Array, distances: Array, camera_height: float) -> Looks:
        """The looks of whoever stands at each bearing and distance, on the CPU."""
        pictures = torch.from_numpy(portraits(strip, bearings, distances, camera_height))
        looks = self(pictures.to(next(self.parameters())))
        return Looks(looks.traits.cpu(), looks.colours.cpu())
