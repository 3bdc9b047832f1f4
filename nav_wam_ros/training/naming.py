"""Teach the landmark head the kinds of things, in pictures and by their names."""

import numpy as np
import torch
import torch.nn.functional as F

from nav_wam_ros.policies.unitrack.landmarks import KINDS, LandmarkHead
from nav_wam_ros.policies.unitrack.wayfinding import name_prompt
from nav_wam_ros.sim.directions import names
from nav_wam_ros.training import labels
from nav_wam_ros.training.features import FeatureCache
from nav_wam_ros.training.scene import LabelledFrames
from nav_wam_ros.training.trainer import Losses, Trainer
from nav_wam_ros.training.vocabulary import THINGS

_FRAMES, _PLAIN_SHARE = 12, 0.15
_ADJECTIVES = ("big", "wooden", "small", "old")


def train_kinds(head: LandmarkHead, data: LabelledFrames, steps: int, trainer: Trainer) -> None:
    """Train `head.kinds`. Any part of a thing marks its cell, since many are thin or far."""

    def losses() -> Losses:
        frames = data[torch.randint(len(data), (_FRAMES,))]
        kinds = (frames.classes.long() - labels.FIRST_KIND + 1).clamp(min=0)
        # A row for each patch, with the 16 pixels of each of its four cells.
        pixels = (
            kinds.unflatten(1, (-1, 2, 4)).unflatten(4, (-1, 2, 4)).permute(0, 1, 4, 2, 5, 3, 6)
        )
        pixels = pixels.flatten(0, 2).flatten(1, 2).flatten(2)
        rows = pixels.flatten(1).any(1) | (
            torch.rand(len(pixels), device=kinds.device) < _PLAIN_SHARE
        )
        wanted = F.one_hot(pixels[rows], KINDS).sum(2).float()
        plain = torch.where(wanted[..., 0].sum(1) == 64, 0.4 / _PLAIN_SHARE, 0.4)
        wanted[..., 0] *= plain[:, None]
        features = F.dropout(frames.features.flatten(0, 2)[rows], 0.1)
        logits = head.kinds(features).unflatten(1, (KINDS, 4)).transpose(1, 2)
        return {"kinds": -(wanted * logits.log_softmax(-1)).sum() / wanted.sum()}

    trainer.fit("kinds", [(head.kinds, 3e-3)], losses, steps)


def train_naming(head: LandmarkHead, cache: FeatureCache, steps: int, trainer: Trainer) -> None:
    """Train `head.naming` on the train split's names, and on as many other things as `steps`."""
    known = [
        (name, 1 + index)
        for index, kind in enumerate(labels.KINDS)
        for name in names(kind, "train")
    ]
    known += [(f"{_ADJECTIVES[row % 4]} {name}", kind) for row, (name, kind) in enumerate(known)]
    pairs = known[:steps] + [(name, 0) for name in THINGS[:steps]]
    device = trainer.team.runtime.device
    texts = torch.from_numpy(np.stack([cache.text(name_prompt(name)) for name, _ in pairs])).to(
        device
    )
    kinds = torch.tensor([kind for _, kind in pairs], device=device)

    def losses() -> Losses:
        blurred = texts + 0.6 * torch.randn_like(texts) / texts.shape[1] ** 0.5
        return {"names": F.cross_entropy(head.kinds_of(blurred), kinds)}

    trainer.fit("naming", [(head.naming, 2e-2)], losses, steps)
