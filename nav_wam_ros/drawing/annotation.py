"""What the pictures show of one tick."""

import math
from dataclasses import dataclass
from enum import Enum

import numpy as np

from nav_wam_ros.core.executor import Goal
from nav_wam_ros.core.geometry import Array, compose, relative
from nav_wam_ros.core.plan import Plan, Target, Task
from nav_wam_ros.core.safety import may_move
from nav_wam_ros.core.status import Reason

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

    task: Task
    state: ChunkState
    waypoints: Array
    target: Target | None
    note: str = ""

    @classmethod
    def of_plan(cls, task: Task, plan: Plan) -> "Annotation":
        """A plan on the image that it was made from."""
        if plan.target is None:
            return cls(task, ChunkState.STOPPED, np.empty((0, 3)), None, "nobody in view fits")
        note = "at the following distance" if plan.arrived else ""
        return cls(task, ChunkState.NEW, plan.waypoints, plan.target, note)

    @classmethod
    def of_goal(cls, goal: Goal, reason: Reason, pose: Array) -> "Annotation":
        """An executor's `goal` and stop `reason`, on an image taken at the odometry `pose`."""
        gate = goal.gate
        if gate.chunk is None or gate.answer is None or not may_move(reason):
            state = ChunkState.STOPPED
        else:
            state = ChunkState.NEW if gate.answer.plan else ChunkState.VALID
        waypoints = relative(pose, gate.chunk.path[1:]) if gate.chunk else np.empty((0, 3))
        target = gate.target
        if target and gate.answered:
            x, y, _ = relative(pose, compose(gate.answered.pose, target_pose(target)))
            target = Target(math.atan2(y, x), math.hypot(x, y), target.confidence)
        return cls(gate.task, state, waypoints, target, reason.text)


def target_pose(target: Target) -> Array:
    """Where `target` stands (3,), in the frame of its image. The yaw is zero."""
    x, y = math.cos(target.bearing), math.sin(target.bearing)
    return np.array([x * target.distance, y * target.distance, 0.0])
