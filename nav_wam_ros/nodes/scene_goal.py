"""The goal photo of a simulated scene, and its file."""

import itertools
import math
from pathlib import Path

import numpy as np

from nav_wam_ros.camera.photos import encode_photo
from nav_wam_ros.core.files import cache_folder, replacing
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.projection import column_bearings
from nav_wam_ros.nodes.settings import GOAL_FILE
from nav_wam_ros.sim.episode import Episode
from nav_wam_ros.sim.goal_photos import goal_photo
from nav_wam_ros.sim.image_goal import ROOM, ImageGoalEpisode
from nav_wam_ros.sim.render.camera import SimCamera
from nav_wam_ros.sim.routes import roadmap_of
from nav_wam_ros.sim.simulation import Simulation

_PINHOLE = Pinhole(640, 480, math.radians(75.0))
_PHOTO_HEIGHT = 1.2
_GAP = 2.0


def scene_goal(episode: Episode, camera: SimCamera) -> tuple[Array, bytes]:
    """The pose (x, y, yaw) in the world from which the scene's photo is taken, and its JPEG."""
    if isinstance(episode, ImageGoalEpisode):
        return episode.goal, encode_photo(goal_photo(episode, camera))
    pose = open_view(episode)
    return pose, encode_photo(camera.photo(pose, _PHOTO_HEIGHT, _PINHOLE))


def open_view(episode: Episode) -> Array:
    """A pose near the start and facing away from it, with a free way there and a deep view."""
    floor, start, angles = roadmap_of(episode.world).floor, episode.start[:2], column_bearings(72)
    ends = start + _GAP * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    ways = np.linspace(start, ends, 20, axis=1)
    room = floor.clearances(ways.reshape(-1, 2)).reshape(len(angles), -1).min(axis=1)
    for person in Simulation(episode).people:
        gaps = np.linalg.norm(ways - (person.x, person.y), axis=-1).min(axis=1)
        room = np.minimum(room, gaps - ROOM)
    best = np.lexsort((floor.ranges((start[0], start[1]), angles), np.minimum(room, ROOM)))[-1]
    return np.array([*ends[best], angles[best]])


def save_goal(jpeg: bytes, name: str, here: bool) -> Path:
    """Save the photo, `here` as goal.jpg or the next free name, or else in the cache as `name`.

    No file of the user's is replaced, and one that already holds the photo is used again.
    """
    for number in itertools.count(1) if here else ():
        stem = GOAL_FILE.stem + (f"-{number}" if number > 1 else "")
        path = GOAL_FILE.with_stem(stem).absolute()
        try:
            with path.open("xb") as file:
                file.write(jpeg)
        except FileExistsError:
            if not _holds(path, jpeg):
                continue
        except OSError:
            break
        return path
    path = cache_folder("goals") / f"{name}.jpg"
    with replacing(path) as temporary:
        temporary.write_bytes(jpeg)
    return path


def _holds(path: Path, data: bytes) -> bool:
    try:
        return path.stat().st_size == len(data) and path.read_bytes() == data
    except OSError:
        return False
