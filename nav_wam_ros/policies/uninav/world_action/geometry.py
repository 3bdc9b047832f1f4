"""Depth Anything 3's camera tokens, which the `paper` profile learns to denoise.

They are the first token of each frame after its backbone, so its depth heads are never loaded. Its
own package is not used, as it needs NumPy 1, xformers and Open3D.
"""

import math

import torch
import torch.nn.functional as F
from safetensors import safe_open
from torch import Tensor

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.policies.backbones import IMAGENET_MEAN, IMAGENET_STD
from nav_wam_ros.policies.locate import pretrained

_PREFIX = "model.backbone.pretrained."
_ROTARY_BASE = 100.0


class CameraTokens:
    """A DINOv2 whose later blocks attend by turns within a frame and across all frames.

    All sizes are read from the weights. Those later blocks are the ones that normalise queries.
    """

    def __init__(self, name: str, device: torch.device) -> None:
        self._weights: dict[str, Tensor] = {}
        for shard in pretrained(name).glob("*.safetensors"):
            with safe_open(shard, "pt") as file:
                for key in filter(lambda key: key.startswith(_PREFIX), file.keys()):
                    self._weights[key.removeprefix(_PREFIX)] = (
                        file.get_tensor(key).to(device).float()
                    )
        blocks = [int(key.split(".")[1]) for key in self._weights if key.endswith("q_norm.weight")]
        if not blocks or "camera_token" not in self._weights:
            raise NavWamError(
                f"{name} has no camera tokens: use a Depth Anything 3 of the main series, "
                "such as depth-anything/DA3-BASE"
            )
        self._later = range(min(blocks), max(blocks) + 1)
        self._head = len(self._weights[f"blocks.{blocks[0]}.attn.q_norm.weight"])
        self.width = 2 * self._weights["camera_token"].shape[-1]

    @torch.no_grad()
    def __call__(self, frames: Tensor) -> Tensor:
        """Tokens (B, T, `width`) of frames (B, T, 3, H, W) from 0 to 1, as seen from the first."""
        tokens, rows, columns = self._embed(frames)
        places = torch.cartesian_prod(torch.arange(rows), torch.arange(columns)).to(frames) + 1
        within = F.pad(places, (0, 0, 1, 0))
        across = within.clamp(max=1).repeat(frames.shape[1], 1)
        for index in range(self._later.stop):
            if index == self._later.start:
                first, other = self._weights["camera_token"][0]
                tokens[:, 0, 0], tokens[:, 1:, 0] = first, other
            if index in self._later and index % 2:
                tokens = self._block(index, tokens.flatten(1, 2), across).view_as(tokens)
            else:
                tokens = local = self._block(index, tokens.flatten(0, 1), within).view_as(tokens)
        return torch.cat([local[:, :, 0], tokens[:, :, 0]], dim=-1)

    def _embed(self, frames: Tensor) -> tuple[Tensor, int, int]:
        kernel, bias = self._layer("patch_embed.proj")
        patch = kernel.shape[-1]
        rows, columns = (round(side / patch) for side in frames.shape[-2:])
        pixels = F.interpolate(
            frames.flatten(0, 1), (rows * patch, columns * patch), mode="bilinear"
        )
        mean, std = (one.to(pixels).view(3, 1, 1) for one in (IMAGENET_MEAN, IMAGENET_STD))
        patches = F.conv2d((pixels - mean) / std, kernel, bias, patch)

        lead, grid = self._weights["pos_embed"][0].tensor_split([1])
        side = math.isqrt(len(grid))
        grid = grid.T.reshape(1, -1, side, side)
        if (rows, columns) != (side, side):
            scales = ((rows + 0.1) / side, (columns + 0.1) / side)
            grid = F.interpolate(grid, scale_factor=scales, mode="bicubic")
        lead = (self._weights["cls_token"] + lead).expand(len(patches), 1, -1)
        tokens = torch.cat([lead, (patches + grid).flatten(2).transpose(1, 2)], dim=1)
        return tokens.unflatten(0, frames.shape[:2]), rows, columns

    def _block(self, index: int, tokens: Tensor, places: Tensor) -> Tensor:
        def linear(name: str, x: Tensor) -> Tensor:
            return F.linear(x, *self._layer(f"blocks.{index}.{name}"))

        def norm(name: str, x: Tensor, eps: float) -> Tensor:
            return F.layer_norm(x, x.shape[-1:], *self._layer(f"blocks.{index}.{name}"), eps)

        heads = linear("attn.qkv", norm("norm1", tokens, 1e-6)).unflatten(-1, (3, -1, self._head))
        query, key, value = heads.permute(2, 0, 3, 1, 4)
        if index in self._later:
            query = _turned(norm("attn.q_norm", query, 1e-5), places)
            key = _turned(norm("attn.k_norm", key, 1e-5), places)
        mixed = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        tokens = tokens + self._weights[f"blocks.{index}.ls1.gamma"] * linear("attn.proj", mixed)

        hidden = norm("norm2", tokens, 1e-6)
        if f"blocks.{index}.mlp.w12.weight" in self._weights:
            gate, hidden = linear("mlp.w12", hidden).chunk(2, dim=-1)
            hidden = linear("mlp.w3", F.silu(gate) * hidden)
        else:
            hidden = linear("mlp.fc2", F.gelu(linear("mlp.fc1", hidden)))
        return tokens + self._weights[f"blocks.{index}.ls2.gamma"] * hidden

    def _layer(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]


def _turned(heads: Tensor, places: Tensor) -> Tensor:
    """Rotary positions (N, 2): half of each head turns with the row, and half with the column."""
    x, y = torch.unflatten(heads, -1, (2, 2, -1)).unbind(-2)
    count = x.shape[-1]
    angles = places[..., None] * _ROTARY_BASE ** -(torch.arange(count).to(places) / count)
    cos, sin = angles.cos(), angles.sin()
    return torch.stack([x * cos - y * sin, y * cos + x * sin], dim=-2).flatten(-3)
