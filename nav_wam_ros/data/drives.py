"""Record the expert as it drives the benchmark's episodes, undisturbed: one clip an episode."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from nav_wam_ros.camera.photos import encode_photo
from nav_wam_ros.core.plan import PhotoTask, Task
from nav_wam_ros.core.projection import Projection
from nav_wam_ros.data.dataset import write_clip
from nav_wam_ros.data.ticks import Tick, film
from nav_wam_ros.sim.driver import PlaceExpert, has_reached
from nav_wam_ros.sim.episode import Episode
from nav_wam_ros.sim.expert import Expert
from nav_wam_ros.sim.follow import follow_episode
from nav_wam_ros.sim.goal_photos import goal_photo, open_camera
from nav_wam_ros.sim.image_goal import image_goal_episode
from nav_wam_ros.sim.rehearsal import Rehearsal
from nav_wam_ros.sim.world import Split

LEAST_TICKS = 9
"""Three frames of past and six of future. A shorter drive goes on standing at its goal."""

FOLLOW_TICKS = 40

_FRAMES = Projection(width=1024)


def record_image_goal(folder: Path, assets: Path | None, split: Split, seed: int) -> None:
    """Write the whole drive to the photo of episode `seed`, if it is missing."""
    if (path := _path(folder, seed)).exists():
        return
    episode = image_goal_episode(seed, split)
    robot, expert = prompt_robot(episode), PlaceExpert(episode)
    ticks: list[Tick] = []
    while not robot.sim.finished:
        ticks.append(Tick.of(robot, expert.plan(robot.sim, robot.command, episode.goal)))
        if len(ticks) >= LEAST_TICKS and has_reached(robot.sim, episode.goal):
            break
        robot.step(ticks[-1].waypoints)
    else:
        return  # The expert failed, so there is nothing to learn or to compare with.
    with open_camera(episode, assets, _FRAMES.width) as camera:
        photo = encode_photo(goal_photo(episode, camera))
        task = PhotoTask((photo,), episode.camera_height, episode.max_speed)
        clip = film(camera, ticks, str(seed), task, _FRAMES)
    write_clip(replace(clip, goal=episode.goal.astype(np.float32)), path)


def record_follow(folder: Path, assets: Path | None, split: Split, seed: int) -> None:
    """Write the first FOLLOW_TICKS of episode `seed`, if missing. Odd seeds have a crowd."""
    if (path := _path(folder, seed)).exists():
        return
    episode = follow_episode(seed, split, "crowd" if seed % 2 else "single")
    robot, expert = prompt_robot(episode), Expert(episode)
    ticks: list[Tick] = []
    while len(ticks) < FOLLOW_TICKS and not robot.sim.finished:
        ticks.append(Tick.of(robot, expert.plan(robot.sim, robot.command)))
        robot.step(ticks[-1].waypoints)
    if robot.sim.collided:
        return
    with open_camera(episode, assets, _FRAMES.width) as camera:
        task = Task(camera.instruction, episode.distance, episode.camera_height, episode.max_speed)
        write_clip(film(camera, ticks, str(seed), task, _FRAMES), path)


def _path(folder: Path, seed: int) -> Path:
    return folder / f"{seed:09}-0.npz"


def prompt_robot(episode: Episode) -> Rehearsal:
    """A robot whose plans all take effect after one tick, as in the benchmark."""
    rng = np.random.default_rng(episode.seed)
    while True:
        if (robot := Rehearsal(rng, episode)).prompt:
            return robot
