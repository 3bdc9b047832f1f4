"""The `edge` profile's history and goal tokens, from ranges and the estimated goal.

It picks a direction, and the goal tokens describe that direction. Two sampling steps would else
average the ways left and right of an obstacle, and hit it.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nav_wam_ros.policies.layers import RingBlock, bearings, mlp
from nav_wam_ros.policies.rays import MAX_RANGE, RAYS, free_run
from nav_wam_ros.policies.uninav.world_action.config import WorldActionConfig
from nav_wam_ros.policies.uninav.world_action.course import CONTEXT_MIRROR, Surroundings
from nav_wam_ros.policies.uninav.world_action.transformer import Context
from nav_wam_ros.policies.unitrack.control import DIRECTIONS, Action

_SECTORS = 3
_GOAL_TOKENS = 4
_NEAREST = 0.25


class Reading(NamedTuple):
    """The logits (B, DIRECTIONS) of where to go, and the `state` (B, C) for the one chosen."""

    directions: Tensor
    state: Tensor


class RangeTokenizer(nn.Module):
    """Convolutions round the robot. Its own `draft` of a chunk serves only to train it."""

    def __init__(self, config: WorldActionConfig) -> None:
        super().__init__()
        width, state = config.control_width, config.state_width
        self.rays = nn.Linear(6 * RAYS // DIRECTIONS + 8, width)
        self.context = mlp(len(CONTEXT_MIRROR), 128, 128)
        self.spread = nn.Linear(128, width)
        self.near = nn.Sequential(RingBlock(width, 1), RingBlock(width, 3))
        self.overall = nn.Linear(width, width)
        self.far = RingBlock(width, 6)
        self.direction = nn.Linear(width, 1)
        self.squeeze = nn.Linear(width, 12)
        self.gather = nn.Linear(12 * DIRECTIONS + 128, state)
        self.chosen = nn.Linear(width, state)
        self.state = mlp(state, state, state)
        self.chunk = nn.Linear(state, 3 * config.waypoints + 1)

    def forward(self, around: Surroundings, direction: Tensor | None = None) -> Reading:
        """Training may give the `direction` (B,) to describe."""
        context = F.gelu(self.context(around.context))
        columns = self.near(self.rays(_columns(around)) + self.spread(context)[:, None])
        columns = self.far(columns + self.overall(columns.mean(1, keepdim=True)))
        directions = self.direction(columns)[..., 0]
        if direction is None:
            likely = directions.softmax(-1)
            direction = (2 * likely + likely.roll(1, 1) + likely.roll(-1, 1)).argmax(-1)
        state = self.gather(torch.cat([self.squeeze(columns).flatten(1), context], dim=-1))
        state = state + self.chosen(columns[torch.arange(len(columns)), direction])
        return Reading(directions, F.gelu(self.state(F.gelu(state))))

    def draft(self, reading: Reading) -> Action:
        """A normalised chunk, read straight from the state."""
        out = self.chunk(reading.state)
        steps = out[:, 1:].unflatten(1, (-1, 3))
        return Action(steps.cumsum(1) / 4, reading.directions, out[:, 0], reading.state)


class RangeTokens(nn.Module):
    """Each frame's sectors become history tokens, and the tokenizer's state the goal tokens."""

    def __init__(self, config: WorldActionConfig) -> None:
        super().__init__()
        width = config.token_width
        self.sectors = nn.Linear(2 * RAYS // _SECTORS, width)
        self.places = nn.Parameter(torch.randn(config.history, 1, _SECTORS, width) * 0.3)
        self.goal = nn.Linear(config.state_width + len(CONTEXT_MIRROR), _GOAL_TOKENS * width)

    def forward(self, around: Surroundings, state: Tensor) -> Context:
        rays = torch.stack([around.ranges, around.people], dim=-1).clamp(_NEAREST, MAX_RANGE)
        sectors = (1 / rays.flip(1) - 0.5).reshape(*rays.shape[:2], 1, _SECTORS, -1)
        goal = self.goal(torch.cat([state, around.context], dim=-1))
        return Context(
            self.sectors(sectors) + self.places, goal.view(len(goal), 1, 1, _GOAL_TOKENS, -1)
        )


def _columns(around: Surroundings) -> Tensor:
    """What lies in each direction and how it bears on the goal, (B, DIRECTIONS, C)."""
    ranges = around.ranges[:, 0].clamp(_NEAREST, MAX_RANGE)
    people, before = around.people[:, (0, -1)].clamp(_NEAREST, MAX_RANGE).unbind(1)
    run = free_run(torch.minimum(ranges, people)).clamp(min=_NEAREST)
    rays = [ranges.log(), 1 / ranges, 1 / people, 1 / before, run.log(), 1 / run]

    own = bearings(DIRECTIONS, ranges).expand(len(ranges), -1)
    x, y = around.goal[:, None].unbind(-1)
    off, distance = own - torch.atan2(y, x), around.goal.norm(dim=-1, keepdim=True)
    furthest = run.view(len(run), DIRECTIONS, -1).amax(-1)
    reach = torch.minimum(furthest, distance)
    left = ((reach * own.cos() - x) ** 2 + (reach * own.sin() - y) ** 2).sqrt()
    towards = [
        own.cos(),
        own.sin(),
        off.cos(),
        off.sin(),
        (8 * (off.cos() - 1)).exp(),
        (furthest - distance).tanh(),
        1 - left / distance.clamp(min=0.5),
        (own - around.heading[:, None]).cos(),
    ]
    seen = (torch.stack(rays, dim=-1) - 0.5).view(len(run), DIRECTIONS, -1)
    return torch.cat([seen, torch.stack(towards, dim=-1)], dim=-1)
