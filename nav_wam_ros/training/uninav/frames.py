"""Train the `paper` profile, which plans from frames through Wan's VAE."""

from collections.abc import Sequence
from pathlib import Path

import torch
import torch.nn.functional as F

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.data.dataset import Clip
from nav_wam_ros.policies.uninav.world_action.flow import add_noise, draw_sigma, flow_losses
from nav_wam_ros.policies.uninav.world_action.network import WorldAction
from nav_wam_ros.training.fit import Losses, fit
from nav_wam_ros.training.uninav.footage import driven_from, forward_frames
from nav_wam_ros.training.uninav.schedule import WorldActionRecipe

_BATCH = 4
_STILL = 0.05
"""Metres and radians. A robot that moves less than this until the goal's frame has arrived."""


def train_on_frames(
    world_action: WorldAction,
    clips: Sequence[Clip],
    recipe: WorldActionRecipe,
    work: Path,
    video_only: Sequence[Clip] = (),
) -> None:
    """Fine-tune Wan for `video_steps`. A tick's goal is the last frame of its clip.

    The poses that were driven are the waypoints. Those of `video_only` teach only camera tokens.
    """
    network, config, device = world_action, world_action.config, world_action.device
    camera, count = Pinhole(config.frame_width, config.frame_height), config.waypoints
    ticks = [
        (clip, start, group is clips)
        for group in (clips, video_only)
        for clip in group
        for start in range(len(clip.frames) - count)
    ]
    if not ticks:
        raise NavWamError(f"training needs clips of more than {count} frames, and there are none")

    def losses(step: int) -> Losses:
        rows = []
        for clip, start, labelled in (ticks[i] for i in torch.randint(len(ticks), (_BATCH,))):
            frames = forward_frames(clip, camera) / 255
            past = frames[torch.arange(start + 1 - config.history, start + 1).clamp(min=0)]
            driven = driven_from(clip, start, len(frames) - 1 - start)
            future, arrived = frames[start + 1 :][:count], driven.abs().max() < _STILL
            rows.append((past, frames[-1], future, driven[:count], arrived, torch.tensor(labelled)))
        past, goal, future, driven, arrived, known = (
            torch.stack(field).to(device) for field in zip(*rows, strict=True)
        )
        poses, sigma = driven / config.waypoint_scale, draw_sigma(_BATCH, device)
        clean = {"video": network.vae.encode(future), "camera": poses}
        noisy, wanted = add_noise(clean | {"waypoints": poses * known[:, None, None]}, sigma)
        velocity, register = network.denoiser(noisy, sigma, network.read_frames(past, goal))
        logits = network.denoiser.arrived(register)[:, 0]
        return flow_losses(velocity, wanted, {"waypoints": known}) | {
            "arrived": 0.3 * F.binary_cross_entropy_with_logits(logits, arrived.float(), known)
        }

    network.start_from_wan()
    denoiser = network.denoiser
    added = torch.nn.ParameterList(
        value for name, value in denoiser.named_parameters() if not name.startswith("wan.")
    )
    groups = [(denoiser.wan, 5e-6), (added, 5e-5)]
    fit(groups, losses, recipe.video_steps, work / "frames.pt", recipe.seed)
