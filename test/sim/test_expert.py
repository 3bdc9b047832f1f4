import math
from dataclasses import replace

import numpy as np
import pytest

from nav_wam_ros.core.controller import STILL, Limits, track
from nav_wam_ros.core.geometry import compose, relative
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.sim.expert import Expert, straight_plan
from nav_wam_ros.sim.follow import follow_episode
from nav_wam_ros.sim.score import FollowScore
from nav_wam_ros.sim.simulation import Simulation
from nav_wam_ros.sim.walks import Walk
from nav_wam_ros.sim.world import Box, World


def follow(episode, planner=None, every=1):
    """The result and the final state, with each plan taking effect a tick after its image."""
    planner = planner or Expert(episode).plan
    sim, score, command, age = Simulation(episode), FollowScore(), STILL, 0
    while not score.done:
        if age == 0:
            path = compose(sim.odometry, np.vstack([np.zeros(3), planner(sim, command)]))
        sim.step(command)
        score.update(sim)
        command = track(path, (age + 1) * TICK, sim.odometry, command, Limits())
        age = (age + 1) % every
    return score.result(), sim


def waiting(start, **changes):
    """The person stands at (7, 3), beyond a wall at x = 5 with a 0.9 m doorway at y = 5."""
    walls = tuple(Box("wall", 5.0, y, math.pi / 2, 4.55, 0.2, 2.5) for y in (2.275, 7.725))
    return replace(
        follow_episode(0, "train"),
        world=World((12.0, 10.0), 2.5, walls, (), ()),
        start=np.array(start),
        walks=(Walk(((7.0, 3.0, 0.0),), 0.0),),
        duration=14.0,
        **changes,
    )


@pytest.mark.parametrize(
    ("seed", "setting", "every"),
    [(0, "single", 1), (1, "single", 1), (2, "single", 3), (3, "single", 3), (1, "crowd", 1)],
)
def test_the_expert_follows_to_the_end(seed, setting, every):
    result, _ = follow(follow_episode(seed, "train", setting), every=every)
    assert result.outcome == "success"


def test_driving_straight_often_collides():
    results = [follow(follow_episode(seed, "train"), straight_plan)[0] for seed in range(8)]
    assert sum(result.outcome == "collision" for result in results) >= 3


@pytest.mark.parametrize("start", [(4.58, 3.0, 0.0), (4.55, 4.4, -1.5), (5.42, 3.5, 3.0)])
def test_it_recovers_from_beside_a_wall(start):
    assert follow(waiting(start))[0].outcome == "success"


@pytest.mark.parametrize("distance", [1.2, 1.5, 2.5])
def test_it_settles_at_the_distance_facing_the_person(distance):
    _, sim = follow(waiting((9.0, 6.4, 1.0), distance=distance))
    x, y, _ = relative(sim.pose, np.array([7.0, 3.0, 0.0]))
    assert math.hypot(x, y) == pytest.approx(distance, abs=0.3)
    assert abs(math.atan2(y, x)) < 0.2
    assert sim.velocity == STILL


def test_plans_keep_to_the_top_speed():
    episode = waiting((11.0, 3.0, math.pi), max_speed=0.5)
    waypoints = Expert(episode).plan(Simulation(episode))
    assert waypoints.shape == (8, 3)
    assert np.hypot(*np.diff(waypoints[:, :2], axis=0).T).max() == pytest.approx(0.5 * TICK)


def test_plans_do_not_depend_on_where_the_person_will_go():
    episode = follow_episode(2, "train")
    walk = episode.walks[0]
    stays = replace(episode, walks=(replace(walk, samples=walk.samples[:1]),))
    assert np.array_equal(*(Expert(each).plan(Simulation(each)) for each in (episode, stays)))
