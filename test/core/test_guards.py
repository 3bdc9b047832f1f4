"""The camera, odometry, clock, deadman and scan, and a robot that gets nowhere."""

import math

import numpy as np
import pytest
from executor_rig import AHEAD, PERSON, STEP, TASK, Rig
from red_policy import red_panorama

from nav_wam_ros.core.controller import STILL
from nav_wam_ros.core.pictures import Picture, is_junk
from nav_wam_ros.core.plan import TICK, Answer, Plan
from nav_wam_ros.core.status import Reason, State


def planning(forward=0.0, turn=0.0):
    """A policy that always wants these m/s and rad/s."""
    times = AHEAD[:, 0]
    chord = forward * times * np.sinc(turn * times / math.tau)
    yaws = turn * times
    waypoints = np.stack([chord * np.cos(yaws / 2), chord * np.sin(yaws / 2), yaws], axis=1)
    return lambda _: Answer(Plan(waypoints, PERSON, False), PERSON)


def wall(x):
    return np.stack([np.full(200, x), np.linspace(-3, 3, 200)], axis=1)


@pytest.mark.parametrize("phase", range(10))
@pytest.mark.parametrize(
    ("picture", "reason"),
    [(Picture(-1, False), Reason.CAMERA_FROZEN), (Picture(-1, True), Reason.CAMERA_JUNK)],
)
def test_a_frozen_or_junk_picture_stops_the_robot_until_a_good_one_comes(picture, reason, phase):
    rig = Rig().run(2.0 + phase * STEP)
    good, rig.picture = rig.picture, lambda: picture
    assert rig.time_to_stop() <= 0.7 and rig.command.reason is reason
    asked = len(rig.requests)
    assert rig.run(2.0).command.reason is reason and len(rig.requests) == asked
    rig.picture = good
    assert rig.run(1.0).command.state is State.DRIVING


def test_a_camera_without_noise_may_repeat_itself_only_while_the_robot_stands():
    rig = Rig()
    rig.picture, rig.policy = lambda: Picture(1, False), planning()
    assert rig.run(10.0).command.state is State.DRIVING
    rig.policy = planning(1.0)
    rig.time_until(lambda: rig.goal.outcome)
    assert rig.goal.outcome.reason is Reason.CAMERA_FROZEN and rig.pose[0] < 0.2


@pytest.mark.parametrize("width", [256, 1024, 1440])
def test_junk_is_blank_or_noise(width):
    rng, shape = np.random.default_rng(width), (width // 2, width, 3)
    assert is_junk(rng.integers(0, 256, shape, np.uint8))
    assert is_junk(rng.integers(0, 12, shape, np.uint8))
    assert is_junk(np.full(shape, (0, 135, 0), np.uint8))
    scene = red_panorama(0, width)
    assert not is_junk(scene) and not is_junk(scene // 4 + rng.integers(0, 4, shape, np.uint8))


@pytest.mark.parametrize("jump", [(0.5, 0, 0), (0, -1e6, 0), (0, 0, 0.6)])
def test_no_plan_survives_a_jump_of_the_odometry(jump):
    rig = Rig().run(7 * TICK + STEP)
    rig.pose += jump
    assert rig.time_to_stop() <= 1.01 * STEP and rig.command.reason is Reason.ODOMETRY_JUMP
    assert rig.run(0.5).goal.gate.chunk is None
    assert rig.time_until(lambda: rig.command.velocity != STILL) < 2.0
    np.testing.assert_allclose(rig.goal.gate.chunk.path[0], rig.pose, atol=0.05)


def test_odometry_that_comes_in_a_burst_or_crosses_the_seam_is_no_jump():
    executor = Rig().executor
    executor.on_odometry(np.array([0.0, 0.0, 3.1]), 1.0)
    executor.on_odometry(np.array([0.6, 0.0, -3.1]), 1.001, interval=0.4)
    assert Reason.ODOMETRY_JUMP not in executor.faults(1.001)


def test_a_frozen_clock_stops_the_robot():
    rig = Rig().run(2.0)
    rig.executor.inputs.on_clock(5.0, rig.now)
    while rig.command.velocity != STILL:
        rig.executor.inputs.on_clock(5.0, rig.run(STEP).now)
    assert rig.now <= 2.7 and rig.command.reason is Reason.CLOCK_FROZEN


@pytest.mark.parametrize(("signal", "deadline"), [(False, 1.01 * STEP), (None, 0.7)])
def test_the_deadman_must_be_held_and_keep_saying_so(signal, deadline):
    rig = Rig()
    rig.deadman = False
    assert rig.run(3.0).command.reason is Reason.DEADMAN_RELEASED and rig.pose[0] == 0.0
    rig.deadman = True
    rig.run(2.0).deadman = signal
    assert rig.time_to_stop() <= deadline
    assert rig.time_until(lambda: rig.goal.outcome) == pytest.approx(20.0, abs=0.1)
    assert rig.goal.outcome.reason is Reason.DEADMAN_RELEASED


def test_the_robot_slows_for_a_wall_stops_short_of_it_and_goes_on_when_it_is_gone():
    rig, speeds = Rig(), []
    rig.walls = wall(4.0)
    while rig.command.reason is not Reason.OBSTACLE:
        speeds.append(rig.run(STEP).command.velocity.linear)
    assert max(speeds) == pytest.approx(1.0) and np.diff(speeds).min() > -0.25
    assert 0.1 <= 4.0 - 0.3 - rig.run(5.0).pose[0] < 0.15
    assert (rig.command.velocity, rig.command.reason) == (STILL, Reason.OBSTACLE)
    rig.walls = np.empty((0, 2))
    assert rig.run(1.0).command.state is State.DRIVING
    rig.walls = wall(rig.pose[0] + 0.2)
    assert rig.time_to_stop() <= 4.01 * STEP
    rig.time_until(lambda: rig.goal.outcome)
    assert rig.goal.outcome.reason is Reason.OBSTACLE


def test_a_scan_that_goes_stale_stops_the_robot_also_for_the_next_goal():
    rig = Rig()
    rig.walls = wall(50.0)
    rig.run(2.0).walls = None
    assert rig.time_to_stop() <= 0.7 and rig.command.reason is Reason.SCAN_STALE
    rig.executor.start(TASK, rig.now)
    assert rig.run(2.0).command.reason is Reason.SCAN_STALE


@pytest.mark.parametrize(
    ("policy", "grip", "reason", "seconds"),
    [
        (planning(1.0), 0.0, Reason.NO_PROGRESS, 11),
        (planning(0.0, 1.0), 0.0, Reason.NO_PROGRESS, 11),
        (planning(0.0, 1.5), 1.0, Reason.ENDLESS_TURNING, 15),
        (planning(0.0, -0.4), 1.0, Reason.ENDLESS_TURNING, 15),
        (planning(0.5, 0.6), 1.0, Reason.ENDLESS_TURNING, 60),
    ],
)
def test_getting_nowhere_aborts(policy, grip, reason, seconds):
    rig = Rig()
    rig.policy, rig.grip = policy, grip
    assert 10 < rig.time_until(lambda: rig.goal.outcome) < seconds
    assert rig.goal.outcome.reason is reason


def test_swinging_to_and_fro_aborts():
    rig = Rig()
    rig.policy = lambda horizon: planning(0.0, (-1) ** int(rig.now))(horizon)
    rig.time_until(lambda: rig.goal.outcome)
    assert rig.goal.outcome.reason is Reason.ENDLESS_TURNING


def test_a_preview_a_slow_drive_waiting_and_facing_someone_are_not_stuck():
    preview, slow, waiting, facing = Rig(obeyed=False), Rig(max_speed=0.1), Rig(), Rig()
    preview.grip, waiting.policy = 0.0, planning()
    facing.policy = lambda horizon: planning(0.0, float(facing.now % 6 < 3))(horizon)
    assert [rig.run(60.0).goal.outcome for rig in (preview, slow, waiting, facing)] == [None] * 4


@pytest.mark.parametrize(("asleep", "resumes"), [(2.0, True), (6.0, False)])
def test_an_executor_that_wakes_after_long_does_not_drive_on(asleep, resumes):
    rig = Rig().run(2.0)
    rig.steps += round(asleep / STEP)
    assert rig.run(2.0).command.state is (State.DRIVING if resumes else State.IDLE)


def test_running_out_of_time_during_a_fault_is_no_success():
    rig = Rig(max_duration=5.0).run(2.0)
    rig.camera = False
    assert rig.run(4.0).goal.outcome.reason is Reason.CAMERA_STALE
