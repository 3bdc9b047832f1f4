"""What `nav-wam record` saves of the views that it hears. test_photo_graph.py has the ROS side."""

import json

import numpy as np
import pytest
from red_policy import red_panorama

from nav_wam_ros.camera.frames import View
from nav_wam_ros.cli.record import EpisodeRecording, GoalRecording, RouteRecording
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.core.projection import Projection, project
from nav_wam_ros.data.episode import read_about, read_log

STRIP = project(red_panorama(0), Projection(256))


def drive(recording, xs):
    for tick, x in enumerate(xs):
        assert recording.add(
            View(STRIP, None if x is None else np.array([x, 0, 0.0]), tick * TICK, 0.4)
        )


def saved(folder):
    return [one["pose"][0] for one in json.loads((folder / "route.json").read_text())["keyframes"]]


@pytest.mark.parametrize(("end", "expected"), [(2.5, [0, 1, 2, 2.5]), (2.0, [0, 1, 2])])
def test_a_route_ends_with_its_last_view_but_not_twice(tmp_path, end, expected):
    recording = RouteRecording(tmp_path)
    drive(recording, [None, 0, 0, 0.5, 1, None, 1.5, 2, end])
    assert f"saved {len(expected)} keyframes" in recording.finish()
    assert saved(tmp_path) == expected


def test_a_route_ends_before_a_hole_and_keeps_what_it_has(tmp_path):
    recording = RouteRecording(tmp_path)
    with pytest.raises(NavWamError, match=r"4\.0 m from its last view"):
        drive(recording, [0, 0.5, 4.5])
    recording.finish()
    assert saved(tmp_path) == [0, 0.5]


def test_odometry_that_stops_ends_the_route(tmp_path):
    times = iter(range(100))
    recording = RouteRecording(tmp_path, lambda: next(times))
    with pytest.raises(NavWamError, match="no odometry"):
        drive(recording, [0, 0.5, *[None] * 9])
    recording.finish()
    assert saved(tmp_path) == [0, 0.5]


def test_nothing_is_overwritten_even_if_it_appears_later(tmp_path):
    path = tmp_path / "goal.jpg"
    late = GoalRecording(path)
    path.write_text("mine")
    with pytest.raises(FileExistsError):
        late.add(View(STRIP, None, 0.0, 1.0))
    with pytest.raises(NavWamError, match="never overwritten"):
        GoalRecording(path)
    with pytest.raises(NavWamError, match="never overwritten"):
        RouteRecording(tmp_path)
    with pytest.raises(NavWamError, match=r"saved as \.jpg"):
        GoalRecording(tmp_path / "goal")
    assert path.read_text() == "mine" and late.finish() is None


def test_an_episode_begins_with_odometry_and_keeps_every_view(tmp_path):
    recording = EpisodeRecording(tmp_path / "monday", "follow him")
    drive(recording, [None, 0, 0, None, 0.5])
    assert "saved 4 frames" in recording.finish()
    assert [one.pose and one.pose[0] for one in read_log(tmp_path / "monday")] == [0, 0, None, 0.5]
    assert read_about(tmp_path / "monday")["camera_height"] == 0.4
    with pytest.raises(NavWamError, match="never overwritten"):
        EpisodeRecording(tmp_path / "monday", "")


def test_an_episode_ends_whole_before_the_disk_is_full(tmp_path, monkeypatch):
    recording = EpisodeRecording(tmp_path, "")
    drive(recording, [0, 0.2])
    monkeypatch.setattr("nav_wam_ros.data.episode.SPARE_MEGABYTES", 10**12)
    with pytest.raises(NavWamError, match="the disk has less than"):
        drive(recording, [0.4])
    assert "saved 2 frames" in recording.finish()
    assert [one.image for one in read_log(tmp_path)] == sorted(
        p.name for p in tmp_path.glob("*.jpg")
    )
