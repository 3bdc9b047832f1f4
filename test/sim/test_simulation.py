import math
from dataclasses import replace

import numpy as np
import pytest

from nav_wam_ros.core.controller import STILL, Velocity
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import relative, wrap_angle
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.sim.episode import Drift
from nav_wam_ros.sim.follow import follow_episode
from nav_wam_ros.sim.score import FollowScore
from nav_wam_ros.sim.simulation import Simulation
from nav_wam_ros.sim.walks import Walk
from nav_wam_ros.sim.world import Box, World


def standing(x, y=5.0):
    return Walk(((x, y, 0.0),), 0.0)


def barrier(height):
    return Box("cabinet", 6.0, 5.0, math.pi / 2, 2.0, 0.2, height)


def scene(*walks, boxes=(), **changes):
    """The robot at (5, 5), facing along x."""
    settings = {"camera_height": 0.8, "heading_lag": False, "duration": 8.0} | changes
    episode = replace(
        follow_episode(0, "train"),
        world=World((12.0, 10.0), None, tuple(boxes), (), ()),
        start=np.array([5.0, 5.0, 0.0]),
        walks=walks or (standing(1.0, 1.0),),
        **settings,
    )
    return Simulation(episode)


def score(sim, command=STILL):
    tally = FollowScore()
    while not tally.done:
        sim.step(command)
        tally.update(sim)
    return tally.result()


def test_the_base_keeps_to_its_limits():
    sim = scene()
    sim.step(Velocity(9.0, -9.0), 0.2)
    assert sim.velocity == pytest.approx((0.3, -0.8))
    sim.step(Velocity(9.0, -9.0), 2.0)
    assert sim.velocity == (1.5, -2.0)
    with pytest.raises(NavWamError, match="finite command"):
        sim.step(Velocity(math.nan, 0.0))


@pytest.mark.parametrize(("drift", "error"), [(Drift(), 0.0), (Drift(distance=0.02), 0.045)])
def test_odometry_starts_at_zero_and_drifts(drift, error):
    sim = scene(drift=drift)
    sim.step(Velocity(1.5, 0.0), 2.0)
    assert relative(sim.episode.start, sim.pose) == pytest.approx([2.25, 0.0, 0.0], abs=0.002)
    assert sim.odometry == pytest.approx([2.25 + error, 0.0, 0.0], abs=0.002)


def test_the_camera_heading_catches_up_quickly_and_then_slowly():
    sim = scene(heading_lag=True, lag_residual=math.radians(6.0))
    lags = []
    for command, dt in ((Velocity(0.0, 2.0), 1.0), (STILL, 1.0), (STILL, 5.0)):
        sim.step(command, dt)
        lags.append(math.degrees(wrap_angle(sim.pose[2] - sim.camera_pose[2])))
    assert lags[0] > 15.0
    assert 3.0 < lags[1] < 8.0
    assert lags[2] < 0.5


def test_ranges_follow_the_columns_and_ignore_people():
    left = Box("wall", 5.0, 7.1, 0.0, 12.0, 0.2, 2.5)
    ranges = scene(standing(5.0, 6.0), boxes=[left]).ranges(2)
    assert ranges == pytest.approx([2.0, math.inf])


def test_tall_things_and_people_hide_a_person_but_low_things_do_not():
    assert scene(standing(7.0), boxes=[barrier(0.9)]).visible()
    assert not scene(standing(7.0), boxes=[barrier(0.9)], camera_height=0.2).visible()
    assert not scene(standing(7.0), boxes=[barrier(1.8)]).visible()
    sim = scene(standing(7.0), standing(6.0))
    assert not sim.visible()
    assert sim.visible(1)


def test_a_wall_stops_the_robot_and_ends_the_episode():
    sim = scene(standing(7.0), boxes=[barrier(0.5)])
    result = score(sim, Velocity(1.0, 0.0))
    assert result.outcome == "collision"
    assert result.tracked_ticks == result.ticks < result.full_ticks == 28
    assert 5.5 < sim.pose[0] <= 5.6


def test_contact_counts_only_while_the_robot_moves():
    assert score(scene(standing(5.5))).outcome == "too_near"
    assert score(scene(standing(5.5)), Velocity(0.0, 0.5)).outcome == "collision"


def test_a_person_steps_round_a_robot_that_stands_still():
    sim = scene(Walk(tuple((2.0 + 0.1 * k, 5.0, 0.0) for k in range(61)), 0.0))
    while not sim.finished:
        sim.step(STILL, 0.05)
        person = sim.people[0]
        assert math.dist((person.x, person.y), (5.0, 5.0)) > 0.55
    assert (person.x, person.y) == pytest.approx((8.0, 5.0), abs=0.05)


@pytest.mark.parametrize(
    ("x", "boxes", "outcome", "ticks"),
    [
        (7.0, [], "success", 28),
        (8.5, [], "too_far", 28),
        (9.5, [], "lost", 21),
        (7.0, [barrier(2.0)], "hidden", 28),
    ],
)
def test_outcomes(x, boxes, outcome, ticks):
    result = score(scene(standing(x), boxes=boxes, duration=27.5 * TICK))
    assert (result.outcome, result.ticks, result.full_ticks) == (outcome, ticks, 28)
    assert result.success == (outcome == "success")
    assert result.tracked_ticks == (28 if result.success else 0)
