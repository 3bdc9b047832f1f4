"""Stand-ins for a user's recordings: following in a world, and from a height, that are new.

They hold what `nav-wam record episode` would save, and none of the simulator's labels.
"""

import shutil
from pathlib import Path

from nav_wam_ros.core.projection import Projection, unproject
from nav_wam_ros.data.drives import prompt_robot
from nav_wam_ros.data.episode import EpisodeWriter
from nav_wam_ros.sim.expert import Expert
from nav_wam_ros.sim.follow import follow_episode
from nav_wam_ros.sim.goal_photos import open_camera
from nav_wam_ros.sim.world import Split

_FRAMES = Projection(width=1024)


def record_depot(folder: Path, assets: Path | None, split: Split, seed: int) -> None:
    """Write the whole of episode `seed`, if it is missing."""
    path, unfinished = folder / f"{split}-{seed}", folder / f".{split}-{seed}"
    if path.exists():
        return
    shutil.rmtree(unfinished, ignore_errors=True)
    episode = follow_episode(seed, split, "single").in_depot()
    robot, expert = prompt_robot(episode), Expert(episode)
    sim = robot.sim
    with open_camera(episode, assets, _FRAMES.width) as camera:
        writer = EpisodeWriter(unfinished, camera.instruction)
        while not (sim.finished or sim.collided):
            panorama = unproject(camera.strip(sim.camera_pose, sim.people, _FRAMES))
            writer.add(panorama, sim.time, sim.odometry, episode.camera_height)
            robot.step(expert.plan(sim, robot.command))
    unfinished.rename(path)
