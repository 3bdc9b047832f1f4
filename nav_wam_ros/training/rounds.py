"""DAgger's rounds: episodes driven side by side, each round once, and kept on disk."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from nav_wam_ros.core.files import replacing
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.training.samples import Samples

Driven = tuple[Samples, Counter[str]]
"""Ticks, and how often each outcome came about."""

_SIDE_BY_SIDE = 48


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
    """The `samples` of the rounds so far. `drive(index)` gives one that is not yet in `work`."""

    samples: Samples

    def __init__(
        self, work: Path, drive: Callable[[int], Driven], importance: Callable[[Samples], Tensor]
    ) -> None:
        self._work, self._drive, self._importance = work, drive, importance
        self._count = 0

    def reach(self, count: int) -> None:
        """Take in the first `count` rounds."""
        if count > self._count:
            earlier = [self.samples] if self._count else []
            self.samples = Samples.join([*earlier, *map(self._load, range(self._count, count))])
            self._weights, self._count = self._importance(self.samples), count

    def draw(self, size: int) -> Tensor:
        """Random rows of `samples`, by their importance."""
        return torch.multinomial(self._weights, size, replacement=True)

    def _load(self, index: int) -> Samples:
        file = self._work / f"dagger-{index}.pt"
        if not file.exists():
            with torch.random.fork_rng():
                samples, outcomes = self._drive(index)
            tqdm.write(f"round {index}: {len(samples.pose)} ticks, {dict(outcomes)}", sys.stderr)
            with replacing(file) as temporary:
                torch.save(tuple(samples), temporary)
        return Samples(*torch.load(file, weights_only=True))
