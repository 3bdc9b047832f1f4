"""What a camera on a tripod sees of one simulated person."""

import math
from dataclasses import replace

import numpy as np

from nav_wam_ros.core.geometry import relative
from nav_wam_ros.sim.follow import follow_episode
from nav_wam_ros.sim.goal_photos import open_camera
from nav_wam_ros.sim.simulation import Simulation
from nav_wam_ros.speed.footage import Footage


def film_from_tripod(bearing: float) -> Footage:
    """A few panoramas that differ only in their noise, with the person at `bearing`."""
    episode = replace(follow_episode(0, "train"), heading_lag=False)
    sim = Simulation(episode)
    x, y, _ = relative(sim.pose, np.array([sim.people[0].x, sim.people[0].y, 0.0]))
    pose = sim.pose + np.array([0.0, 0.0, math.atan2(y, x) - bearing])
    with open_camera(episode) as camera:
        panoramas = [camera.panorama(pose, sim.people) for _ in range(7)]
        return Footage(panoramas, camera.instruction, episode.camera_height)
