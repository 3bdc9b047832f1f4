"""Checkpoint folders: the trained weights and their config. Backbones are named, not stored."""

from collections.abc import Callable
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.files import read_versioned, replacing, write_json
from nav_wam_ros.core.settings import Settings
from nav_wam_ros.policies.locate import (
    CONFIG_FILE,
    WEIGHTS_FILE,
    Family,
    checkpoint_format,
    model_family,
)
from nav_wam_ros.policies.unitrack import migration

FORMAT_VERSIONS: dict[Family, int] = {"unitrack": 2, "uninav": 1}

Config = TypeVar("Config", bound=Settings)


class Network(Protocol):
    """The trained weights of a model, and its settings."""

    family: ClassVar[Family]

    @property
    def config(self) -> Settings:
        """All that is needed to build it again."""

    def state_dict(self) -> dict[str, Any]:
        """Its weights."""


Built = TypeVar("Built", bound=nn.Module)


def parse_config(kind: type[Config], values: Any, source: Path) -> Config:
    """The config with these `values`, and defaults for the rest. Errors name `source`."""
    try:
        if unknown := sorted(values.keys() - {field.name for field in fields(kind)}):
            raise NavWamError(f"unknown settings: {', '.join(unknown)}")
        return kind(**values)
    except (NavWamError, TypeError, AttributeError) as error:
        raise NavWamError(f"{source} is not a valid config: {error}") from error


def save_checkpoint(network: Network, folder: Path) -> None:
    """Write `folder`. The config comes last, so a folder that has one is complete."""
    with replacing(folder / WEIGHTS_FILE) as file:
        file.write_bytes(save({name: value.cpu() for name, value in network.state_dict().items()}))
        (folder / CONFIG_FILE).unlink(missing_ok=True)
    name, version = checkpoint_format(network.family), FORMAT_VERSIONS[network.family]
    document = {"format": name, "version": version, "config": asdict(network.config)}
    write_json(folder / CONFIG_FILE, document)


def load_checkpoint(folder: Path, kind: type[Config], build: Callable[[Config], Built]) -> Built:
    """The network in `folder`. Every weight must be there, and fit."""
    family, file = model_family(folder), folder / CONFIG_FILE
    document = read_versioned(file, checkpoint_format(family), FORMAT_VERSIONS[family])
    values, old = document.get("config"), (family, document["version"]) == ("unitrack", 1)
    network = build(parse_config(kind, migration.config(values) if old else values, file))
    try:
        weights = load_file(folder / WEIGHTS_FILE)
        network.load_state_dict(migration.weights(weights, network) if old else weights)
    except (SafetensorError, RuntimeError, KeyError) as error:
        reason = " ".join(str(error).split())[:200]
        raise NavWamError(f"cannot load {folder / WEIGHTS_FILE}: {reason}") from error
    return network.eval()
