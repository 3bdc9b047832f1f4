"""DAgger's rounds: episodes driven side by side, each round once, and kept on disk."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.training.samples import Samples
from nav_wam_ros.training.table import Fields
from nav_wam_ros.training.trainer import Trainer

Driven = tuple[Samples, Counter[str]]
"""Ticks, and how often each outcome came about."""

_SIDE_BY_SIDE = 48
_SHARD = 100
"""Episodes that one process drives in one go."""


class Run(Protocol):
    """A practice episode. Its `rows` are as `Samples.of_run` takes them."""

    rows: list[tuple[Array | float, ...]]

    def observe(self) -> bool:
        """Add this tick's row. False once the episode is over."""

    def drive(self, waypoints: Array) -> None:
        """Run one tick, given the learner's chunk."""

    def outcome(self) -> str | None:
        """How it ended, if that is worth counting."""


@torch.no_grad()
def drive_all(waiting: Iterable[Run], plan: Callable[[Sequence[Tensor]], Tensor]) -> Driven:
    """Drive each run by `plan`, which gives chunks for a batch of ranges, people and contexts."""
    waiting = iter(waiting)
    runs: list[Run] = []
    parts: list[Samples] = []
    outcomes: Counter[str] = Counter()
    while runs := runs + list(islice(waiting, _SIDE_BY_SIDE - len(runs))):
        for run in [run for run in runs if not run.observe()]:
            runs.remove(run)
            parts += [Samples.of_run(run.rows)] if run.rows else []
            if outcome := run.outcome():
                outcomes[outcome] += 1
        if runs:
            shown = [np.array([run.rows[-1][i] for run in runs], np.float32) for i in range(3)]
            chunks = plan([torch.from_numpy(field) for field in shown])
            for run, chunk in zip(runs, chunks.cpu().double().numpy(), strict=True):
                run.drive(chunk)
    return Samples.join(parts), outcomes


class Rounds:
    """The `samples` of the rounds so far. They are `Ticks`, drawn by their `importance`.

    Round `index` has `episodes` seeds from `first + index * episodes` on. `drive(index, seeds)`
    drives those that the trainer has not yet stored under `name`.
    """

    samples: Samples

    def __init__(
        self,
        trainer: Trainer,
        name: str,
        first: int,
        episodes: int,
        drive: Callable[[int, range], Driven],
        importance: Callable[[Samples], Tensor],
    ) -> None:
        self._trainer, self._name, self._first, self._episodes = trainer, name, first, episodes
        self._drive, self._importance = drive, importance
        self._count = 0

    def reach(self, count: int) -> "Rounds":
        """Take in the first `count` rounds."""
        if count > self._count:
            earlier = [self.samples] if self._count else []
            self.samples = Samples.join([*earlier, *map(self._load, range(self._count, count))])
            self._weights, self._count = self._importance(self.samples), count
        return self

    def draw(self, size: int) -> Tensor:
        """Random rows to learn from."""
        return torch.multinomial(self._weights, size, replacement=True)

    def take(self, rows: Tensor) -> Samples:
        """Those rows."""
        return self.samples.take(rows)

    def _load(self, index: int) -> Samples:
        seeds = range(self._episodes * index, self._episodes * (index + 1))
        outcomes: Counter[str] = Counter()

        def drive(start: int) -> Fields:
            stop = min(start + _SHARD, seeds.stop)
            samples, counts = self._drive(index, range(self._first + start, self._first + stop))
            outcomes.update(counts)
            return samples._asdict()

        table = self._trainer.table(f"{self._name}-{index}", seeds[::_SHARD], drive)
        if outcomes and self._trainer.team.leads:
            tqdm.write(f"{self._name} {index}: {len(table)} ticks, {dict(outcomes)}", sys.stderr)
        return Samples(*map(table.column, Samples._fields))


def replayed(
    trainer: Trainer,
    first: int,
    episodes: int,
    drive: Callable[[int, range], Driven],
    importance: Callable[[Samples], Tensor],
) -> tuple[Rounds, Rounds]:
    """One round of `episodes` to learn from, and a smaller one that is held out."""
    learned = Rounds(trainer, "replay", first, episodes, drive, importance)
    held_out = Rounds(trainer, "check", first + episodes, episodes // 8 + 1, drive, importance)
    return learned.reach(1), held_out.reach(1)
