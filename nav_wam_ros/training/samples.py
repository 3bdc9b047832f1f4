"""Ticks as the action head learns from them, and its losses."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.core.geometry import Array, relative, wrap_angle
from nav_wam_ros.core.projection import column_bearings
from nav_wam_ros.policies.layers import bearings
from nav_wam_ros.policies.rays import MAX_RANGE, RAYS
from nav_wam_ros.policies.unitrack.control import DIRECTIONS, Action, Situation
from nav_wam_ros.policies.unitrack.reckoning import CONTEXT_MIRROR
from nav_wam_ros.training.fit import Losses

WAYPOINT_WEIGHT = 10.0

_BEARINGS = column_bearings(RAYS)
_POSE_MIRROR = (1, -1, -1)
_FURTHEST_TURN = math.radians(145)
_MARGIN = 0.55
"""Metres from the robot's centre within which a waypoint is pushed away from obstacles."""


class Samples(NamedTuple):
    """Ticks in order of time, one a row. The first three fields are what the policy is shown.

    `truth` has the true ranges, `pose` is the robot's in the world, and the `remaining` rows after
    each one belong to the same run.
    """

    ranges: Tensor
    people: Tensor
    context: Tensor
    truth: Tensor
    waypoints: Tensor
    arrived: Tensor
    pose: Tensor
    remaining: Tensor

    @classmethod
    def join(cls, parts: list["Samples"]) -> "Samples":
        """All the rows of `parts`."""
        return cls(*map(torch.cat, zip(*parts, strict=True)))

    @classmethod
    def of_run(cls, rows: Sequence[Sequence[Array | float]]) -> "Samples":
        """The ticks of one run, each with all the fields but the last."""
        fields = [torch.tensor(np.array(field, np.float32)) for field in zip(*rows, strict=True)]
        return cls._make([*fields, torch.arange(len(rows)).flip(0)])

    @property
    def situation(self) -> Situation:
        """What the action head is shown."""
        return Situation(self.ranges, self.people, self.context)

    def importance(self) -> Tensor:
        """How often to draw each row: most near obstacles, and with the person behind."""
        moving = self.waypoints[:, 3, :2].norm(dim=-1) > 0.15
        x, y = self.situation.target.unbind(-1)
        close, behind = moving & (self.truth.amin(-1) < 0.65), x < -y.abs()
        weights: Tensor = close * 2.0 + behind * 5.0 + 1.0
        return weights

    def take(self, rows: Tensor) -> "Samples":
        """Only `rows`."""
        return Samples(*(field[rows] for field in self))

    def futures(self, rows: Tensor, ticks: int) -> tuple[Tensor, Tensor, Tensor]:
        """What followed `rows` for so many `ticks`.

        Gives each row and its later ones, flattened; the poses (B, ticks, 3) that were driven; and
        whether the run lasted to each.
        """
        steps = torch.minimum(torch.arange(ticks + 1), self.remaining[rows, None])
        later = rows[:, None] + steps
        poses = self.pose[later].numpy()
        poses[..., 2] = np.unwrap(poses[..., 2], axis=1)
        driven = np.array([relative(run[0], run[1:]) for run in poses])
        return later.flatten(), torch.from_numpy(driven), steps[:, 1:] > steps[:, :-1]

    def to(self, device: torch.device) -> "Samples":
        """The same on `device`."""
        return Samples(*(field.to(device) for field in self))

    def mirrored(self, signs: Sequence[int] = CONTEXT_MIRROR) -> "Samples":
        """The same ticks with left and right exchanged. `signs` mirror the context."""
        pose = self.pose.new_tensor(_POSE_MIRROR)
        return self._replace(
            ranges=self.ranges.flip(-1),
            people=self.people.flip(-1),
            context=self.context * self.context.new_tensor(signs),
            truth=self.truth.flip(-1),
            waypoints=self.waypoints * pose,
            pose=self.pose * pose,
        )

    def misperceived(self) -> "Samples":
        """True ranges replaced by ones with errors like the scene head's."""
        return self._replace(ranges=misperceive(self.truth))


def mark_person(people: Array, bearing: float, distance: float, rng: np.random.Generator) -> None:
    """Mark someone in the ranges `people` (RAYS,), as wide as the scene head might see them."""
    covered = np.abs(wrap_angle(_BEARINGS - bearing)) < rng.uniform(0.15, 0.32) / distance
    people[covered] = np.minimum(people[covered], distance)


def _smooth_noise(like: Tensor, knots: int) -> Tensor:
    noise = torch.randn(len(like), 1, knots, device=like.device)
    wrapped = F.interpolate(F.pad(noise, (0, 1), "circular"), RAYS + 1, mode="linear")
    return wrapped[:, 0, :RAYS].roll(int(torch.randint(RAYS, ())), 1)


def misperceive(ranges: Tensor) -> Tensor:
    """Blur, shift and scale ranges (B, RAYS), and let some thin things go unseen."""
    log = ranges.clamp(0.25, MAX_RANGE).log()
    level = torch.rand(len(log), 1, device=log.device) + 0.4
    window = F.pad(log[:, None], (3, 3), "circular")[:, 0].unfold(1, 7, 1)
    offsets = (
        torch.arange(-3, 4, device=log.device) - (0.5 * level * _smooth_noise(log, 24))[..., None]
    )
    blurred = (window * (-(offsets**2) / 1.0).softmax(-1)).sum(-1)
    missed = (_smooth_noise(log, 18) * level - 1.4).clamp(0, 1)
    blurred = torch.lerp(blurred, window.amax(-1), missed)
    error = (
        0.04 * _smooth_noise(log, 6) + 0.07 * _smooth_noise(log, 24) + 0.02 * torch.randn_like(log)
    )
    return (blurred + level * error).exp()


def direction_of(waypoints: Tensor) -> Tensor:
    """The fractional direction index of each chunk: towards its first metre, or its last yaw."""
    reach = waypoints[..., :2].norm(dim=-1)
    index = (reach < 1.0).sum(1).clamp(max=waypoints.shape[1] - 1)
    x, y, yaw = waypoints[torch.arange(len(index)), index].unbind(-1)
    bearing = torch.where(reach[:, -1] > 0.3, torch.atan2(y, x), yaw)
    # Turning round to the left and to the right must be two directions, or they are averaged.
    behind = torch.maximum(bearing.abs(), yaw.abs()) > _FURTHEST_TURN
    bearing = torch.where(behind, yaw.sign() * _FURTHEST_TURN, bearing)
    return (math.pi - bearing) / math.tau * DIRECTIONS - 0.5


def taught_direction(waypoints: Tensor) -> Tensor:
    """A direction near the expert's, so that the head copes with its own small misses."""
    exact = direction_of(waypoints)
    return (exact + 0.8 * torch.randn_like(exact)).round().long() % DIRECTIONS


def intrusion(waypoints: Tensor, samples: Samples) -> Tensor:
    """The mean metres by which `waypoints` come nearer to a close obstacle than the expert's."""
    angle = bearings(RAYS, waypoints)
    points = samples.truth[..., None] * torch.stack([angle.cos(), angle.sin()], dim=-1)
    room = torch.cdist(waypoints[:, 1:6, :2], points).amin(-1)
    experts = torch.cdist(samples.waypoints[:, 1:6, :2], points).amin(-1)
    return (experts.clamp(max=_MARGIN) - room).relu().mean()


def action_losses(action: Action, samples: Samples, scale: float) -> Losses:
    """Imitate the expert, and keep at least as clear of obstacles where it passes close by."""
    error = F.smooth_l1_loss(
        action.waypoints, samples.waypoints / scale, beta=0.1, reduction="none"
    )
    # The early waypoints are the ones that get driven, and sideways errors are the ones that hit.
    weights = torch.linspace(1.6, 0.4, error.shape[1])[:, None] * torch.tensor([0.8, 1.6, 0.6])

    off = torch.arange(DIRECTIONS, device=error.device) - direction_of(samples.waypoints)[:, None]
    wanted = (45 * (off * math.tau / DIRECTIONS).cos()).softmax(-1)
    return {
        "waypoints": WAYPOINT_WEIGHT * (error * weights.to(error)).mean(),
        "direction": 0.5
        * F.kl_div(action.directions.log_softmax(-1), wanted, reduction="batchmean"),
        "clearance": 60 * intrusion(action.waypoints * scale, samples),
        "arrived": 0.3 * F.binary_cross_entropy_with_logits(action.arrived, samples.arrived),
    }
