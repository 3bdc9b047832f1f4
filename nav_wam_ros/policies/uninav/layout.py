"""The layout head: the rough shape of what one ordinary photo shows, and its camera."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nav_wam_ros.policies.layers import mlp


class Layout(NamedTuple):
    """For each patch (B, N): log horizontal metres and their expected `error`.

    `camera` (B, 3) is the height (m), the pitch (rad) and the log focal length of `resection`.
    """

    log_distance: Tensor
    error: Tensor
    camera: Tensor

    def points(self, places: Tensor) -> Tensor:
        """The patches at image coordinates `places` (B, N, 2): metres ahead, left and up."""
        height, pitch, log_focal = self.camera[:, None].unbind(-1)
        left, up = (places / log_focal.exp()[..., None]).unbind(-1)
        ahead, rise = pitch.cos() - up * pitch.sin(), pitch.sin() + up * pitch.cos()
        scale = self.log_distance.exp() / ahead.hypot(left)
        return torch.stack([ahead * scale, left * scale, rise * scale + height], dim=-1)


class LayoutHead(nn.Module):
    """A small transformer over the patches."""

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.patch = nn.Linear(features, width)
        self.place = mlp(2, 64, width)
        layer = nn.TransformerEncoderLayer(
            width, 4, 2 * width, 0.0, "gelu", batch_first=True, norm_first=True
        )
        self.transformer = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
        self.distance = mlp(width, width, 2)
        self.camera = mlp(width, width, 3)

    def forward(self, features: Tensor, places: Tensor) -> Layout:
        """From `features` (B, N, C) at the image coordinates `places` (B, N, 2)."""
        x = self.transformer(self.patch(features) + 2 * self.place(3 * places))
        distance, error = self.distance(x).unbind(-1)
        camera = self.camera(x.mean(1)) * x.new_tensor([0.4, 0.15, 0.25])
        camera = camera + x.new_tensor([1.05, -0.05, 0.25])
        return Layout(distance + 1, 0.03 + F.softplus(error - 1.5), camera)
