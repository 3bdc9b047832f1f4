"""The matcher: for each patch of a photo, where in the panorama it is, if anywhere."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nav_wam_ros.policies.layers import mlp
from nav_wam_ros.policies.uninav.patches import COLOURS

SPLIT = 2
"""Each patch of the panorama holds SPLIT x SPLIT spots to match with."""

LIKENESSES = 5

_PEAKS = 2
_TRAITS, _TRAIT_SIZE = LIKENESSES - 2, 24


class Queries(NamedTuple):
    """Patches to look for: unit vectors (N, C), `absent` logits (N,) and the judge's `traits`."""

    frozen: Tensor
    learned: Tensor
    absent: Tensor
    traits: Tensor


class Keys(NamedTuple):
    """A panorama's `frozen` patches (rows, columns, C), `learned` spots (spots, C) and `traits`."""

    frozen: Tensor
    learned: Tensor
    traits: Tensor


class Peaks(NamedTuple):
    """The likeliest spots of each query: `where` (N, peaks, 2), and their `chance` (N, peaks).

    `where` is the share of the band's width from the left, and of its height from the top.
    """

    where: Tensor
    chance: Tensor


class Matcher(nn.Module):
    """Similarity of the frozen features, which holds on real images, plus a learned correction."""

    def __init__(self, features: int, width: int, size: int) -> None:
        super().__init__()
        self.patch = nn.Linear(features - COLOURS, width)
        self.colour = mlp(COLOURS, 64, width)
        self.mix = nn.Sequential(nn.GELU(), nn.Linear(width, width))
        self.query = nn.Linear(width, size)
        self.spots = nn.Linear(width, SPLIT**2 * size)
        self.absent = mlp(width, 32, 1)
        self.traits = nn.Linear(width, _TRAITS * _TRAIT_SIZE)
        self.sharpness = nn.Parameter(torch.ones(2))

    def _describe(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        frozen = features[..., :-COLOURS]
        x = self.patch(frozen) + 2 * self.colour(features[..., -COLOURS:])
        x = x + self.mix(x)
        traits = self.traits(x).view(-1, _TRAITS, _TRAIT_SIZE)
        return F.normalize(frozen, dim=-1), x, F.normalize(traits, dim=-1)

    def queries(self, features: Tensor) -> Queries:
        """From the features (N, C) of some patches."""
        frozen, x, traits = self._describe(features)
        return Queries(frozen, F.normalize(self.query(x), dim=-1), self.absent(x)[:, 0], traits)

    def keys(self, features: Tensor) -> Keys:
        """From a panorama's features (rows, columns, C), at any zoom."""
        frozen, x, traits = self._describe(features)
        spots = self.query(x)[:, :, None] + self.spots(x).unflatten(-1, (SPLIT**2, -1)) / 2
        grid = spots.unflatten(2, (SPLIT, SPLIT)).transpose(1, 2).flatten(0, 3)
        return Keys(frozen, F.normalize(grid, dim=-1), traits)

    def forward(self, queries: Queries, keys: Keys) -> Tensor:
        """Logits (N, spots + 1): the spots row by row, and last that the patch is not in view."""
        rows, columns, _ = keys.frozen.shape
        frozen, learned = self.sharpness * self.sharpness.new_tensor([15.0, 25.0])
        coarse = (queries.frozen @ keys.frozen.flatten(0, 1).T - 0.6) * frozen
        fine = (queries.learned * learned) @ keys.learned.T
        logits = fine.view(-1, rows, SPLIT, columns, SPLIT) + coarse.view(-1, rows, 1, columns, 1)
        return torch.cat([logits.flatten(1), (0.8 + queries.absent[:, None] / 8) * learned], dim=1)

    def likenesses(self, queries: Queries, keys: Keys) -> Tensor:
        """Measures of order one (N, LIKENESSES, rows, columns) between queries and patches."""
        rows, columns, _ = keys.frozen.shape
        spots = keys.learned.view(rows, SPLIT, columns, SPLIT, -1).mean((1, 3)).flatten(0, 1)
        pairs = [
            queries.frozen @ keys.frozen.flatten(0, 1).T - 0.5,
            queries.learned @ spots.T - 0.5,
        ]
        traits = torch.einsum("ntc,ptc->ntp", queries.traits, keys.traits)
        both = torch.cat([5 * torch.stack(pairs, dim=1), 3 * traits - 1.5], dim=1)
        return both.view(-1, LIKENESSES, rows, columns)

    def peaks(self, queries: Queries, keys: Keys) -> Peaks:
        """Each peak is the centre of mass of three by three spots."""
        rows, columns = (SPLIT * size for size in keys.frozen.shape[:2])
        chances = self(queries, keys).softmax(-1)[:, :-1]
        near = torch.cartesian_prod(*[torch.arange(-1, 2, device=chances.device)] * 2)
        places, masses = [], []
        for _ in range(_PEAKS):
            best = chances.argmax(-1, keepdim=True)
            row, column = best // columns + near[:, 0], best % columns + near[:, 1]
            index = row.clamp(0, rows - 1) * columns + column % columns
            share = chances.gather(1, index) * ((row >= 0) & (row < rows)) + 1e-12
            chances = chances.scatter(1, index, 0.0)
            spots = torch.stack([(column + 0.5) / columns, (row + 0.5) / rows], dim=-1)
            masses.append(share.sum(-1))
            places.append((spots * share[..., None]).sum(1) / masses[-1][:, None])
        return Peaks(torch.stack(places, 1), torch.stack(masses, 1))
