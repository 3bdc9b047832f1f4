"""Teach the whole policy through the frozen language model, and WAC beside it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import HORIZONS
from nav_wam_ros.core.projection import bearing_column
from nav_wam_ros.policies.backbones import LanguageModel
from nav_wam_ros.policies.rays import MAX_RANGE, RAYS
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.policies.unitrack.panoramic import pool_frame
from nav_wam_ros.policies.unitrack.reckoning import Reckoning
from nav_wam_ros.policies.wac import discrepancy
from nav_wam_ros.sim.practice import has_arrived
from nav_wam_ros.training.features import Encoded
from nav_wam_ros.training.fit import Losses, fit
from nav_wam_ros.training.futures import Futures, consistency_losses
from nav_wam_ros.training.samples import Samples, action_losses, taught_direction

_WARM_UP = 2
"""The first ticks of a clip are only history: they cannot show how fast the person walks."""
_READ, _UNREAD, _PRACTISED = 6, 42, 144
"""A batch: rendered ticks with and without the language model, and ticks from DAgger."""


@dataclass(frozen=True)
class Perceived:
    """Rendered ticks as the scene head sees them. `age` counts the earlier ticks of the run."""

    samples: Samples
    pooled: Tensor
    age: Tensor
    instructions: list[str]


@torch.no_grad()
def perceive(network: UniTrackNetwork, clips: list[Encoded]) -> Perceived:
    """The ticks of `clips` from the first sight of the target on."""
    device = next(network.parameters()).device
    parts, pooled, instructions = [], [], []
    for encoded in tqdm(clips, "perceiving", mininterval=2.0):
        clip, features = encoded.clip, encoded.features().to(device)
        scene = network.scene(
            features, features.new_full((len(features),), clip.following.camera_height)
        )
        reckoning, contexts, arrived = Reckoning(clip.following), [], []
        for frame, (bearing, distance) in enumerate(clip.people[:, 0].tolist()):
            reckoning.advance(Velocity(*clip.commands[frame].tolist()))
            measured = float(
                scene.log_distance[frame, int(bearing_column(bearing, RAYS)) % RAYS].exp()
            )
            reckoning.sight((bearing, measured) if encoded.sees(frame, 0) else None)
            if reckoning.target is not None:
                contexts.append(reckoning.context())
                arrived.append(
                    has_arrived(clip.waypoints[frame], distance, clip.following.distance)
                )
        if count := len(contexts):
            fields: tuple[Tensor | Array, ...] = (
                scene.ranges.cpu(),
                scene.people.cpu(),
                np.array(contexts),
                clip.ranges.clip(max=MAX_RANGE),
                clip.waypoints,
                np.array(arrived),
                clip.poses,
            )
            tensors = [torch.as_tensor(field[-count:]).float() for field in fields]
            parts.append(Samples._make([*tensors, torch.arange(count).flip(0)]))
            pooled.append(pool_frame(features[-count:].cpu(), parts[-1].situation).half())
            instructions += [clip.following.instruction] * count
    ages = torch.cat([part.remaining.flip(0) for part in parts])
    return Perceived(Samples.join(parts), torch.cat(pooled), ages, instructions)


def read(
    network: UniTrackNetwork, language: LanguageModel, data: Perceived, rows: Tensor
) -> Tensor:
    """The language model's state for each of `rows`."""
    back = torch.minimum(torch.arange(network.config.history, -1, -1), data.age[rows, None])
    frames = data.pooled[rows[:, None] - back].to(network.encoding.action)
    texts = [language.embed(data.instructions[row]) for row in rows.tolist()]
    return language(texts, network.encoding(frames))


@torch.no_grad()
def futures_of(
    network: UniTrackNetwork, samples: Samples, pooled: Tensor | None, rows: Tensor
) -> Futures:
    """What followed `rows`. Where there are no `pooled` frames, perception is simulated."""
    like = network.encoding.action
    later, driven, known = samples.futures(rows, HORIZONS)
    ticks = samples.take(later)
    ticks = (ticks.misperceived() if pooled is None else ticks).to(like.device)
    states = network.visual_state(
        ticks.situation, None if pooled is None else pooled[later].to(like)
    )
    return Futures(
        states.unflatten(0, (len(rows), -1)),
        driven.to(like) / network.config.waypoint_scale,
        known.to(like.device),
    )


def wac_losses(
    network: UniTrackNetwork, policy_state: Tensor, futures: Futures, chunk: Tensor
) -> Losses:
    """WAC's losses, given the expert's `chunk` in metres."""
    scale = network.config.waypoint_scale
    return consistency_losses(network.wac, policy_state, futures, chunk / scale)


def train_policy(
    network: UniTrackNetwork,
    language: LanguageModel,
    data: Perceived,
    practised: Samples,
    steps: int,
    work: Path,
    seed: int,
) -> None:
    """Train the encoding, the action head and WAC. Ticks from DAgger keep recovery in the head."""
    device, scale = next(network.parameters()).device, network.config.waypoint_scale
    usable, importance = torch.nonzero(data.age >= _WARM_UP)[:, 0], practised.importance()

    sides = (practised, practised.mirrored())

    def losses(step: int) -> Losses:
        practised = sides[step % 2]
        rows = usable[torch.randint(len(usable), (_READ + _UNREAD,))]
        others = torch.multinomial(importance, _PRACTISED, replacement=True)
        batch = Samples.join([data.samples.take(rows), practised.take(others).misperceived()]).to(
            device
        )
        states = F.pad(
            read(network, language, data, rows[:_READ]), (0, 0, 0, len(batch.pose) - _READ)
        )
        action = network.action(batch.situation, states, taught_direction(batch.waypoints))

        futures = [futures_of(network, data.samples, data.pooled, rows)]
        if network.config.wac_state == "azimuth":
            futures.append(futures_of(network, practised, None, others))
        joined = Futures(*map(torch.cat, zip(*futures, strict=True)))
        count = len(joined.known)
        return action_losses(action, batch, scale) | wac_losses(
            network, action.state[:count], joined, batch.waypoints[:count]
        )

    groups = [(network.encoding, 1e-3), (network.action, 6e-4), (network.wac, 2e-3)]
    fit(groups, losses, steps, work / "policy.pt", seed)


@torch.no_grad()
def validate(
    network: UniTrackNetwork, language: LanguageModel, data: Perceived, share: float
) -> tuple[tuple[float, ...], dict[str, float]]:
    """The WAC thresholds that pass `share` of each horizon, and the mean waypoint error (m).

    The error is also given with the language model's state left out.
    """
    device, scale = next(network.parameters()).device, network.config.waypoint_scale
    gaps: list[Tensor] = []
    errors: list[Tensor] = []
    unread: list[Tensor] = []
    for rows in tqdm(torch.arange(len(data.age)).split(32), "validating", mininterval=2.0):
        batch = data.samples.take(rows).to(device)
        action = network.action(batch.situation, read(network, language, data, rows))
        futures = futures_of(network, data.samples, data.pooled, rows)
        predicted = network.wac(action.state, futures.states[:, 0], futures.driven)
        gaps.append(discrepancy(predicted, futures.states[:, 1:]).where(futures.known, torch.nan))
        for found, one in ((errors, action), (unread, network.action(batch.situation, None))):
            miss = (one.waypoints * scale - batch.waypoints)[..., :2].norm(dim=-1).mean(-1)
            found.append(miss[data.age[rows] >= _WARM_UP])
    thresholds = torch.cat(gaps).nanquantile(share, dim=0).nan_to_num(0.0)
    return tuple(round(value, 5) for value in thresholds.tolist()), {
        "waypoint_error": float(torch.cat(errors).mean()),
        "waypoint_error_without_language": float(torch.cat(unread).mean()),
    }
