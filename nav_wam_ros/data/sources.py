"""The kinds of recording that can be imported, each as frames and a track."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from nav_wam_ros.camera.bag import IMAGES, ODOMETRY, is_bag, open_bag
from nav_wam_ros.camera.frames import Frame, file_frame
from nav_wam_ros.camera.images import IMAGE_SUFFIXES, Fit
from nav_wam_ros.camera.video import read_video
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.data import episode
from nav_wam_ros.data.pickles import read_arrays
from nav_wam_ros.data.settings import ImportSettings
from nav_wam_ros.data.track import Track

GNM_FILE, GNM_RATE = "traj_data.pkl", 4.0
VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi", ".webm", ".m4v", ".h264", ".h265")


@dataclass
class Source:
    """One route. With no `track` it is video only. `dropped` counts what is left out, by reason."""

    kind: str
    frames: Iterable[Frame]
    track: Track | None = None
    camera_height: float = 0.0
    instruction: str = ""
    notes: list[str] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)


def find_routes(source: Path) -> dict[str, Path]:
    """The recording at `source`, or all those under it, by their names."""
    if not source.exists():
        raise NavWamError(f"there is nothing to import at {source}")
    if source.name in (GNM_FILE, episode.INDEX_FILE, "metadata.yaml"):
        source = source.parent
    if _is_route(source):
        return {source.name: source}
    if routes := {path.relative_to(source).as_posix(): path for path in _search(source)}:
        return routes
    raise NavWamError(
        f"{source} {'holds' if source.is_dir() else 'is'} no bag, episode ({episode.INDEX_FILE}), "
        f"GNM folder ({GNM_FILE}) or video ({', '.join(VIDEO_SUFFIXES)})"
    )


def _is_route(path: Path) -> bool:
    if path.is_dir():
        return is_bag(path) or (path / GNM_FILE).exists() or (path / episode.INDEX_FILE).exists()
    return is_bag(path) or path.suffix.lower() in VIDEO_SUFFIXES


def _search(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    for path in sorted(folder.glob("[!.]*")):
        if _is_route(path):
            yield path
        elif path.is_dir() and path.resolve() not in above:
            yield from _search(path, (*above, folder.resolve()))


@contextmanager
def open_source(path: Path, settings: ImportSettings, fit: Fit) -> Iterator[Source]:
    """The route at `path`. A video's frames are decoded at the size that `fit` asks for."""
    if is_bag(path):
        with _bag(path, settings) as source:
            yield source
    elif (path / episode.INDEX_FILE).exists():
        yield _episode(path)
    elif path.is_dir():
        yield _gnm(path)
    else:
        videos = enumerate(read_video(path, fit))
        yield Source("video", (Frame(tick * TICK, _given(pixels)) for tick, pixels in videos))


def _given(pixels: Pixels) -> Callable[[Fit], Pixels]:
    return lambda fit: pixels


@contextmanager
def _bag(path: Path, settings: ImportSettings) -> Iterator[Source]:
    with open_bag(path) as bag:
        topics = [bag.choose(IMAGES, settings.image_topic, "image", "choose with --image-topic")]
        if not settings.video_only:
            if not bag.topics(ODOMETRY):
                raise NavWamError(
                    f"{path} has no odometry (nav_msgs/Odometry), from which waypoints are made: "
                    "record it too, or add --video-only to keep the images alone"
                )
            wanted = settings.odom_topic
            topics.append(bag.choose(ODOMETRY, wanted, "odometry", "choose with --odom-topic"))
        arrival = not bag.has_one_clock(*topics)
        track = Track(bag.poses(topics[1], arrival)) if topics[1:] else None
        note = "the stamps are unset or from two clocks, so the times of recording were used"
        yield Source("bag", bag.frames(topics[0], arrival), track, notes=[note] * arrival)


def _episode(folder: Path) -> Source:
    about, dropped = episode.read_about(folder), Counter[str]()
    track = Track((one.time, *one.pose) for one in episode.read_log(folder) if one.pose)
    log = episode.read_log(folder, dropped)
    frames = (file_frame(one.time, folder / Path(one.image).name) for one in log)
    height, instruction = about["camera_height"], about["instruction"]
    return Source("episode", frames, track, height, instruction, dropped=dropped)


def _gnm(folder: Path) -> Source:
    position, yaw = read_arrays(folder / GNM_FILE, "position", "yaw")
    count = len(position) if position.ndim else 0
    if position.shape != (count, 2) or yaw.shape not in ((count,), (count, 1)):
        raise NavWamError(
            f"{folder / GNM_FILE} needs position [T, 2] and yaw [T] or [T, 1], "
            f"not {list(position.shape)} and {list(yaw.shape)}"
        )
    track = Track(np.column_stack([np.arange(count) / GNM_RATE, position, yaw]).tolist())
    suffixes = {
        int(path.stem): path.suffix
        for path in folder.iterdir()
        if re.fullmatch(r"0|[1-9]\d*", path.stem) and path.suffix.lower() in IMAGE_SUFFIXES
    }
    missing = [number for number in range(count) if number not in suffixes]
    if len(missing) == count:
        raise NavWamError(
            f"{folder} has {count} poses, over {track.speeds.sum() * TICK:.1f} m, "
            "but its frames are missing: they belong beside the poses, as 0.jpg, 1.jpg and so on"
        )
    numbers = (number for number in range(count) if number in suffixes)
    frames = (file_frame(n / GNM_RATE, folder / f"{n}{suffixes[n]}") for n in numbers)
    source = Source("GNM folder", frames, track)
    if missing:
        source.dropped["missing frames"] = len(missing)
        source.notes.append(f"the first missing frame is {missing[0]}.jpg")
    source.dropped["frames without a pose"] = len(suffixes) + len(missing) - count
    return source
