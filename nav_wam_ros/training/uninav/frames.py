"""Train the `paper` profile, which plans from frames through Wan's VAE."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.policies.uninav.world_action.flow import add_noise, draw_sigma, flow_losses
from nav_wam_ros.policies.uninav.world_action.geometry import CameraTokens
from nav_wam_ros.policies.uninav.world_action.network import WorldAction
from nav_wam_ros.training.catalogue import Entry
from nav_wam_ros.training.imitation import arrival_loss, waypoint_errors
from nav_wam_ros.training.trainer import Losses, Trainer
from nav_wam_ros.training.uninav.footage import driven_from, forward_frames
from nav_wam_ros.training.uninav.recipe import UniNavRecipe, UniNavTuning

_STILL = 0.05
"""Metres and radians. A robot that moves less than this until the goal's frame has arrived."""
_SCORED = 100


class _Batch(NamedTuple):
    """Frames are from 0 to 1. What a clip has no label for is NaN."""

    past: Tensor
    future: Tensor
    goal: Tensor
    waypoints: Tensor
    driven: Tensor
    arrived: Tensor


class FrameLessons:
    """The ticks of `entries` that have a chunk of frames after them. A later frame is the goal."""

    def __init__(self, network: WorldAction, entries: Sequence[Entry]) -> None:
        self._network, self._entries = network, entries
        count = network.config.waypoints
        self._starts = np.cumsum([0, *(max(entry.ticks - count, 0) for entry in entries)])
        if not len(self):
            raise NavWamError(
                f"training needs clips of more than {count} frames, and there are none"
            )

    def __len__(self) -> int:
        return int(self._starts[-1])

    def load_backbones(self) -> None:
        """Load the VAE and Depth Anything 3, and check that they fit."""
        network, config = self._network, self._network.config
        _ = network.vae
        self._geometry = CameraTokens(config.geometry, network.device) if config.geometry else None
        if self._geometry and self._geometry.width != config.camera_width:
            raise NavWamError(
                f"camera_width is {config.camera_width}, "
                f"but {config.geometry} gives {self._geometry.width}"
            )

    def teach(self, recipe: UniNavRecipe | UniNavTuning, trainer: Trainer) -> None:
        """Fine-tune Wan. Video-only clips teach all but the waypoints and arrival."""
        network, denoiser = self._network, self._network.denoiser
        runtime, scale = trainer.team.runtime, network.config.waypoint_scale
        halved = torch.autocast(
            runtime.device.type, torch.bfloat16, runtime.dtype == torch.bfloat16
        )

        def losses() -> Losses:
            batch = self._batch(torch.randint(len(self), (recipe.micro_batch,)))
            clean = {
                "video": network.vae.encode(batch.future),
                "camera": self._camera_tokens(batch),
                "waypoints": batch.waypoints.nan_to_num() / scale,
            }
            sigma = draw_sigma(recipe.micro_batch, network.device)
            noisy, wanted = add_noise(clean, sigma)
            context = network.read_frames(batch.past, batch.goal)
            with halved:
                velocity, register = denoiser(noisy, sigma, context)
            known = {"waypoints": batch.waypoints.isfinite().all(-1)}
            arrived = arrival_loss(denoiser.arrived(register.float())[:, 0], batch.arrived)
            return flow_losses(velocity, wanted, known) | {"arrived": arrived}

        trainer.economise(denoiser.wan.blocks)
        added = torch.nn.ParameterList(
            value for name, value in denoiser.named_parameters() if not name.startswith("wan.")
        )
        groups = [(denoiser.wan, recipe.wan_learning_rate), (added, recipe.learning_rate)]
        trainer.fit("frames", groups, losses, trainer.steps_for(len(self), recipe.video_steps))

    @torch.no_grad()
    def score(self) -> dict[str, float]:
        """The mean waypoint error (m) on ticks from all over, where it can be known."""
        network, errors = self._network, []
        torch.manual_seed(0)
        for row in torch.arange(0, len(self), len(self) // _SCORED + 1):
            batch = self._batch(row[None])
            if batch.waypoints.isfinite().all():
                chunk = network.sample(network.read_frames(batch.past, batch.goal)).waypoints
                errors.append(
                    waypoint_errors(chunk * network.config.waypoint_scale, batch.waypoints)
                )
        return {"waypoint_error": float(torch.cat(errors).mean())} if errors else {}

    def _camera_tokens(self, batch: _Batch) -> Tensor:
        if self._geometry is None:
            return batch.driven / self._network.config.waypoint_scale
        tokens = self._geometry(torch.cat([batch.past, batch.future], dim=1))
        return F.layer_norm(tokens[:, batch.past.shape[1] :], tokens.shape[-1:])

    def _batch(self, rows: Tensor) -> _Batch:
        columns = zip(*map(self._tick, rows.tolist()), strict=True)
        return _Batch(*(torch.stack(column).to(self._network.device) for column in columns))

    def _tick(self, row: int) -> _Batch:
        config, index = self._network.config, int(self._starts.searchsorted(row, "right")) - 1
        clip, now, count = self._entries[index].read(), row - self._starts[index], config.waypoints
        last = len(clip.frames) - 1
        goal = last if clip.goal is not None else int(torch.randint(now + count, last + 1, ()))
        shown = np.arange(now + 1 - config.history, now + 1 + count).clip(min=0).tolist()
        camera = Pinhole(config.frame_width, config.frame_height)
        frames = forward_frames(clip, camera, [*shown, goal]) / 255
        driven = driven_from(clip, now, goal - now)
        chunk = driven[:count] if clip.is_simulated else torch.tensor(clip.waypoints[now, :count])
        moved = driven.abs().max()
        arrived = torch.where(moved.isnan(), moved, (moved < _STILL).float())
        past, future = frames[:-1].split([config.history, count])
        return _Batch(past, future, frames[-1], chunk, driven[:count], arrived)
