"""Teach the action head to drive, by DAgger on simulated perception. Nothing is rendered."""

from collections.abc import Sequence

import torch
from torch import Tensor

from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.control import ActionHead, Situation
from nav_wam_ros.training.imitation import follower_losses, taught_direction
from nav_wam_ros.training.practising import FollowRun, LegRun
from nav_wam_ros.training.recipe import FollowerRecipe, FollowerTuning
from nav_wam_ros.training.rounds import Driven, Rounds, Run, drive_all, replayed
from nav_wam_ros.training.samples import Samples, misperceive
from nav_wam_ros.training.trainer import Losses, Trainer

_DIRECTIONS_EVERY = 4
"""One episode in so many is of obeying directions."""


def collect(
    head: ActionHead,
    config: UniTrackConfig,
    seeds: range,
    expert_drives: bool,
    heights: Sequence[float] = (),
) -> Driven:
    """Drive the episodes of `seeds`. Also counts the outcomes of the undisturbed ones.

    Every second one has its camera at one of `heights`, if there are any.
    """
    device = next(head.parameters()).device

    def plan(shown: Sequence[Tensor]) -> Tensor:
        ranges, people, context = (field.to(device) for field in shown)
        chunks: Tensor = head(Situation(misperceive(ranges), people, context), None).chunk
        return chunks * config.waypoint_scale

    def start(seed: int) -> Run:
        if config.directions and seed % _DIRECTIONS_EVERY == 0:
            return LegRun(seed, config.patience, expert_drives)
        height = heights[seed // 2 % len(heights)] if heights and seed % 2 else None
        return FollowRun(seed, config.patience, expert_drives, height)

    return drive_all(map(start, seeds), plan)


def _first_seed(seed: int) -> int:
    return (seed + 1) * 10**7


def train_control(
    head: ActionHead, config: UniTrackConfig, recipe: FollowerRecipe, trainer: Trainer
) -> Rounds:
    """Train `head`, and give all the ticks that were driven. The expert drives the first round."""
    device = next(head.parameters()).device

    def drive(index: int, seeds: range) -> Driven:
        return collect(head, config, seeds, index == 0)

    first = _first_seed(recipe.seed)
    rounds = Rounds(trainer, "dagger", first, recipe.dagger_episodes, drive, Samples.importance)

    def losses() -> Losses:
        batch = rounds.take(rounds.draw(192)).to(device)
        batch = (batch.mirrored() if torch.rand(()) < 0.5 else batch).misperceived()
        action = head(batch.situation, None, taught_direction(batch.waypoints))
        return follower_losses(action, batch, config.waypoint_scale)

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
        return collect(head, config, seeds, False, heights)

    return replayed(
        trainer, _first_seed(recipe.seed), recipe.replay_episodes, drive, Samples.importance
    )
