import json
from dataclasses import replace

import numpy as np
import pytest
from hue_policy import arc_clip

from nav_wam_ros.camera.photos import decode_photo
from nav_wam_ros.cli.main import main
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import relative
from nav_wam_ros.core.plan import PhotoTask, Task
from nav_wam_ros.core.projection import Projection
from nav_wam_ros.data.dataset import clip_files, read_clip, write_clip

ARRAYS = ("poses", "commands", "waypoints", "ranges", "people", "labels")


def write_first_layout(folder, arrays):
    """An episode as release 0.1.0 wrote it."""
    index = {"format": "nav-wam-dataset", "version": 1, "source": {"seed": 0, "assets": False}}
    (folder / "dataset.json").write_text(json.dumps(index))
    about = {
        "route": "0",
        "task": {"instruction": "follow", "distance": 2.0, "camera_height": 0.7, "max_speed": 1.0},
        "projection": {"width": 640, "top": 1.0, "bottom": -1.75},
    }
    for number in range(4):
        np.savez_compressed(
            folder / f"000000000-{number}.npz",
            about=json.dumps(about),
            jpegs=np.frombuffer(b"abcde", np.uint8),
            jpeg_sizes=[2, 3],
            **arrays,
        )


def test_the_first_layout_opens_whole_and_resumes(tmp_path):
    arrays = {name: np.full((2, 3), index, np.float32) for index, name in enumerate(ARRAYS)}
    write_first_layout(tmp_path, arrays)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    clip = read_clip(clip_files(tmp_path)[3])
    assert clip.task == clip.following == Task("follow", 2.0, 0.7, 1.0)
    assert (clip.route, clip.projection, clip.frames) == ("0", Projection(640), (b"ab", b"cde"))
    assert all(np.array_equal(getattr(clip, name), arrays[name]) for name in ARRAYS)
    assert clip.goal is None and clip.camera_poses is None
    assert main(["simulate", str(tmp_path), "--episodes=1"]) == 0
    assert main(["simulate", str(tmp_path), "--task=image-goal"]) == 1
    assert main(["simulate", str(tmp_path), "--split=test"]) == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_clip_keeps_its_photos_and_goal(tmp_path):
    clip = replace(arc_clip(PhotoTask((b"one", b"three"), 0.6, 0.9), 3), goal=np.arange(3.0))
    write_clip(clip, tmp_path / "a.npz")
    read = read_clip(tmp_path / "a.npz")
    assert (read.task, read.frames, read.goal.tolist()) == (clip.task, clip.frames, [0, 1, 2])
    with pytest.raises(NavWamError, match="--task follow"):
        _ = read.following


def test_an_image_goal_clip_is_the_whole_drive_to_its_photo(tmp_path):
    command = ["simulate", str(tmp_path), "--task=image-goal", "--episodes=1", "--seed=1"]
    assert main(command) == 0
    (path,) = clip_files(tmp_path)
    clip, written = read_clip(path), path.stat().st_mtime_ns
    ticks = len(clip.frames)
    assert ticks >= 9
    assert clip.waypoints.shape == (ticks, 6, 3) and clip.people.shape == (ticks, 0, 2)
    assert clip.ranges.shape == (ticks, 144) and len(clip.labels) == len(clip.camera_poses) == ticks
    assert decode_photo(*clip.task.photos).std() > 3
    assert np.hypot(*(clip.poses[-1] - clip.goal)[:2]) <= 0.3
    for now in range(ticks - 6):
        driven = relative(clip.poses[now], clip.poses[now + 1 : now + 7])
        assert np.abs(driven - clip.waypoints[now])[:, :2].max() < 0.3
    assert main(command) == 0
    assert path.stat().st_mtime_ns == written


def test_a_clip_of_following_for_the_test_split_has_its_crowd_and_words(tmp_path, monkeypatch):
    from nav_wam_ros.data import drives

    monkeypatch.setattr(drives, "FOLLOW_TICKS", 2)
    drives.record_follow(tmp_path, None, "test", 1)
    clip = read_clip(tmp_path / "000000001-0.npz")
    assert len(clip.following.instruction.split()) > 2
    assert clip.people.shape[1] > 3 and clip.waypoints.shape == (2, 8, 3)
