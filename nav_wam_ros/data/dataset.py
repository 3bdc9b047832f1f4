"""Datasets on disk: a folder of short clips, each in one file that holds only arrays."""

import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nav_wam_ros.camera.images import decode_jpeg
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.files import read_versioned, replacing
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import Task
from nav_wam_ros.core.projection import Pixels, Projection, Strip

FORMAT, FORMAT_VERSION = "nav-wam-dataset", 1
INDEX_FILE = "dataset.json"

_ARRAYS = ("poses", "commands", "waypoints", "ranges", "people", "labels")


@dataclass(frozen=True)
class Clip:
    """T ticks in a row of one `route`, with a JPEG strip of `projection` in each of `frames`.

    `poses` (T, 3) are the robot's, `commands` (T, 2) the velocities that begin on each tick, and
    `waypoints` (T, K, 3) the chunks to learn. `ranges` (T, N) are metres to the nearest fixed thing
    along `column_bearings(N)`. `people` (T, P, 2) is everyone's bearing and distance, the target
    first. `labels` (T, H, W) covers the strip with the label values of `sim.world`.
    """

    route: str
    task: Task
    projection: Projection
    frames: tuple[bytes, ...]
    poses: Array
    commands: Array
    waypoints: Array
    ranges: Array
    people: Array
    labels: Pixels

    def strip(self, index: int) -> Strip:
        """The decoded frame."""
        return Strip(decode_jpeg(self.frames[index]), self.projection)


def write_clip(clip: Clip, path: Path) -> None:
    """Save `clip` as an .npz file."""
    about = {"route": clip.route, "task": asdict(clip.task), "projection": asdict(clip.projection)}
    with replacing(path) as file:
        np.savez_compressed(
            file,
            about=json.dumps(about),
            jpegs=np.frombuffer(b"".join(clip.frames), np.uint8),
            jpeg_sizes=[len(frame) for frame in clip.frames],
            **{name: getattr(clip, name) for name in _ARRAYS},
        )


def read_clip(path: Path) -> Clip:
    """The clip in an .npz file."""
    try:
        with path.open("rb") as opened, np.load(opened) as file:
            about = json.loads(file["about"].item())
            jpegs = np.split(file["jpegs"], file["jpeg_sizes"].cumsum()[:-1])
            return Clip(
                about["route"],
                Task(**about["task"]),
                Projection(**about["projection"]),
                tuple(jpeg.tobytes() for jpeg in jpegs),
                **{name: file[name] for name in _ARRAYS},
            )
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError) as error:
        raise NavWamError(f"{path.resolve()} is not a readable clip: {error}") from error


def open_for_writing(folder: Path, source: dict[str, Any]) -> None:
    """Start a dataset in `folder`, or go on with one that was made from the same `source`."""
    index = folder / INDEX_FILE
    if index.exists():
        if (found := read_versioned(index, FORMAT, FORMAT_VERSION)["source"]) != source:
            raise NavWamError(f"{folder.resolve()} was made with other options: {found}")
    elif folder.exists() and any(folder.iterdir()):
        raise NavWamError(f"{folder.resolve()} is not empty, and is not a dataset")
    else:
        with replacing(index) as file:
            document = {"format": FORMAT, "version": FORMAT_VERSION, "source": source}
            file.write_text(json.dumps(document, indent=2) + "\n")


def clip_files(folder: Path) -> list[Path]:
    """The clips of a dataset, in order."""
    if not (folder / INDEX_FILE).is_file():
        raise NavWamError(f"{folder.resolve()} is not a dataset: it has no {INDEX_FILE}")
    read_versioned(folder / INDEX_FILE, FORMAT, FORMAT_VERSION)
    return sorted(folder.glob("[!.]*.npz"))
