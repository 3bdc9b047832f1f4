"""Stored files: written whole or not at all, and marked with their format."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nav_wam_ros.core.errors import NavWamError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden path to write to, which becomes `path` if the block ends well.

    The data reaches the disk before the name does, so a power cut leaves the old file or the new.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.getpid()}.unfinished.{path.name}")
    try:
        yield temporary
        with temporary.open("rb") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make `folder`, and keep other commands out of it. What a killed one began is removed."""
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise NavWamError(f"another command is writing to {folder.resolve()}") from None
        for leftover in folder.rglob(".[0-9]*.unfinished.*"):
            leftover.unlink()
        yield
    finally:
        os.close(descriptor)


def cache_folder(name: str) -> Path:
    """A folder for results that can be made again, in the user's cache."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "nav_wam_ros" / name


def read_json(path: Path) -> Any:
    """The document in a JSON file."""
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise NavWamError(f"{path.resolve()} is not valid JSON: {error}") from error


def write_json(path: Path, document: object) -> None:
    """Save `document`, whole or not at all."""
    with replacing(path) as file:
        file.write_text(json.dumps(document, indent=2) + "\n")


def read_versioned(path: Path, name: str, version: int) -> dict[str, Any]:
    """A JSON object that must have this `format` name, and a `version` up to this one."""
    document = read_json(path)
    if not isinstance(document, dict) or document.get("format") != name:
        raise NavWamError(f"{path.resolve()} is not in the {name} format")
    if document.get("version") not in range(1, version + 1):
        raise NavWamError(
            f"{path.resolve()} has format version {document.get('version')!r}, but this release "
            f"reads version {version}: upgrade nav_wam_ros"
        )
    return document
