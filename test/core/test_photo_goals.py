"""The executor with photos and routes, in lock step with a scripted policy."""

import math

import numpy as np
import pytest

from nav_wam_ros.core.controller import STILL
from nav_wam_ros.core.executor import Executor
from nav_wam_ros.core.lockstep import LockStep
from nav_wam_ros.core.plan import HORIZONS, TICK, Answer, Place, Plan, Task
from nav_wam_ros.core.settings import ExecutorSettings
from nav_wam_ros.core.status import GoalRefusedError, Reason

AHEAD = np.arange(1, 7)[:, None] * np.array([TICK, 0.0, 0.0])
NEAR = Place(0.0, 0.6, 0.9, heading=0.0)
GO = Answer(Plan(AHEAD, NEAR, False), NEAR)
THERE = Answer(Plan(0 * AHEAD, NEAR, True), NEAR)
NOWHERE = Answer(Plan(0 * AHEAD, None, False), None)


def drive(policy, photos=1, timeout=0.0, latency=1):
    """The outcome, the seconds until it and the speeds, with answers `latency` ticks late."""
    executor = Executor()
    goal = executor.start(executor.settings.photo_task([b"jpeg"] * photos), 0.0, timeout)
    loop, pose, speeds, due = LockStep(executor), np.zeros(3), [], {}
    while goal.outcome is None:
        tick = len(speeds)
        command, request = loop.tick(pose, tick * TICK)
        if request and not due:
            due[tick + latency - 1] = request, policy(request)
        if tick in due:
            loop.hold(*due.pop(tick))
        speeds.append(command.velocity.linear)
        pose[0] += speeds[-1] * TICK
    assert command.velocity == STILL
    return goal.outcome, len(speeds) * TICK, speeds


@pytest.mark.parametrize(("photos", "words"), [(1, "the photo"), (9, "the end of the route")])
def test_short_chunks_drive_right_up_to_a_place_and_arriving_is_success(photos, words):
    def policy(request):
        if request.stamp > 5:
            return THERE
        return Answer(None, NEAR) if 0 < request.horizon < HORIZONS else GO

    outcome, seconds, speeds = drive(policy, photos)
    assert (outcome.reason, outcome.message) == (Reason.NONE, f"arrived at {words}")
    assert seconds < 6
    assert min(speeds[3:-1]) > 0.9


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (Answer(Plan(0 * AHEAD, None, True), None), Reason.GOAL_NOT_FOUND),
        (Answer(Plan(AHEAD * math.nan, NEAR, True), NEAR), Reason.PLAN_INVALID),
        (Answer(THERE.plan, Place(0.0, 0.1, 1.0, math.nan)), Reason.PLAN_INVALID),
    ],
)
def test_an_unsound_arrival_is_no_success(answer, reason):
    assert drive(lambda _: answer)[0].reason is reason


@pytest.mark.parametrize(
    ("photos", "latency", "expected"), [(1, 1, 3.7), (1, 7, 6.3), (20, 1, 20.5), (500, 7, 125.5)]
)
def test_a_photo_that_is_never_placed_ends_without_any_motion(photos, latency, expected):
    outcome, seconds, speeds = drive(lambda _: NOWHERE, photos, latency=latency)
    assert outcome.reason is Reason.GOAL_NOT_FOUND
    assert seconds == pytest.approx(expected, abs=0.5)
    assert not any(speeds)


def test_a_lost_place_stops_the_robot_and_gets_the_whole_search_time():
    outcome, seconds, speeds = drive(lambda request: GO if request.stamp < 6.5 * TICK else NOWHERE)
    assert outcome.reason is Reason.GOAL_LOST
    assert seconds == pytest.approx(22.8, abs=0.5)
    assert speeds[7] > 0 == max(speeds[8:])


@pytest.mark.parametrize(("photos", "timeout", "expected"), [(1, 2, 2), (1, 0, 120), (4, 0, 150)])
def test_not_arriving_in_time_is_a_timeout(photos, timeout, expected):
    outcome, seconds, _ = drive(lambda _: GO, photos, timeout)
    assert outcome.reason is Reason.TIMEOUT
    assert f"{expected} s" in outcome.message
    assert seconds == pytest.approx(expected + 0.7, abs=0.3)


@pytest.mark.parametrize("timeout", [-1.0, math.nan, math.inf])
def test_a_photo_pre_empts_following_unless_its_timeout_is_refused(timeout):
    executor = Executor(ExecutorSettings(camera_height=0.5, max_speed=0.3))
    following = executor.start(Task("follow the man"), 0.0)
    task = executor.settings.photo_task([b"jpeg"])
    assert (task.camera_height, task.max_speed) == (0.5, 0.3)
    with pytest.raises(GoalRefusedError, match="timeout must be finite"):
        executor.start(task, 0.0, timeout)
    assert following.outcome is None
    executor.start(task, 0.0)
    assert following.outcome.reason is Reason.PREEMPTED
