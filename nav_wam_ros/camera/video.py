"""Videos, sampled once a tick by their own timestamps."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from nav_wam_ros.camera.images import Fit
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.core.projection import Pixels

_TIMESTAMP_STEP = 0.001
"""Matroska and WebM round times to this many seconds."""


def count_ticks(path: Path) -> int | None:
    """About how many frames `read_video` gives, if the file states its duration."""
    with _open(path) as container:
        return math.ceil(container.duration / av.time_base / TICK) if container.duration else None


def read_video(path: Path, fit: Fit) -> Iterator[Pixels]:
    """The frame that a player would show at each tick. No other frame is converted to RGB."""
    with _open(path) as container:
        tick = 0
        for frame, end in _frames_until(container):
            pixels = None
            while tick * TICK < end - _TIMESTAMP_STEP:
                pixels = _upright_rgb(frame, fit) if pixels is None else pixels
                yield pixels
                tick += 1
        if tick == 0:
            raise NavWamError("the video has no frames")


@contextmanager
def _open(path: Path) -> Iterator[InputContainer]:
    try:
        with av.open(str(path), metadata_errors="replace") as container:
            if not container.streams.video:
                raise NavWamError("the file has no video stream")
            yield container
    except av.FFmpegError as error:
        raise NavWamError(f"{path}: cannot read it as a video: {error.strerror}") from error
    except NavWamError as error:
        raise NavWamError(f"{path}: {error}") from error


def _frames_until(container: InputContainer) -> Iterator[tuple[av.VideoFrame, float]]:
    """Each frame with the time at which it ends, in seconds from the first frame."""
    stream = container.streams.video[0]
    period = 1 / float(stream.guessed_rate or 1 / TICK)
    shown, start, time = None, 0.0, -period
    for frame in container.decode(stream):
        # The frames of a bare H.264 or H.265 stream have no times.
        time = time + period if frame.pts is None else frame.time
        if shown is None:
            start = time
        else:
            yield shown, time - start
        shown = frame
    if shown is not None:
        yield shown, time + period - start


def _upright_rgb(frame: av.VideoFrame, fit: Fit) -> Pixels:
    turns = round(frame.rotation / 90)
    order = -1 if turns % 2 else 1
    width, height = fit(*(frame.width, frame.height)[::order])[::order]
    rgb = frame.reformat(width, height, "rgb24", interpolation="AREA")
    return np.ascontiguousarray(np.rot90(rgb.to_ndarray(), turns), np.uint8)
