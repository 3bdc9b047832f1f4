"""What followed a tick, and the losses by which WAC learns it."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.policies.wac import Wac, discrepancy
from nav_wam_ros.training.trainer import Losses

FUTURE_WEIGHT, INVERSE_WEIGHT = 0.1, 0.05


class Futures(NamedTuple):
    """WAC's `states` (B, 1 + HORIZONS, Z), the `driven` chunk, and which horizons are `known`."""

    states: Tensor
    driven: Tensor
    known: Tensor


def consistency_losses(wac: Wac, policy_state: Tensor, futures: Futures, chunk: Tensor) -> Losses:
    """Predict the states that followed, and tell the normalised `chunk` from the furthest one."""
    states, known = futures.states.detach(), futures.known
    predicted = wac(policy_state, states[:, 0], futures.driven)
    errors = discrepancy(predicted, states[:, 1:])
    guess = wac.reconstruct(states[:, 0], predicted[:, -1])
    inverse, whole = F.mse_loss(guess, chunk.detach(), reduction="none").mean((1, 2)), known[:, -1]
    return {
        "future": FUTURE_WEIGHT * (errors * known).sum() / known.sum().clamp(min=1),
        "inverse": INVERSE_WEIGHT * (inverse * whole).sum() / whole.sum().clamp(min=1),
    }


def thresholds_of(gaps: list[Tensor], share: float) -> tuple[float, ...]:
    """The thresholds that pass `share` of the discrepancies (B, HORIZONS) that are not NaN."""
    found = torch.cat(gaps).nanquantile(share, dim=0).nan_to_num(0.0)
    return tuple(round(value, 5) for value in found.tolist())
