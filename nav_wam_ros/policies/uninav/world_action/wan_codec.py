"""The `paper` profile's video codec: Wan's frozen VAE."""

from typing import Any

import torch
from diffusers.models.autoencoders.autoencoder_kl_wan import AutoencoderKLWan
from torch import Tensor, nn

from nav_wam_ros.policies.locate import pretrained
from nav_wam_ros.policies.runtime import Runtime

_GROUP = 4


def latent_frames(frames: int) -> int:
    """How many latent frames hold `frames`: the first alone, and the rest in fours."""
    return 1 + (frames + _GROUP - 2) // _GROUP


class WanCodec:
    """Frames are (B, T, 3, H, W) from 0 to 1, and latents (B, C, T', H / 8, W / 8), of order one.

    It is no module, so that a checkpoint names the VAE and does not store it.
    """

    def __init__(self, wan: str, runtime: Runtime) -> None:
        model: Any = AutoencoderKLWan
        vae = model.from_pretrained(pretrained(wan, "vae"), torch_dtype=runtime.dtype)
        self._vae = vae.to(runtime.device).eval().requires_grad_(False)
        self._mean, self._std = (
            torch.tensor(values, device=runtime.device).view(-1, 1, 1, 1)
            for values in (vae.config.latents_mean, vae.config.latents_std)
        )
        for part in vae.encoder.modules() if runtime.replays else ():
            if isinstance(part, nn.Conv3d):
                part.weight.data = part.weight.contiguous(memory_format=torch.channels_last_3d)
        self.encode = runtime.replayed(self._encode, [vae.encoder])

    @torch.no_grad()
    def _encode(self, frames: Tensor) -> Tensor:
        """The VAE takes 1 + 4n frames and drops the rest, so the last is repeated to fill up."""
        count = frames.shape[1]
        padded = torch.arange(1 + _GROUP * (latent_frames(count) - 1), device=frames.device)
        video = 2 * frames[:, padded.clamp(max=count - 1)].transpose(1, 2) - 1
        latents: Tensor = self._vae.encode(video.to(self._vae.dtype)).latent_dist.mode()
        return (latents - self._mean) / self._std

    @torch.no_grad()
    def decode(self, latents: Tensor, count: int) -> Tensor:
        """The first `count` frames of `latents`."""
        latents = latents * self._std + self._mean
        video: Tensor = self._vae.decode(latents.to(self._vae.dtype)).sample.float()
        return (video.transpose(1, 2)[:, :count] + 1) / 2
