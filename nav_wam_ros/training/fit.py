"""The one training loop: AdamW on a cosine schedule, resumable, with a progress bar."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from nav_wam_ros.core.files import replacing

Losses = dict[str, Tensor]

_SAVE_INTERVAL = 60.0


def fit(
    groups: list[tuple[nn.Module, float]],
    losses: Callable[[int], Losses],
    steps: int,
    state_file: Path,
    seed: int,
) -> None:
    """Minimise the sum of `losses(step)`, over modules that each have their peak learning rate.

    Each step has its own random seed, so a run that resumes from `state_file` ends with the same
    weights as one that was never interrupted. A finished run just loads its weights.
    """
    modules = nn.ModuleList(module for module, _ in groups)
    optimiser = torch.optim.AdamW(
        [{"params": module.parameters()} for module, _ in groups], weight_decay=0.01, fused=True
    )
    first = 0
    if state_file.exists():
        state = torch.load(state_file, "cpu", weights_only=True)
        modules.load_state_dict(state["weights"])
        optimiser.load_state_dict(state["optimiser"])
        first = state["step"]

    means: dict[str, float] = {}
    saved = time.monotonic()
    bar = tqdm(range(first, steps), state_file.stem, steps, initial=first, mininterval=2.0)
    for step in bar:
        share = min((step + 1) / min(100, steps), (1 + math.cos(math.pi * step / steps)) / 2)
        for group, (_, rate) in zip(optimiser.param_groups, groups, strict=True):
            group["lr"] = rate * share
        torch.manual_seed(seed * 1_000_003 + step)
        modules.train()
        parts = losses(step)
        optimiser.zero_grad()
        torch.autograd.backward(torch.stack(list(parts.values())).sum())
        for module in modules:
            # Each is clipped alone, so that no module's loss scales another's step.
            nn.utils.clip_grad_norm_(module.parameters(), 1.0, error_if_nonfinite=True)
        optimiser.step()

        for name, part in parts.items():
            means[name] = 0.98 * means.get(name, part.item()) + 0.02 * part.item()
        bar.set_postfix(means, refresh=False)
        if time.monotonic() - saved > _SAVE_INTERVAL or step + 1 == steps:
            state = {"weights": modules.state_dict(), "optimiser": optimiser.state_dict()}
            with replacing(state_file) as temporary:
                torch.save({**state, "step": step + 1}, temporary)
            saved = time.monotonic()
    modules.eval()
