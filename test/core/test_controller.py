import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from nav_wam_ros.core.controller import STILL, Limits, Velocity, track
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import compose, wrap_angle
from nav_wam_ros.core.plan import TICK

LIMITS = Limits()
ORIGIN = np.zeros(3)
TIMES = np.arange(9) * TICK

seeded = settings(derandomize=True, deadline=None, max_examples=80, database=None)
poses = arrays(float, 3, elements=st.floats(-5.0, 5.0))
periods = st.sampled_from([TICK, 0.05])


def arc(speed, rate=1e-9):
    yaws = rate * TIMES
    return np.stack([speed / rate * np.sin(yaws), speed / rate * (1 - np.cos(yaws)), yaws], axis=1)


def run(path, pose, velocity, dt, duration=8 * TICK):
    """The final pose and command of an ideal base."""
    for elapsed in np.arange(0.0, duration - 1e-9, dt):
        velocity = track(path, elapsed, pose, velocity, LIMITS, dt)
        pose = compose(pose, np.array([0.0, 0.0, velocity.angular * dt / 2]))
        pose = compose(pose, np.array([velocity.linear * dt, 0.0, velocity.angular * dt / 2]))
        pose[2] = wrap_angle(pose[2])
    return pose, velocity


@seeded
@given(
    arrays(float, (9, 3), elements=st.floats(-5.0, 5.0)),
    st.floats(-1.0, 3.0),
    poses,
    st.builds(Velocity, st.floats(0.0, 0.5), st.floats(-1.0, 1.0)),
    periods,
)
def test_any_path_gives_a_command_within_the_limits(path, elapsed, pose, last, dt):
    command = track(path, elapsed, pose, last, Limits(0.5, 1.0, 0.8, 2.0), dt)
    assert 0.0 <= command.linear <= 0.5
    assert abs(command.angular) <= 1.0
    assert abs(command.linear - last.linear) <= 0.8 * dt + 1e-9
    assert abs(command.angular - last.angular) <= 2.0 * dt + 1e-9


@seeded
@given(poses, st.floats(0.2, 1.5), st.floats(0.1, 1.0))
def test_commands_ignore_the_frame_and_mirror_with_the_path(frame, speed, rate):
    path, pose, last = arc(speed, rate), np.array([0.1, 0.05, 0.1]), Velocity(speed, 0.0)
    command = track(path, TICK, pose, last, LIMITS)
    moved = compose(frame, pose)
    moved[2] = wrap_angle(moved[2])
    assert track(compose(frame, path), TICK, moved, last, LIMITS) == pytest.approx(command)
    mirrored = track(path * (1, -1, -1), TICK, pose * (1, -1, -1), last, LIMITS)
    assert mirrored == pytest.approx((command.linear, -command.angular))


@seeded
@given(arrays(float, (8, 3), elements=st.floats(-0.04, 0.04)), poses, periods)
def test_tiny_waypoints_brake_to_exactly_zero_from_anywhere(waypoints, pose, dt):
    path = np.vstack([ORIGIN, waypoints])
    assert run(path, pose, Velocity(1.5, -2.0), dt, duration=1.2)[1] == STILL


@pytest.mark.parametrize("dt", [TICK, 0.05])
@pytest.mark.parametrize("start", [(0, 0, 0), (0.2, 0, 0.26), (-0.2, 0, -0.26), (0, 0.15, 0)])
def test_it_converges_on_an_arc_from_a_wrong_start(start, dt):
    pose, _ = run(arc(1.0, 0.5), np.array(start, float), Velocity(1.0, 0.0), dt, 6 * TICK)
    assert math.dist(pose[:2], (0.0, 2.0)) == pytest.approx(2.0, abs=0.04)
    assert pose[2] > 0.6


@pytest.mark.parametrize("dt", [TICK, 0.05])
def test_it_turns_on_the_spot_across_the_wrap(dt):
    path = np.zeros((9, 3))
    path[:, 2] = 2.5 + np.minimum(1.5 * TIMES, 1.5)
    pose, _ = run(path, path[0], STILL, dt)
    assert pose == pytest.approx([0.0, 0.0, wrap_angle(4.0)], abs=0.07)


@pytest.mark.parametrize(
    ("path", "elapsed", "pose"),
    [
        (arc(0.2), TICK, np.array([0.7, 0.05, 0.0])),
        (arc(-0.5), TICK, ORIGIN),
        (arc(1.0, 1.0), 8 * TICK, ORIGIN),
        (arc(1.0) * np.nan, TICK, ORIGIN),
        (arc(1.0), TICK, ORIGIN * np.nan),
    ],
    ids=["overshot", "backwards", "expired", "nan path", "nan pose"],
)
def test_it_stands_still(path, elapsed, pose):
    assert track(path, elapsed, pose, STILL, LIMITS) == STILL


@pytest.mark.parametrize("value", [0.0, -1.0, math.inf, math.nan])
def test_bad_limits_are_named(value):
    with pytest.raises(NavWamError, match="max_turn_rate must be positive"):
        Limits(max_turn_rate=value)
