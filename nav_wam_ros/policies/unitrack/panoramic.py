"""Panoramic-Aware Encoding: the tokens that the language model reads after the instruction."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nav_wam_ros.core.projection import VIEWS
from nav_wam_ros.policies.layers import bearings, mlp
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.control import Situation

_EXTRAS = 3


def _sectors(side: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Of 4 `side` sectors from left to right, those in each view's middle half and in it all."""
    centres = (2 - torch.arange(4, device=device)[:, None]) * side
    middle, whole = (
        centres + torch.arange(-reach, reach, device=device) for reach in (side // 2, side)
    )
    return middle % (4 * side), whole % (4 * side)


def pool_frame(features: Tensor, situation: Situation, side: int) -> Tensor:
    """Features (B, rows, columns, C) pooled to (B, side, 4 side, C + 3).

    The extra channels are the grounded person and the nearness of obstacles and people.
    """
    x, y = situation.target.unbind(-1)
    off = bearings(situation.ranges.shape[-1], x) - torch.atan2(y, x)[:, None]
    rays = torch.stack(
        [4 * (20 * (off.cos() - 1)).exp(), 1 / situation.ranges, 1 / situation.people], 1
    )
    grid = (side, len(VIEWS) * side)
    extras = 4 * F.adaptive_avg_pool2d(rays[:, :, None], grid)
    pooled = F.adaptive_avg_pool2d(features.permute(0, 3, 1, 2), grid)
    return torch.cat([pooled, extras], dim=1).permute(0, 2, 3, 1)


class PanoramicEncoding(nn.Module):
    """One token for each past view and fine tokens for the present ones, then the action token."""

    def __init__(self, config: UniTrackConfig) -> None:
        super().__init__()
        self._config = config
        features, width = config.feature_width + _EXTRAS, config.language_width
        self.projector = nn.Sequential(
            nn.LayerNorm(features), mlp(features, config.projector_width, width)
        )
        self.azimuth = nn.Parameter(0.1 * torch.randn(len(VIEWS), width))
        self.place = nn.Parameter(0.1 * torch.randn(config.view_tokens**2, width))
        self.time = nn.Parameter(0.1 * torch.randn(config.history + 1, width))
        self.kind = nn.Parameter(0.1 * torch.randn(2, width))
        self.action = nn.Parameter(0.1 * torch.randn(1, width))

    def forward(self, frames: Tensor) -> Tensor:
        """Pooled frames (B, T, ...), oldest first and the present last, to tokens (B, N, D)."""
        if not self._config.grounding_input:
            frames = frames.clone()
            frames[..., -_EXTRAS] = 0.0
        middle, whole = _sectors(self._config.view_tokens, frames.device)
        past = self.projector(frames[:, :-1].mean(2)[:, :, whole].mean(3))
        present = frames[:, -1][:, :, middle].transpose(1, 2).flatten(2, 3)
        present = self.projector(present) + self.place
        if self._config.azimuth_embedding:
            past, present = past + self.azimuth, present + self.azimuth[:, None]
        count, present = len(frames), present.flatten(1, 2)
        if self._config.time_embedding:
            ages = self.time[1 : frames.shape[1]].flip(0) + self.kind[0]
            past = torch.cat([ages[:, None].expand(count, -1, -1, -1), past], dim=2)
            present = torch.cat([(self.time[0] + self.kind[1]).expand(count, 1, -1), present], 1)
        return torch.cat([past.flatten(1, 2), present, self.action.expand(count, 1, -1)], dim=1)
