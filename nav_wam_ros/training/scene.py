"""Teach the scene head, on rendered frames."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.policies.rays import MAX_RANGE, RAYS
from nav_wam_ros.policies.scene import SceneHead
from nav_wam_ros.sim.world import FIRST_PERSON, FLOOR
from nav_wam_ros.training.features import Encoded
from nav_wam_ros.training.fit import Losses, fit

_BATCH = 24
_FAR = 10.0
"""The distance taught for a ray with nobody on it, so that a faint person reads as a far one."""


class _Frames(NamedTuple):
    features: Tensor
    camera_height: Tensor
    labels: Tensor
    ranges: Tensor
    distances: Tensor


def _frames(picks: list[tuple[Encoded, int]], device: torch.device) -> _Frames:
    rows = []
    for encoded, frame in picks:
        labels, people = encoded.labels[frame], encoded.clip.people[frame]
        distances = np.full(RAYS, np.inf, np.float32)
        for person in np.argsort(-people[:, 1]):
            counts = (labels == FIRST_PERSON + person).sum(0).reshape(RAYS, 2).sum(1)
            distances[counts >= 3] = people[person, 1]
        arrays = (
            np.float32(encoded.clip.task.camera_height),
            labels,
            encoded.clip.ranges[frame],
            distances,
        )
        rows.append((encoded.features(frame), *map(torch.as_tensor, arrays)))
    return _Frames(*(torch.stack(field).to(device) for field in zip(*rows, strict=True)))


def _losses(head: SceneHead, frames: _Frames) -> Losses:
    scene = head(frames.features, frames.camera_height)
    person = F.avg_pool2d((frames.labels >= FIRST_PERSON).float(), 2)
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


def train_scene(head: SceneHead, clips: list[Encoded], steps: int, work: Path, seed: int) -> None:
    """Train `head` on random frames of `clips`."""
    device = next(head.parameters()).device
    picks = [(clip, frame) for clip in clips for frame in range(len(clip.labels))]

    def losses(step: int) -> Losses:
        chosen = torch.randint(len(picks), (_BATCH,)).tolist()
        frames = _frames([picks[index] for index in chosen], device)
        # Dropping whole channels keeps the head from leaning on the few that mark the simulator.
        kept = F.dropout(torch.ones_like(frames.features[:, :1, :1]), 0.04)
        return _losses(head, frames._replace(features=frames.features * kept))

    fit([(head, 2.5e-3)], losses, steps, work / "scene.pt", seed)


@torch.no_grad()
def score_scene(head: SceneHead, clips: list[Encoded]) -> dict[str, float]:
    """Median relative errors of ranges within 3 m and of distances to people within 4 m."""
    ranges, distances = [], []
    for clip in clips:
        picks = [(clip, frame) for frame in range(len(clip.labels))]
        frames = _frames(picks, next(head.parameters()).device)
        scene = head(frames.features, frames.camera_height)
        ranges.append((scene.ranges / frames.ranges)[frames.ranges < 3])
        distances.append((scene.log_distance.exp() / frames.distances)[frames.distances < 4])
    return {
        "range_error": float((torch.cat(ranges) - 1).abs().median()),
        "distance_error": float((torch.cat(distances) - 1).abs().median()),
    }
