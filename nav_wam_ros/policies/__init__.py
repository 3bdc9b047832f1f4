"""The networks and their checkpoints. Importing this package does not import torch."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.policies.locate import locate_model

if TYPE_CHECKING:
    from nav_wam_ros.policies.unitrack.policy import UniTrackPolicy


def load_policy(name: str | Path = "unitrack-edge", device: str = "auto") -> UniTrackPolicy:
    """Load a shipped model, a checkpoint folder or a hub id on `auto`, `cpu` or `cuda[:N]`."""
    folder = locate_model(name)
    if find_spec("torch") is None or find_spec("transformers") is None:
        raise NavWamError("policies need torch and transformers: install the [policies] extra")

    from nav_wam_ros.policies.checkpoint import load_checkpoint
    from nav_wam_ros.policies.runtime import Runtime
    from nav_wam_ros.policies.unitrack.policy import UniTrackPolicy

    runtime = Runtime.choose(device)
    return UniTrackPolicy(load_checkpoint(folder), runtime)
