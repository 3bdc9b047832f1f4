"""The rules of docs/safety.md over seeded random events, judged by separate bookkeeping."""

import math
from collections import Counter

import numpy as np
import pytest

from nav_wam_ros.core.controller import STILL
from nav_wam_ros.core.executor import Executor
from nav_wam_ros.core.plan import HORIZONS, WAYPOINTS, Answer, PhotoTask, Plan, Target, Task
from nav_wam_ros.core.settings import ExecutorSettings
from nav_wam_ros.core.status import GoalRefusedError, Reason, State

SETTINGS = ExecutorSettings(
    max_speed=0.8, command_rate=10.0, fault_timeout=2.0, search_timeout=5.0, start_timeout=3.0
)
STEP = 1 / SETTINGS.command_rate


def random_answer(rng, horizon):
    """An answer, and whether it is fit to drive on."""
    target = Target(rng.uniform(-3, 3), rng.uniform(0.5, 4.0), 1.0)
    waypoints = np.cumsum(rng.normal([0.3, 0.0, 0.0], 0.3, (WAYPOINTS, 3)), axis=0)
    kind = rng.choice(["plan", "valid", "nobody", "nan"], p=[0.55, 0.3, 0.1, 0.05])
    if kind == "valid":
        return Answer(None, target), 0 < horizon < HORIZONS
    if kind == "nan":
        waypoints[rng.integers(WAYPOINTS), rng.integers(3)] = rng.choice([math.nan, math.inf])
    target = None if kind == "nobody" else target
    return Answer(Plan(waypoints, target, waypoints[0, 0] > 0.9), target), kind == "plan"


def play(seed, task):
    """Check every command of one random run, and count what happened in it."""
    rng = np.random.default_rng(seed)
    executor, seen = Executor(SETTINGS), Counter()
    working = dict.fromkeys(("camera", "odometry", "inference", "policy", "released"), True)
    heard = {"camera": -math.inf, "odometry": -math.inf}
    goals, requests, awaited, trusted = [], [], None, None
    pose, last, active = np.zeros(3), STILL, 0.0
    for step in range(1500):
        now = step * STEP
        for name, fine in working.items():
            working[name] ^= rng.random() < (0.004 if fine else 0.04)
        executor.on_inference(working["inference"])
        executor.on_emergency_stop(not working["released"])
        if rng.random() < (0.005 if executor.goal else 0.2):
            try:
                goals.append(executor.start(task, now, rng.uniform(0, 20)))
                awaited, trusted, active, last = None, None, now, STILL
                assert working["released"]
            except GoalRefusedError:
                assert not working["released"]
        if rng.random() < 0.003:
            executor.stop(Reason.CANCELLED)
        pose += [last.linear * STEP, 0.0, last.angular * STEP]
        executor.on_odometry(pose if working["odometry"] else pose * math.nan, now)
        heard["odometry"] = now if working["odometry"] else heard["odometry"]
        if working["camera"] and step % 3 == 0:
            heard["camera"] = now
            if request := executor.on_image(now - rng.uniform(0, 0.2), now):
                assert awaited is None and 0 <= request.horizon <= HORIZONS
                requests.append(awaited := request)
        if requests and working["policy"] and rng.random() < 0.6:
            request = requests[-1] if rng.random() < 0.8 else requests[rng.integers(len(requests))]
            answer, fit = random_answer(rng, request.horizon)
            executor.on_answer(request, answer, now)
            if request is awaited:
                awaited, trusted = None, (request.stamp, answer.target) if fit else None

        command = executor.command(now)
        velocity = command.velocity
        allowed = bool(
            goals
            and goals[-1].outcome is None
            and working["released"]
            and working["inference"]
            and now - min(heard.values()) <= SETTINGS.sensor_timeout
            and trusted
            and now - trusted[0] <= SETTINGS.plan_timeout
        )
        far = allowed and (
            isinstance(task, PhotoTask) or trusted[1].distance >= SETTINGS.min_distance
        )
        assert allowed or velocity == STILL
        assert far or velocity.linear == 0.0
        assert (command.state is State.DRIVING) == far
        assert command.reason or command.state in (State.DRIVING, State.IDLE)
        assert 0.0 <= velocity.linear <= SETTINGS.max_speed
        assert abs(velocity.angular) <= SETTINGS.max_turn_rate
        assert velocity.linear - last.linear <= SETTINGS.max_acceleration * STEP + 1e-9
        if allowed:
            change = abs(velocity.angular - last.angular)
            assert change <= SETTINGS.max_turn_acceleration * STEP + 1e-9
        assert all(goal.outcome for goal in goals[:-1])
        active = now if allowed or executor.goal is None else active
        assert now - active <= SETTINGS.start_timeout + SETTINGS.search_timeout + 3 * STEP
        last = velocity
        seen["moving"] += velocity != STILL
    seen.update(goal.outcome.reason for goal in goals if goal.outcome)
    return seen


@pytest.mark.parametrize("task", [Task("follow me"), PhotoTask((b"jpeg",))])
def test_the_robot_moves_only_when_every_rule_allows_it_and_no_goal_waits_for_ever(task):
    seen = sum((play(seed, task) for seed in range(15, 30)), Counter())
    assert (Reason.TIMEOUT in seen) == isinstance(task, PhotoTask)
    assert seen["moving"] > 3000
    assert seen.keys() >= {
        Reason.NONE,
        Reason.CANCELLED,
        Reason.PREEMPTED,
        Reason.EMERGENCY_STOP,
        Reason.CAMERA_STALE,
        Reason.ODOMETRY_STALE,
        Reason.INFERENCE_UNAVAILABLE,
        Reason.PLAN_LATE,
    }
    assert not seen.keys() & {Reason.PERSON_TOO_NEAR, Reason.SEARCHING}
