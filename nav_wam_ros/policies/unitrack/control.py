"""The action head: from what lies round the robot to a chunk of waypoints.

It first picks a direction and then draws the chunk for that direction. Plain regression would
average the ways left and right of an obstacle, and hit it.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nav_wam_ros.core.plan import WAYPOINTS
from nav_wam_ros.policies.layers import RingBlock, bearings, mlp
from nav_wam_ros.policies.rays import MAX_RANGE, RAYS, free_run
from nav_wam_ros.policies.unitrack.reckoning import CONTEXT_MIRROR, GROUNDED

DIRECTIONS = 36


class Situation(NamedTuple):
    """What the policy makes of one tick.

    `ranges` and `people` are (B, RAYS): metres to the nearest fixed thing and person, left to right
    as in the strip. `context` is a batch of `Reckoning.context`.
    """

    ranges: Tensor
    people: Tensor
    context: Tensor

    @property
    def target(self) -> Tensor:
        """The person's (B, 2) position in metres, no further than 5 m."""
        return self.context[:, :2] * 2


class Action(NamedTuple):
    """Normalised `waypoints` (B, K, 3), logits, and the `state` (B, C) that they were read from."""

    waypoints: Tensor
    directions: Tensor
    arrived: Tensor
    state: Tensor
    hold: Tensor | None = None

    @property
    def chunk(self) -> Tensor:
        """The waypoints to drive. To `hold` is to stand quite still, as regression never does."""
        assert self.hold is not None
        return self.waypoints * (self.hold <= 0)[:, None, None]


class ActionHead(nn.Module):
    """Convolutions round the robot, then a three-layer MLP for the chunk."""

    def __init__(self, width: int, state: int, language: int, grounded: bool = True) -> None:
        """Unless it is `grounded`, only the language model can tell it where the target is."""
        super().__init__()
        self._hidden = 0 if grounded else GROUNDED
        self.rays = nn.Linear(5 * RAYS // DIRECTIONS + 5, width)
        self.context = mlp(len(CONTEXT_MIRROR), 128, 128)
        self.spread = nn.Linear(128, width)
        self.ring = nn.Sequential(*(RingBlock(width, reach) for reach in (1, 2, 4)))
        self.direction = nn.Linear(width, 1)
        self.squeeze = nn.Linear(width, 12)
        self.gather = nn.Linear(12 * DIRECTIONS + 128, state)
        self.chosen = nn.Linear(width, state)
        self.language = nn.Linear(language, state, bias=False)
        nn.init.zeros_(self.language.weight)
        self.chunk = mlp(state, state, state, 3 * WAYPOINTS + 1)
        self.hold = mlp(state, 64, 1)

    def forward(
        self, situation: Situation, language: Tensor | None, direction: Tensor | None = None
    ) -> Action:
        """`language` is the language model's state. Training may give the `direction` to draw."""
        if self._hidden:
            rest = situation.context[:, self._hidden :]
            situation = situation._replace(context=F.pad(rest, (self._hidden, 0)))
        ranges = situation.ranges.clamp(0.25, MAX_RANGE)
        people = situation.people.clamp(0.25, MAX_RANGE)
        run = free_run(torch.minimum(ranges, people)).clamp(min=0.25)
        rays = torch.stack([ranges.log(), 1 / ranges, 1 / people, run.log(), 1 / run], dim=-1) - 0.5

        own = bearings(DIRECTIONS, ranges).expand(len(ranges), -1)
        x, y = situation.target.unbind(-1)
        off = own - torch.atan2(y, x)[:, None]
        angles = [own.cos(), own.sin(), off.cos(), off.sin(), (8 * (off.cos() - 1)).exp()]
        columns = torch.cat(
            [rays.reshape(len(ranges), DIRECTIONS, -1), torch.stack(angles, -1)], -1
        )

        context = F.gelu(self.context(situation.context))
        columns = self.ring(self.rays(columns) + self.spread(context)[:, None])
        directions = self.direction(columns)[..., 0]
        if direction is None:
            likely = directions.softmax(-1)
            direction = (2 * likely + likely.roll(1, 1) + likely.roll(-1, 1)).argmax(-1)

        state = self.gather(torch.cat([self.squeeze(columns).flatten(1), context], dim=-1))
        state = state + self.chosen(columns.take_along_dim(direction[:, None, None], 1)[:, 0])
        if language is not None:
            state = state + self.language(F.layer_norm(language, language.shape[-1:])) / 8
        out = self.chunk(F.gelu(state))
        steps, hold = out[:, 1:].unflatten(1, (WAYPOINTS, 3)), self.hold(F.gelu(state))[:, 0]
        return Action(steps.cumsum(1) / 4, directions, out[:, 0], state, hold)
