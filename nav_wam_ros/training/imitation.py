"""The losses by which a chunk of waypoints is learned, and its error in metres."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.policies.layers import bearings
from nav_wam_ros.policies.rays import RAYS
from nav_wam_ros.policies.unitrack.control import DIRECTIONS, Action
from nav_wam_ros.training.samples import Samples
from nav_wam_ros.training.trainer import Losses

WAYPOINT_WEIGHT = 10.0

_FURTHEST_TURN = math.radians(145)
_MARGIN = 0.55
"""Metres from the robot's centre within which a waypoint is pushed away from obstacles."""
_PERSON_MARGIN, _CLOSE = 0.8, 1.5
_STANDING = 0.1
"""Metres. A chunk that stays within them is a stop."""


def direction_of(waypoints: Tensor) -> Tensor:
    """The fractional direction index of each chunk: towards its first metre, or its last yaw."""
    reach = waypoints[..., :2].norm(dim=-1)
    index = (reach < 1.0).sum(1).clamp(max=waypoints.shape[1] - 1)
    x, y, yaw = waypoints[torch.arange(len(index)), index].unbind(-1)
    bearing = torch.where(reach[:, -1] > 0.3, torch.atan2(y, x), yaw)
    # Turning round to the left and to the right must be two directions, or they are averaged.
    behind = torch.maximum(bearing.abs(), yaw.abs()) > _FURTHEST_TURN
    bearing = torch.where(behind, yaw.sign() * _FURTHEST_TURN, bearing)
    return (math.pi - bearing) / math.tau * DIRECTIONS - 0.5


def taught_direction(waypoints: Tensor) -> Tensor:
    """A direction near the expert's, so that the head copes with its own small misses."""
    exact = direction_of(waypoints)
    return (exact + 0.8 * torch.randn_like(exact)).round().long() % DIRECTIONS


def intrusion(
    waypoints: Tensor, samples: Samples, ranges: Tensor | None = None, margin: float = _MARGIN
) -> Tensor:
    """The mean metres by which `waypoints` come nearer to something close than the expert's.

    The things are at `ranges`, by default the true obstacles.
    """
    angle = bearings(RAYS, waypoints)
    ranges = samples.truth if ranges is None else ranges
    points = ranges[..., None] * torch.stack([angle.cos(), angle.sin()], dim=-1)
    room = torch.cdist(waypoints[:, 1:6, :2], points).amin(-1)
    experts = torch.cdist(samples.waypoints[:, 1:6, :2], points).amin(-1)
    return (experts.clamp(max=margin) - room).relu().mean()


def _hold_loss(logits: Tensor, samples: Samples) -> Tensor:
    """The robot is to hold where the expert brakes to a stand with someone close."""
    travel = (samples.waypoints[:, 3] - samples.waypoints[:, 2]).abs()
    holds = (travel[:, :2].norm(dim=-1) < 0.02) & (travel[:, 2] < 0.03)
    holds = (holds & (samples.people.amin(-1) < _CLOSE)).float()
    return F.binary_cross_entropy_with_logits(logits, holds, 1 + 0.5 * holds)


def arrival_loss(logits: Tensor, arrived: Tensor) -> Tensor:
    """The loss of the `arrived` head. Labels that are NaN count for nothing."""
    known = arrived.isfinite()
    errors = F.binary_cross_entropy_with_logits(logits, arrived.nan_to_num(), reduction="none")
    return 0.3 * (errors * known).sum() / known.sum().clamp(min=1)


def waypoint_errors(waypoints: Tensor, wanted: Tensor) -> Tensor:
    """The mean distance (B,) between the places of two chunks."""
    errors: Tensor = (waypoints - wanted)[..., :2].norm(dim=-1).mean(-1)
    return errors


def replay_figures(waypoints: Tensor, wanted: Tensor) -> dict[str, float]:
    """The error against the simulator's expert, and the share of its stops that are kept."""
    stands, should = (chunks[:, -1, :2].norm(dim=-1) for chunks in (waypoints, wanted))
    kept = (stands < 2.5 * _STANDING)[should < _STANDING]
    return {
        "replay_waypoint_error": float(waypoint_errors(waypoints, wanted).mean()),
        "replay_stops_kept": float(kept.float().mean()) if len(kept) else 1.0,
    }


def action_losses(action: Action, samples: Samples, scale: float) -> Losses:
    """Imitate the expert, and keep at least as clear of obstacles where it passes close by."""
    error = F.smooth_l1_loss(
        action.waypoints, samples.waypoints / scale, beta=0.1, reduction="none"
    )
    # The early waypoints are the ones that get driven, and sideways errors are the ones that hit.
    weights = torch.linspace(1.6, 0.4, error.shape[1])[:, None] * torch.tensor([0.8, 1.6, 0.6])

    off = torch.arange(DIRECTIONS, device=error.device) - direction_of(samples.waypoints)[:, None]
    wanted = (45 * (off * math.tau / DIRECTIONS).cos()).softmax(-1)
    return {
        "waypoints": WAYPOINT_WEIGHT * (error * weights.to(error)).mean(),
        "direction": 0.5
        * F.kl_div(action.directions.log_softmax(-1), wanted, reduction="batchmean"),
        "clearance": 60 * intrusion(action.waypoints * scale, samples),
        "arrived": arrival_loss(action.arrived, samples.arrived),
    }


def follower_losses(action: Action, samples: Samples, scale: float) -> Losses:
    """The same, and to keep clear of people and to hold still for them."""
    assert action.hold is not None
    berth = intrusion(action.waypoints * scale, samples, samples.people, _PERSON_MARGIN)
    people = {"berth": 40 * berth, "hold": _hold_loss(action.hold, samples)}
    return action_losses(action, samples, scale) | people
