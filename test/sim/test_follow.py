import math

import numpy as np
import pytest

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import relative
from nav_wam_ros.sim.follow import SECTORS, follow_episode
from nav_wam_ros.sim.routes import arc_lengths, roadmap_of
from nav_wam_ros.sim.simulation import Simulation
from nav_wam_ros.sim.walks import SAMPLE


@pytest.fixture(scope="module")
def episodes():
    return [follow_episode(seed, "train") for seed in range(16)]


def test_a_seed_gives_one_episode_in_each_split(episodes):
    again = follow_episode(3, "train")
    assert again == episodes[3]
    assert np.array_equal(again.start, episodes[3].start)
    assert follow_episode(3, "test").world != again.world


def test_sectors_and_heading_lag_are_even_and_independent(episodes):
    assert len({(episode.start_sector, episode.heading_lag) for episode in episodes[:8]}) == 8


def test_the_person_starts_in_sight_in_the_named_sector(episodes):
    for episode in episodes:
        x, y, _ = relative(episode.start, np.array(episode.walks[0].at(0.0)))
        low, high = SECTORS[episode.start_sector]
        assert low <= abs(math.degrees(math.atan2(y, x))) <= high
        assert 1.5 <= math.hypot(x, y) <= 4.0
        assert 0.4 <= episode.camera_height <= 1.3
        assert Simulation(episode).visible()


def test_walks_keep_to_the_benchmark(episodes):
    for episode in episodes:
        (walk,) = episode.walks
        arc = arc_lengths(walk.points)
        speeds = np.diff(arc) / SAMPLE
        assert 15.0 <= arc[-1] <= 30.0
        assert arc[round(3.0 / SAMPLE)] == pytest.approx(0.0)
        assert 0.49 <= np.median(speeds[speeds > 0.01]) <= speeds.max() <= 1.2
        assert (speeds[40:-10] == 0.0).sum() * SAMPLE >= 0.8
        assert roadmap_of(episode.world).floor.clearances(walk.points).min() > 0.35
        assert episode.duration == pytest.approx(walk.duration + 3.0)


@pytest.mark.parametrize("seed", range(4))
def test_everyone_in_a_crowd_crosses_near_the_target(seed):
    target, *others = follow_episode(seed, "train", "crowd").walks
    assert 3 <= len(others) <= 5
    times = np.arange(0.0, target.duration, 0.2)
    for other in others:
        assert min(math.dist(other.at(time)[:2], target.at(time)[:2]) for time in times) < 2.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0, "val"), "train or test"),
        ((0, "test", "mob"), "single or crowd"),
        ((-1, "test"), "seed must be"),
    ],
)
def test_bad_arguments_list_the_choices(arguments, message):
    with pytest.raises(NavWamError, match=message):
        follow_episode(*arguments)


def test_a_slowed_walk_keeps_its_route(episodes):
    walk = episodes[0].walks[0]
    slow = walk.slowed(0.4)
    assert np.hypot(*np.diff(slow.points, axis=0).T).max() == pytest.approx(0.4 * SAMPLE, rel=0.01)
    assert arc_lengths(slow.points)[-1] == pytest.approx(arc_lengths(walk.points)[-1], rel=0.01)
    assert slow.samples[-1] == walk.samples[-1]
