"""Teach the action head to drive, by DAgger on simulated perception. Nothing is rendered."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import HORIZONS
from nav_wam_ros.policies.rays import MAX_RANGE, RAYS
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.control import ActionHead, Situation
from nav_wam_ros.policies.unitrack.reckoning import Reckoning
from nav_wam_ros.sim.practice import Practice, has_arrived
from nav_wam_ros.training.imitation import action_losses, taught_direction
from nav_wam_ros.training.recipe import FollowerRecipe, FollowerTuning
from nav_wam_ros.training.rounds import Driven, Rounds, drive_all, replayed
from nav_wam_ros.training.samples import Samples, mark_person, misperceive
from nav_wam_ros.training.trainer import Losses, Trainer


class _Run:
    """A practice episode, as the policy would perceive it, with the expert's labels."""

    def __init__(
        self, seed: int, patience: int, expert_share: float, heights: Sequence[float]
    ) -> None:
        height = heights[seed // 2 % len(heights)] if heights and seed % 2 else None
        self.practice = Practice(seed, crowd_share=0.15, camera_height=height)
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
            mark_person(people, bearing, distance, rng)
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

    def outcome(self) -> str | None:
        """How it ended, if nothing disturbed it."""
        score = self.practice.score
        if not self.practice.undisturbed:
            return None
        return score.result().outcome if score.done else "out of sight"


def collect(
    head: ActionHead,
    config: UniTrackConfig,
    seeds: range,
    expert_share: float,
    heights: Sequence[float] = (),
) -> Driven:
    """Drive the episodes of `seeds`. Also counts the outcomes of the undisturbed ones.

    Every second one has its camera at one of `heights`, if there are any.
    """
    device = next(head.parameters()).device

    def plan(shown: Sequence[Tensor]) -> Tensor:
        ranges, people, context = (field.to(device) for field in shown)
        chunks: Tensor = head(Situation(misperceive(ranges), people, context), None).waypoints
        return chunks * config.waypoint_scale

    return drive_all((_Run(seed, config.patience, expert_share, heights) for seed in seeds), plan)


def _first_seed(seed: int) -> int:
    return (seed + 1) * 10**7


def train_control(
    head: ActionHead, config: UniTrackConfig, recipe: FollowerRecipe, trainer: Trainer
) -> Rounds:
    """Train `head`, and give all the ticks that were driven. The expert drives the first round."""
    device = next(head.parameters()).device

    def drive(index: int, seeds: range) -> Driven:
        return collect(head, config, seeds, float(index == 0))

    first = _first_seed(recipe.seed)
    rounds = Rounds(trainer, "dagger", first, recipe.dagger_episodes, drive, Samples.importance)

    def losses() -> Losses:
        batch = rounds.take(rounds.draw(192)).to(device)
        batch = (batch.mirrored() if torch.rand(()) < 0.5 else batch).misperceived()
        action = head(batch.situation, None, taught_direction(batch.waypoints))
        return action_losses(action, batch, config.waypoint_scale)

    def prepare(step: int) -> None:
        rounds.reach(step // recipe.dagger_steps + 1)

    steps = recipe.dagger_rounds * recipe.dagger_steps
    trainer.fit("control", [(head, 1.5e-3)], losses, steps, prepare)
    return rounds.reach(recipe.dagger_rounds)


def replay(
    head: ActionHead,
    config: UniTrackConfig,
    heights: Sequence[float],
    recipe: FollowerTuning,
    trainer: Trainer,
) -> tuple[Rounds, Rounds]:
    """Episodes that `head` drives before it is tuned: those to replay, and others to check on."""

    def drive(index: int, seeds: range) -> Driven:
        return collect(head, config, seeds, 0.0, heights)

    return replayed(
        trainer, _first_seed(recipe.seed), recipe.replay_episodes, drive, Samples.importance
    )
