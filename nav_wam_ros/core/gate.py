"""The robot's side of the WAC gate: which chunk is running, and what to ask about it."""

import math
from dataclasses import astuple, dataclass

import numpy as np

from nav_wam_ros.core.geometry import Array, compose
from nav_wam_ros.core.plan import HORIZONS, TICK, Answer, AnyTask, Target


@dataclass(frozen=True, eq=False)
class Request:
    """One question to the policy: `tick(strip, horizon)`, after `start(task)` if it is `first`.

    The image was taken at the time `stamp`, from `pose` in the odometry frame.
    """

    task: AnyTask
    first: bool
    horizon: int
    stamp: float
    pose: Array


@dataclass
class Chunk:
    """A `path` (K + 1, 3) in the odometry frame, whose row k is the pose k ticks after `stamp`.

    `confirmed` is the stamp of the newest image that agreed with it.
    """

    path: Array
    stamp: float
    confirmed: float
    arrived: bool


class Gate:
    """The requests and answers of one goal. One request is open at a time.

    `answer` is the newest sound answer and `answered` its request; `invalid` says that the one
    after it was unsound. `answers` counts the sound ones. `found` stays true once there has been a
    target.
    """

    def __init__(self, task: AnyTask) -> None:
        self.task = task
        self.chunk: Chunk | None = None
        self.open: Request | None = None
        self.answered: Request | None = None
        self.answer: Answer | None = None
        self.invalid = False
        self.answers = 0
        self.found = False
        self._first = True

    @property
    def target(self) -> Target | None:
        """The person or place in the newest answered image."""
        return self.answer.target if self.answer else None

    @property
    def arrived(self) -> bool:
        """Whether the running chunk says that the robot is where it should be."""
        return self.chunk is not None and self.chunk.arrived

    def ask(self, stamp: float, pose: Array) -> Request | None:
        """The request for an image, or None while another is open."""
        if self.open:
            return None
        ticks = round((stamp - self.chunk.stamp) / TICK) if self.chunk else 0
        horizon = min(max(ticks, 1), HORIZONS) if self.chunk else 0
        self.open = Request(self.task, self._first, horizon, stamp, pose)
        self._first = False
        return self.open

    def take(self, request: Request, answer: Answer) -> bool:
        """Apply the answer to the open request. Any other is dropped, and gives False."""
        if request is not self.open:
            return False
        self.open = None
        self.invalid = not _is_sound(answer, request.horizon)
        if self.invalid:
            self.chunk = None
            return True
        self.answered, self.answer = request, answer
        self.answers += 1
        self.found |= answer.target is not None
        if answer.target is None:
            self.chunk = None
        elif answer.plan:
            path = compose(request.pose, np.vstack([np.zeros(3), answer.plan.waypoints]))
            self.chunk = Chunk(path, request.stamp, request.stamp, answer.plan.arrived)
        elif self.chunk:
            self.chunk.confirmed = request.stamp
        return True

    def is_fresh(self, now: float, timeout: float) -> bool:
        """Whether a chunk has waypoints left, and was confirmed by an image within `timeout`."""
        return (
            self.chunk is not None
            and now - self.chunk.confirmed <= timeout
            and now - self.chunk.stamp < (len(self.chunk.path) - 1) * TICK
        )


def _is_sound(answer: Answer, horizon: int) -> bool:
    if answer.target and not all(map(math.isfinite, astuple(answer.target))):
        return False
    if answer.plan is None:
        return answer.target is None or 0 < horizon < HORIZONS
    waypoints = answer.plan.waypoints
    return waypoints.shape[1:] == (3,) and len(waypoints) > 0 and bool(np.isfinite(waypoints).all())
