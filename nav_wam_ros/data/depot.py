"""Stand-ins for a user's recordings: following in a world, and from a height, that are new.

They hold what `nav-wam record episode` would save, and none of the simulator's labels.
"""

import shutil
from dataclasses import replace
from pathlib import Path

from nav_wam_ros.core.projection import Projection, unproject
from nav_wam_ros.data.drives import prompt_robot
from nav_wam_ros.data.episode import EpisodeWriter
from nav_wam_ros.sim.expert import Expert
from nav_wam_ros.sim.follow import follow_episode
from nav_wam_ros.sim.render.camera import SimCamera
from nav_wam_ros.sim.world import Split

CAMERA_HEIGHT = 0.25
"""Metres. The shipped models know cameras from 0.4 m up."""

_FRAMES = Projection(width=1024)


def record_depot(folder: Path, assets: Path | None, split: Split, seed: int) -> None:
    """Write the whole of episode `seed`, if it is missing."""
    path, unfinished = folder / f"{seed:09}", folder / f".{seed:09}"
    if path.exists():
        return
    shutil.rmtree(unfinished, ignore_errors=True)
    episode = replace(follow_episode(seed, split, "single"), camera_height=CAMERA_HEIGHT)
    robot, expert = prompt_robot(episode), Expert(episode)
    sim = robot.sim
    with SimCamera(episode.world, 1, CAMERA_HEIGHT, seed, split, assets, depot=True) as camera:
        writer = EpisodeWriter(unfinished, camera.instruction)
        while not (sim.finished or sim.collided):
            panorama = unproject(camera.strip(sim.camera_pose, sim.people, _FRAMES))
            writer.add(panorama, sim.time, sim.odometry, CAMERA_HEIGHT)
            robot.step(expert.plan(sim, robot.command))
    unfinished.rename(path)
