"""The simulator's goal photo, which needs no ROS."""

from pathlib import Path

import numpy as np
import pytest

from nav_wam_ros.nodes.scene_goal import open_view, save_goal
from nav_wam_ros.sim.follow import follow_episode
from nav_wam_ros.sim.routes import roadmap_of
from nav_wam_ros.sim.world import ROBOT_RADIUS


def test_the_photo_replaces_no_file_and_is_saved_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    names = [save_goal(data, "scene", here=True).name for data in (b"a", b"b", b"a", b"b")]
    assert names == ["goal.jpg", "goal-2.jpg"] * 2
    assert Path("goal.jpg").read_bytes() == b"a"
    assert save_goal(b"c", "scene", here=False).is_relative_to(tmp_path / "cache")


@pytest.mark.parametrize("seed", range(4))
def test_a_follow_scenes_photo_can_be_driven_to(seed):
    episode = follow_episode(seed, "test")
    way = np.linspace(episode.start[:2], open_view(episode)[:2], 40)
    assert roadmap_of(episode.world).floor.clearances(way).min() > ROBOT_RADIUS
