"""Checkpoint folders: the trained weights and their config. Backbones are named, not stored."""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.files import read_versioned, replacing
from nav_wam_ros.policies.locate import CONFIG_FILE, WEIGHTS_FILE
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork

FORMAT, FORMAT_VERSION = "unitrack-checkpoint", 1


def parse_config(values: Any, source: Path) -> UniTrackConfig:
    """The config with these `values`, and defaults for the rest. Errors name `source`."""
    try:
        if unknown := sorted(values.keys() - {field.name for field in fields(UniTrackConfig)}):
            raise NavWamError(f"unknown settings: {', '.join(unknown)}")
        return UniTrackConfig(**values)
    except (NavWamError, TypeError, AttributeError) as error:
        raise NavWamError(f"{source} is not a valid config: {error}") from error


def save_checkpoint(network: UniTrackNetwork, folder: Path) -> None:
    """Write `folder`. The config comes last, so a folder that has one is complete."""
    with replacing(folder / WEIGHTS_FILE) as file:
        file.write_bytes(save({name: value.cpu() for name, value in network.state_dict().items()}))
    document = {"format": FORMAT, "version": FORMAT_VERSION, "config": asdict(network.config)}
    with replacing(folder / CONFIG_FILE) as file:
        file.write_text(json.dumps(document, indent=2) + "\n")


def load_checkpoint(folder: Path) -> UniTrackNetwork:
    """The network in `folder`. Every weight must be there, and fit."""
    document = read_versioned(folder / CONFIG_FILE, FORMAT, FORMAT_VERSION)
    network = UniTrackNetwork(parse_config(document.get("config"), folder / CONFIG_FILE))
    try:
        network.load_state_dict(load_file(folder / WEIGHTS_FILE))
    except (SafetensorError, RuntimeError) as error:
        reason = " ".join(str(error).split())[:200]
        raise NavWamError(f"cannot load {folder / WEIGHTS_FILE}: {reason}") from error
    return network.eval()
