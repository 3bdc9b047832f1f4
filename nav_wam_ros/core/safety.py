"""The rules that stop the robot and abort a goal. docs/safety.md states them in words."""

from nav_wam_ros.core.gate import Gate
from nav_wam_ros.core.inputs import INPUT_FAULTS
from nav_wam_ros.core.plan import Directions, PhotoTask, Task
from nav_wam_ros.core.settings import ExecutorSettings
from nav_wam_ros.core.status import DOUBTS, Reason

FAULTS = (*INPUT_FAULTS, Reason.PLAN_LATE, Reason.PLAN_INVALID)
"""Something is broken. These end a goal sooner than waiting for a person or a clear way does."""

MIN_ANSWERS = 3
"""However slow the policy is, it sees this many images before `place_timeout` ends a goal."""

_ASLEEP = 1.0
"""A gap of this many seconds between two checks means that the executor was not running."""

SCAN_TIME = 0.25
"""Seconds that a searching policy may need for each keyframe of a route."""


def plan_fault(gate: Gate, settings: ExecutorSettings, now: float) -> Reason:
    """Why the policy's answers do not allow driving, or NONE."""
    if gate.invalid:
        return Reason.PLAN_INVALID
    if gate.answer is None:
        return Reason.SEARCHING
    following = isinstance(gate.task, Task)
    if gate.target is None and gate.doubt:
        return DOUBTS[gate.doubt.kind]
    if gate.target is None and isinstance(gate.task, Directions):
        return Reason.LANDMARK_NOT_FOUND
    if gate.target is None and following:
        return Reason.PERSON_LOST if gate.found else Reason.PERSON_NOT_FOUND
    if gate.target is None:
        return Reason.GOAL_LOST if gate.found else Reason.GOAL_NOT_FOUND
    if not gate.is_fresh(now, settings.plan_timeout, settings.link_allowance):
        return Reason.PLAN_LATE
    if following and gate.target.distance < settings.min_distance:
        return Reason.PERSON_TOO_NEAR
    return Reason.NONE


def is_well(reason: Reason) -> bool:
    """Whether the robot is doing its job, which includes making way for its person."""
    return reason in (Reason.NONE, Reason.PERSON_TOO_NEAR)


class Patience:
    """How long one goal has stood still, and whether that is too long.

    Only driving restarts the count, so no alternation of reasons keeps a goal waiting for ever.
    """

    def __init__(self, settings: ExecutorSettings, gate: Gate, now: float) -> None:
        self._settings, self._gate = settings, gate
        self._photos = len(gate.task.photos) if isinstance(gate.task, PhotoTask) else 0
        self._accepted = self._last = now
        self._loading = True
        self._connected = False
        self._stopped_since: float | None = None
        self._faulty_since: float | None = None
        self._unplaced_since: float | None = None

    def is_spent(self, reason: Reason, now: float) -> bool:
        """Note that `reason` holds at `now`, and say whether the goal must abort with it."""
        # Time in which the executor itself was not running counts as standing.
        then, self._last = self._last if now - self._last > _ASLEEP else now, now
        self._loading &= reason is Reason.INFERENCE_UNAVAILABLE
        if self._loading:
            return now - self._accepted > self._settings.start_timeout
        self._stopped_since = _since(self._stopped_since, not is_well(reason), then)
        # Until every input has been there once, a missing one may just be slow to start.
        faulty = reason in FAULTS
        self._connected |= not faulty
        self._faulty_since = _since(self._faulty_since, faulty and self._connected, then)
        unplaced = reason is Reason.GOAL_NOT_FOUND and self._photos == 1
        self._unplaced_since = _since(self._unplaced_since, unplaced, now)
        hopeless_since = self._unplaced_since if self._gate.answers >= MIN_ANSWERS else None
        return any(
            since is not None and now - since > timeout
            for since, timeout in (
                (self._stopped_since, max(self._settings.search_timeout, self._photos * SCAN_TIME)),
                (hopeless_since, self._settings.place_timeout),
                (self._faulty_since, self._settings.fault_timeout),
            )
        )


def _since(start: float | None, holds: bool, now: float) -> float | None:
    if not holds:
        return None
    return now if start is None else start
