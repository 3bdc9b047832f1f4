"""Wan's transformer over [camera | future video | waypoints | history | goal | registers]."""

from typing import Any, NamedTuple

import torch
from diffusers.models.transformers.transformer_wan import WanAttnProcessor, WanTransformer3DModel
from torch import Tensor, nn

from nav_wam_ros.policies.layers import mlp
from nav_wam_ros.policies.uninav.world_action.config import WorldActionConfig
from nav_wam_ros.policies.uninav.world_action.flow import Streams, per_sample

_ORDER = ("camera", "video", "waypoints", "history", "goal", "registers")
_IN_TIME = ("goal", "history", "video")
"""The visual tokens. The video comes last, so that dropping it moves no other token."""
_POSES = ("camera", "waypoints")
_TIMESTEPS = 1000


class Context(NamedTuple):
    """Grids (B, T, H, W, D) of tokens. A `guide` is added to the video tokens."""

    history: Tensor
    goal: Tensor
    guide: Tensor | None = None


class Denoised(NamedTuple):
    """The `velocity` of each stream, and what the first register (B, D) has gathered."""

    velocity: Streams
    register: Tensor


class _MaskedAttention(WanAttnProcessor):
    """Wan's block passes no mask to self-attention, so one rides with the rotary positions."""

    def __call__(
        self,
        attn: Any,
        hidden_states: Tensor,
        encoder_hidden_states: Tensor | None = None,
        attention_mask: Tensor | None = None,
        rotary_emb: Any = None,
    ) -> Tensor:
        cos, sin, *mask = rotary_emb
        return super().__call__(attn, hidden_states, None, mask[0] if mask else None, (cos, sin))


class _Constant(nn.Module):
    """Stands in for attention to a single token, which gives the same whatever asks."""

    def __init__(self, value: Tensor) -> None:
        super().__init__()
        self.value = nn.Parameter(value, requires_grad=False)

    def forward(self, *asked: object) -> Tensor:
        return self.value


class Denoiser(nn.Module):
    """A stock `wan` model, with the tokens and heads that navigation adds."""

    def __init__(self, config: WorldActionConfig) -> None:
        super().__init__()
        width, self._fast = config.token_width, config.variant == "fast"
        self.wan: Any = WanTransformer3DModel(
            num_attention_heads=config.wan_heads,
            attention_head_dim=config.wan_head_width,
            in_channels=config.latent_channels,
            out_channels=config.latent_channels,
            text_dim=config.wan_text_width,
            freq_dim=config.wan_time_width,
            ffn_dim=config.wan_ffn_width,
            num_layers=config.wan_layers,
        )
        for block in self.wan.blocks:
            block.attn1.set_processor(_MaskedAttention())  # type: ignore[no-untyped-call]
        self.text = nn.Parameter(torch.zeros(1, 1, config.wan_text_width))
        counts = dict.fromkeys(_POSES, config.waypoints) | {"history": 1, "goal": 1}
        self.slots = nn.ParameterDict(
            {name: torch.randn(count, width) * 0.3 for name, count in counts.items()}
        )
        self.registers = nn.Parameter(torch.randn(config.registers, width) * 0.3)
        sizes = {"camera": config.camera_width, "waypoints": 3}
        self.embed = nn.ModuleDict({name: mlp(sizes[name], width, width) for name in _POSES})
        self.heads = nn.ModuleDict({name: mlp(width, 2 * width, sizes[name]) for name in _POSES})
        self.arrived = mlp(width, width, 1)

    def cast(self, dtype: torch.dtype) -> None:
        """Keep the blocks' large matrices in `dtype`. Their norms stay as they are."""
        for block in self.wan.blocks:
            for part in (block.attn1, block.attn2, block.ffn):
                part.to(dtype)

    @torch.no_grad()
    def fold(self) -> None:
        """Attend to the constant prompt once and for all, and join the projections."""
        text = self.wan.condition_embedder.text_embedder(self.text).to(self._dtype)
        for block in self.wan.blocks:
            if not isinstance(block.attn2, _Constant):
                block.attn2, block.norm2 = _Constant(block.attn2(text, text)), nn.Identity()
                block.attn1.fuse_projections()
                del block.attn1.to_q, block.attn1.to_k, block.attn1.to_v

    @property
    def _dtype(self) -> torch.dtype:
        return next(self.wan.blocks[0].ffn.parameters()).dtype  # type: ignore[no-any-return]

    def patches(self, latents: Tensor) -> Tensor:
        """Latents (B, C, T, H, W) as a grid of tokens, through Wan's own patch embedding."""
        grid: Tensor = self.wan.patch_embedding(latents)
        return grid.permute(0, 2, 3, 4, 1)

    def forward(self, noisy: Streams, sigma: Tensor, context: Context | None) -> Denoised:
        """One pass at the noise levels `sigma` (B,). With only video and no context, it is Wan."""
        grids, tokens = {}, {}
        if "video" in noisy:
            grids["video"] = self.patches(noisy["video"])
        if context is not None:
            grids["history"] = context.history + self.slots["history"]
            grids["goal"] = context.goal + self.slots["goal"]
            tokens["registers"] = self.registers.expand(len(sigma), -1, -1)
            if context.guide is not None and "video" in grids:
                grids["video"] = grids["video"] + context.guide
        tokens |= {name: grid.flatten(1, 3) for name, grid in grids.items()}
        poses = [name for name in _POSES if name in noisy]
        tokens |= {name: self.embed[name](noisy[name]) + self.slots[name] for name in poses}
        tokens = {name: tokens[name] for name in _ORDER if name in tokens}

        hidden = self._transform(tokens, grids, sigma)
        velocity = {}
        for name in poses:
            # These heads give the clean values, which spares them from passing the noise through.
            clean = self.heads[name](hidden[name]).float()
            clean = clean.cumsum(1) / 4 if clean.shape[-1] == 3 else clean
            velocity[name] = (noisy[name] - clean) / per_sample(sigma, clean)
        if "video" in noisy:
            patches = self.wan.proj_out(hidden["video"])
            patches = patches.view(*grids["video"].shape[:4], *self.wan.config.patch_size, -1)
            velocity["video"] = patches.permute(0, 7, 1, 4, 2, 5, 3, 6).reshape_as(noisy["video"])
        return Denoised(velocity, [*hidden.values()][-1][:, 0])

    def _transform(self, tokens: Streams, grids: Streams, sigma: Tensor) -> Streams:
        wan, sizes = self.wan, [part.shape[1] for part in tokens.values()]
        hidden = torch.cat([*tokens.values()], dim=1)
        positions = self._positions(tokens, grids)
        if self._fast and "video" in tokens:
            flags = [name == "video" for name, part in tokens.items() for _ in range(part.shape[1])]
            video = torch.tensor(flags, device=hidden.device)
            positions.append(video[:, None] | ~video)

        level, modulation, text, _ = wan.condition_embedder(sigma * _TIMESTEPS, self.text)
        text, modulation = text.expand(len(hidden), -1, -1), modulation.unflatten(1, (6, -1))
        hidden, text = hidden.to(self._dtype), text.to(self._dtype)
        for block in wan.blocks:
            hidden = block(hidden, text, modulation, positions)
        shift, scale = (wan.scale_shift_table + level[:, None]).chunk(2, dim=1)
        hidden = wan.norm_out(hidden.float()) * (1 + scale) + shift
        return dict(zip(tokens, hidden.split(sizes, dim=1), strict=True))

    def _positions(self, tokens: Streams, grids: Streams) -> list[Tensor]:
        """The rotary cosines and sines (1, N, 1, d): Wan's on grids, and identity on the rest."""
        placed, start = {}, 0
        for name in [name for name in _IN_TIME if name in grids]:
            frames, rows, columns = grids[name].shape[1:4]
            _, high, wide = self.wan.config.patch_size
            span = torch.empty(0, 0, start + frames, rows * high, columns * wide)
            placed[name] = torch.cat(self.wan.rope(span))[:, start * rows * columns :].float()
            start += frames
        identity = torch.eye(2, device=self.text.device)[0].view(2, 1, 1, 1)
        parts = [
            placed.get(name, identity.expand(2, part.shape[1], 1, self.wan.rope.attention_head_dim))
            for name, part in tokens.items()
        ]
        return list(torch.cat(parts, dim=1).split(1))
