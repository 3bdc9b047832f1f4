"""What the pictures show of one tick."""

import math
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from nav_wam_ros.core.executor import Goal
from nav_wam_ros.core.geometry import Array, compose, relative, wrap_angle
from nav_wam_ros.core.plan import AnyTask, PhotoTask, Place, Plan, Target, Task
from nav_wam_ros.core.status import Reason, describe

Colour = tuple[int, int, int]

TARGET_COLOUR: Colour = (255, 200, 40)


class ChunkState(Enum):
    """What WAC made of the newest image."""

    NEW = "new chunk"
    VALID = "still valid"
    STOPPED = "stopped"

    @property
    def colour(self) -> Colour:
        """The colour of the waypoints in this state."""
        return {"NEW": (70, 160, 255), "VALID": (60, 220, 120), "STOPPED": (255, 85, 85)}[self.name]


@dataclass(frozen=True)
class Annotation:
    """`waypoints` (K, 3) and `target` are in the frame of the image. `note` explains a stop."""

    task: AnyTask
    state: ChunkState
    waypoints: Array
    target: Target | None
    note: str = ""

    @property
    def caption(self) -> str:
        """The task in words, with the keyframe (counted from 0) that a route has reached."""
        if isinstance(self.target, Place) and isinstance(self.task, PhotoTask):
            last = len(self.task.photos) - 1
            if last:
                return f"route: at keyframe {self.target.keyframe}, the last is {last}"
        return describe(self.task)

    @classmethod
    def of_plan(cls, task: AnyTask, plan: Plan) -> "Annotation":
        """A plan on the image that it was made from."""
        following = isinstance(task, Task)
        if plan.target is None:
            note = "nobody in view fits" if following else Reason.GOAL_NOT_FOUND.text
            note = plan.doubt.text if plan.doubt else note
            return cls(task, ChunkState.STOPPED, np.empty((0, 3)), None, note)
        there = "at the following distance" if following else "arrived"
        return cls(task, ChunkState.NEW, plan.waypoints, plan.target, there if plan.arrived else "")

    @classmethod
    def of_goal(cls, goal: Goal, reason: Reason, pose: Array) -> "Annotation":
        """An executor's `goal` and stop `reason`, on an image taken at the odometry `pose`."""
        gate = goal.gate
        if gate.chunk is None or gate.answer is None or reason:
            state = ChunkState.STOPPED
        else:
            state = ChunkState.NEW if gate.answer.plan else ChunkState.VALID
        waypoints = relative(pose, gate.chunk.path[1:]) if gate.chunk else np.empty((0, 3))
        target = gate.target
        if target and gate.answered:
            x, y, yaw = relative(pose, compose(gate.answered.pose, target_pose(target)))
            target = replace(target, bearing=math.atan2(y, x), distance=math.hypot(x, y))
            if isinstance(target, Place):
                target = replace(target, heading=wrap_angle(float(yaw)))
        arrived = gate.arrived and not isinstance(gate.task, Task)
        note = gate.explain(reason) or "falling behind" * goal.lag.behind
        return cls(gate.task, state, waypoints, target, "arrived" if arrived else note)


def target_pose(target: Target) -> Array:
    """Where `target` stands (3,), in the frame of its image. A person's yaw is zero."""
    x, y = math.cos(target.bearing), math.sin(target.bearing)
    yaw = target.heading if isinstance(target, Place) else 0.0
    return np.array([x * target.distance, y * target.distance, yaw])
