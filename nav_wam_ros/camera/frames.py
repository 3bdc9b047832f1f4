"""Frames with times, of which one a tick is picked before any is decoded."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from nav_wam_ros.camera.images import Fit, load_image, open_file
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.core.projection import Pixels, Strip

LONGEST_GAP = 0.65
"""Seconds without a frame or a pose that are bridged. That is one lost frame at 3.5 Hz."""

_ROUNDING = 1e-3


class Frame(NamedTuple):
    """An image taken at `time` (s). `load` decodes it, on any thread."""

    time: float
    load: Callable[[Fit], Pixels]


class View(NamedTuple):
    """What a running graph saw at `time` (s), from the odometry `pose` if that is known."""

    strip: Strip
    pose: Array | None
    time: float
    camera_height: float


def file_frame(time: float, path: Path) -> Frame:
    """The frame in an image file."""

    def load(fit: Fit) -> Pixels:
        with open_file(path) as file:
            return load_image(file, fit)

    return Frame(time, load)


def once_a_tick(frames: Iterable[Frame], dropped: Counter[str]) -> Iterator[Frame | None]:
    """The frame nearest to each tick, and None after a gap. Those left out are counted."""
    last, due = None, 0.0
    for frame in frames:
        if last and frame.time <= last.time:
            dropped["frames stamped no later than the one before"] += 1
            continue
        if last is None or frame.time - last.time > LONGEST_GAP:
            last, due = None, frame.time
            yield None
        while due <= frame.time + _ROUNDING:
            yield last if last and due - last.time < frame.time - due else frame
            due += TICK
        last = frame
