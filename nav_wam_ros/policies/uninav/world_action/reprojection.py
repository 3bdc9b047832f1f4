"""The present strip as a forward camera would see it from elsewhere, given its depth."""

import math
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.projection import Projection, Strip, shrink

COARSE = 4
"""Depth is traced for one pixel in this many, each way."""

_BAND = (math.radians(40), math.radians(-60))
_STEPS = torch.logspace(math.log10(0.3), math.log10(20.0), 20)


class Scenery(NamedTuple):
    """One panorama: `pixels` (3, H, W) from 0 to 1, in `projection`.

    `depth` (rows, columns) is the horizontal distance in metres, all round and evenly in angle from
    40° above the horizon to 60° below it.
    """

    pixels: Tensor
    projection: Projection
    depth: Tensor
    camera_height: float


def strip_pixels(strip: Strip, camera: Pinhole) -> Tensor:
    """The (3, H, W) pixels of `strip`, hardly finer than those of `camera`, so as not to alias."""
    height, width = strip.pixels.shape[:2]
    scale = min(1.25 * camera.focal * math.tau / width, 1.0)
    small = shrink(strip.pixels, round(width * scale), round(height * scale))
    return torch.from_numpy(np.ascontiguousarray(small.transpose(2, 0, 1))) / 255


def _sample(image: Tensor, bearing: Tensor, row: Tensor) -> Tensor:
    """A wrapping `image` (C, H, W) at each `bearing` and `row` (-1 at the top, to 1): (C, ...)."""
    width = image.shape[-1]
    wrapped = torch.cat([image[..., -1:], image, image[..., :1]], dim=-1)
    grid = torch.stack([bearing * (-width / (width + 2) / math.pi), row], dim=-1)
    found = F.grid_sample(wrapped[None], grid.view(1, 1, -1, 2), "bilinear", "border", False)
    return found.view(-1, *bearing.shape)


def _rays(camera: Pinhole, poses: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The x, y and z (K, H, W) of each pixel's ray at unit depth, turned as `poses` (K, 3) are."""
    forward, left, up = torch.from_numpy(camera.rays()).to(poses).unbind(-1)
    cos, sin = poses[:, 2, None, None].cos(), poses[:, 2, None, None].sin()
    return forward * cos - left * sin, forward * sin + left * cos, up.expand(len(poses), -1, -1)


def view(
    pixels: Tensor, projection: Projection, camera: Pinhole, poses: Tensor, nearness: Tensor | float
) -> Tensor:
    """Frames (K, 3, H, W) from `poses` (K, 3), whose pixels have the inverse depths `nearness`."""
    x, y, z = _rays(camera, poses)
    x, y = x + poses[:, 0, None, None] * nearness, y + poses[:, 1, None, None] * nearness
    slope = z / torch.hypot(x, y).clamp(min=1e-3)
    row = 2 * (projection.top - slope) / (projection.top - projection.bottom) - 1
    return _sample(pixels, torch.atan2(y, x), row).transpose(0, 1)


def trace(scenery: Scenery, camera: Pinhole, poses: Tensor) -> Tensor:
    """The inverse depth (K, H, W) at which each ray from `poses` first passes behind a surface."""
    steps = _STEPS.to(poses)
    dx, dy, dz = _rays(camera, poses)
    x, y = (poses[:, i, None, None, None] + d[..., None] * steps for i, d in enumerate((dx, dy)))
    distance = torch.hypot(x, y).clamp(min=1e-3)
    top, bottom = _BAND
    row = 2 * (top - torch.atan2(dz[..., None] * steps, distance)) / (top - bottom) - 1
    surface = _sample(scenery.depth.clamp(min=0.1).log()[None], torch.atan2(y, x), row)[0]
    behind = distance.log() - surface
    behind[..., -1].clamp_(min=1e-3)
    after = (behind > 0).byte().argmax(-1, keepdim=True).clamp(min=1)
    inside, outside = behind.gather(-1, after), behind.gather(-1, after - 1)
    share = (-outside / (inside - outside).clamp(min=1e-6)).clamp(0, 1)
    nearness = torch.lerp(steps.log()[after - 1], steps.log()[after], share)[..., 0].neg().exp()
    return torch.maximum(nearness, -dz / scenery.camera_height)


def reproject(scenery: Scenery, camera: Pinhole, poses: Tensor) -> tuple[Tensor, Tensor]:
    """Frames (K, 3, H, W) from `poses` (K, 3), and their inverse depth (K, 1, H / 4, W / 4).

    Every pixel is looked up in the panorama, so what is hidden there is smeared, and not a hole.
    """
    coarse = Pinhole(camera.width // COARSE, camera.height // COARSE, camera.hfov)
    nearness = trace(scenery, coarse, poses)[:, None]
    fine = F.interpolate(nearness, scale_factor=COARSE, mode="bilinear")[:, 0]
    return view(scenery.pixels, scenery.projection, camera, poses, fine), nearness
