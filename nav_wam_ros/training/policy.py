"""Teach the whole policy through the frozen language model, and WAC beside it."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.core.plan import HORIZONS
from nav_wam_ros.policies.language import LanguageModel
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.policies.wac import discrepancy
from nav_wam_ros.training.catalogue import spread
from nav_wam_ros.training.futures import Futures, consistency_losses, thresholds_of
from nav_wam_ros.training.imitation import (
    follower_losses,
    replay_figures,
    taught_direction,
    waypoint_errors,
)
from nav_wam_ros.training.perceiving import Perceived
from nav_wam_ros.training.recipe import FollowerRecipe, FollowerTuning
from nav_wam_ros.training.rounds import Rounds
from nav_wam_ros.training.samples import Mirrored, Samples, Ticks, futures
from nav_wam_ros.training.trainer import Losses, Trainer

_UNREAD, _PRACTISED = 42, 144
"""Beside those that the language model reads, a pass has so many ticks of clips and of DAgger."""


@torch.no_grad()
def _futures_of(network: UniTrackNetwork, ticks: Ticks, rows: Tensor) -> Futures:
    """What followed `rows`. Where there are no frames, perception is simulated."""
    like, pooled = network.encoding.action, None
    later, samples, driven, known = futures(ticks, rows, HORIZONS)
    if not isinstance(ticks, Perceived):
        samples = samples.misperceived()
    elif network.config.wac_state == "mean":
        pooled = ticks.pooled(later)
    states = network.visual_state(samples.to(like.device).situation, pooled)
    return Futures(
        states.unflatten(0, (len(rows), -1)),
        driven.to(like) / network.config.waypoint_scale,
        known.to(like.device),
    )


def train_policy(
    network: UniTrackNetwork,
    language: LanguageModel,
    data: Perceived,
    practised: Rounds,
    recipe: FollowerRecipe | FollowerTuning,
    trainer: Trainer,
) -> None:
    """Train the encoding, the action head and WAC.

    Ticks from DAgger keep stopping and recovery in the head, which clips hardly show.
    """
    device, scale = trainer.team.runtime.device, network.config.waypoint_scale
    read = recipe.micro_batch

    def losses() -> Losses:
        rows, others = data.draw(read + _UNREAD), practised.draw(_PRACTISED)
        side = Mirrored(practised) if torch.rand(()) < 0.5 else practised
        batch = Samples.join([data.take(rows), side.take(others).misperceived()]).to(device)
        states = F.pad(data.read(language, rows[:read]), (0, 0, 0, len(batch.pose) - read))
        action = network.action(batch.situation, states, taught_direction(batch.waypoints))

        parts = [_futures_of(network, data, rows)]
        if network.config.wac_state == "azimuth":
            parts.append(_futures_of(network, side, others))
        joined = Futures(*map(torch.cat, zip(*parts, strict=True)))
        count = len(joined.known)
        return follower_losses(action, batch, scale) | consistency_losses(
            network.wac, action.state[:count], joined, batch.waypoints[:count] / scale
        )

    groups = [
        (network.encoding, recipe.learning_rate),
        (network.action, recipe.action_learning_rate),
        (network.wac, recipe.wac_learning_rate),
    ]
    trainer.fit("policy", groups, losses, trainer.steps_for(len(data.usable), recipe.policy_steps))


@torch.no_grad()
def validate(
    network: UniTrackNetwork, language: LanguageModel, data: Perceived, share: float, batch: int
) -> tuple[tuple[float, ...], dict[str, float]]:
    """WAC's thresholds, and the mean waypoint error (m).

    The first passes `share` of its checks. The others are half of it, so few chunks grow old.
    Both are taken on the recordings, if `data` has any. The error is also given with the language
    model's state left out.
    """
    device, scale = next(network.parameters()).device, network.config.waypoint_scale
    recorded = data.recorded(data.usable)
    gaps, errors, unread = [], [], []
    for rows in spread(data.usable[recorded] if recorded.any() else data.usable).split(batch):
        samples, followed = data.take(rows).to(device), _futures_of(network, data, rows)
        action = network.action(samples.situation, data.read(language, rows))
        predicted = network.wac(action.state, followed.states[:, 0], followed.driven)
        gaps.append(discrepancy(predicted, followed.states[:, 1:]).where(followed.known, torch.nan))
        errors.append(waypoint_errors(action.waypoints * scale, samples.waypoints))
        wordless = network.action(samples.situation, None)
        unread.append(waypoint_errors(wordless.waypoints * scale, samples.waypoints))
    first = thresholds_of(gaps, share)[0]
    return (first, *[first / 2] * (HORIZONS - 1)), {
        "waypoint_error": float(torch.cat(errors).mean()),
        "waypoint_error_without_language": float(torch.cat(unread).mean()),
    }


@torch.no_grad()
def score_replay(network: UniTrackNetwork, held_out: Rounds, trainer: Trainer) -> dict[str, float]:
    """How well the action head still does what the simulator's expert does."""
    trainer.seed("score")
    batch = held_out.take(spread(torch.arange(len(held_out.samples.pose)))).misperceived()
    batch = batch.to(trainer.team.runtime.device)
    waypoints = network.action(batch.situation, None).waypoints * network.config.waypoint_scale
    return replay_figures(waypoints, batch.waypoints)
