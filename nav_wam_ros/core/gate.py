"""The robot's side of the WAC gate: which chunk is running, and what to ask about it."""

import math
from dataclasses import astuple, dataclass

import numpy as np

from nav_wam_ros.core.geometry import Array, compose
from nav_wam_ros.core.plan import HORIZONS, TICK, WAYPOINTS, Answer, AnyTask, Doubt, Target
from nav_wam_ros.core.status import DOUBTS, Reason

WINDOW = 4
"""With this many requests unanswered, the link or the policy is choked: ask once a second."""

_CHOKED_PERIOD = 1.0

_HEAD_START = 0.15
"""Silence ends a chunk this many seconds before the timeout, so that the stop falls within it."""


@dataclass(frozen=True, eq=False)
class Request:
    """A goal's question `number`, from 1, about an image taken at `stamp` from the odometry `pose`.

    `horizon` is for `TickPolicy.tick`, if every earlier request has had its answer.
    """

    number: int
    horizon: int
    stamp: float
    pose: Array


@dataclass
class Chunk:
    """A `path` (K + 1, 3) in the odometry frame, whose row k is the pose k ticks after `stamp`.

    It answered the request `number`. `confirmed` is the stamp of the newest image that agreed with
    it, and `heard` is when that answer came.
    """

    path: Array
    number: int
    stamp: float
    confirmed: float
    heard: float
    arrived: bool


def horizon_of(stamp: float, planned: float | None) -> int:
    """The horizon of an image, given the stamp of the running chunk's, if there is one."""
    return 0 if planned is None else min(max(round((stamp - planned) / TICK), 1), HORIZONS)


class Gate:
    """The requests and answers of one goal. Several requests may be `open`, oldest first.

    `answer` is the newest sound answer, `answered` its request and `horizon` the one that it had;
    `invalid` says that the one after it was unsound. `answers` counts the sound ones, and `asked`
    the requests. `found` stays true once there has been a target.
    """

    def __init__(self, task: AnyTask) -> None:
        self.task = task
        self.chunk: Chunk | None = None
        self.open: list[Request] = []
        self.answered: Request | None = None
        self.answer: Answer | None = None
        self.invalid = self.found = False
        self.asked = self.answers = self.horizon = 0

    @property
    def target(self) -> Target | None:
        """The person or place in the newest answered image."""
        return self.answer.target if self.answer else None

    @property
    def doubt(self) -> Doubt | None:
        """Why the newest answer has no target, if it says."""
        return self.answer.plan.doubt if self.answer and self.answer.plan else None

    def explain(self, reason: Reason) -> str:
        """`reason` in words, which are the policy's own where it has given some."""
        return self.doubt.text if self.doubt and DOUBTS[self.doubt.kind] is reason else reason.text

    @property
    def arrived(self) -> bool:
        """Whether the running chunk says that the robot is where it should be."""
        return self.chunk is not None and self.chunk.arrived

    def ask(self, stamp: float, pose: Array) -> Request | None:
        """The request for an image, or None if it is to be skipped."""
        if len(self.open) >= WINDOW and stamp - self.open[-1].stamp < _CHOKED_PERIOD:
            return None
        self.asked += 1
        self.open.append(Request(self.asked, self._horizon(stamp), stamp, pose))
        return self.open[-1]

    def take(self, request: Request, answer: Answer, now: float, basis: int | None = None) -> bool:
        """Apply the answer to an open request, and close those before it. Any other gives False.

        "Still valid" is about the chunk of the request `basis`, by default the running one.
        """
        if request not in self.open:
            return False
        del self.open[: self.open.index(request) + 1]
        # The answer with that chunk was lost, so the one that is running has been overruled.
        missed = basis is not None and basis != (self.chunk.number if self.chunk else None)
        stamp = request.stamp
        horizon = self._horizon(stamp)
        expired = not (answer.plan or missed or 0 < horizon < HORIZONS)
        self.invalid = not is_sound(answer) or (expired and answer.target is not None)
        if self.invalid:
            self.chunk = None
            return True
        self.answered, self.answer, self.horizon = request, answer, horizon
        self.answers += 1
        self.found |= answer.target is not None
        if answer.target and answer.plan:
            path = compose(request.pose, np.vstack([np.zeros(3), answer.plan.waypoints]))
            self.chunk = Chunk(path, request.number, stamp, stamp, now, answer.plan.arrived)
        elif answer.target and self.chunk and not missed:
            self.chunk.confirmed, self.chunk.heard = stamp, now
        else:
            self.chunk = None
        return True

    def forget_poses(self) -> None:
        """Drop all that is anchored in the odometry frame, which has moved."""
        self.chunk, self.open = None, []

    def is_fresh(self, now: float, timeout: float, allowance: float) -> bool:
        """Whether a chunk has waypoints left, and was confirmed within `timeout`.

        The image that confirmed it may be older by `allowance`.
        """
        return (
            self.chunk is not None
            and now - self.chunk.confirmed <= timeout + allowance
            and now - self.chunk.heard <= timeout - _HEAD_START
            and now - self.chunk.stamp < (len(self.chunk.path) - 1) * TICK
        )

    def _horizon(self, stamp: float) -> int:
        return horizon_of(stamp, self.chunk.stamp if self.chunk else None)


def is_sound(answer: Answer) -> bool:
    """Whether an answer's numbers are finite, and any plan has a plan's shape and size."""
    fields = astuple(answer.target) if answer.target else ()
    if not all(isinstance(one, str) or math.isfinite(one) for one in fields):
        return False
    if answer.plan is None:
        return True
    waypoints = answer.plan.waypoints
    shaped = waypoints.shape[1:] == (3,) and 0 < len(waypoints) <= 8 * WAYPOINTS
    return shaped and bool((np.abs(waypoints) < 1e3).all())
