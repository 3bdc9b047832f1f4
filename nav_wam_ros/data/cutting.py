"""From one recorded route to clips: a frame a tick, with what the robot did next."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from nav_wam_ros.camera.frames import LONGEST_GAP, Frame, once_a_tick
from nav_wam_ros.camera.images import check_size, decode_jpeg, encode_jpeg
from nav_wam_ros.camera.photos import encode_photo, fit_photo
from nav_wam_ros.camera.settings import CameraSettings
from nav_wam_ros.camera.viewfinder import Viewfinder
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array, relative
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.plan import TICK, WAYPOINTS, AnyTask, PhotoTask, Task
from nav_wam_ros.core.projection import Projection, Strip, is_two_to_one, unproject
from nav_wam_ros.data.dataset import Clip
from nav_wam_ros.data.instructions import Row
from nav_wam_ros.data.settings import ImportSettings
from nav_wam_ros.data.sources import Source
from nav_wam_ros.data.track import Stretch

LONGEST_CLIP, SHORTEST_CLIP = 48, 9
PROJECTION = Projection(width=1024)

_TOO_SHORT = (
    f"frames in stretches under {SHORTEST_CLIP * TICK:.1f} s (a gap of {LONGEST_GAP} s ends one)"
)
_THREADS = 4
_SPEEDS = (0.3, 1.5)


class Developer:
    """From frames of any kind of camera to the JPEG strips of a dataset."""

    def __init__(self, camera: CameraSettings, hfov: float) -> None:
        if hfov and camera.fisheye:
            raise NavWamError("frames are from an ordinary camera (hfov) or a fisheye, not both")
        # Once glibc has freed a block this large, it reuses each frame's memory, and no longer
        # returns it to the kernel. That saves a third of the time.
        np.empty(30_000_000, np.uint8)
        self._viewfinder, self._hfov = Viewfinder(camera, PROJECTION), math.radians(hfov)

    def fit(self, width: int, height: int) -> tuple[int, int]:
        """The size at which to decode a frame."""
        if self._viewfinder.settings.fisheye:
            check_size(width, height)
        return fit_photo(width, height)

    def __call__(self, frame: Frame) -> bytes:
        pixels = frame.load(self.fit)
        if self._hfov or not is_two_to_one(pixels.shape[1], pixels.shape[0]):
            strip = self._viewfinder.pinhole(pixels, self._hfov or Pinhole.hfov)
        else:
            strip = self._viewfinder(pixels)
        return encode_jpeg(strip.pixels)


class _Part(NamedTuple):
    """What the ticks of one clip share. `run` counts the interruptions before them."""

    run: int
    stretch: Stretch | None
    instruction: str


class _Tick(NamedTuple):
    part: _Part
    time: float
    jpeg: bytes


class Cutter:
    """Iterating gives the clips of `source`, whose `dropped` and `notes` it adds to."""

    def __init__(
        self,
        route: str,
        source: Source,
        rows: Sequence[Row],
        develop: Developer,
        settings: ImportSettings,
    ) -> None:
        self._route, self._source, self._rows = route, source, rows
        self._develop, self._settings, self._unused = develop, settings, set(rows)
        self._track = None if settings.video_only else source.track
        self.camera_height = settings.camera_height or source.camera_height or Task.camera_height
        fastest = np.quantile(self._track.speeds, 0.99) if self._track else 0.0
        driven = round(float(np.clip(fastest or Task.max_speed, *_SPEEDS)), 2)
        self.max_speed = settings.max_speed or settings.spacing / TICK or driven
        if fastest > 1.1 * self.max_speed and not settings.spacing:
            source.notes.append(f"it drives faster than {self.max_speed:g} m/s: consider --spacing")
        if not (settings.camera_height or source.camera_height):
            source.notes.append("the camera is taken to be 1 m high: give --camera-height")

    def __iter__(self) -> Iterator[Clip]:
        for _, ticks in groupby(self._ticks(), lambda tick: tick.part):
            yield from self._clips(ticks)
        for row in sorted(self._unused):
            self._source.notes.append(f"line {row.line} of the table covers none of its frames")

    def _clips(self, ticks: Iterator[_Tick]) -> Iterator[Clip]:
        # A clip is cut only once enough follows it for another.
        enough = LONGEST_CLIP + SHORTEST_CLIP
        waiting = [*islice(ticks, enough)]
        while len(waiting) == enough:
            yield self._clip(waiting[:LONGEST_CLIP])
            waiting = [*waiting[LONGEST_CLIP:], *islice(ticks, LONGEST_CLIP)]
        if len(waiting) >= SHORTEST_CLIP:
            yield self._clip(waiting)
        else:
            self._source.dropped[_TOO_SHORT] += len(waiting)

    def _ticks(self) -> Iterator[_Tick]:
        failures = 0
        for count, (part, time, jpeg) in enumerate(self._developed()):
            try:
                yield _Tick(part._replace(run=part.run + failures), time, jpeg.result())
            except NavWamError as error:
                if failures == count == LONGEST_CLIP:
                    raise NavWamError(
                        f"the frames of {self._route} cannot be used: {error}"
                    ) from error
                self._source.notes += [str(error)] * (not failures)
                self._source.dropped["unreadable frames"] += 1
                failures += 1

    def _developed(self) -> Iterator[tuple[_Part, float, Future[bytes]]]:
        """The frames that have odometry. A few are decoded side by side."""
        pending: deque[tuple[_Part, float, Future[bytes]]] = deque()
        source, run, start = self._source, 0, None
        with ThreadPoolExecutor(_THREADS) as pool:
            for frame in once_a_tick(source.frames, source.dropped):
                if frame is None:
                    run += 1
                    continue
                start = frame.time if start is None else start
                stretch = self._track.find(frame.time) if self._track else None
                if self._track and not stretch:
                    source.dropped["frames without odometry"] += 1
                    continue
                part = _Part(run, stretch, self._instruction(frame.time - start))
                pending.append((part, frame.time, pool.submit(self._develop, frame)))
                if len(pending) > _THREADS:
                    yield pending.popleft()
            yield from pending

    def _instruction(self, time: float) -> str:
        for row in self._rows:
            if row.start <= time < row.end:
                self._unused.discard(row)
                return row.instruction
        return self._settings.instruction or self._source.instruction

    def _clip(self, ticks: list[_Tick]) -> Clip:
        (_, stretch, instruction), times = ticks[0].part, [tick.time for tick in ticks]
        frames, robot = tuple(tick.jpeg for tick in ticks), (self.camera_height, self.max_speed)
        task: AnyTask
        if instruction:
            task = Task(instruction, self._settings.distance, *robot)
        else:
            last = unproject(Strip(decode_jpeg(frames[-1]), PROJECTION))
            task = PhotoTask((encode_photo(last),), *robot)
        poses, commands, waypoints = (
            np.full((len(ticks), *shape), np.nan, np.float32)
            for shape in ((3,), (2,), (WAYPOINTS, 3))
        )
        if stretch:
            # Odometry far from its origin would lose its centimetres in float32.
            poses[:] = relative(stretch.at(times[0]), stretch.at(np.array(times)))
            commands[:] = [stretch.command(time) for time in times]
            waypoints[:] = [self._chunk(stretch, time) for time in times]
            if self._settings.spacing:
                commands[:, 0] = commands[:, 0].clip(max=self.max_speed)
        return Clip(self._route, task, PROJECTION, frames, poses, commands, waypoints)

    def _chunk(self, stretch: Stretch, time: float) -> Array:
        if stretch.reverses(time):
            self._source.dropped["waypoints that reverse"] += 1
            return np.full((WAYPOINTS, 3), np.nan)
        spacing = self._settings.spacing
        return stretch.by_distance(time, spacing) if spacing else stretch.by_time(time)
