import json
import math
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from nav_wam_ros.camera.photos import decode_photo
from nav_wam_ros.camera.route import RouteWriter, is_new_keyframe, read_route
from nav_wam_ros.core.errors import NavWamError


def view(index):
    return np.full((40, 80, 3), 20 * index, np.uint8)


def save(folder, names):
    for index, name in enumerate(names):
        Image.fromarray(view(index)).save(folder / name)


def order(folder):
    return [round(decode_photo(photo).mean() / 20) for photo in read_route(folder)]


@pytest.mark.parametrize(
    "names",
    [
        ["0.png", "1.png", "2.png", "10.png"],
        ["007.JPG", "8.jpeg", "0100.PNG"],
        ["frame_2.jpg", "Frame_12.jpg", "frame_100.webp"],
        ["cam0_9.jpg", "cam0_10.jpg"],
        ["9_1700000005.jpg", "10_1700000007.jpg"],
        ["IMG_20240131_235958.jpg", "IMG_20240131_235959.jpg", "IMG_20240201_000001.jpg"],
        ["1700000000.25.png", "1700000000.5.png", "1700000001.0.png"],
        ["3.jpg"],
    ],
)
def test_images_come_in_numeric_order_and_strays_are_ignored(tmp_path, names):
    save(tmp_path, names)
    for stray in (
        ".DS_Store",
        "._0.jpg",
        "Thumbs.db",
        "notes 2.txt",
        Path(names[0]).stem + ".HEIC",
    ):
        (tmp_path / stray).write_text("stray")
    (tmp_path / "5.jpg").mkdir()
    assert order(tmp_path) == list(range(len(names)))


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["1.jpg", "1.png"], "1.jpg and 1.png have the same number"),
        (["0.jpg", "01.jpg", "1.jpg"], "01.jpg and 1.jpg have the same number"),
        (["0.jpg", "map.png"], "map.png has no number"),
        (["0.jpg", "1.jpg", "1 (2).jpg"], r"0.jpg and 1 \(2\).jpg are named in different ways"),
        (["left_0.jpg", "right_1.jpg"], "named in different ways"),
        (["cam0_1.jpg", "cam0_2.jpg", "cam1_1.jpg"], "the same number"),
        ([], "holds no images"),
    ],
)
def test_an_unclear_order_is_refused(tmp_path, names, message):
    save(tmp_path, names)
    with pytest.raises(NavWamError, match=f"^{tmp_path}.*{message}"):
        read_route(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("1.jpg", "", "1.jpg: the image is empty"),
        ("1.HEIC", "", "1.HEIC: .*export as JPEG"),
        ("route.json", "{", "not valid JSON"),
        ("route.json", '{"format": "nav-wam-route", "version": 2}', "upgrade"),
    ],
)
def test_one_bad_file_refuses_the_route(tmp_path, name, content, message):
    save(tmp_path, ["0.jpg", "2.jpg"])
    (tmp_path / name).write_text(content)
    with pytest.raises(NavWamError, match=message):
        read_route(tmp_path)


def test_a_missing_or_overlong_route_is_refused_before_any_image_is_read(tmp_path):
    with pytest.raises(NavWamError, match=f"no route at {tmp_path / 'gone'}"):
        read_route(tmp_path / "gone")
    for index in range(501):
        (tmp_path / f"{index}.jpg").touch()
    with pytest.raises(NavWamError, match=r"501 images.*500"):
        read_route(tmp_path)


def test_a_recording_is_a_route_after_every_keyframe(tmp_path):
    writer = RouteWriter(tmp_path / "new" / "route")
    for index in range(12):
        writer.add(view(index), np.array([index, 0.5, 0.25]))
        assert order(writer.folder) == list(range(index + 1))
    document = json.loads((writer.folder / "route.json").read_text())
    assert (document["format"], document["version"]) == ("nav-wam-route", 1)
    assert document["keyframes"][11] == {"image": "11.jpg", "pose": [11.0, 0.5, 0.25]}


@pytest.mark.parametrize(("renames", "kept"), [(0, [0]), (1, [0, 1])])
def test_a_recording_that_dies_within_a_keyframe_is_a_route(tmp_path, monkeypatch, renames, kept):
    writer, replace, left = RouteWriter(tmp_path), Path.replace, iter(range(renames))
    writer.add(view(0), np.zeros(3))
    monkeypatch.setattr(Path, "replace", lambda *paths: (next(left), replace(*paths)))
    monkeypatch.setattr(Path, "unlink", lambda *_, **__: None)
    with pytest.raises((StopIteration, RuntimeError)):
        writer.add(view(1), np.ones(3))
    assert order(tmp_path) == kept


def test_a_route_is_never_overwritten_or_added_to(tmp_path):
    first, second = RouteWriter(tmp_path), RouteWriter(tmp_path)
    first.add(view(1), np.zeros(3))
    with pytest.raises(NavWamError, match="never overwritten"):
        second.add(view(2), np.zeros(3))
    with pytest.raises(NavWamError, match="never overwritten"):
        RouteWriter(tmp_path)
    with pytest.raises(NavWamError, match="is a file"):
        RouteWriter(tmp_path / "0.jpg")
    assert order(tmp_path) == [1]


def test_a_full_route_keeps_what_it_has(tmp_path, monkeypatch):
    monkeypatch.setattr("nav_wam_ros.camera.route.MAX_KEYFRAMES", 2)
    writer = RouteWriter(tmp_path)
    for index in range(2):
        writer.add(view(index), np.zeros(3))
    with pytest.raises(NavWamError, match=f"limit is 2 keyframes: those are saved in {tmp_path}"):
        writer.add(view(2), np.zeros(3))
    assert order(tmp_path) == [0, 1]


@pytest.mark.parametrize(
    ("moved", "degrees", "midway", "at_the_end"),
    [
        (1.01, 0, True, True),
        (0.9, 30, False, True),
        (0.4, -40, True, True),
        (0.4, 355, False, True),
        (0.0, 170, False, True),
        (0.05, 5, False, False),
    ],
)
def test_keyframes_come_every_metre_and_in_bends(moved, degrees, midway, at_the_end):
    last = np.array([2.0, 1.0, 3.0])
    pose = last + np.array([0.6 * moved, -0.8 * moved, math.radians(degrees)])
    assert is_new_keyframe(last, pose) == midway
    assert is_new_keyframe(last, pose, final=True) == at_the_end
    assert is_new_keyframe(None, pose)
