"""Clips as foresight learns from them: a moment, its plan and the frames after it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, fields
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array, relative
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.projection import Projection
from nav_wam_ros.data.dataset import Clip
from nav_wam_ros.policies.uninav.eye import Eye
from nav_wam_ros.policies.uninav.network import UniNavNetwork
from nav_wam_ros.policies.uninav.patches import PatchConfig, PatchEncoder
from nav_wam_ros.policies.uninav.world_action.config import WorldActionConfig
from nav_wam_ros.policies.uninav.world_action.course import Course, Surroundings
from nav_wam_ros.policies.uninav.world_action.reprojection import Scenery, strip_pixels, view
from nav_wam_ros.training.catalogue import Entry
from nav_wam_ros.training.features import cached, weight_bytes
from nav_wam_ros.training.table import Fields
from nav_wam_ros.training.trainer import Trainer

Perceive = Callable[[Clip], tuple[Array, Array, Array]]
"""For each frame of a clip: the `ranges`, `people` and `depth`, as `Pilot` takes them."""

_EVERY = 3


def perceiver(network: UniNavNetwork, encoder: PatchEncoder) -> Perceive:
    """Perception by the network's heads. Each clip's is kept in the user's cache."""
    eye = Eye(network.config, network.eye, encoder)
    settings = [getattr(network.config, field.name) for field in fields(PatchConfig)]

    @torch.no_grad()
    def look(clip: Clip) -> Array:
        views = (eye.view(clip.strip(i), clip.task.camera_height) for i in range(len(clip.frames)))
        rows = [[one.ranges, one.people, *one.around.log_distance.exp()] for one in views]
        return torch.stack([torch.stack(row) for row in rows]).half().cpu().numpy()

    def perceive(clip: Clip) -> tuple[Array, Array, Array]:
        heads = weight_bytes(network.eye.scene, network.eye.depth)
        key = [repr((settings, clip.task.camera_height)).encode(), *heads, *clip.frames]
        seen = np.load(cached("perception", key, lambda: look(clip))).astype(np.float32)
        return seen[:, 0], seen[:, 1], seen[:, 2:]

    return perceive


class Moment(NamedTuple):
    """One tick. `pixels` (3, H, W) of its strip and the `future` (K, 3, H, W) are uint8.

    `plan` (K, 3) is the clip's chunk and `driven` where the camera went. `shown` is a row of
    `Surroundings`, whose goal is the clip's or else the end of the plan.
    """

    pixels: Tensor
    projection: Projection
    depth: Tensor
    camera_height: float
    shown: tuple[Tensor, ...]
    plan: Tensor
    driven: Tensor
    future: Tensor

    def scenery(self, device: torch.device) -> Scenery:
        """What there is to reproject."""
        pixels = self.pixels.to(device) / 255
        return Scenery(pixels, self.projection, self.depth.to(device), self.camera_height)


_STORED = (*Moment._fields[:4], *Surroundings._fields, *Moment._fields[5:])


def forward_frames(clip: Clip, camera: Pinhole, frames: Iterable[int]) -> Tensor:
    """The view ahead in those `frames` of the clip, (T, 3, H, W) uint8."""
    strips = (strip_pixels(clip.strip(index), camera) for index in frames)
    views = [view(pixels, clip.projection, camera, torch.zeros(1, 3), 0.0) for pixels in strips]
    return _bytes(torch.cat(views))


def driven_from(clip: Clip, start: int, count: int) -> Tensor:
    """The `count` poses of the camera that followed frame `start`, from there."""
    poses = _camera_poses(clip)[start : start + count + 1].copy()
    poses[:, 2] = np.unwrap(poses[:, 2])
    return torch.from_numpy(relative(poses[0], poses[1:])).float()


class Moments:
    """Every third tick of `entries` that has a whole chunk of frames after it, stored as `name`."""

    def __init__(
        self,
        name: str,
        entries: Sequence[Entry],
        perceive: Perceive,
        config: WorldActionConfig,
        trainer: Trainer,
    ) -> None:
        self._table = trainer.table(
            name, entries, lambda one: _moments(one.read(), perceive, config)
        )
        if not len(self._table):
            count = config.waypoints
            raise NavWamError(
                f"foresight needs clips of more than {count} frames, and there are none"
            )

    def __len__(self) -> int:
        return len(self._table)

    def __getitem__(self, row: Tensor) -> Moment:
        stored = self._table.read(row, *_STORED)
        pixels, projection, depth, height, *shown, plan, driven, future = stored
        width, top, bottom = projection.tolist()
        strip = Projection(round(width), top, bottom)
        return Moment(pixels, strip, depth, float(height), tuple(shown), plan, driven, future)


def _moments(clip: Clip, perceive: Perceive, config: WorldActionConfig) -> Fields:
    camera, count = Pinhole(config.frame_width, config.frame_height), config.waypoints
    frames, task = forward_frames(clip, camera, range(len(clip.frames))), clip.task
    (ranges, people, depth), course = perceive(clip), Course(task.max_speed, config.history)
    rows = []
    for start in range(len(frames) - count):
        course.motion.advance(Velocity(*clip.commands[start].tolist()))
        plan = clip.waypoints[start, :count].astype(np.float32)
        if start % _EVERY or np.isnan(plan).any():
            continue
        goal = plan[-1] if clip.goal is None else relative(_camera_poses(clip)[start], clip.goal)
        rows.append(
            (
                _bytes(strip_pixels(clip.strip(start), camera)),
                astuple(clip.projection),
                depth[start],
                task.camera_height,
                *course.see(ranges[start], people[start], goal, passing=False),
                plan,
                driven_from(clip, start, count),
                frames[start + 1 : start + 1 + count],
            )
        )
    return dict(zip(_STORED, map(np.stack, zip(*rows, strict=True)), strict=bool(rows)))


def _camera_poses(clip: Clip) -> Array:
    return clip.poses if clip.camera_poses is None else clip.camera_poses


def _bytes(pixels: Tensor) -> Tensor:
    return (pixels * 255).round().byte()
