"""Ticks as the action head learns from them."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.core.geometry import Array, relative, wrap_angle
from nav_wam_ros.core.projection import column_bearings
from nav_wam_ros.policies.rays import MAX_RANGE, RAYS
from nav_wam_ros.policies.unitrack.control import Situation
from nav_wam_ros.policies.unitrack.reckoning import CONTEXT_MIRROR
from nav_wam_ros.training.table import Table

_BEARINGS = column_bearings(RAYS)
_POSE_MIRROR = (1, -1, -1)


class Samples(NamedTuple):
    """Ticks in order of time, one a row. The first three fields are what the policy is shown.

    `truth` has the true ranges, `pose` is the robot's in the world, and the `remaining` rows after
    each one belong to the same run. A recording has no labels for two heads: its `truth` shows no
    obstacle, and `arrived` is NaN.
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
        """How often to draw each row: most near things and people, or with the target behind."""
        moving = self.waypoints[:, 3, :2].norm(dim=-1) > 0.15
        x, y = self.situation.target.unbind(-1)
        close, behind = moving & (self.truth.amin(-1) < 0.65), x < -y.abs()
        crowded = self.people.amin(-1) < 1.4
        weights: Tensor = close * 2.0 + behind * 4.0 + crowded * 3.0 + 1.0
        return weights

    def take(self, rows: Tensor) -> "Samples":
        """Only `rows`."""
        return Samples(*(field[rows] for field in self))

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


class Ticks(Protocol):
    """Samples that may be too many for memory."""

    def draw(self, size: int) -> Tensor:
        """Random rows to learn from."""

    def take(self, rows: Tensor) -> Samples:
        """Those rows."""


class StoredTicks:
    """A `table` with the fields of `Samples`, and with `usable` true on the rows to learn from."""

    def __init__(self, table: Table) -> None:
        self.table, self.usable = table, torch.nonzero(table.column("usable"))[:, 0]

    def draw(self, size: int) -> Tensor:
        """Random rows to learn from."""
        return self.usable[torch.randint(len(self.usable), (size,))]

    def take(self, rows: Tensor) -> Samples:
        """Those rows."""
        return Samples(*self.table.read(rows, *Samples._fields))


class Mirrored:
    """`Ticks` with left and right exchanged. `signs` mirror the context."""

    def __init__(self, ticks: Ticks, signs: Sequence[int] = CONTEXT_MIRROR) -> None:
        self._ticks, self._signs = ticks, signs

    def draw(self, size: int) -> Tensor:
        """Random rows to learn from."""
        return self._ticks.draw(size)

    def take(self, rows: Tensor) -> Samples:
        """Those rows."""
        return self._ticks.take(rows).mirrored(self._signs)


def futures(ticks: Ticks, rows: Tensor, count: int) -> tuple[Tensor, Samples, Tensor, Tensor]:
    """What followed `rows` for `count` ticks.

    Gives each row and its later ones, flattened, with their samples; the poses (B, count, 3) that
    were driven; and whether the run lasted to each.
    """
    steps = torch.minimum(torch.arange(count + 1), ticks.take(rows).remaining[:, None])
    later = (rows[:, None] + steps).flatten()
    samples = ticks.take(later)
    poses = samples.pose.unflatten(0, steps.shape).numpy().copy()
    poses[..., 2] = np.unwrap(poses[..., 2], axis=1)
    driven = np.array([relative(run[0], run[1:]) for run in poses])
    return later, samples, torch.from_numpy(driven), steps[:, 1:] > steps[:, :-1]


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
