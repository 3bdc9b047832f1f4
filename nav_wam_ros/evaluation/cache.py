"""Finished episodes on disk, under a key that changes with anything that could change them."""

import hashlib
import json
import os
import platform
from collections.abc import Callable, Sequence
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Generic, TypeVar

from nav_wam_ros.core.files import cache_folder
from nav_wam_ros.evaluation.episode import EpisodeRecord
from nav_wam_ros.evaluation.place_episode import PlaceRecord

AnyRecord = TypeVar("AnyRecord", bound=EpisodeRecord | PlaceRecord)

_PACKAGE = Path(__file__).parents[1]


def fingerprint(options: object, folders: Sequence[Path]) -> str:
    """A digest of `options`, the files in `folders`, our source, the libraries and the machine."""
    libraries = sorted(f"{found.name} {found.version}" for found in metadata.distributions())
    machine = (platform.node(), platform.machine(), os.environ.get("CUDA_VISIBLE_DEVICES"))
    digest = hashlib.sha256(repr((options, libraries, machine)).encode())
    for folder in (_PACKAGE, *folders):
        for path in sorted(folder.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(bytes(path.relative_to(folder)))
                digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]


class EpisodeCache(Generic[AnyRecord]):
    """One small file for each episode, in a folder named `key` under the user's cache."""

    def __init__(self, key: str, record: Callable[..., AnyRecord]) -> None:
        self.key, self._record = key, record
        self.folder = cache_folder("eval") / key
        self.folder.mkdir(parents=True, exist_ok=True)

    def load(self, seed: int) -> AnyRecord | None:
        """The record of an episode, or None if it is missing or was cut short."""
        try:
            return self._record(**json.loads((self.folder / f"{seed}.json").read_bytes()))
        except (FileNotFoundError, ValueError):
            return None

    def save(self, record: AnyRecord) -> None:
        """Keep `record`."""
        (self.folder / f"{record.seed}.json").write_text(json.dumps(asdict(record)))
