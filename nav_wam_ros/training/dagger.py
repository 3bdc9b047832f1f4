"""Teach the action head to drive, by DAgger on simulated perception. Nothing is rendered."""

import math
import sys
from collections import Counter
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from nav_wam_ros.core.files import replacing
from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.core.plan import HORIZONS
from nav_wam_ros.core.projection import column_bearings
from nav_wam_ros.policies.rays import MAX_RANGE, RAYS
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.control import ActionHead, Situation
from nav_wam_ros.policies.unitrack.reckoning import Reckoning
from nav_wam_ros.sim.practice import Practice, has_arrived
from nav_wam_ros.training.fit import Losses, fit
from nav_wam_ros.training.recipe import Recipe
from nav_wam_ros.training.samples import Samples, action_losses, misperceive, taught_direction

_SIDE_BY_SIDE = 48
_BEARINGS = column_bearings(RAYS)


class _Run:
    """A practice episode, as the policy would perceive it, with the expert's labels."""

    def __init__(self, seed: int, patience: int, expert_share: float) -> None:
        self.practice = Practice(seed, crowd_share=0.15)
        self.rows: list[tuple[Array | float, ...]] = []
        self._rng, self._patience = self.practice.rng, patience
        self._reckoning = Reckoning(self.practice.task)
        self._expert_drives = self._rng.random() < expert_share
        self._keep_rate = self._rng.uniform(0.0, 0.6)
        self._bias, self._drift = self._rng.normal(0.0, 0.04), 0.0
        self._age = HORIZONS

    def observe(self) -> bool:
        """Add this tick's row. False once the episode is over or the person is lost."""
        practice, reckoning, rng = self.practice, self._reckoning, self._rng
        reckoning.advance()
        self._drift = 0.6 * self._drift + rng.normal(0.0, 0.035)
        truth = practice.people()
        people, target = np.full(RAYS, MAX_RANGE), None
        for index, (bearing, distance) in enumerate(truth.tolist()):
            if not practice.sim.visible(index) or (self.rows and rng.random() < 0.03):
                continue
            bearing += rng.normal(0.0, 0.012 + 0.02 / distance)
            distance *= math.exp(self._bias + self._drift * max(distance / 2.5, 1.0))
            covered = np.abs(wrap_angle(_BEARINGS - bearing)) < rng.uniform(0.15, 0.32) / distance
            people[covered] = np.minimum(people[covered], distance)
            target = target if index else (bearing, distance)
        reckoning.sight(target)
        if practice.score.done or reckoning.target is None or reckoning.unseen > self._patience:
            return False
        self._label = practice.label()
        arrived = has_arrived(self._label, truth[0, 1], practice.task.distance)
        ranges = np.minimum(practice.sim.ranges(RAYS), MAX_RANGE)
        row = (ranges, people, reckoning.context(), ranges, self._label, arrived, practice.sim.pose)
        self.rows.append(row)
        return True

    def drive(self, waypoints: Array) -> None:
        """Take the learner's chunk, or keep the last one as WAC would."""
        self._age += 1
        keep = self._age < HORIZONS and self._rng.random() < self._keep_rate
        if not keep:
            waypoints = self._label if self._expert_drives else waypoints
            self._reckoning.adopt(waypoints)
            self._age = 0
        self.practice.step(waypoints, keep=keep)

    def samples(self) -> Samples:
        """All its rows."""
        fields = [
            torch.tensor(np.array(field, np.float32)) for field in zip(*self.rows, strict=True)
        ]
        return Samples._make([*fields, torch.arange(len(self.rows)).flip(0)])


@torch.no_grad()
def collect(
    head: ActionHead, config: UniTrackConfig, seeds: range, expert_share: float
) -> tuple[Samples, Counter[str]]:
    """Drive the episodes of `seeds`. Also counts the outcomes of the undisturbed ones."""
    device = next(head.parameters()).device
    waiting = (_Run(seed, config.patience, expert_share) for seed in seeds)
    runs: list[_Run] = []
    parts: list[Samples] = []
    outcomes: Counter[str] = Counter()
    while runs := runs + [
        run for _, run in zip(range(_SIDE_BY_SIDE - len(runs)), waiting, strict=False)
    ]:
        for run in [run for run in runs if not run.observe()]:
            runs.remove(run)
            parts += [run.samples()] if run.rows else []
            if run.practice.undisturbed:
                score = run.practice.score
                outcomes[score.result().outcome if score.done else "out of sight"] += 1
        if runs:
            ranges, people, context = (
                torch.tensor(np.array([run.rows[-1][field] for run in runs], np.float32)).to(device)
                for field in range(3)
            )
            action = head(Situation(misperceive(ranges), people, context), None)
            for run, chunk in zip(runs, action.waypoints.cpu().double().numpy(), strict=True):
                run.drive(chunk * config.waypoint_scale)
    return Samples.join(parts), outcomes


def train_control(head: ActionHead, config: UniTrackConfig, recipe: Recipe, work: Path) -> Samples:
    """Train `head`, and give all the ticks that were driven. The expert drives the first round."""
    device = next(head.parameters()).device
    rounds: list[Samples] = []

    @lru_cache(maxsize=1)
    def driven(count: int) -> tuple[Samples, Tensor]:
        """The first `count` rounds, each driven once and kept on disk, and their importance."""
        for index in range(len(rounds), count):
            file = work / f"dagger-{index}.pt"
            if not file.exists():
                first = (recipe.seed + 1) * 10**7 + index * recipe.dagger_episodes
                with torch.random.fork_rng():
                    samples, outcomes = collect(
                        head,
                        config,
                        range(first, first + recipe.dagger_episodes),
                        float(index == 0),
                    )
                tqdm.write(
                    f"round {index}: {len(samples.pose)} ticks, {dict(outcomes)}", sys.stderr
                )
                with replacing(file) as temporary:
                    torch.save(tuple(samples), temporary)
            rounds.append(Samples(*torch.load(file, weights_only=True)))
        everything = Samples.join(rounds)
        return everything, everything.importance()

    def losses(step: int) -> Losses:
        samples, importance = driven(step // recipe.dagger_steps + 1)
        batch = samples.take(torch.multinomial(importance, 192, replacement=True)).to(device)
        batch = (batch.mirrored() if step % 2 else batch).misperceived()
        action = head(batch.situation, None, taught_direction(batch.waypoints))
        return action_losses(action, batch, config.waypoint_scale)

    fit(
        [(head, 1.5e-3)],
        losses,
        recipe.dagger_rounds * recipe.dagger_steps,
        work / "control.pt",
        recipe.seed,
    )
    return driven(recipe.dagger_rounds)[0]
