import math

import numpy as np
import pytest
from scipy.ndimage import label

from nav_wam_ros.sim.floor import CELL, REACH, Floor
from nav_wam_ros.sim.layouts import make_world
from nav_wam_ros.sim.routes import Roadmap
from nav_wam_ros.sim.world import ROBOT_RADIUS, Box, Round, World


@pytest.fixture(scope="module")
def worlds():
    return [make_world(np.random.default_rng(seed)) for seed in range(30)]


def test_worlds_are_mostly_indoors_with_doorways_of_the_stated_width(worlds):
    assert 15 <= sum(world.ceiling is not None for world in worlds) <= 25
    for world in worlds:
        floor = Floor(world)
        assert bool(world.doorways) == (world.ceiling is not None)
        assert min(item.height for item in (*world.boxes, *world.rounds)) >= 0.35
        for door in world.doorways:
            assert 0.9 <= door.width <= 1.4
            assert floor.distance(door.x, door.y) == pytest.approx(door.width / 2)


def test_the_robot_can_reach_all_open_floor(worlds):
    for world in worlds:
        clearance = Floor(world).map
        regions, _ = label(clearance > ROBOT_RADIUS + 0.05)
        assert len(np.unique(regions[clearance > 0.5])) == 1


def test_distances_to_a_turned_box_and_a_disc():
    box = Box("table", 2.0, 2.0, math.pi / 4, 2.0, 1.0, 0.7)
    floor = Floor(World((8.0, 8.0), None, (box,), (Round("bin", 6.0, 6.0, 0.5, 1.0),), ()))
    assert floor.distance(3.0, 3.0) == pytest.approx(math.sqrt(2) - 1.0)
    assert floor.distance(1.0, 3.0) == pytest.approx(math.sqrt(2) - 0.5)
    assert floor.distance(2.0, 2.0) == pytest.approx(-0.5)
    assert floor.distance(6.0, 7.0) == pytest.approx(0.5)


def test_the_map_and_the_rays_agree_with_exact_distances(worlds):
    rng = np.random.default_rng(0)
    for world in worlds[:5]:
        floor = Floor(world)
        for x, y in rng.uniform((0, 0), world.size, (20, 2)):
            distance = floor.distance(x, y)
            assert floor.clearance(x, y) == pytest.approx(min(distance, REACH), abs=CELL / 2)
            if distance > 0.0:
                angle, marched = rng.uniform(-4, 4), 0.0
                while distance > 1e-6:
                    marched += distance
                    distance = floor.distance(
                        x + marched * math.cos(angle), y + marched * math.sin(angle)
                    )
                assert floor.ranges((x, y), np.array([angle])) == pytest.approx([marched], abs=1e-3)


def test_routes_pass_through_the_middle_of_doorways(worlds):
    for world in worlds[:6]:
        roadmap = Roadmap(world)
        for door in world.doorways:
            cos, sin = math.cos(door.yaw), math.sin(door.yaw)
            start = (door.x + 0.3 * cos - 0.7 * sin, door.y + 0.3 * sin + 0.7 * cos)
            goal = (door.x + 0.3 * cos + 0.7 * sin, door.y + 0.3 * sin - 0.7 * cos)
            offsets = roadmap.route(start, goal) - (door.x, door.y)
            crossing = offsets[np.abs(offsets @ (-sin, cos)).argmin()]
            assert door.width / 2 - abs(crossing @ (cos, sin)) > 0.4
