"""The truth about each tick of a simulated drive, and the clip that is rendered from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nav_wam_ros.camera.images import encode_jpeg
from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import AnyTask
from nav_wam_ros.core.projection import Projection
from nav_wam_ros.data.dataset import Clip
from nav_wam_ros.sim.rehearsal import Rehearsal
from nav_wam_ros.sim.render.camera import SimCamera
from nav_wam_ros.sim.world import PersonState

_LABELS = Projection(width=288)
_RAYS = 144


class Tick(NamedTuple):
    """The people's `states`, and one row of each of a `Clip`'s arrays."""

    states: list[PersonState]
    camera: Array
    pose: Array
    command: Velocity
    waypoints: Array
    ranges: Array
    people: Array

    @classmethod
    def of(cls, robot: Rehearsal, waypoints: Array) -> "Tick":
        """The present tick, on which the expert plans `waypoints`."""
        sim = robot.sim
        states, camera = sim.people, sim.camera_pose
        people = robot.people()
        return cls(states, camera, sim.pose, robot.command, waypoints, sim.ranges(_RAYS), people)


def film(
    camera: SimCamera, ticks: Sequence[Tick], route: str, task: AnyTask, projection: Projection
) -> Clip:
    """The clip of `ticks`, in the look of `camera`."""
    strips = (camera.strip(tick.camera, tick.states, projection) for tick in ticks)
    frames = tuple(encode_jpeg(strip.pixels) for strip in strips)
    labels = np.stack([camera.labels(tick.camera, tick.states, _LABELS) for tick in ticks])
    columns = zip(*(tick[1:] for tick in ticks), strict=True)
    cameras, poses, commands, waypoints, ranges, people = (np.array(c, np.float32) for c in columns)
    return Clip(
        route, task, projection, frames, poses, commands, waypoints, ranges, people, labels, cameras
    )
