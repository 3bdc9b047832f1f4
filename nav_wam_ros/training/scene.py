"""Teach the scene head, on rendered frames."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.data.dataset import Clip
from nav_wam_ros.policies.encoder import BandConfig
from nav_wam_ros.policies.rays import MAX_RANGE, RAYS
from nav_wam_ros.policies.scene import SceneHead
from nav_wam_ros.policies.unitrack.clothes import GarmentProbe
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.sim.world import FIRST_PERSON, FIRST_THING, FLOOR
from nav_wam_ros.training.catalogue import Entry, spread
from nav_wam_ros.training.labels import LOWER, UPPER, band_classes, band_labels
from nav_wam_ros.training.table import Fields, Table
from nav_wam_ros.training.trainer import Losses, Trainer

BATCH = 24
_FAR = 10.0
"""The distance taught for a ray with nobody on it, so that a faint person reads as a far one."""


class _Frames(NamedTuple):
    features: Tensor
    camera_height: Tensor
    labels: Tensor
    classes: Tensor
    ranges: Tensor
    distances: Tensor


class LabelledFrames:
    """The frames of simulated clips, whose features are in the files `encoded`."""

    def __init__(
        self, name: str, encoded: dict[Entry, Path], config: BandConfig, trainer: Trainer
    ) -> None:
        self._features = Table([*encoded.values()])
        self._labels = trainer.table(name, [*encoded], lambda one: _labels(one.read(), config))
        self._device = trainer.team.runtime.device

    def __len__(self) -> int:
        return len(self._labels)

    def __getitem__(self, rows: Tensor) -> _Frames:
        (features,) = self._features.read(rows, "values")
        fields = features.float(), *self._labels.read(rows, *_Frames._fields[1:])
        return _Frames(*(field.to(self._device) for field in fields))


def _labels(clip: Clip, config: BandConfig) -> Fields:
    labels = band_labels(clip, config)
    distances = np.full((len(labels), RAYS), np.inf, np.float32)
    for frame, people, row in zip(labels, clip.people, distances, strict=True):
        for person in np.argsort(-people[:, 1]):
            counts = (frame == FIRST_PERSON + person).sum(0).reshape(RAYS, 2).sum(1)
            row[counts >= 3] = people[person, 1]
    heights = np.full(len(labels), clip.task.camera_height, np.float32)
    return dict(
        zip(
            _Frames._fields[1:],
            (heights, labels, band_classes(clip, labels, config), clip.ranges, distances),
            strict=True,
        )
    )


def _losses(head: SceneHead, frames: _Frames) -> Losses:
    scene = head(frames.features, frames.camera_height)
    person = F.avg_pool2d(
        ((frames.labels >= FIRST_PERSON) & (frames.labels < FIRST_THING)).float(), 2
    )
    floor = F.avg_pool2d((frames.labels == FLOOR).float(), 2)
    present = frames.distances.isfinite()

    ranges = frames.ranges.clamp(0.25, MAX_RANGE)
    range_error = F.smooth_l1_loss(scene.log_range, ranges.log(), beta=0.05, reduction="none")
    # What is near matters most, and to overlook it is worse than to imagine it.
    weight = (2 / ranges).clamp(max=2) * torch.where(scene.log_range > ranges.log(), 1.3, 1.0)
    distances = frames.distances.clamp(max=_FAR).log()
    distance_error = F.smooth_l1_loss(scene.log_distance, distances, beta=0.05, reduction="none")
    return {
        "person": 10 * F.binary_cross_entropy_with_logits(scene.person, person, 1 + 2 * person),
        "floor": 2 * F.binary_cross_entropy_with_logits(scene.floor, floor),
        "range": 4 * (range_error * weight).mean(),
        "presence": 2 * F.binary_cross_entropy_with_logits(scene.presence, present.float()),
        "distance": 12 * (distance_error * torch.where(present, 1.0, 0.003)).mean(),
    }


def _garment_loss(probe: GarmentProbe, frames: _Frames) -> Tensor:
    wanted = F.avg_pool2d(
        torch.stack([frames.classes == part for part in (UPPER, LOWER)], 1).float(), 2
    )
    return 20 * F.binary_cross_entropy_with_logits(probe(frames.features), wanted, 1 + wanted)


def train_scene(
    network: UniTrackNetwork, data: LabelledFrames, steps: int, rate: float, trainer: Trainer
) -> None:
    """Train the scene head and the garment probe, at `rate` times the usual learning rate."""

    def losses() -> Losses:
        frames = data[torch.randint(len(data), (BATCH,))]
        # Dropping whole channels keeps the head from leaning on the few that mark the simulator.
        kept = F.dropout(torch.ones_like(frames.features[:, :1, :1]), 0.04)
        frames = frames._replace(features=frames.features * kept)
        return _losses(network.scene, frames) | {
            "garments": _garment_loss(network.garments, frames)
        }

    groups = [(network.scene, 2.5e-3 * rate), (network.garments, 4e-3 * rate)]
    trainer.fit("scene", groups, losses, steps)


@torch.no_grad()
def score_scene(head: SceneHead, data: LabelledFrames) -> dict[str, float]:
    """Median relative errors of ranges within 3 m and of distances to people within 4 m."""
    ranges, distances = [], []
    for rows in spread(torch.arange(len(data))).split(BATCH):
        frames = data[rows]
        scene = head(frames.features, frames.camera_height)
        ranges.append((scene.ranges / frames.ranges)[frames.ranges < 3])
        distances.append((scene.log_distance.exp() / frames.distances)[frames.distances < 4])
    return {
        "range_error": float((torch.cat(ranges) - 1).abs().median()),
        "distance_error": float((torch.cat(distances) - 1).abs().median()),
    }
