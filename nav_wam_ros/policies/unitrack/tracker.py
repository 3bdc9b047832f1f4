"""The target head: the person's bearing and distance, or that they are not in view."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.core.plan import Target
from nav_wam_ros.core.projection import column_bearings
from nav_wam_ros.policies.layers import RingBlock, mlp
from nav_wam_ros.policies.rays import RAYS
from nav_wam_ros.policies.unitrack.appearance import CUES

_REACH = 5
"""Rays to either side of the best one that count as the same person."""


class TargetHead(nn.Module):
    """A small convolution round the robot, over the cues of `Appearance`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.cues = mlp(CUES, width, width)
        self.ring = nn.Sequential(*(RingBlock(width, reach) for reach in (1, 2, 4)))
        self.score = nn.Linear(width, 1)

    def forward(self, cues: Tensor) -> Tensor:
        """From cues (B, RAYS, CUES), logits for each ray and then one for "not in view"."""
        return F.pad(4 * self.score(self.ring(self.cues(cues)))[..., 0] - 4, (0, 1))

    def locate(self, cues: Array, log_distance: Array, odds: Array) -> Target:
        """The person's likeliest place in one frame, given more log `odds`. It may be unsure."""
        batch = torch.from_numpy(cues)[None].to(self.score.weight)
        logits = self(batch)[0].cpu()
        logits[:RAYS] += torch.from_numpy(odds)
        likely = logits.softmax(-1)[:RAYS].numpy()
        best = int(likely.argmax())
        offsets = torch.arange(-_REACH, _REACH + 1).numpy()
        near = (best + offsets) % RAYS
        confidence = float(likely[near].sum())
        weights = likely[near] / max(confidence, 1e-30)
        bearing = column_bearings(RAYS)[best] - weights @ offsets * math.tau / RAYS
        return Target(
            wrap_angle(float(bearing)), math.exp(weights @ log_distance[near]), confidence
        )
