"""Teach the recogniser, on line-ups that are rendered for it."""

import math
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.core.projection import Pixels, bearing_column
from nav_wam_ros.policies.unitrack.colours import NAMES
from nav_wam_ros.policies.unitrack.recogniser import Recogniser, portraits, sameness
from nav_wam_ros.sim.lineup import PEOPLE, Shot, lineup
from nav_wam_ros.sim.render.outfits import alike
from nav_wam_ros.sim.render.paint import Rng
from nav_wam_ros.sim.world import FIRST_PERSON
from nav_wam_ros.training.recipe import FollowerRecipe
from nav_wam_ros.training.table import Fields
from nav_wam_ros.training.trainer import Losses, Trainer

_STEPS_PER_LINEUP = 16
_TAKES, _KEPT, _DRAWN, _LINEUPS = 5, 24, 4, 8
"""Portraits of each sighting, of each person in the table and in a batch; line-ups in a batch."""
_ALIKE = torch.tensor([[alike(first, second) for first in NAMES] for second in NAMES])


def _takes(shot: Shot, rng: Rng) -> list[tuple[int, Pixels]]:
    """Portraits at places as they are misjudged, each with who is in its middle."""
    bearings, distances = shot.places.repeat(_TAKES, axis=0).T
    count, width = len(bearings), shot.labels.shape[1]
    bearings = bearings + np.arctan(rng.uniform(-0.22, 0.22, count) / distances)
    distances = distances * np.exp(rng.normal(0.0, rng.choice([0.08, 0.08, 0.25], count)))
    height = shot.camera_height * math.exp(rng.normal(0.0, 0.08))
    shown = np.stack([(shot.labels == FIRST_PERSON + one).sum(0) for one in range(PEOPLE)], axis=1)
    takes = []
    pictures = portraits(shot.strip, bearings, distances, height)
    for index, (picture, bearing) in enumerate(zip(pictures, bearings, strict=True)):
        counts = shown.take(int(bearing_column(bearing, width)) + np.arange(-1, 2), 0, mode="wrap")
        who = int(counts.sum(0).argmax())
        # Someone far nearer than was judged fills the portrait, and the scene head would know.
        if counts[:, who].sum() >= 12 and shot.places[who, 1] > 0.6 * distances[index]:
            takes.append((who, picture))
    return takes


def _lineup(assets: Path | None, seed: int) -> Fields:
    """One row: each person's `portraits`, their `colours`, and whether they were `seen`."""
    rng, shots = np.random.default_rng(torch.initial_seed()), list(lineup(seed, assets))
    takes = [take for shot in shots for take in _takes(shot, rng)]
    own = [[picture for who, picture in takes if who == one] for one in range(PEOPLE)]
    kept = [
        np.resize(rng.permutation(one or [takes[0][1]]), (_KEPT, *takes[0][1].shape)) for one in own
    ]
    return {
        "portraits": [kept],
        "colours": [[(NAMES.index(one.top), NAMES.index(one.bottom)) for one in shots[0].outfits]],
        "seen": [[len(one) >= 2 * _TAKES for one in own]],
    }


def _relit(pictures: Tensor) -> Tensor:
    """Each of `pictures` (..., H, W, 3) under another light, and perhaps mirrored."""
    shape = (*pictures.shape[:-3], 1, 1)
    gain = (0.2 * torch.randn(*shape, 1) + 0.04 * torch.randn(*shape, 3)).exp()
    grey = pictures.mean(-1, keepdim=True)
    pictures = (grey + (pictures - grey) * (0.65 + 0.45 * torch.rand(*shape, 1))) * gain
    return torch.where(torch.rand(*shape, 1) < 0.5, pictures.flip(-2), pictures).clamp(0, 255)


def train_recogniser(
    head: Recogniser, recipe: FollowerRecipe, assets: Path | None, trainer: Trainer
) -> None:
    """Train `head` to know a portrait from the mean of other ones, among people of one line-up."""
    steps, first = recipe.recogniser_steps, recipe.seed * 10**6
    seeds = range(first, first + math.ceil(steps / _STEPS_PER_LINEUP))
    table = trainer.table("lineups", seeds, partial(_lineup, assets))
    device = trainer.team.runtime.device
    usual = F.one_hot(table.column("colours"), len(NAMES)).sum((0, 1)).add(1).log().to(device)

    def losses() -> Losses:
        drawn = table.read(torch.randint(len(table), (_LINEUPS,)), "portraits", "colours", "seen")
        pictures = drawn[0][:, :, torch.randperm(_KEPT)[:_DRAWN]].float()
        # Exchanging the channels dresses everyone anew, in colours that have no label.
        named = _LINEUPS // 2
        pictures[named:] = pictures[named:, ..., torch.randperm(3)]
        looks = head(_relit(pictures).flatten(0, 2).to(device))
        colours, seen = drawn[1].to(device), drawn[2].to(device)

        traits = looks.traits.unflatten(0, pictures.shape[:3])
        mean = (traits.sum(2, keepdim=True) - traits) / (_DRAWN - 1)
        memories = mean if torch.rand(()) < 0.7 else traits.roll(1, 2)
        logits = sameness(traits[:, :, None], memories[:, None])
        same = torch.eye(PEOPLE, dtype=torch.bool, device=device)
        shared = _ALIKE.to(device)[colours[:, :, None], colours[:, None]]
        both = seen[:, :, None] & seen[:, None]
        # Those who share one colour matter most. Those who share both cannot be told apart.
        others = both * ~shared.all(-1) * (1 + 2 * shared.any(-1))
        naming = looks.colours.unflatten(0, pictures.shape[:3])[:named] + usual
        wanted = colours[:named, :, None].expand(-1, -1, _DRAWN, -1)
        errors = F.cross_entropy(naming.movedim(-1, 1), wanted, reduction="none").mean((2, 3))
        return {
            "same": _mean(F.softplus(-logits).mean(-1), both & same),
            "other": _mean(F.softplus(logits).mean(-1), others),
            "colours": _mean(errors, seen[:named]) / 2,
        }

    trainer.fit("recognising", [(head, 3e-3)], losses, steps)


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)
