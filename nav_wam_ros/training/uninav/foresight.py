"""Teach the world-action model to picture where its plans lead."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.policies.uninav.world_action.codec import Prospect
from nav_wam_ros.policies.uninav.world_action.course import Surroundings
from nav_wam_ros.policies.uninav.world_action.flow import (
    add_noise,
    draw_sigma,
    flow_losses,
    per_sample,
)
from nav_wam_ros.policies.uninav.world_action.network import WorldAction
from nav_wam_ros.training.catalogue import spread
from nav_wam_ros.training.samples import Ticks
from nav_wam_ros.training.trainer import Losses, Trainer
from nav_wam_ros.training.uninav.control import mixed_losses
from nav_wam_ros.training.uninav.footage import Moments
from nav_wam_ros.training.uninav.recipe import UniNavRecipe, UniNavTuning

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


def _draw(network: WorldAction, moments: Moments, size: int) -> _Batch:
    """Random moments, whose plans are a little off in pace and course, as a learner's are."""
    device, chosen = network.device, [moments[i] for i in torch.randint(len(moments), (size,))]
    plan, driven, future = (
        torch.stack([getattr(moment, name) for moment in chosen]).to(device)
        for name in ("plan", "driven", "future")
    )
    shown = zip(*(moment.shown for moment in chosen), strict=True)
    pace, turn, veer = torch.randn(3, size, 1, device=device) * torch.rand_like(plan[:, :1, 0])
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
    told = per_sample(torch.arange(len(latents), device=network.device) == 0, latents)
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
    sigma = draw_sigma(len(video), network.device)
    noisy, wanted = add_noise(clean, sigma)
    velocity, _ = network.denoiser(noisy, sigma, network.guided(context, prospect))
    flow = flow_losses(velocity, wanted, {"waypoints": torch.zeros_like(sigma)})
    return {
        "video": torch.stack([*flow.values()]).sum(),
        "picture": _picture_loss(codec.decode(foreseen, prospect), batch.future),
    }


def train_codec(
    network: WorldAction, moments: Moments, recipe: UniNavRecipe, trainer: Trainer
) -> None:
    """Train the codec alone."""

    def losses() -> Losses:
        return _codec_losses(network, _draw(network, moments, recipe.micro_batch))

    trainer.fit("codec", [(network.codec, 3e-3)], losses, recipe.codec_steps)


def train_video(
    network: WorldAction,
    moments: Moments,
    replayed: Sequence[Ticks],
    recipe: UniNavRecipe | UniNavTuning,
    trainer: Trainer,
) -> None:
    """Train the video tokens and the codec. The `replayed` ticks keep it driving well."""

    def losses() -> Losses:
        video = _video_losses(network, _draw(network, moments, recipe.micro_batch))
        return video | mixed_losses(network, replayed, _REPLAYED, _DRAWN)

    shares = {network.tokenizer: 1, network.tokens: 3, network.denoiser: 5, network.codec: 10}
    groups = [(module, recipe.learning_rate * share / 15) for module, share in shares.items()]
    trainer.fit("video", groups, losses, trainer.steps_for(len(moments), recipe.video_steps))


@torch.no_grad()
def score_foresight(network: WorldAction, moments: Moments) -> float:
    """The mean PSNR (dB) of the frames that are foreseen for the clips' own plans."""
    errors = []
    for row in spread(torch.arange(len(moments)))[::4]:
        moment, device = moments[row], network.device
        around = Surroundings(*(part[None].to(device) for part in moment.shown))
        poses = network.codec.camera_poses(moment.plan[None].to(device), around.commands)
        prospect = network.codec.prospect([moment.scenery(device)], poses)
        frames = network.foresee(network.read_ranges(around), prospect)[0].cpu()
        errors.append((frames - moment.future / 255).square().mean((1, 2, 3)))
    return float(-10 * torch.cat(errors).clamp(min=1e-6).log10().mean())
