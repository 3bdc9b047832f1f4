import math

import numpy as np
import pytest

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import wrap_angle
from nav_wam_ros.core.projection import Projection
from nav_wam_ros.sim.floor import Floor
from nav_wam_ros.sim.goal_photos import open_camera
from nav_wam_ros.sim.image_goal import image_goal_episode, random_pinhole
from nav_wam_ros.sim.render.camera import SimCamera
from nav_wam_ros.sim.routes import arc_lengths, roadmap_of
from nav_wam_ros.sim.taught_route import route_episode, stretch_of
from nav_wam_ros.sim.world import ROBOT_RADIUS


@pytest.fixture(scope="module")
def goals():
    world = image_goal_episode(0, "train").world
    return [image_goal_episode(seed, "train", world) for seed in range(150)]


@pytest.fixture(scope="module")
def routes():
    return [route_episode(seed, "train") for seed in range(6)]


def things(world):
    return [*world.boxes, *world.rounds]


@pytest.mark.parametrize("make", [image_goal_episode, route_episode])
def test_a_seed_and_a_split_decide_an_episode(make):
    first, again = make(3, "train"), make(3, "train")
    assert first == again
    assert np.array_equal([first.start, first.goal], [again.start, again.goal])
    assert first.world not in (make(4, "train").world, make(3, "test").world)
    with pytest.raises(NavWamError, match="split must be train or test"):
        make(3, "val")
    with pytest.raises(NavWamError, match="0 or more"):
        make(-1, "test")


def test_goals_lie_evenly_in_distance_direction_and_facing(goals):
    offsets = np.array([one.goal - one.start for one in goals])
    bearings = np.arctan2(offsets[:, 1], offsets[:, 0]) - [one.start[2] for one in goals]
    for values, span in (
        (np.hypot(*offsets[:, :2].T), (0, 6)),
        (wrap_angle(bearings), (-math.pi, math.pi)),
        (wrap_angle(offsets[:, 2]), (-math.pi, math.pi)),
    ):
        counts, _ = np.histogram(values, 4, span)
        assert counts.sum() == len(goals)
        assert counts.min() > len(goals) / 7
    assert sum(one.heading_lag for one in goals) == pytest.approx(len(goals) / 2, abs=2)


def test_a_third_of_the_goals_are_behind_something(goals):
    assert sum(one.detour for one in goals) == len(goals) / 3
    for one in goals[:45]:
        floor = roadmap_of(one.world).floor
        room = [floor.distance(x, y) for x, y, _ in np.linspace(one.start, one.goal, 60)]
        assert (min(room) < ROBOT_RADIUS - 0.02) == one.detour
        assert min(room[0], room[-1]) > 0.48


def test_lenses_vary_as_hand_held_cameras_do():
    rng = np.random.default_rng(0)
    lenses = [random_pinhole(rng) for _ in range(200)]
    assert len({(one.width, one.height) for one in lenses}) == 4
    spans = [math.degrees(2 * math.atan(320 / one.focal)) for one in lenses]
    assert (min(spans), max(spans)) == pytest.approx((55, 100), abs=1.5)
    assert all(-15 <= math.degrees(one.pitch) <= 10 for one in lenses)


def test_a_route_has_its_length_its_keyframes_and_a_start_beside_it(routes):
    rng = np.random.default_rng(0)
    assert all(30 <= arc_lengths(one.taught[:, :2])[-1] <= 60 for one in routes)
    for one in [*routes, *(stretch_of(rng, one, 6.0) for one in routes)]:
        gaps = np.diff(arc_lengths(one.keyframes[:, :2]))
        assert gaps[:-1].min() >= 0.3
        assert gaps.max() < 1.15
        assert math.dist(one.goal[:2], one.taught[-1, :2]) < 0.1
        assert math.dist(one.start[:2], one.taught[0, :2]) == pytest.approx(0.5)
        assert roadmap_of(one.world).floor.distance(*one.start[:2]) > 0.38


def test_clutter_moves_but_never_onto_the_route(routes):
    for one in routes:
        pairs = list(zip(things(one.taught_world), things(one.world), strict=True))
        assert all((old.kind, old.height) == (new.kind, new.height) for old, new in pairs)
        shifts = [math.hypot(new.x - old.x, new.y - old.y) for old, new in pairs if old != new]
        assert len(shifts) >= 3
        assert max(shifts) <= 1.0
        assert Floor(one.world).clearances(one.taught[:, :2]).min() > 0.37


def test_a_route_is_repeated_in_the_same_look_under_other_light(routes):
    one, projection = routes[1], Projection(256)
    settings = (0, one.camera_height, one.seed, one.split, None, 256)

    def looks(camera):
        with camera:
            strips = [camera.strip(pose, [], projection).pixels for pose in one.keyframes[::8]]
        return np.array(strips, float)

    taught = looks(SimCamera(one.taught_world, *settings))
    moved = looks(SimCamera(one.world, *settings))
    assert 0.001 < (np.abs(moved - taught).max(axis=-1) > 30).mean() < 0.1
    assert np.abs(looks(open_camera(one, width=256)) - moved).mean() > 5
