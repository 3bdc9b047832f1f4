"""The map of places, with judges whose answers are known."""

import math

import numpy as np
import pytest

from nav_wam_ros.core.geometry import relative, wrap_angle
from nav_wam_ros.policies.uninav.search import Search


def judge_of(robot, *places):
    """Log odds that peak at each of `places` (pose, height), as seen from `robot`."""

    def judge(poses):
        peaks = []
        for place, height in places:
            x, y, yaw = (poses - relative(robot, place)).T
            peaks.append(height - 4 * (x**2 + y**2) - 10 * wrap_angle(yaw) ** 2)
        return np.maximum(np.max(peaks, axis=0), -4.0)

    return judge


@pytest.mark.parametrize("seed", range(5))
def test_the_place_stays_put_while_the_robot_moves(seed):
    rng, search, robot = np.random.default_rng(seed), Search(), np.zeros(3)
    place = rng.uniform((-4, -4, -math.pi), (4, 4, math.pi))
    for _ in range(4):
        search.look(judge_of(robot, (place, 8)), rng)
        x, y, yaw = search.best() - relative(robot, place)
        assert math.hypot(x, y) < 0.2
        assert abs(wrap_angle(yaw)) < 0.15
        there = robot + rng.uniform(-1, 1, 3)
        search.move(relative(robot, there))
        robot = there


def test_a_place_that_is_doubted_gives_way_to_the_next():
    rng, search = np.random.default_rng(0), Search()
    first, second = np.array([2.0, 0.0, 0.0]), np.array([-3.0, 2.0, 1.0])
    search.look(judge_of(np.zeros(3), (first, 8), (second, 6)), rng)
    assert search.best()[:2] == pytest.approx(first[:2], abs=0.2)
    search.move(first)
    search.move(np.zeros(3))
    search.doubt()
    search.look(judge_of(first, (first, 8), (second, 6)), rng)
    assert search.best()[:2] == pytest.approx(relative(first, second)[:2], abs=0.2)


@pytest.mark.parametrize(("step", "chosen"), [(0.0, -3.0), (0.28, 3.0)])
def test_only_a_moving_robot_prefers_what_lies_ahead(step, chosen):
    search, ahead, behind = Search(), np.array([3.0, 0.0, 0.0]), np.array([-3.0, 0.0, 0.0])
    search.move(robot := np.array([step, 0.0, 0.0]))
    search.look(judge_of(robot, (ahead, 8), (behind, 9.5)), np.random.default_rng(0))
    assert search.best()[0] == pytest.approx(chosen - step, abs=0.3)


def test_a_robot_far_beyond_the_map_is_sent_back_to_it():
    rng, search, place = np.random.default_rng(0), Search(), np.array([1.0, 1.0, 0.0])
    search.look(judge_of(np.zeros(3), (place, 8)), rng)
    search.move(np.array([30.0, 0.0, 0.0]))
    search.look(lambda poses: pytest.fail("nothing is within reach"), rng)
    assert search.best()[:2] == pytest.approx((-29, 1), abs=0.2)
