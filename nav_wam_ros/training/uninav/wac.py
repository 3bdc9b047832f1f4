"""Teach WAC what follows a chunk on the way to a place, and set its thresholds."""

import torch
from torch import Tensor

from nav_wam_ros.core.plan import HORIZONS
from nav_wam_ros.policies.uninav.world_action.course import Surroundings
from nav_wam_ros.policies.uninav.world_action.network import WorldAction, visual_state
from nav_wam_ros.policies.wac import discrepancy
from nav_wam_ros.training.catalogue import spread
from nav_wam_ros.training.futures import Futures, consistency_losses, thresholds_of
from nav_wam_ros.training.rounds import Rounds
from nav_wam_ros.training.samples import Ticks, futures
from nav_wam_ros.training.trainer import Losses, Trainer
from nav_wam_ros.training.uninav.control import surroundings

_BATCH = 64


@torch.no_grad()
def _experience(network: WorldAction, ticks: Ticks, rows: Tensor) -> tuple[Tensor, Tensor, Futures]:
    """The register and the chunk of the plan at each of `rows`, and what followed."""
    device = network.device
    _, later, driven, known = futures(ticks, rows, HORIZONS)
    around = surroundings(later, ticks, device)
    now = Surroundings(*(part[:: HORIZONS + 1] for part in around))
    imagined = network.sample(network.read_ranges(now))
    states = visual_state(around).unflatten(0, (len(rows), -1))
    driven = driven.to(states) / network.config.waypoint_scale
    return imagined.register, imagined.waypoints, Futures(states, driven, known.to(device))


def checked_rows(rounds: Rounds) -> Tensor:
    """The rows on which the gate is asked. A settled robot replans on every tick."""
    return torch.nonzero(~Surroundings(*rounds.samples[:3]).settled)[:, 0]


def train_wac(
    network: WorldAction,
    sources: list[tuple[Ticks, Tensor]],
    steps: int,
    rate: float,
    trainer: Trainer,
) -> None:
    """Train the WAC head, last of all. Each pass draws on the given rows of one of `sources`."""

    def losses() -> Losses:
        ticks, rows = sources[torch.randint(len(sources), ())]
        drawn = rows[torch.randint(len(rows), (_BATCH,))]
        register, chunk, followed = _experience(network, ticks, drawn)
        return consistency_losses(network.wac, register, followed, chunk)

    trainer.fit("wac", [(network.wac, rate)], losses, steps)


@torch.no_grad()
def calibrate(network: WorldAction, ticks: Ticks, rows: Tensor, share: float) -> tuple[float, ...]:
    """The thresholds that let `share` of the checks on `rows` pass, at each horizon."""
    torch.manual_seed(0)
    gaps = []
    for some in spread(rows).split(_BATCH):
        register, chunk, followed = _experience(network, ticks, some)
        expected = network.wac(register, followed.states[:, 0], chunk)
        gaps.append(discrepancy(expected, followed.states[:, 1:]).where(followed.known, torch.nan))
    return thresholds_of(gaps, share)
