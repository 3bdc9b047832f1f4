"""The clips of a run, known by a few facts each, and their split into training and validation."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from torch import Tensor

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import PhotoTask
from nav_wam_ros.data.dataset import Clip, clip_files, read_clip

VALIDATION_EVERY = 16
_FEW = 5
_MOST_SCORED = 2000


class Entry(NamedTuple):
    """One clip. Its `instruction` is empty if it has none."""

    file: Path
    route: str
    ticks: int
    instruction: str
    camera_height: float
    is_simulated: bool
    has_odometry: bool
    has_stills: bool = False

    def read(self) -> Clip:
        """The whole clip."""
        return read_clip(self.file)


def list_clips(datasets: Sequence[Path]) -> list[Entry]:
    """The clips of `datasets`."""
    entries = []
    for file in (file for dataset in datasets for file in clip_files(dataset)):
        clip = read_clip(file, frames=False)
        words = "" if isinstance(clip.task, PhotoTask) else clip.task.instruction
        facts = (clip.task.camera_height, clip.is_simulated, clip.has_odometry, bool(clip.things))
        entries.append(Entry(file, clip.route, len(clip.poses), words, *facts))
    if not entries:
        raise NavWamError(f"there are no clips in {', '.join(str(d.resolve()) for d in datasets)}")
    return entries


def usable_clips(
    datasets: Sequence[Path], usable: Callable[[Entry], object], complaint: str
) -> tuple[list[Entry], int]:
    """The `usable` clips, and how many others there are. With none, `complaint` is raised."""
    entries = list_clips(datasets)
    if not (kept := [entry for entry in entries if usable(entry)]):
        raise NavWamError(complaint)
    return kept, len(entries) - len(kept)


def split(entries: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """The clips for training and for validation. Simulated and recorded ones are split apart."""
    held: set[Entry] = set()
    for simulated in (True, False):
        held |= _held_out([entry for entry in entries if entry.is_simulated == simulated])
    if not held:
        raise NavWamError("training needs at least two clips, since one is held out: record more")
    return [one for one in entries if one not in held], [one for one in entries if one in held]


def spread(rows: Tensor) -> Tensor:
    """Those of the held-out `rows` that figures are taken on: all, or some from all over."""
    return rows[:: len(rows) // _MOST_SCORED + 1]


def _held_out(entries: list[Entry]) -> set[Entry]:
    """Whole routes: a fifth of a few, and a sixteenth of many. Of a single one, its last fifth."""
    sizes = Counter(entry.route for entry in entries)
    if len(sizes) < 2:
        return set(entries[max(len(entries) * (_FEW - 1) // _FEW, 1) :])
    if len(sizes) < _FEW:
        routes = {min(sizes, key=lambda route: abs(sizes[route] - len(entries) / _FEW))}
    else:
        routes = set(sorted(sizes)[:: min(max(len(sizes) // 4, _FEW), VALIDATION_EVERY)])
    return {entry for entry in entries if entry.route in routes}
