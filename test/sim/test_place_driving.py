import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.geometry import compose, wrap_angle
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.sim.driver import PlaceExpert, has_reached
from nav_wam_ros.sim.guide import Guide
from nav_wam_ros.sim.image_goal import image_goal_episode
from nav_wam_ros.sim.place_practice import PlacePractice
from nav_wam_ros.sim.place_score import PlaceScore, judge, ndtw
from nav_wam_ros.sim.routes import roadmap_of
from nav_wam_ros.sim.simulation import Simulation
from nav_wam_ros.sim.taught_route import route_episode
from nav_wam_ros.sim.walks import Walk
from nav_wam_ros.sim.world import Round, World

BASE = image_goal_episode(0, "train")
GOAL = np.array([6.0, 5.0, 0.0])


def scene(*start, rounds=(), **changes):
    world = World((12.0, 10.0), None, (), tuple(rounds), ())
    return Simulation(replace(BASE, world=world, start=np.array(start), goal=GOAL, **changes))


def plan(sim, passing=False):
    return PlaceExpert(sim.episode).plan(sim, None, GOAL, passing)


def test_near_the_goal_it_only_turns_and_then_rests():
    turn = plan(scene(6.2, 5.2, 2.0))
    assert turn.shape == (6, 3)
    assert not turn[:, :2].any()
    assert turn[-1, 2] == pytest.approx(-2.0, abs=0.2)
    assert not plan(scene(6.2, 5.2, 0.1)).any()
    assert plan(scene(5.6, 5.0, 0.0))[-1, 0] == pytest.approx(0.3, abs=0.08)


def test_reaching_needs_the_place_the_heading_and_a_standstill():
    sim = scene(5.8, 5.0, 0.15)
    assert has_reached(sim, GOAL)
    assert not has_reached(scene(5.65, 5.0, 0.0), GOAL)
    assert not has_reached(scene(5.8, 5.0, 0.25), GOAL)
    sim.step(Velocity(0.3, 0.0))
    assert not has_reached(sim, GOAL)


@pytest.mark.parametrize("x", [5.2, 5.9, 6.3])
def test_it_drives_through_a_keyframe_without_braking(x):
    sim = scene(x - 1 / 3, 5.0, 0.0)
    sim.step(Velocity(1.0, 0.0), 2 / 3)
    waypoints = plan(sim, passing=True)
    assert np.diff(waypoints[:4, 0]) == pytest.approx(TICK, abs=0.03)
    assert np.abs(waypoints[:, 1:]).max() < 0.01


def test_it_keeps_clear_of_someone_who_stands_in_the_way():
    sim = scene(3.0, 5.0, 0.0, walks=(Walk(((4.3, 5.05, 0.0),), 0.0),))
    assert np.hypot(*(plan(sim)[:, :2] - (1.3, 0.05)).T).min() > 0.6


def test_labels_from_any_state_are_safe_and_owe_nothing_to_earlier_ones():
    rng, roadmap, expert = np.random.default_rng(0), roadmap_of(BASE.world), PlaceExpert(BASE)
    spots = roadmap.points[roadmap.clearance > 0.33]
    for index, spot in enumerate(rng.choice(spots, 40)):
        sim = Simulation(replace(BASE, start=np.array([*spot, rng.uniform(-3, 3)]), max_speed=0.6))
        waypoints = expert.plan(sim, None, BASE.goal, passing := index > 30)
        assert waypoints == pytest.approx(PlaceExpert(BASE).plan(sim, None, BASE.goal, passing))
        assert waypoints.any()
        assert np.hypot(*np.diff(waypoints[:, :2], axis=0).T).max() <= 0.6 * TICK + 1e-9
        assert roadmap.floor.clearances(compose(sim.pose, waypoints)[:, :2]).min() > 0.3


def test_the_guide_takes_the_keyframes_in_order_and_looks_ahead():
    episode = route_episode(0, "train")
    guide, visited = Guide(episode), []
    for pose in episode.taught:
        guide.update(pose)
        visited.append(guide.at)
        assert not guide.passing or 0.7 <= guide.place(pose).distance < 2.0
    assert set(np.diff(visited)) == {0, 1}
    assert not guide.passing
    assert np.array_equal(guide.goal, episode.goal)


def test_the_expert_completes_practice_of_both_kinds():
    practices = [PlacePractice(seed, people_share=0.4) for seed in range(14)]
    for practice in practices:
        assert practice.episode.split == "train"
        while not practice.done:
            practice.step(practice.label())
        assert practice.outcome == "success"
        assert practice.arrived()
        assert math.hypot(*practice.goal()[:2]) <= 0.3
    assert len({type(one.episode) for one in practices}) == 2
    assert any(one.episode.walks for one in practices)


def test_practice_ends_at_a_false_arrival_or_at_the_time_limit():
    hasty, idle = (PlacePractice(0, route_share=0.0, people_share=0.0) for _ in range(2))
    hasty.stop()
    while not idle.done:
        idle.step(None)
    assert (hasty.outcome, idle.outcome) == ("wrong_place", "timeout")


@pytest.mark.parametrize(
    ("start", "ending", "outcome"),
    [
        ((6.3, 5.3, -0.5), "arrived", "success"),
        ((6.4, 5.4, 0.0), "arrived", "wrong_place"),
        ((6.0, 5.0, 0.55), "arrived", "wrong_place"),
        ((6.0, 5.0, 0.0), "timeout", "timeout"),
    ],
)
def test_success_is_stopping_by_itself_within_the_tolerance(start, ending, outcome):
    sim = scene(*start)
    assert judge(sim.episode, sim, ending) == outcome


def test_the_end_of_a_route_asks_for_no_heading():
    episode = route_episode(0, "train")
    for gap, outcome in ((0.7, "success"), (0.8, "wrong_place")):
        x, y, yaw = compose(episode.goal, np.array([-gap, 0.0, 3.0]))
        sim = Simulation(replace(episode, start=np.array([x, y, wrap_angle(yaw)])))
        assert judge(episode, sim, "arrived") == outcome


def test_the_shortest_way_round_a_pillar_is_two_tangents_and_an_arc():
    sim = scene(2.0, 5.0, 0.0, rounds=[Round("pillar", 4.0, 5.0, 0.7, 3.0)])
    result = PlaceScore(sim.episode).result(sim, "timeout")
    assert result.shortest == pytest.approx(2 * math.sqrt(3) + math.pi / 3, rel=0.015)
    assert result.spl == 0
    assert replace(result, success=True, driven=2 * result.shortest).spl == 0.5
    assert replace(result, success=True, driven=0.0).spl == 1


def test_ndtw_agrees_with_the_plain_recurrence():
    rng = np.random.default_rng(0)
    for rows, columns in ((1, 4), (5, 1), (9, 6), (6, 11)):
        path, reference = rng.normal(size=(rows, 2)), rng.normal(size=(columns, 2))
        table = np.full((rows + 1, columns + 1), np.inf)
        table[0, 0] = 0
        for i, j in itertools.product(range(rows), range(columns)):
            before = min(table[i, j], table[i + 1, j], table[i, j + 1])
            table[i + 1, j + 1] = before + math.dist(path[i], reference[j])
        assert ndtw(path, reference) == pytest.approx(math.exp(-table[-1, -1] / (0.75 * columns)))
