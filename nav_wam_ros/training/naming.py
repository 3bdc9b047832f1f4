"""Teach the landmark head the kinds of things, in pictures and by their names."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.policies.encoder import ZOOM, BandConfig
from nav_wam_ros.policies.unitrack.landmarks import KINDS, LandmarkHead
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.policies.unitrack.wayfinding import name_prompt
from nav_wam_ros.training import labels
from nav_wam_ros.training.catalogue import Entry
from nav_wam_ros.training.features import FAR_SHIFT, FeatureCache
from nav_wam_ros.training.table import Fields
from nav_wam_ros.training.trainer import Losses, Trainer
from nav_wam_ros.training.vocabulary import THINGS, train_names

_BLOCKS, _BLOCK, _PLAIN_SHARE = 64, 24, 0.15
_ADJECTIVES = ("big", "wooden", "small", "old")


def _cells(kinds: Tensor, zoom: int) -> Tensor:
    """For each patch of `kinds` (T, H, W), the 16 pixels of each of its four cells."""
    kinds = kinds.repeat_interleave(zoom, 1).repeat_interleave(zoom, 2)
    pixels: Tensor = (
        kinds.unflatten(1, (-1, 2, 4)).unflatten(4, (-1, 2, 4)).permute(0, 1, 4, 2, 5, 3, 6)
    )
    return pixels.flatten(0, 2).flatten(1, 2).flatten(2)


def _patches(cache: FeatureCache, config: BandConfig, entry: Entry) -> Fields:
    """Blocks of a clip's patches at both zooms: all with a thing's edge, and some of the others."""
    clip = entry.read()
    classes = labels.band_classes(clip, labels.band_labels(clip, config), config)
    kinds = (torch.from_numpy(classes).long() - labels.FIRST_KIND + 1).clamp(min=0)
    rows, side = config.far_rows, 8 // ZOOM
    far = kinds[:, side * rows.start : side * rows.stop].roll(round(FAR_SHIFT * kinds.shape[2]), 2)
    pixels = torch.cat([_cells(kinds, 1), _cells(far, ZOOM)])
    features = torch.cat([one.flatten(0, 2) for one in (cache.features(clip), cache.far(clip))])
    least, most = pixels.flatten(1).aminmax(dim=1)
    chance = torch.where(most == 0, _PLAIN_SHARE, torch.where(least == most, 0.4, 1.0))
    kept = torch.nonzero(torch.rand(len(chance)) < chance)[:, 0]
    kept = kept[torch.randperm(len(kept))][: len(kept) // _BLOCK * _BLOCK].view(-1, _BLOCK)
    return {"features": features.cpu()[kept].half(), "pixels": pixels[kept].byte()}


def train_kinds(
    network: UniTrackNetwork,
    cache: FeatureCache,
    entries: Sequence[Entry],
    steps: int,
    trainer: Trainer,
) -> None:
    """Train the landmark head's `kinds`. Any part of a thing marks its cell, as many are thin."""
    table = trainer.table("things", entries, partial(_patches, cache, network.config))
    head, device = network.landmarks.kinds, trainer.team.runtime.device

    def losses() -> Losses:
        drawn = table.read(torch.randint(len(table), (_BLOCKS,)), "features", "pixels")
        features, pixels = (one.flatten(0, 1).to(device) for one in drawn)
        wanted = torch.zeros(*pixels.shape[:2], KINDS, device=device)
        wanted.scatter_add_(2, pixels.long(), torch.ones_like(pixels, dtype=wanted.dtype))
        wanted[..., 0] *= torch.where(pixels.flatten(1).any(1), 0.4, 0.4 / _PLAIN_SHARE)[:, None]
        logits = head(F.dropout(features.float(), 0.1)).unflatten(1, (KINDS, 4)).transpose(1, 2)
        return {"kinds": -(wanted * logits.log_softmax(-1)).sum() / wanted.sum()}

    trainer.fit("kinds", [(head, 3e-3)], losses, steps)


def train_naming(head: LandmarkHead, cache: FeatureCache, steps: int, trainer: Trainer) -> None:
    """Train `head.naming` on the train split's names, and on as many other things as `steps`."""
    known = [
        (name, 1 + index) for index, kind in enumerate(labels.KINDS) for name in train_names(kind)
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
