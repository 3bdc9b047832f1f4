"""Opens version 1 of the follower's checkpoints. The heads give what they gave then."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_OLD_THRESHOLD, _NEW_THRESHOLD = 0.025, 0.024
"""The default `match_threshold`, on the scale of each version's score."""


def config(values: Any) -> Any:
    """The settings of version 2."""
    if not isinstance(values, dict):
        return values
    threshold = values.get("match_threshold", _OLD_THRESHOLD)
    if isinstance(threshold, float):
        threshold = max(round(threshold - _OLD_THRESHOLD + _NEW_THRESHOLD, 6), -1.0)
    return values | {
        "target_width": 32,
        "directions": False,
        "distance_margin": 0.0,
        "match_threshold": threshold,
    }


def weights(old: dict[str, Tensor], network: nn.Module) -> dict[str, Tensor]:
    """New inputs weigh nothing, and each garment is the whole person.

    The robot never holds still, and the recogniser has no opinion.
    """
    new, shapes = dict(old), network.state_dict()
    for name in ("target.cues.0.weight", "action.context.0.weight"):
        new[name] = F.pad(old[name], (0, shapes[name].shape[1] - old[name].shape[1]))
    for part in ("weight", "bias"):
        new[f"garments.probe.{part}"] = torch.cat([old[f"scene.person.{part}"]] * 2)
    never = {"action.hold.2.bias": torch.tensor([-4.0])}
    idle = (name for name in shapes if name.startswith(("action.hold.", "recogniser.")))
    return new | {name: torch.zeros_like(shapes[name]) for name in idle} | never
