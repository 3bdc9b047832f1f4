"""The executor logic on a scripted clock, where the stop deadlines can be asserted exactly."""

import math

import numpy as np
import pytest

from nav_wam_ros.core.controller import STILL
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.executor import Executor
from nav_wam_ros.core.lockstep import LockStep
from nav_wam_ros.core.plan import HORIZONS, TICK, WAYPOINTS, Answer, Plan, Target, Task
from nav_wam_ros.core.settings import ExecutorSettings
from nav_wam_ros.core.status import GoalRefusedError, Reason, State

TASK = Task("follow the man in the red top")
PERSON = Target(0.0, 3.0, 0.9)
AHEAD = np.arange(1, WAYPOINTS + 1)[:, None] * np.array([TICK, 0.0, 0.0])
GO = Answer(Plan(AHEAD, PERSON, False), PERSON)
VALID = Answer(None, PERSON)
NOBODY = Answer(Plan(0 * AHEAD, None, False), None)
STEP = TICK / 10


def agreeable(request):
    return VALID if 0 < request.horizon < HORIZONS else GO


class Rig:
    """A robot with a camera, odometry and a policy that takes `latency`; each can be cut."""

    def __init__(self, max_duration=0.0, **settings):
        self.executor = Executor(ExecutorSettings(**settings))
        self.goal = self.executor.start(TASK, 0.0, max_duration)
        self.policy, self.latency = agreeable, 0.1
        self.camera = self.odometry = True
        self.steps, self.requests, self.reply = 0, [], None
        self.pose = np.zeros(3)
        self.command = self.executor.supervise(0.0)

    @property
    def now(self):
        return self.steps * STEP

    def step(self):
        if self.odometry:
            self.executor.on_odometry(self.pose, self.now)
        if self.reply and self.now >= self.reply[0]:
            self.executor.on_answer(*self.reply[1:], self.now)
            self.reply = None
        tick = self.steps % 10 == 0
        if tick and self.camera and (request := self.executor.on_image(self.now, self.now)):
            self.requests.append(request)
            answer = self.policy(request)
            self.reply = self.now + self.latency, request, answer
        self.command = (self.executor.command if tick else self.executor.supervise)(self.now)
        self.pose[0] += self.command.velocity.linear * STEP
        self.steps += 1

    def run(self, seconds):
        for _ in range(round(seconds / STEP)):
            self.step()
        return self

    def time_until(self, condition):
        start = self.now
        while not condition():
            assert self.now < start + 200
            self.step()
        return self.now - start

    def time_to_stop(self):
        assert self.command.velocity.linear > 0.5
        return self.time_until(lambda: self.command.velocity == STILL)


def test_a_chunk_is_kept_for_four_ticks_while_answers_agree():
    rig = Rig().run(3.0)
    assert [request.horizon for request in rig.requests[:9]] == [0, 1, 2, 3, 4, 1, 2, 3, 4]
    assert [request.first for request in rig.requests[:3]] == [True, False, False]
    assert rig.command.state is State.DRIVING
    assert rig.command.velocity.linear == pytest.approx(1.0)


def test_a_chunk_is_not_kept_for_a_fifth_tick_whatever_the_policy_says():
    rig = Rig()
    rig.policy = lambda request: VALID if request.horizon else GO
    rig.time_until(lambda: rig.command.reason is Reason.PLAN_INVALID)
    assert rig.requests[-1].horizon == HORIZONS
    assert rig.command.velocity == STILL


def test_the_horizon_counts_the_images_that_a_slow_policy_skipped():
    rig = Rig()
    rig.latency = 1.3 * TICK
    rig.run(3.0)
    assert [request.horizon for request in rig.requests[:5]] == [0, 2, 4, 2, 4]
    assert rig.command.state is State.DRIVING


def test_a_chunk_is_anchored_where_its_image_was_taken_even_across_the_yaw_seam():
    executor = Executor()
    goal = executor.start(TASK, 0.0)
    executor.on_odometry(np.array([1.0, 2.0, math.pi - 0.1]), 0.0)
    executor.on_odometry(np.array([0.0, 2.0, -math.pi + 0.1]), 0.2)
    request = executor.on_image(0.1, 0.2)
    executor.on_odometry(np.array([-5.0, 7.0, 0.0]), 0.3)
    executor.on_answer(request, GO, 0.3)
    expected = [[0.5 - row * TICK, 2.0, math.pi] for row in range(WAYPOINTS + 1)]
    np.testing.assert_allclose(goal.gate.chunk.path, expected, atol=1e-9)


@pytest.mark.parametrize("phase", range(10))
@pytest.mark.parametrize(
    ("fault", "reason", "deadline"),
    [
        ({"camera": False}, Reason.CAMERA_STALE, 0.7),
        ({"odometry": False}, Reason.ODOMETRY_STALE, 0.7),
        ({"latency": math.inf}, Reason.PLAN_LATE, 1.0 + 2 * STEP),
    ],
)
def test_a_silent_input_stops_the_robot_in_time_and_then_aborts(fault, reason, deadline, phase):
    rig = Rig().run(2.0 + phase * STEP)
    vars(rig).update(fault)
    assert rig.time_to_stop() <= deadline
    assert (rig.command.state, rig.command.reason) == (State.STOPPED, reason)
    settings = rig.executor.settings
    patience = settings.search_timeout if reason is Reason.PLAN_LATE else settings.fault_timeout
    assert rig.time_until(lambda: rig.goal.outcome) == pytest.approx(patience, abs=0.1)
    assert rig.goal.outcome.reason is reason


@pytest.mark.parametrize("sensor", ["camera", "odometry"])
def test_the_goal_resumes_from_rest_after_a_short_fault(sensor):
    rig = Rig().run(2.0)
    setattr(rig, sensor, False)
    rig.run(2.0)
    setattr(rig, sensor, True)
    assert rig.time_until(lambda: rig.command.velocity != STILL) < 1.0
    assert rig.command.velocity.linear <= rig.executor.settings.max_acceleration * TICK + 1e-9


@pytest.mark.parametrize(("delay", "ends"), [(10.0, False), (21.0, True)])
def test_a_camera_may_be_slow_to_start_but_not_for_ever(delay, ends):
    rig = Rig()
    rig.camera = False
    assert rig.run(delay).command.reason is Reason.CAMERA_STALE
    rig.camera = True
    assert rig.run(1.0).command.state is (State.IDLE if ends else State.DRIVING)


def test_odometry_that_is_not_finite_counts_as_none():
    rig = Rig().run(2.0)
    rig.pose[1] = math.nan
    assert rig.time_to_stop() <= 0.7
    assert rig.command.reason is Reason.ODOMETRY_STALE


def test_a_repeated_image_is_no_sign_of_life():
    rig = Rig().run(2.0)
    rig.camera = False
    for _ in range(25):
        assert rig.executor.on_image(rig.requests[-1].stamp, rig.now) is None
        rig.step()
    assert rig.command.reason is Reason.CAMERA_STALE


@pytest.mark.parametrize("reason", [Reason.CANCELLED, Reason.SHUTDOWN, Reason.SOURCE_ENDED])
def test_ending_a_goal_stops_at_once(reason):
    rig = Rig().run(2.0)
    rig.executor.stop(reason)
    command = rig.executor.supervise(rig.now)
    assert (command.velocity, command.state, command.reason) == (STILL, State.IDLE, reason)
    assert rig.goal.outcome.reason is reason


def test_the_emergency_stop_aborts_and_refuses_goals_until_released():
    rig = Rig().run(2.0)
    rig.executor.on_emergency_stop(True)
    assert rig.executor.supervise(rig.now).velocity == STILL
    assert rig.goal.outcome.reason is Reason.EMERGENCY_STOP
    with pytest.raises(GoalRefusedError, match="emergency stop"):
        rig.executor.start(TASK, rig.now)
    rig.executor.on_emergency_stop(False)
    assert rig.run(2.0).command.velocity == STILL
    rig.executor.start(TASK, rig.now)
    assert rig.run(2.0).command.velocity.linear > 0.5


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (NOBODY, Reason.PERSON_LOST),
        (Answer(None, None), Reason.PERSON_LOST),
        (Answer(Plan(AHEAD * math.nan, PERSON, False), PERSON), Reason.PLAN_INVALID),
        (Answer(Plan(AHEAD[:0], PERSON, False), PERSON), Reason.PLAN_INVALID),
        (Answer(GO.plan, Target(0.0, math.nan, 1.0)), Reason.PLAN_INVALID),
    ],
)
def test_a_bad_answer_stops_on_arrival_and_a_good_one_resumes(answer, reason):
    rig = Rig().run(7 * TICK)
    rig.policy = lambda _: answer
    assert rig.time_to_stop() <= rig.latency + 2 * STEP
    assert rig.command.reason is reason
    rig.policy = agreeable
    assert rig.run(1.0).command.state is State.DRIVING
    rig.policy = lambda _: answer
    rig.time_until(lambda: rig.goal.outcome)
    assert rig.goal.outcome.reason is reason


def test_too_near_forbids_driving_but_not_turning_and_never_aborts():
    near = Target(1.0, 0.7, 1.0)
    rig = Rig().run(7 * TICK)
    rig.policy = lambda _: Answer(Plan(AHEAD + np.array([0, 0.5, 1]), near, False), near)
    assert rig.time_until(lambda: rig.command.velocity.linear == 0.0) <= rig.latency + 2 * STEP
    rig.run(30.0)
    assert rig.command.reason is Reason.PERSON_TOO_NEAR
    assert rig.command.velocity.linear == 0.0 < rig.command.velocity.angular


@pytest.mark.parametrize("search_time", [2.0, 8.0, 15.0])
def test_a_slow_search_is_not_driven_on_but_the_next_plan_is(search_time):
    rig = Rig()
    rig.latency = search_time
    assert rig.run(1.0).command.reason is Reason.SEARCHING
    rig.latency = 0.1
    rig.time_until(lambda: rig.goal.began)
    assert (rig.command.velocity, rig.command.reason) == (STILL, Reason.PLAN_LATE)
    assert rig.time_until(lambda: rig.command.velocity != STILL) < 1.0
    assert rig.requests[1].horizon == HORIZONS


@pytest.mark.parametrize(
    ("answers", "reasons"),
    [
        ([NOBODY], {Reason.PERSON_NOT_FOUND}),
        ([GO], {Reason.PLAN_LATE}),
        ([GO, NOBODY], {Reason.PLAN_LATE, Reason.PERSON_LOST}),
    ],
)
def test_searching_does_not_go_on_for_ever(answers, reasons):
    rig = Rig()
    rig.latency, rig.policy = 2.0, lambda _: answers[len(rig.requests) % len(answers)]
    assert rig.time_until(lambda: rig.goal.outcome) == pytest.approx(20.0, abs=0.1)
    assert rig.goal.outcome.reason in reasons
    assert rig.pose[0] == 0.0


def test_a_policy_that_never_answers_ends_as_a_late_plan():
    rig = Rig()
    rig.latency = math.inf
    rig.time_until(lambda: rig.goal.outcome)
    assert rig.goal.outcome.reason is Reason.PLAN_LATE


@pytest.mark.parametrize("loads", [True, False])
def test_loading_the_model_has_its_own_patience_and_is_not_part_of_the_duration(loads):
    rig = Rig()
    rig.executor.on_inference(False)
    goal = rig.executor.start(TASK, 0.0, timeout=5.0)
    rig.run(100.0)
    assert (rig.command.state, rig.requests) == (State.STARTING, [])
    rig.executor.on_inference(loads)
    assert rig.time_until(lambda: goal.outcome) == pytest.approx(5.2 if loads else 20.0, abs=0.3)
    assert goal.outcome.reason is (Reason.NONE if loads else Reason.INFERENCE_UNAVAILABLE)


def test_running_out_of_time_without_the_person_is_no_success():
    rig = Rig(max_duration=3.0)
    rig.policy = lambda _: NOBODY
    assert rig.run(4.0).goal.outcome.reason is Reason.PERSON_NOT_FOUND


def test_a_new_goal_takes_nothing_from_the_last():
    rig = Rig().run(7 * TICK + STEP)
    _, request, _ = rig.reply
    goal = rig.executor.start(Task("follow the woman in blue"), rig.now)
    rig.executor.on_answer(request, GO, rig.now)
    rig.executor.on_failure(request, "out of memory")
    assert rig.goal.outcome.reason is Reason.PREEMPTED
    assert rig.executor.command(rig.now).velocity == STILL
    assert (goal.outcome, goal.gate.target) == (None, None)
    last = rig.run(TICK).requests[-1]
    assert (last.first, last.horizon, last.task) == (True, 0, goal.gate.task)


@pytest.mark.parametrize("duration", [-1.0, math.nan, math.inf])
def test_a_refused_goal_leaves_the_running_one_alone(duration):
    rig = Rig().run(2.0)
    with pytest.raises(GoalRefusedError, match="max_duration"):
        rig.executor.start(TASK, rig.now, duration)
    assert rig.run(1.0).command.state is State.DRIVING


def test_a_failure_of_the_policy_aborts_with_its_words():
    rig = Rig().run(STEP)
    rig.executor.on_failure(rig.requests[0], "out of memory")
    assert rig.goal.outcome.reason is Reason.INFERENCE_FAILED
    assert "out of memory" in rig.goal.outcome.message


def test_in_lock_step_an_answer_takes_effect_one_tick_after_its_image():
    executor = Executor()
    executor.start(TASK, 0.0)
    loop, moving = LockStep(executor), []
    for tick, answer in enumerate([GO, VALID, NOBODY, GO, VALID]):
        command, request = loop.tick(np.zeros(3), tick * TICK)
        loop.hold(request, answer)
        moving.append(executor.supervise(tick * TICK).velocity != STILL)
        assert moving[-1] == (command.velocity != STILL)
    assert moving == [False, True, True, False, True]


@pytest.mark.parametrize("value", [0.0, 1.6, math.nan])
def test_a_setting_out_of_range_is_quoted(value):
    with pytest.raises(NavWamError, match=f"max_speed must be from 0.1 to 1.5, not {value}"):
        ExecutorSettings(max_speed=value)
