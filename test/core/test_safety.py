"""The rules of docs/safety.md over seeded random events, judged by separate bookkeeping."""

import math
from collections import Counter

import numpy as np
import pytest

from nav_wam_ros.core.controller import STILL
from nav_wam_ros.core.executor import Executor
from nav_wam_ros.core.inputs import INPUT_FAULTS, SETTLING
from nav_wam_ros.core.pictures import Picture
from nav_wam_ros.core.plan import HORIZONS, TICK, WAYPOINTS, Answer, PhotoTask, Plan, Target, Task
from nav_wam_ros.core.settings import ExecutorSettings
from nav_wam_ros.core.status import GoalRefusedError, Reason, State

SETTINGS = ExecutorSettings(
    max_speed=0.8,
    command_rate=10.0,
    fault_timeout=2.0,
    search_timeout=5.0,
    start_timeout=3.0,
    progress_timeout=2.0,
)
STEP = 1 / SETTINGS.command_rate


SWITCHES = (
    *("camera", "picture", "moving_picture", "odometry", "steady", "clock", "inference", "policy"),
    *("released", "deadman", "scan", "clear", "grip"),
)
"""Each fails now and then, for a few seconds."""


def random_answer(rng, horizon):
    """An answer, and whether it is fit to drive on."""
    target = Target(rng.uniform(-3, 3), rng.uniform(0.5, 4.0), 1.0)
    waypoints = np.cumsum(rng.normal([0.3, 0.0, 0.0], 0.3, (WAYPOINTS, 3)), axis=0)
    kind = rng.choice(["plan", "valid", "nobody", "nan"], p=[0.65, 0.28, 0.05, 0.02])
    if kind == "valid":
        return Answer(None, target), 0 < horizon < HORIZONS
    if kind == "nan":
        waypoints[rng.integers(WAYPOINTS), rng.integers(3)] = rng.choice([math.nan, math.inf])
    target = None if kind == "nobody" else target
    return Answer(Plan(waypoints, target, waypoints[0, 0] > 0.9), target), kind == "plan"


class Run:
    """Random events for one executor, and what an onlooker knows of them."""

    def __init__(self, seed, task):
        self.rng, self.task = np.random.default_rng(seed), task
        self.executor = Executor(SETTINGS)
        self.working = dict.fromkeys(SWITCHES, True)
        self.heard = dict.fromkeys(("camera", "odometry", "clock", "scan", "deadman"), -math.inf)
        self.goals, self.requests, self.awaited = [], [], []
        self.trusted = self.planned = self.picture = None
        self.pose, self.last = np.zeros(3), STILL
        self.active, self.jumped, self.changes = 0.0, -math.inf, 0
        self.frozen = self.touching = False
        self.executor.inputs.expect_scan()
        self.executor.inputs.on_deadman(False, 0.0)

    def forget(self):
        self.awaited, self.trusted, self.planned = [], None, None

    def operate(self, now):
        rng, executor, working = self.rng, self.executor, self.working
        for name, fine in working.items():
            working[name] ^= rng.random() < (0.0015 if fine else 0.04)
        executor.on_inference(working["inference"])
        executor.on_emergency_stop(not working["released"])
        if rng.random() < (0.005 if executor.goal else 0.2):
            try:
                self.goals.append(executor.start(self.task, now, rng.uniform(0, 20)))
                self.forget()
                self.active, self.last = now, STILL
                assert working["released"]
            except GoalRefusedError:
                assert not working["released"]
        if rng.random() < 0.003:
            executor.stop(Reason.CANCELLED)

    def sense(self, step, now):
        rng, inputs, working = self.rng, self.executor.inputs, self.working
        self.pose += np.array([self.last.linear, 0.0, self.last.angular]) * STEP * working["grip"]
        if working["odometry"] and not working["steady"] and now - self.heard["odometry"] < 0.2:
            self.pose[1], self.jumped = self.pose[1] + 5.0, now
            self.forget()
        self.executor.on_odometry(self.pose if working["odometry"] else self.pose * math.nan, now)
        if working["clock"]:
            inputs.on_clock(now, now)
        inputs.on_deadman(working["deadman"], now)
        if working["scan"] and self.heard["odometry"] > -math.inf:
            self.touching = not working["clear"]
            inputs.on_scan(np.array([[0.1 if self.touching else 9.0, 0.0]]), now, now)
        for name in self.heard:
            if working[name] and (name != "camera" or step % 3 == 0):
                self.heard[name] = now
        if working["camera"] and step % 3 == 0:
            if working["moving_picture"] or not self.picture:
                self.picture = Picture(step, not working["picture"])
                self.frozen, self.changes = False, self.changes + 1
            else:
                self.frozen, self.changes = self.frozen or self.changes >= 3, 0
            if request := self.executor.on_image(now - rng.uniform(0, 0.2), now, self.picture):
                self.requests.append(request)
                self.awaited.append(request)

    def answer(self, now):
        """Mostly the oldest open request; else any that was ever made."""
        rng = self.rng
        if not (self.requests and self.working["policy"] and rng.random() < 0.6):
            return
        usual = self.awaited and rng.random() < 0.8
        request = self.awaited[0] if usual else rng.choice(self.requests[-8:])
        ticks = 0 if self.planned is None else max(round((request.stamp - self.planned) / TICK), 1)
        answer, fit = random_answer(rng, ticks)
        self.executor.on_answer(request, answer, now)
        if request in self.awaited:
            del self.awaited[: self.awaited.index(request) + 1]
            self.trusted = (request.stamp, answer.target) if fit else None
            self.planned = (request.stamp if answer.plan else self.planned) if fit else None

    def check(self, now):
        command, working, trusted, last = (
            self.executor.command(now),
            self.working,
            self.trusted,
            self.last,
        )
        velocity = self.last = command.velocity
        allowed = bool(
            self.goals
            and self.goals[-1].outcome is None
            and working["released"] & working["inference"] & working["deadman"]
            and now - min(self.heard.values()) <= SETTINGS.sensor_timeout
            and not (self.picture.junk or self.frozen or self.touching)
            and now - self.jumped >= SETTLING
            and trusted
            and now - trusted[0] <= SETTINGS.plan_timeout
        )
        photo = isinstance(self.task, PhotoTask)
        far = allowed and (photo or trusted[1].distance >= SETTINGS.min_distance)
        assert far or velocity == STILL
        assert far or command.state is not State.DRIVING
        assert command.reason or command.state in (State.DRIVING, State.IDLE)
        assert 0.0 <= velocity.linear <= SETTINGS.max_speed
        assert abs(velocity.angular) <= SETTINGS.max_turn_rate
        assert velocity.linear - last.linear <= SETTINGS.max_acceleration * STEP + 1e-9
        if command.state is State.DRIVING:
            change = abs(velocity.angular - last.angular)
            assert change <= SETTINGS.max_turn_acceleration * STEP + 1e-9
        assert all(goal.outcome for goal in self.goals[:-1])
        self.active = now if allowed or self.executor.goal is None else self.active
        assert now - self.active <= SETTINGS.start_timeout + SETTINGS.search_timeout + 3 * STEP
        return {"may drive": far, "drives": command.state is State.DRIVING, "moves": any(velocity)}


def play(seed, task):
    """Check every command of one random run, and count what happened in it."""
    run, seen = Run(seed, task), Counter()
    for step in range(2000):
        now = step * STEP
        run.operate(now)
        run.sense(step, now)
        run.answer(now)
        seen.update(run.check(now))
    seen.update(goal.outcome.reason for goal in run.goals if goal.outcome)
    return seen


@pytest.mark.parametrize("task", [Task("follow me"), PhotoTask((b"jpeg",))])
def test_the_robot_moves_only_when_every_rule_allows_it_and_no_goal_waits_for_ever(task):
    seen = sum((play(seed, task) for seed in range(15)), Counter())
    assert (Reason.TIMEOUT in seen) == isinstance(task, PhotoTask)
    assert seen["moves"] > 3000 and seen["drives"] > 0.98 * seen["may drive"]
    ends = "NONE CANCELLED PREEMPTED EMERGENCY_STOP DEADMAN_RELEASED OBSTACLE NO_PROGRESS PLAN_LATE"
    expected = {*INPUT_FAULTS, *(Reason[name] for name in ends.split())}
    assert expected - seen.keys() == {Reason.WRONG_COMMAND_TYPE}
    assert not seen.keys() & {Reason.PERSON_TOO_NEAR, Reason.SEARCHING}
