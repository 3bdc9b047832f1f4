"""Teach the world-action model to drive, by DAgger on simulated perception. Nothing is rendered.

The tokenizer learns first, driving by its own draft. Then the transformer learns, and drives.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.policies.uninav.world_action.course import CONTEXT_MIRROR, Surroundings
from nav_wam_ros.policies.uninav.world_action.flow import add_noise, draw_sigma, flow_losses
from nav_wam_ros.policies.uninav.world_action.network import WorldAction
from nav_wam_ros.sim.driver import PLACE_WAYPOINTS
from nav_wam_ros.sim.place_practice import SEEDS_PER_WORLD
from nav_wam_ros.training.fit import Losses, fit
from nav_wam_ros.training.rounds import Driven, Rounds, drive_all
from nav_wam_ros.training.samples import (
    Samples,
    action_losses,
    intrusion,
    misperceive,
    taught_direction,
)
from nav_wam_ros.training.uninav.practice import PlaceRun, tripod_row
from nav_wam_ros.training.uninav.schedule import WorldActionRecipe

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


def practice_rounds(network: WorldAction, recipe: WorldActionRecipe, work: Path) -> Rounds:
    """The rounds of `train_control`. Those that are not in `work` are driven by `network`."""
    if network.config.wan or network.config.waypoints != PLACE_WAYPOINTS:
        raise NavWamError(f"DAgger trains models on ranges, with {PLACE_WAYPOINTS} waypoints")

    def drive(index: int) -> Driven:
        count = recipe.round_episodes
        first = (recipe.seed + 1) * SEEDS_PER_WORLD * 10**6 + index * count
        # The transformer has learned nothing before the end of its first round.
        learner = "flow" if index > recipe.tokenizer_rounds else "draft"
        return collect(network, range(first, first + count), learner if index else "expert")

    return Rounds(work / "world-action", drive, _importance)


def _importance(samples: Samples) -> Tensor:
    """Most near obstacles, and little where only a turn is left."""
    close = (samples.truth.amin(-1) < 0.65).float() + (samples.truth.amin(-1) < 0.42)
    return torch.where(Surroundings(*samples[:3]).settled, 0.8, 1 + 1.5 * close)


def driving_losses(network: WorldAction, rounds: Rounds, size: int, drawn: int) -> Losses:
    """The tokenizer's losses on `size` ticks, and the transformer's on `drawn` of them."""
    scale, rows = network.config.waypoint_scale, rounds.draw(size)
    batch, mirror = rounds.samples.take(rows).to(network.device), bool(torch.rand(()) < 0.5)
    batch = batch.mirrored(CONTEXT_MIRROR) if mirror else batch
    around = perceived(batch, network.device, drawn)
    reading = network.tokenizer(around, taught_direction(batch.waypoints))
    drafted = action_losses(network.tokenizer.draft(reading), batch, scale)
    if not drawn:
        return drafted

    batch = batch.take(torch.arange(drawn))
    context = network.tokens(
        Surroundings(*(part[:drawn] for part in around)), reading.state[:drawn]
    )
    _, driven, lasted = rounds.samples.futures(rows[:drawn], network.config.waypoints)
    driven = driven * driven.new_tensor([1, -1, -1]) if mirror else driven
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
        "arrived": 0.3 * F.binary_cross_entropy_with_logits(arrived, batch.arrived),
        "tokenizer": torch.stack([*drafted.values()]).sum(),
    }


def train_control(world_action: WorldAction, recipe: WorldActionRecipe, work: Path) -> None:
    """Train the tokenizer and the transformer to drive. It resumes from what is in `work`."""
    network, rounds = world_action, practice_rounds(world_action, recipe, work)

    def alone(step: int) -> Losses:
        rounds.reach(step // recipe.tokenizer_steps + 1)
        return driving_losses(network, rounds, _BATCH, 0)

    def together(step: int) -> Losses:
        rounds.reach(recipe.tokenizer_rounds + step // recipe.flow_steps + 1)
        return driving_losses(network, rounds, _JOINT_BATCH, _DRAWN)

    steps = recipe.tokenizer_rounds * recipe.tokenizer_steps
    fit([(network.tokenizer, 1.5e-3)], alone, steps, work / "tokenizer.pt", recipe.seed)
    groups = [(network.tokenizer, 5e-4), (network.tokens, 1.5e-3), (network.denoiser, 1.5e-3)]
    fit(groups, together, recipe.flow_rounds * recipe.flow_steps, work / "flow.pt", recipe.seed + 1)
