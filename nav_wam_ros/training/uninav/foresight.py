"""Teach the world-action model to picture where its plans lead."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.data.dataset import Clip
from nav_wam_ros.policies.uninav.world_action.codec import Prospect
from nav_wam_ros.policies.uninav.world_action.course import Surroundings
from nav_wam_ros.policies.uninav.world_action.flow import (
    add_noise,
    draw_sigma,
    flow_losses,
    per_sample,
)
from nav_wam_ros.policies.uninav.world_action.network import WorldAction
from nav_wam_ros.training.fit import Losses, fit
from nav_wam_ros.training.uninav.control import driving_losses, practice_rounds
from nav_wam_ros.training.uninav.footage import Moment, Perceive, moments_of
from nav_wam_ros.training.uninav.schedule import WorldActionRecipe

_BATCH = 4
_REPLAYED, _DRAWN = 96, 64
_LEAST_ERROR = 3e-4
"""A squared error that is good enough, so that a robot which stands does not rule the loss."""


class _Batch(NamedTuple):
    around: Surroundings
    plan: Tensor
    driven: Tensor
    poses: Tensor
    prospect: Prospect
    future: Tensor


def _draw(network: WorldAction, moments: list[Moment]) -> _Batch:
    """Random moments, whose plans are a little off in pace and course, as a learner's are."""
    device, chosen = network.device, [moments[i] for i in torch.randint(len(moments), (_BATCH,))]
    plan, driven, future = (
        torch.stack([getattr(moment, name) for moment in chosen]).to(device)
        for name in ("plan", "driven", "future")
    )
    shown = zip(*(moment.shown for moment in chosen), strict=True)
    pace, turn, veer = torch.randn(3, _BATCH, 1, device=device) * torch.rand_like(plan[:, :1, 0])
    x, y, yaw = plan.unbind(-1)
    x, y = x * (0.25 * pace).exp(), y * (0.25 * pace).exp()
    veer = 0.15 * veer * x.tanh()
    plan = torch.stack([x, y + veer * x / 2, yaw * (0.15 * turn).exp() + veer], dim=-1)
    around = Surroundings(*(torch.stack(part).to(device) for part in shown))
    poses = network.codec.camera_poses(plan, around.commands)
    prospect = network.codec.prospect([moment.scenery(device) for moment in chosen], poses)
    return _Batch(around, plan, driven, poses, prospect, future / 255)


def _picture_loss(frames: Tensor, future: Tensor) -> Tensor:
    """The mean log of each frame's squared error, which falls as its PSNR rises."""
    return ((frames - future).square().mean((2, 3, 4)) + _LEAST_ERROR).log().mean()


def _codec_losses(network: WorldAction, batch: _Batch) -> Losses:
    """Most frames are decoded without their latents, since those can only partly be foreseen."""
    codec = network.codec
    latents = codec.encode(batch.future, batch.prospect)
    told = per_sample(torch.arange(_BATCH, device=network.device) == 0, latents)
    frames = codec.decode((latents + 0.3 * torch.randn_like(latents)) * told, batch.prospect)
    return {
        "picture": _picture_loss(frames, batch.future),
        "centred": 0.1 * latents.square().mean(),
        "lag": 2 * F.smooth_l1_loss(batch.poses, batch.driven, beta=0.05),
    }


def _video_losses(network: WorldAction, batch: _Batch) -> Losses:
    """The flow of video and camera. Another driver made the clips, so waypoints are not learned."""
    scale, codec = network.config.waypoint_scale, network.codec
    prospect = Prospect(*(part.detach() for part in batch.prospect))
    with torch.no_grad():
        context = network.read_ranges(batch.around)
        video = codec.encode(batch.future, prospect)
        foreseen = network.sample(network.guided(context, prospect), video=True).video
    assert foreseen is not None
    clean = {"video": video, "camera": batch.driven / scale, "waypoints": batch.plan / scale}
    sigma = draw_sigma(_BATCH, network.device)
    noisy, wanted = add_noise(clean, sigma)
    velocity, _ = network.denoiser(noisy, sigma, network.guided(context, prospect))
    flow = flow_losses(velocity, wanted, {"waypoints": torch.zeros_like(sigma)})
    return {
        "video": torch.stack([*flow.values()]).sum(),
        "picture": _picture_loss(codec.decode(foreseen, prospect), batch.future),
    }


def train_foresight(
    world_action: WorldAction,
    clips: Sequence[Clip],
    perceive: Perceive,
    recipe: WorldActionRecipe,
    work: Path,
) -> None:
    """Train the codec, and then the video tokens. It follows `train_control` in the same `work`.

    Each step of the transformer also replays ticks of DAgger, so that it goes on driving well.
    """
    network, rounds = world_action, practice_rounds(world_action, recipe, work)

    @cache
    def moments() -> list[Moment]:
        with torch.random.fork_rng():
            return moments_of(clips, perceive, network.config)

    def coding(step: int) -> Losses:
        return _codec_losses(network, _draw(network, moments()))

    def foreseeing(step: int) -> Losses:
        rounds.reach(recipe.tokenizer_rounds + recipe.flow_rounds + 1)
        video = _video_losses(network, _draw(network, moments()))
        return video | driving_losses(network, rounds, _REPLAYED, _DRAWN)

    fit([(network.codec, 3e-3)], coding, recipe.codec_steps, work / "codec.pt", recipe.seed + 2)
    groups = [
        (network.tokenizer, 1e-4),
        (network.tokens, 3e-4),
        (network.denoiser, 5e-4),
        (network.codec, 1e-3),
    ]
    fit(groups, foreseeing, recipe.video_steps, work / "video.pt", recipe.seed + 3)
