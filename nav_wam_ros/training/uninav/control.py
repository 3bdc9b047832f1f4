"""Teach the world-action model to drive, by DAgger on simulated perception. Nothing is rendered.

The tokenizer learns first, driving by its own draft. Then the transformer learns, and drives.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.policies.uninav.world_action.course import CONTEXT_MIRROR, Surroundings
from nav_wam_ros.policies.uninav.world_action.flow import add_noise, draw_sigma, flow_losses
from nav_wam_ros.policies.uninav.world_action.network import WorldAction
from nav_wam_ros.sim.driver import PLACE_WAYPOINTS
from nav_wam_ros.sim.place_practice import SEEDS_PER_WORLD
from nav_wam_ros.training.imitation import (
    action_losses,
    arrival_loss,
    intrusion,
    taught_direction,
)
from nav_wam_ros.training.rounds import Driven, Rounds, drive_all, replayed
from nav_wam_ros.training.samples import Mirrored, Samples, StoredTicks, Ticks, futures, misperceive
from nav_wam_ros.training.trainer import Groups, Losses, Trainer
from nav_wam_ros.training.uninav.practice import PlaceRun, tripod_row
from nav_wam_ros.training.uninav.recipe import UniNavRecipe, UniNavTuning

_BATCH = 192
_JOINT_BATCH, _DRAWN = 128, 64
"""A batch of the tokenizer's, and how much of it the transformer sees."""
_TRIPOD_SHARE = 0.05


def perceived(
    shown: Sequence[Tensor], device: torch.device, past: int | None = None
) -> Surroundings:
    """True ranges, people and contexts, with errors like the scene head's.

    Only the first `past` rows get them in their earlier frames, which the tokenizer does not read.
    """
    ranges, people, context = (field.to(device) for field in shown[:3])
    ranges = torch.cat([misperceive(ranges[:, 0])[:, None], ranges[:, 1:]], dim=1)
    if len(earlier := ranges[:past, 1:]):
        earlier.copy_(misperceive(earlier.flatten(0, 1)).view_as(earlier))
    return Surroundings(ranges, people, context)


def surroundings(samples: Samples, ticks: Ticks, device: torch.device) -> Surroundings:
    """What the policy is shown on `samples` of `ticks`. Stored ones have been perceived already."""
    if isinstance(ticks, StoredTicks):
        return Surroundings(*samples.to(device)[:3])
    return perceived(samples, device, 0)


def collect(network: WorldAction, seeds: range, driver: str) -> Driven:
    """Drive the episodes of `seeds` by the `expert`, the tokenizer's `draft` or the `flow`."""
    config = network.config

    def plan(shown: Sequence[Tensor]) -> Tensor:
        around = perceived(shown, network.device)
        if driver == "flow":
            chunks = network.sample(network.read_ranges(around)).waypoints
        else:
            chunks = network.tokenizer.draft(network.tokenizer(around)).waypoints
        return around.confine(chunks) * config.waypoint_scale

    runs = (PlaceRun(seed, config.history, driver == "expert") for seed in seeds)
    samples, outcomes = drive_all(runs, plan)
    rng = np.random.default_rng(seeds.start)
    rows = rng.integers(len(samples.pose), size=int(_TRIPOD_SHARE * len(samples.pose)) + 1)
    tripods = Samples.of_run(
        [tripod_row(tuple(field[row].numpy() for field in samples[:-1]), rng) for row in rows]
    )
    return Samples.join([samples, tripods._replace(remaining=0 * tripods.remaining)]), outcomes


def _first_seed(seed: int) -> int:
    return (seed + 1) * SEEDS_PER_WORLD * 10**6


def replay(network: WorldAction, recipe: UniNavTuning, trainer: Trainer) -> tuple[Rounds, Rounds]:
    """Episodes that `network` drives before it is tuned: some to replay, and some to check on."""

    def drive(index: int, seeds: range) -> Driven:
        return collect(network, seeds, "flow")

    return replayed(trainer, _first_seed(recipe.seed), recipe.replay_episodes, drive, _importance)


def _importance(samples: Samples) -> Tensor:
    """Most near obstacles, and little where only a turn is left."""
    close = (samples.truth.amin(-1) < 0.65).float() + (samples.truth.amin(-1) < 0.42)
    return torch.where(Surroundings(*samples[:3]).settled, 0.8, 1 + 1.5 * close)


def driving_losses(network: WorldAction, ticks: Ticks, size: int, drawn: int) -> Losses:
    """The tokenizer's losses on `size` ticks, and the transformer's on `drawn` of them."""
    ticks = Mirrored(ticks, CONTEXT_MIRROR) if torch.rand(()) < 0.5 else ticks
    scale, rows = network.config.waypoint_scale, ticks.draw(size)
    batch = ticks.take(rows).to(network.device)
    around = perceived(batch, network.device, drawn)
    reading = network.tokenizer(around, taught_direction(batch.waypoints))
    drafted = action_losses(network.tokenizer.draft(reading), batch, scale)
    if not drawn:
        return drafted

    batch = batch.take(torch.arange(drawn))
    context = network.tokens(
        Surroundings(*(part[:drawn] for part in around)), reading.state[:drawn]
    )
    _, _, driven, lasted = futures(ticks, rows[:drawn], network.config.waypoints)
    clean = {"waypoints": batch.waypoints / scale, "camera": driven.to(batch.pose) / scale}
    known = {"camera": lasted.to(network.device)}
    if network.config.variant == "full":
        clean["video"] = batch.pose.new_zeros(drawn, *network.latent_shape)
        known["video"] = batch.pose.new_zeros(drawn)
    sigma = draw_sigma(drawn, network.device)
    noisy, wanted = add_noise(clean, sigma)
    velocity, register = network.denoiser(noisy, sigma, context)
    chunk = noisy["waypoints"] - sigma[:, None, None] * velocity["waypoints"]
    arrived = network.denoiser.arrived(register)[:, 0]
    return flow_losses(velocity, wanted, known) | {
        "clearance": 40 * intrusion(chunk * scale, batch),
        "arrived": arrival_loss(arrived, batch.arrived),
        "tokenizer": torch.stack([*drafted.values()]).sum(),
    }


def mixed_losses(network: WorldAction, sources: Sequence[Ticks], size: int, drawn: int) -> Losses:
    """The mean of `driving_losses` over `sources`."""
    parts = [driving_losses(network, ticks, size, drawn) for ticks in sources]
    return {name: torch.stack([part[name] for part in parts]).mean() for name in parts[0]}


def driving_groups(network: WorldAction, rate: float) -> Groups:
    """What learns to drive, with the transformer at the learning `rate`."""
    return [(network.tokenizer, rate / 3), (network.tokens, rate), (network.denoiser, rate)]


def train_control(network: WorldAction, recipe: UniNavRecipe, trainer: Trainer) -> Rounds:
    """Train the tokenizer and the transformer to drive, and give the ticks that were driven."""
    if network.config.waypoints != PLACE_WAYPOINTS:
        raise NavWamError(f"DAgger trains models on ranges, with {PLACE_WAYPOINTS} waypoints")

    def drive(index: int, seeds: range) -> Driven:
        # The transformer has learned nothing before the end of its first round.
        learner = "flow" if index > recipe.tokenizer_rounds else "draft"
        return collect(network, seeds, learner if index else "expert")

    first = _first_seed(recipe.seed)
    rounds = Rounds(trainer, "dagger", first, recipe.round_episodes, drive, _importance)
    trainer.fit(
        "tokenizer",
        [(network.tokenizer, 1.5e-3)],
        lambda: driving_losses(network, rounds, _BATCH, 0),
        recipe.tokenizer_rounds * recipe.tokenizer_steps,
        lambda step: rounds.reach(step // recipe.tokenizer_steps + 1),
    )
    trainer.fit(
        "flow",
        driving_groups(network, recipe.learning_rate),
        lambda: driving_losses(network, rounds, _JOINT_BATCH, _DRAWN),
        recipe.flow_rounds * recipe.flow_steps,
        lambda step: rounds.reach(recipe.tokenizer_rounds + step // recipe.flow_steps + 1),
    )
    return rounds.reach(recipe.tokenizer_rounds + recipe.flow_rounds + 1)
