"""Episodes as a robot records them: a folder of numbered panoramas, and a log of their poses.

Each frame is on the disk before its line is in the log, so whatever ends a recording, all that the
log lists is whole.
"""

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from nav_wam_ros.camera.images import encode_jpeg
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.files import read_versioned, replacing, write_json
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.projection import Pixels

FORMAT, FORMAT_VERSION = "nav-wam-episode", 1
INDEX_FILE, LOG_FILE = "episode.json", "frames.jsonl"

SPARE_MEGABYTES = 100
"""Recording stops with this much left on the disk, which the robot's other programs need."""


class Entry(NamedTuple):
    """One line of the log. `pose` is (x, y, yaw) in the odometry frame, if it was known."""

    image: str
    time: float
    pose: list[float] | None


class EpisodeWriter:
    """Saves frames in a new or empty `folder`, which is made with the first of them."""

    def __init__(self, folder: Path, instruction: str = "") -> None:
        self.folder, self.count, self._instruction = folder, 0, instruction
        self._check_empty()

    def add(self, panorama: Pixels, time: float, pose: Array | None, camera_height: float) -> None:
        """Save a 2:1 view whose centre is the robot's forward, taken at `time` (s) and `pose`."""
        try:
            if not self.count:
                self._begin(camera_height)
            if shutil.disk_usage(self.folder).free < SPARE_MEGABYTES * 1e6:
                raise OSError(0, f"the disk has less than {SPARE_MEGABYTES} MB left")
            place = None if pose is None else pose.round(5).tolist()
            entry = Entry(f"{self.count}.jpg", time, place)
            with replacing(self.folder / entry.image) as file:
                file.write_bytes(encode_jpeg(panorama))
            with (self.folder / LOG_FILE).open("ab", buffering=0) as log:
                log.write(json.dumps(entry._asdict()).encode() + b"\n")
                os.fsync(log.fileno())
        except OSError as error:
            raise NavWamError(
                f"the recording ends, as {self.folder} cannot be written: {error.strerror}"
            ) from error
        self.count += 1

    def _begin(self, camera_height: float) -> None:
        self._check_empty()
        self.folder.mkdir(parents=True, exist_ok=True)
        # Of two recorders that were given one folder, only the first gets past this.
        (self.folder / LOG_FILE).touch(exist_ok=False)
        about = {"camera_height": camera_height, "instruction": self._instruction}
        write_json(self.folder / INDEX_FILE, {"format": FORMAT, "version": FORMAT_VERSION, **about})

    def _check_empty(self) -> None:
        if self.folder.is_file() or any(self.folder.glob("[!.]*")):
            raise NavWamError(
                f"{self.folder} is not empty, and an episode is never overwritten: "
                "name a new folder"
            )


def read_about(folder: Path) -> dict[str, Any]:
    """An episode's `camera_height` and `instruction`."""
    return read_versioned(folder / INDEX_FILE, FORMAT, FORMAT_VERSION)


def read_log(folder: Path, dropped: Counter[str] | None = None) -> Iterator[Entry]:
    """The frames of an episode, in order. Damaged lines are counted in `dropped`."""
    with (folder / LOG_FILE).open("rb") as log:
        for line in filter(bytes.strip, log):
            try:
                entry = Entry(**json.loads(line))
            except (ValueError, TypeError):
                if dropped is not None:
                    dropped[f"torn lines of {LOG_FILE}"] += 1
            else:
                yield entry
