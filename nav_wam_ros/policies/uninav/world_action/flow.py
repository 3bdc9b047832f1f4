"""Flow matching: z = (1 - sigma) x + sigma noise, whose velocity is u = noise - x."""

from collections.abc import Callable, Mapping

import torch
import torch.nn.functional as F
from torch import Tensor

Streams = dict[str, Tensor]
"""Some of: `camera` (B, K, C), `video` (B, C, T, H, W) and `waypoints` (B, K, 3)."""

WEIGHTS = {"video": 1.0, "camera": 0.01, "waypoints": 5.0}

_SHIFT = 3.0
_LEAST_SIGMA = 0.1
_SMOOTH_WITHIN = 0.1


def per_sample(values: Tensor, like: Tensor) -> Tensor:
    """`values` (B,), shaped to multiply `like` (B, ...)."""
    return values.view(-1, *[1] * (like.ndim - 1))


def draw_sigma(count: int, device: torch.device) -> Tensor:
    """Noise levels to train on. As in Wan, most are high, where a few steps spend their time."""
    even = torch.rand(count, device=device)
    return _LEAST_SIGMA + (1 - _LEAST_SIGMA) * _SHIFT * even / (1 + (_SHIFT - 1) * even)


def add_noise(clean: Streams, sigma: Tensor) -> tuple[Streams, Streams]:
    """The noisy streams at the levels `sigma` (B,), and the velocities to learn."""
    velocity = {name: torch.randn_like(x) - x for name, x in clean.items()}
    return {name: x + per_sample(sigma, x) * velocity[name] for name, x in clean.items()}, velocity


def flow_losses(predicted: Streams, wanted: Streams, known: Mapping[str, Tensor]) -> Streams:
    """The weighted loss of each stream: SmoothL1 on waypoints, and MSE on the rest.

    A stream that is in `known` counts only where that mask, (B,) or (B, K), is true.
    """
    losses = {}
    for name, velocity in predicted.items():
        if name == "waypoints":
            error = F.smooth_l1_loss(velocity, wanted[name], beta=_SMOOTH_WITHIN, reduction="none")
        else:
            error = (velocity - wanted[name]).square()
        mask = known.get(name, error.new_ones(len(error)))
        error = error.flatten(mask.ndim).mean(-1)
        losses[name] = WEIGHTS[name] * (error * mask).sum() / mask.sum().clamp(min=1)
    return losses


def integrate(velocity: Callable[[Streams, float], Streams], noise: Streams, steps: int) -> Streams:
    """Follow `velocity(z, sigma)` from `noise` at sigma = 1 down to 0, in even Euler steps."""
    state = noise
    for step in range(steps):
        change = velocity(state, 1 - step / steps)
        state = {name: z - change[name] / steps for name, z in state.items()}
    return state
