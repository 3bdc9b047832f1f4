"""The `paper` profile's video codec: Wan's frozen VAE."""

from typing import Any

import torch
from diffusers.models.autoencoders.autoencoder_kl_wan import AutoencoderKLWan
from torch import Tensor

from nav_wam_ros.policies.locate import pretrained

_GROUP = 4


def latent_frames(frames: int) -> int:
    """How many latent frames hold `frames`: the first alone, and the rest in fours."""
    return 1 + (frames + _GROUP - 2) // _GROUP


class WanCodec:
    """Frames are (B, T, 3, H, W) from 0 to 1, and latents (B, C, T', H / 8, W / 8), of order one.

    It is no module, so that a checkpoint names the VAE and does not store it.
    """

    def __init__(self, wan: str) -> None:
        model: Any = AutoencoderKLWan
        vae = model.from_pretrained(pretrained(wan, "vae"))
        self._vae = vae.eval().requires_grad_(False)
        self._mean = torch.tensor(vae.config.latents_mean).view(-1, 1, 1, 1)
        self._std = torch.tensor(vae.config.latents_std).view(-1, 1, 1, 1)

    @torch.no_grad()
    def encode(self, frames: Tensor) -> Tensor:
        """The VAE takes 1 + 4n frames and drops the rest, so the last is repeated to fill up."""
        count = frames.shape[1]
        padded = torch.arange(1 + _GROUP * (latent_frames(count) - 1)).clamp(max=count - 1)
        video = 2 * frames[:, padded].transpose(1, 2) - 1
        latents: Tensor = self._vae.to(video.device).encode(video).latent_dist.mode()
        return (latents - self._mean.to(latents)) / self._std.to(latents)

    @torch.no_grad()
    def decode(self, latents: Tensor, count: int) -> Tensor:
        """The first `count` frames of `latents`."""
        latents = latents * self._std.to(latents) + self._mean.to(latents)
        video: Tensor = self._vae.to(latents.device).decode(latents).sample
        return (video.transpose(1, 2)[:, :count] + 1) / 2
