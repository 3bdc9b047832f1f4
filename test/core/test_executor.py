"""Goals, chunks and timeouts, on the scripted clock of `executor_rig`."""

import math

import numpy as np
import pytest
from executor_rig import AHEAD, GO, NOBODY, PERSON, STEP, TASK, VALID, Rig, agreeable

from nav_wam_ros.core.controller import STILL
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.executor import Executor
from nav_wam_ros.core.lockstep import LockStep
from nav_wam_ros.core.plan import HORIZONS, TICK, WAYPOINTS, Answer, Plan, Target, Task
from nav_wam_ros.core.settings import ExecutorSettings
from nav_wam_ros.core.status import GoalRefusedError, Reason, State


def test_a_chunk_is_kept_for_four_ticks_while_answers_agree():
    rig = Rig().run(3.0)
    assert rig.horizons[:9] == [0, 1, 2, 3, 4, 1, 2, 3, 4]
    assert [request.number for request in rig.requests[:3]] == [1, 2, 3]
    assert rig.command.state is State.DRIVING
    assert rig.command.velocity.linear == pytest.approx(1.0)


def test_a_chunk_is_not_kept_for_a_fifth_tick_whatever_the_policy_says():
    rig = Rig()
    rig.policy = lambda horizon: VALID if horizon else GO
    rig.time_until(lambda: rig.command.reason is Reason.PLAN_INVALID)
    assert rig.horizons[-1] == HORIZONS
    assert rig.command.velocity == STILL


def test_the_horizon_counts_the_images_that_a_slow_policy_skipped():
    rig = Rig()
    rig.latency = 1.2 * TICK
    rig.run(3.0)
    assert rig.horizons[:8] == [0, 1, 2, 3, 4, 2, 3, 4]
    assert rig.command.state is State.DRIVING


@pytest.mark.parametrize("seed", range(5))
def test_commands_that_come_early_gain_no_more_speed_than_time_allows(seed):
    rng, executor = np.random.default_rng(seed), Executor()
    executor.start(TASK, 0.0)
    executor.on_inference(True)
    executor.on_odometry(np.zeros(3), 0.0)
    executor.on_answer(executor.on_image(0.0, 0.0), GO, 0.0)
    now, speeds = 0.0, [executor.command(0.0).velocity.linear]
    gaps = rng.uniform(0.001, 0.03, 8)
    for gap in gaps:
        now += gap
        speeds.append(executor.command(now, gap).velocity.linear)
    assert np.diff(speeds) == pytest.approx(executor.settings.max_acceleration * gaps)


def test_a_chunk_is_anchored_where_its_image_was_taken_even_across_the_yaw_seam():
    executor = Executor()
    goal = executor.start(TASK, 0.0)
    executor.on_odometry(np.array([1.0, 2.0, math.pi - 0.1]), 0.0)
    executor.on_odometry(np.array([0.6, 2.0, -math.pi + 0.1]), 0.2)
    request = executor.on_image(0.1, 0.2)
    executor.on_odometry(np.array([0.4, 2.1, -2.8]), 0.3)
    executor.on_answer(request, GO, 0.3)
    expected = [[0.8 - row * TICK, 2.0, math.pi] for row in range(WAYPOINTS + 1)]
    np.testing.assert_allclose(goal.gate.chunk.path, expected, atol=1e-9)


@pytest.mark.parametrize("phase", range(10))
@pytest.mark.parametrize(
    ("fault", "reason", "deadline"),
    [
        ({"camera": False}, Reason.CAMERA_STALE, 0.7),
        ({"odometry": False}, Reason.ODOMETRY_STALE, 0.7),
        ({"latency": math.inf}, Reason.PLAN_LATE, 1.0),
    ],
)
def test_a_silent_input_stops_the_robot_in_time_and_then_aborts(fault, reason, deadline, phase):
    rig = Rig().run(2.0 + phase * STEP)
    vars(rig).update(fault)
    assert rig.time_to_stop() <= deadline
    assert (rig.command.state, rig.command.reason) == (State.STOPPED, reason)
    patience = rig.executor.settings.fault_timeout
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


def test_too_near_forbids_even_turning_and_never_aborts():
    near = Target(1.0, 0.7, 1.0)
    rig = Rig().run(7 * TICK)
    rig.policy = lambda _: Answer(Plan(AHEAD + np.array([0, 0.5, 1]), near, False), near)
    assert rig.time_to_stop() <= rig.latency + 2 * STEP
    assert (rig.run(30.0).command.reason, rig.command.velocity) == (Reason.PERSON_TOO_NEAR, STILL)


@pytest.mark.parametrize("search_time", [2.0, 8.0, 15.0])
def test_a_slow_search_is_not_driven_on_but_the_next_plan_is(search_time):
    rig = Rig()
    rig.latency = search_time
    assert rig.run(1.0).command.reason is Reason.SEARCHING
    rig.latency = 0.1
    rig.time_until(lambda: rig.goal.began)
    assert (rig.command.velocity, rig.command.reason) == (STILL, Reason.PLAN_LATE)
    assert rig.time_until(lambda: rig.command.velocity != STILL) < 1.0
    assert rig.horizons[1] == HORIZONS


@pytest.mark.parametrize(
    ("answers", "reasons", "seconds"),
    [
        ([NOBODY], {Reason.PERSON_NOT_FOUND}, 20.0),
        ([GO], {Reason.PLAN_LATE}, 7.0),
        ([GO, NOBODY], {Reason.PLAN_LATE, Reason.PERSON_LOST}, 20.0),
    ],
)
def test_searching_does_not_go_on_for_ever(answers, reasons, seconds):
    rig = Rig()
    rig.latency, rig.policy = 2.0, lambda _: answers[len(rig.horizons) % len(answers)]
    assert rig.time_until(lambda: rig.goal.outcome) == pytest.approx(seconds, abs=0.1)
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
    request = rig.requests[-1]
    goal = rig.executor.start(Task("follow the woman in blue"), rig.now)
    rig.executor.on_answer(request, GO, rig.now)
    rig.executor.on_failure(request, "out of memory")
    assert rig.goal.outcome.reason is Reason.PREEMPTED
    assert rig.executor.command(rig.now).velocity == STILL
    assert (goal.outcome, goal.gate.target) == (None, None)
    last = rig.run(TICK).requests[-1]
    assert (last.number, last.horizon) == (1, 0)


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
