"""The colours that people wear above and below the waist."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.policies.scene import CELLS, cells
from nav_wam_ros.policies.unitrack.colours import NAMES

LIKENESSES = 6
"""The size of what `Clothes.likeness` gives."""

_ENOUGH = 4.0


class GarmentProbe(nn.Module):
    """Marks tops and what is worn below. It is linear, like the probe for people."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.probe = nn.Linear(features, 2 * CELLS**2)

    def forward(self, features: Tensor) -> Tensor:
        """Logits (B, 2, rows, columns) for each cell, of features at any zoom."""
        return torch.stack([cells(part) for part in self.probe(features).chunk(2, -1)], dim=1)


@dataclass(frozen=True)
class Clothes:
    """Weighted `sums` (..., 2, TONES) of the `colours.tones` of two garments' pixels."""

    sums: Array

    @classmethod
    def by_column(cls, tones: Array, garments: Array) -> "Clothes":
        """Those in each column of `tones` (H, W, TONES), given probabilities at any size."""
        size = tones.shape[1::-1]
        # A high power keeps to the middle of a garment, and so leaves out what is behind it.
        weights = np.stack([cv2.resize(one, size) for one in garments], axis=-1) ** 3
        return cls(weights.transpose(1, 2, 0) @ tones.transpose(1, 0, 2))

    @property
    def amount(self) -> Array:
        """The pixels (..., 2) that show each garment."""
        return np.asarray(self.sums[..., : len(NAMES)].sum(-1))

    @property
    def means(self) -> Array:
        """The mean tones of each garment."""
        return self.sums / (self.amount[..., None] + 1e-9)

    def within(self, weights: Array) -> "Clothes":
        """Those of the columns that have `weights`, together."""
        return Clothes(np.tensordot(weights, self.sums, 1))

    def blended(self, other: "Clothes", rate: float) -> "Clothes":
        """Moved towards `other` by `rate`, or less for a garment that it hardly shows.

        A view counts for _ENOUGH pixels at most, so that near ones do not outweigh far ones.
        """
        seen, known = ((one.amount / _ENOUGH).clip(max=1.0)[:, None] for one in (other, self))
        return Clothes(
            _ENOUGH * ((1 - rate * seen) * known * self.means + rate * seen * other.means)
        )

    def likeness(self, other: "Clothes") -> Array:
        """For each garment: the overlap of the names, and the closeness of brightness and hue."""
        own, theirs, count = self.means, other.means, len(NAMES)
        gaps = own[..., count:] - theirs[..., count:]
        overlap = np.sqrt(own[..., :count] * theirs[..., :count]).sum(-1)
        hue = np.exp(-2 * np.hypot(gaps[..., 1], gaps[..., 2]))
        return np.concatenate([4 * overlap**2 - 2, np.exp(-2 * np.abs(gaps[..., 0])), 2 * hue], -1)

    def overlap(self, other: "Clothes") -> Array:
        """The lesser overlap (...) of the colours' names, in garments that both show; or NaN."""
        shown = np.minimum(self.amount, other.amount) > 0.02
        overlaps = np.sqrt(self.likeness(other)[..., :2] + 2) / 2
        return np.asarray(np.fmin.reduce(np.where(shown, overlaps, np.nan), axis=-1))
