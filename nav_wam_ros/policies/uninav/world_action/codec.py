"""The `edge` profile's video codec. As in video compression, it codes only what motion misses.

The present panorama is reprojected along the plan. The latents say how the true frames differ from
that, and the decoder blurs and corrects the reprojection to match.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.policies.layers import mlp
from nav_wam_ros.policies.uninav.world_action.config import FRAME_MULTIPLE, WorldActionConfig
from nav_wam_ros.policies.uninav.world_action.course import COMMANDS
from nav_wam_ros.policies.uninav.world_action.reprojection import COARSE, Scenery, reproject

_CELL = 8
"""Pixels on a side of a cell of the decoder. A latent has two such cells on a side."""
_BLURS = ((1, 2), (2, 4), (4, 8), (4, 16), (8, 32))
"""Rows and columns of pixels that are averaged. A wrong turn moves things sideways."""
_CUES = 14


class Prospect(NamedTuple):
    """Reprojected `frames` (B, K, 3, H, W), and coarse `cues` to how far they can be trusted."""

    frames: Tensor
    cues: Tensor


def _conv(size_in: int, size_out: int, stride: int = 1, dilation: int = 1) -> nn.Conv2d:
    return nn.Conv2d(size_in, size_out, 3, stride, dilation, dilation)


class MotionCodec(nn.Module):
    """Frames are (B, K, 3, H, W) from 0 to 1, and latents (B, C, K, H / 16, W / 16)."""

    def __init__(self, config: WorldActionConfig) -> None:
        super().__init__()
        width, channels, size = config.codec_width, config.latent_channels, 3 * config.waypoints
        self.camera = Pinhole(config.frame_width, config.frame_height)
        self.lag = mlp(size + COMMANDS, 96, 96, size)
        self.encoder = nn.Sequential(
            _conv(3 + _CUES, width), nn.GELU(), _conv(width, channels, stride=2)
        )
        self.entry = _conv(channels + _CUES, width)
        self.blocks = nn.ModuleList(_conv(width, width, dilation=step) for step in (1, 2, 4))
        self.exit = _conv(width, 1 + len(_BLURS) + 3)
        for parameter in (*self.lag[-1].parameters(), *self.exit.parameters()):
            nn.init.zeros_(parameter)
        patch = FRAME_MULTIPLE // _CELL
        self.thumbnail = nn.Conv2d(_CUES, config.token_width, patch, patch)

    def camera_poses(self, waypoints: Tensor, commands: Tensor) -> Tensor:
        """Where the camera is likely to be on a chunk (B, K, 3): it trails, by the `commands`."""
        change: Tensor = self.lag(torch.cat([waypoints.flatten(1), commands], dim=1))
        return waypoints + change.view_as(waypoints).cumsum(1) / 4

    def prospect(self, sceneries: list[Scenery], poses: Tensor) -> Prospect:
        """Each of `sceneries` from its camera `poses` (B, K, 3)."""
        views = [reproject(one, self.camera, at) for one, at in zip(sceneries, poses, strict=True)]
        frames, nearness = map(torch.cat, zip(*views, strict=True))
        poses = poses.detach()
        nearness = F.avg_pool2d(nearness, _CELL // COARSE)
        thumbnail = F.avg_pool2d(frames.detach(), _CELL)
        contrast = (F.avg_pool2d(frames.detach().square(), _CELL) - thumbnail**2).mean(1, True)

        steps = poses.diff(dim=1, prepend=torch.zeros_like(poses[:, :1]))
        way, time = steps[..., :2].norm(dim=-1).cumsum(1), torch.ones_like(poses[..., 0]).cumsum(1)
        turns = [poses[..., 2], 3 * steps[..., 2], steps[..., 2].abs().cumsum(1)]
        motion = torch.stack([way, time / 4, *turns], dim=-1).flatten(0, 1)[..., None, None]
        rows, columns = (torch.linspace(-1, 1, size).to(poses) for size in nearness.shape[2:])
        parts = [
            4 * thumbnail - 2,
            8 * contrast.clamp(min=0).sqrt(),
            nearness.log(),
            (nearness * motion[:, :1]).tanh(),
            motion,
            rows.view(1, 1, -1, 1),
            columns.view(1, 1, 1, -1),
            torch.ones_like(nearness),
        ]
        cues = torch.cat([part.expand(len(frames), -1, *nearness.shape[2:]) for part in parts], 1)
        return Prospect(frames.unflatten(0, poses.shape[:2]), cues.unflatten(0, poses.shape[:2]))

    def guide(self, prospect: Prospect) -> Tensor:
        """What the video tokens are told of `prospect`, as a grid like theirs."""
        grid: Tensor = self.thumbnail(prospect.cues.flatten(0, 1))
        return torch.unflatten(grid, 0, prospect.cues.shape[:2]).permute(0, 1, 3, 4, 2)

    def encode(self, frames: Tensor, prospect: Prospect) -> Tensor:
        """The latents, from -2 to 2, of the true `frames`."""
        missed = F.avg_pool2d((frames - prospect.frames.detach()).flatten(0, 1), _CELL)
        latents: Tensor = self.encoder(torch.cat([8 * missed, prospect.cues.flatten(0, 1)], dim=1))
        return 2 * torch.unflatten(latents.tanh(), 0, frames.shape[:2]).transpose(1, 2)

    def decode(self, latents: Tensor, prospect: Prospect) -> Tensor:
        """The frames of `latents`. Zeros give the best guess from `prospect` alone."""
        frames, cues = prospect.frames.flatten(0, 1), prospect.cues.flatten(0, 1)
        coded = F.interpolate(latents.transpose(1, 2).flatten(0, 1), scale_factor=2.0)
        hidden = self.entry(torch.cat([coded, cues], dim=1))
        for block in self.blocks:
            hidden = hidden + block(F.gelu(hidden))
        logits, residual = self.exit(F.gelu(hidden)).split([1 + len(_BLURS), 3], dim=1)

        size = frames.shape[2:]
        shares = F.interpolate(logits.softmax(1), size, mode="bilinear").split(1, dim=1)
        out: Tensor = F.interpolate(residual / 8, size, mode="bilinear") + shares[0] * frames
        for share, window in zip(shares[1:], _BLURS, strict=True):
            out = out + share * F.interpolate(F.avg_pool2d(frames, window), size, mode="bilinear")
        return out.view_as(prospect.frames)
