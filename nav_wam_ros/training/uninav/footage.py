"""Rendered clips as foresight learns from them: a moment, its plan and the frames after it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array, relative
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.projection import Projection, Strip
from nav_wam_ros.data.dataset import Clip
from nav_wam_ros.policies.uninav.world_action.config import WorldActionConfig
from nav_wam_ros.policies.uninav.world_action.course import Course
from nav_wam_ros.policies.uninav.world_action.reprojection import Scenery, strip_pixels, view

Perceive = Callable[[Strip, float], tuple[Tensor | Array, Tensor | Array, Tensor | Array]]
"""From a strip and the camera's height: `ranges`, `people` and `depth`, as `Pilot` takes them."""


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


def forward_frames(clip: Clip, camera: Pinhole) -> Tensor:
    """The view ahead in each of the clip's frames, (T, 3, H, W) uint8."""
    strips = (strip_pixels(clip.strip(index), camera) for index in range(len(clip.frames)))
    frames = [view(pixels, clip.projection, camera, torch.zeros(1, 3), 0.0) for pixels in strips]
    return _bytes(torch.cat(frames))


def driven_from(clip: Clip, start: int, count: int) -> Tensor:
    """The `count` poses of the camera that followed frame `start`, from there."""
    poses = _camera_poses(clip)[start : start + count + 1].copy()
    poses[:, 2] = np.unwrap(poses[:, 2])
    return torch.from_numpy(relative(poses[0], poses[1:])).float()


@torch.no_grad()
def moments_of(
    clips: Sequence[Clip], perceive: Perceive, config: WorldActionConfig
) -> list[Moment]:
    """Every third tick of `clips` that has a whole chunk of frames after it."""
    camera, count = Pinhole(config.frame_width, config.frame_height), config.waypoints
    moments = []
    for clip in tqdm(clips, "perceiving", mininterval=2.0):
        frames, task = forward_frames(clip, camera), clip.task
        course = Course(task.max_speed, config.history)
        for start in range(len(frames) - count):
            course.motion.advance(Velocity(*clip.commands[start].tolist()))
            if start % 3:
                continue
            strip, plan = clip.strip(start), clip.waypoints[start, :count]
            ranges, people, depth = (
                torch.as_tensor(part).float().cpu() for part in perceive(strip, task.camera_height)
            )
            here = _camera_poses(clip)[start]
            goal = plan[-1] if clip.goal is None else relative(here, clip.goal)
            shown = course.see(ranges.numpy(), people.numpy(), goal, passing=False)
            moments.append(
                Moment(
                    _bytes(strip_pixels(strip, camera)),
                    clip.projection,
                    depth,
                    task.camera_height,
                    tuple(map(torch.from_numpy, shown)),
                    torch.from_numpy(plan).float(),
                    driven_from(clip, start, count),
                    frames[start + 1 : start + 1 + count],
                )
            )
    if not moments:
        raise NavWamError(f"foresight needs clips of more than {count} frames, and there are none")
    return moments


def _camera_poses(clip: Clip) -> Array:
    return clip.poses if clip.camera_poses is None else clip.camera_poses


def _bytes(pixels: Tensor) -> Tensor:
    return (pixels * 255).round().byte()
