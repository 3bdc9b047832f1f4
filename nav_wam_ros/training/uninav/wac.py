"""Teach WAC what follows a chunk on the way to a place, and set its thresholds."""

from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from nav_wam_ros.core.plan import HORIZONS
from nav_wam_ros.policies.uninav.world_action.course import Surroundings
from nav_wam_ros.policies.uninav.world_action.network import WorldAction, visual_state
from nav_wam_ros.policies.wac import discrepancy
from nav_wam_ros.training.fit import Losses, fit
from nav_wam_ros.training.futures import Futures, consistency_losses
from nav_wam_ros.training.samples import Samples
from nav_wam_ros.training.uninav.control import perceived, practice_rounds
from nav_wam_ros.training.uninav.schedule import WorldActionRecipe

_BATCH = 64
_CALIBRATION = 3000


@torch.no_grad()
def _experience(
    network: WorldAction, samples: Samples, rows: Tensor
) -> tuple[Tensor, Tensor, Futures]:
    """The register and the chunk of the plan at each of `rows`, and what followed."""
    device = network.device
    later, driven, known = samples.futures(rows, HORIZONS)
    around = perceived(samples.take(later), device, 0)
    now = Surroundings(*(part[:: HORIZONS + 1] for part in around))
    imagined = network.sample(network.read_ranges(now))
    states = visual_state(around).unflatten(0, (len(rows), -1))
    driven = driven.to(states) / network.config.waypoint_scale
    return imagined.register, imagined.waypoints, Futures(states, driven, known.to(device))


def train_wac(
    world_action: WorldAction, recipe: WorldActionRecipe, work: Path
) -> tuple[float, ...]:
    """Train the WAC head, last of all. Its thresholds are returned, and put in the model's config.

    They let `wac_pass` of the checks pass at each horizon, in the last round of DAgger.
    """
    network, rounds = world_action, practice_rounds(world_action, recipe, work)
    count = recipe.tokenizer_rounds + recipe.flow_rounds + 1
    rounds.reach(count)
    samples = rounds.samples
    checked = torch.nonzero(~Surroundings(*samples[:3]).settled)[:, 0]
    earlier, last = checked.tensor_split([len(checked) - len(checked) // count])

    def losses(step: int) -> Losses:
        rows = earlier[torch.randint(len(earlier), (_BATCH,))]
        register, chunk, futures = _experience(network, samples, rows)
        return consistency_losses(network.wac, register, futures, chunk)

    fit([(network.wac, 3e-3)], losses, recipe.wac_steps, work / "wac.pt", recipe.seed + 4)

    torch.manual_seed(recipe.seed)
    gaps = []
    for rows in last[torch.randperm(len(last))[:_CALIBRATION]].split(_BATCH):
        register, chunk, futures = _experience(network, samples, rows)
        with torch.no_grad():
            expected = network.wac(register, futures.states[:, 0], chunk)
        gaps.append(discrepancy(expected, futures.states[:, 1:]).where(futures.known, torch.nan))
    found = torch.cat(gaps).nanquantile(recipe.wac_pass, dim=0).nan_to_num(0.0)
    thresholds = tuple(round(value, 5) for value in found.tolist())
    network.config = replace(network.config, wac_thresholds=thresholds)
    return thresholds
