"""Datasets on disk: a folder of clips, each in one file that holds only arrays."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nav_wam_ros.camera.images import decode_jpeg
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.files import read_versioned, replacing, write_json
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import AnyTask, Directions, PhotoTask, Task
from nav_wam_ros.core.projection import Pixels, Projection, Strip

FORMAT, FORMAT_VERSION = "nav-wam-dataset", 3
INDEX_FILE = "dataset.json"

_ARRAYS = ("poses", "commands", "waypoints", "ranges", "people", "labels")
_OPTIONAL_ARRAYS = ("camera_poses", "goal", "aims", "legs")
_TASK_NAMES = {Task: "task", Directions: "directions", PhotoTask: "photo_task"}


class Thing(NamedTuple):
    """A landmark, which has the label FIRST_THING + `number`. Its `colour` may have no name."""

    number: int
    kind: str
    colour: str | None


@dataclass(frozen=True)
class Clip:
    """T ticks in a row of one `route`, with a JPEG strip of `projection` in each of `frames`.

    `poses` (T, 3) are the robot's, `commands` (T, 2) the velocities that begin on each tick, and
    `waypoints` (T, K, 3) the chunks to learn. `ranges` (T, N) are metres to the nearest fixed thing
    along `column_bearings(N)`. `people` (T, P, 2) is everyone's bearing and distance, the target
    first. `labels` (T, H, W) covers the strip with the label values of `sim.world`.

    The `task` of a drive to a photo holds that photo, and `goal` (3,) is the pose that it was taken
    at. `camera_poses` (T, 3), where known, have the yaw of each strip's centre column.

    A clip of `Directions` holds stills, which are not in a row. `aims` (T, L, 2) is the bearing and
    distance of the aim of each of its `things`. `legs` (T, 2) says which of them the robot is sent
    to, and whether it has arrived.

    A recorded clip has empty `ranges`, `people` and `labels`. Its `waypoints` are what was driven,
    and NaN where that is unknown. If it is video only, its `poses` and `commands` are NaN too.
    """

    route: str
    task: AnyTask
    projection: Projection
    frames: tuple[bytes, ...]
    poses: Array
    commands: Array
    waypoints: Array
    ranges: Array = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    people: Array = field(default_factory=lambda: np.zeros((0, 0, 2), np.float32))
    labels: Pixels = field(default_factory=lambda: np.zeros((0, 0, 0), np.uint8))
    camera_poses: Array | None = None
    goal: Array | None = None
    things: tuple[Thing, ...] = ()
    aims: Array | None = None
    legs: NDArray[np.integer] | None = None

    @property
    def is_simulated(self) -> bool:
        """Whether it has the labels that only the simulator knows."""
        return len(self.labels) > 0

    @property
    def has_odometry(self) -> bool:
        """Whether it is more than video."""
        return bool(np.isfinite(self.poses).all())

    @property
    def following(self) -> Task:
        """The task of a clip that must show a person being followed."""
        if not isinstance(self.task, Task):
            raise NavWamError(
                f"clip {self.route} has no person to follow: this needs a "
                "dataset from nav-wam simulate --task follow, or one imported with an instruction"
            )
        return self.task

    def strip(self, index: int) -> Strip:
        """The decoded frame."""
        return Strip(decode_jpeg(self.frames[index]), self.projection)


def write_clip(clip: Clip, path: Path) -> None:
    """Save `clip` as an .npz file."""
    task = asdict(clip.task)
    arrays = {name: getattr(clip, name) for name in _ARRAYS + _OPTIONAL_ARRAYS}
    arrays |= _pack("jpeg", clip.frames)
    if isinstance(clip.task, PhotoTask):
        arrays |= _pack("photo", task.pop("photos"))
    about = {"route": clip.route, "projection": asdict(clip.projection), "things": clip.things}
    about[_TASK_NAMES[type(clip.task)]] = task
    with replacing(path) as file:
        present = {name: array for name, array in arrays.items() if array is not None}
        save = np.savez_compressed if clip.is_simulated else np.savez
        save(file, about=json.dumps(about), **present)


def _pack(name: str, files: tuple[bytes, ...]) -> dict[str, Any]:
    joined = np.frombuffer(b"".join(files), np.uint8)
    return {f"{name}s": joined, f"{name}_sizes": [len(file) for file in files]}


def _unpack(name: str, arrays: Mapping[str, Any]) -> tuple[bytes, ...]:
    ends = arrays[f"{name}_sizes"].cumsum()[:-1]
    return tuple(part.tobytes() for part in np.split(arrays[f"{name}s"], ends))


def _read_task(about: dict[str, Any], arrays: Mapping[str, Any]) -> AnyTask:
    if "photo_task" in about:
        return PhotoTask(_unpack("photo", arrays), **about["photo_task"])
    return Directions(**about["directions"]) if "directions" in about else Task(**about["task"])


def read_clip(path: Path, frames: bool = True) -> Clip:
    """The clip in an .npz file, which is much quicker to read without its `frames`."""
    try:
        with path.open("rb") as opened, np.load(opened) as file:
            about = json.loads(file["about"].item())
            return Clip(
                about["route"],
                _read_task(about, file),
                Projection(**about["projection"]),
                _unpack("jpeg", file) if frames else (),
                **{name: file[name] for name in _ARRAYS},
                **{name: file[name] for name in _OPTIONAL_ARRAYS if name in file},
                things=tuple(Thing(*row) for row in about.get("things", ())),
            )
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError) as error:
        raise NavWamError(f"{path.resolve()} is not a readable clip: {error}") from error


def open_for_writing(folder: Path, source: dict[str, Any]) -> None:
    """Start a dataset in `folder`, or go on with one that was made from the same `source`."""
    index = folder / INDEX_FILE
    if index.exists():
        if (found := read_versioned(index, FORMAT, FORMAT_VERSION)["source"]) != source:
            raise NavWamError(f"{folder.resolve()} was made with other options: {found}")
    elif folder.exists() and any(folder.glob("[!.]*")):
        raise NavWamError(f"{folder.resolve()} is not empty, and is not a dataset")
    else:
        write_index(folder, source)


def write_index(folder: Path, source: dict[str, Any]) -> None:
    """Mark `folder` as a dataset, made from `source`."""
    write_json(folder / INDEX_FILE, {"format": FORMAT, "version": FORMAT_VERSION, "source": source})


def clip_files(folder: Path) -> list[Path]:
    """The clips of a dataset, in order."""
    if not (folder / INDEX_FILE).is_file():
        raise NavWamError(
            f"{folder.resolve()} is not a dataset: it has no {INDEX_FILE}; "
            "nav-wam import and nav-wam simulate make one"
        )
    read_versioned(folder / INDEX_FILE, FORMAT, FORMAT_VERSION)
    return sorted(folder.glob("[!.]*.npz"))
