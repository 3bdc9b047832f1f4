"""The simulated camera: geometry, repeatability and misuse."""

import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import get_args

import cv2
import numpy as np
import pytest

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import wrap_angle
from nav_wam_ros.core.projection import Projection, column_bearings, project
from nav_wam_ros.sim.render.camera import SimCamera
from nav_wam_ros.sim.render.culling import Culler
from nav_wam_ros.sim.render.furniture import furniture, robot_body
from nav_wam_ros.sim.render.swatches import Swatches
from nav_wam_ros.sim.world import Box, BoxKind, Doorway, PersonState, Round, RoundKind, World

FIELD = World((20.0, 20.0), None, (), (), ())
ROOMS = World(
    (20.0, 20.0),
    2.6,
    (
        Box("wall", 13, 4.75, math.pi / 2, 9.5, 0.2, 2.6),
        Box("wall", 13, 15.25, math.pi / 2, 9.5, 0.2, 2.6),
        Box("table", 8, 11.5, 0.3, 1.4, 0.8, 0.75),
        Box("shelf", 17, 10.4, 1.0, 1.2, 0.4, 1.8),
    ),
    (Round("plant", 11, 8, 0.3, 1.2),),
    (Doorway(13, 10, math.pi / 2, 1.0, 0.2),),
)
POSE = np.array([10.0, 10.0, 0.7])
BAND = Projection(320)


def person_at(bearing, distance=2.0):
    heading = POSE[2] + bearing
    x, y = POSE[:2] + distance * np.array([math.cos(heading), math.sin(heading)])
    return PersonState(x, y, heading, 0.0, 0.0)


def mean_bearing(mask):
    return np.angle(mask.sum(axis=0) @ np.exp(1j * column_bearings(mask.shape[1])))


@pytest.fixture(scope="module")
def field():
    with SimCamera(FIELD, 2, 1.0, 3, "train", width=320) as camera:
        yield camera


@pytest.mark.parametrize("degrees", [0, 20, 45, 90, 135, 180, -45, -110])
def test_people_appear_at_their_bearing(field, degrees):
    bearing = math.radians(degrees)
    people = [person_at(bearing), person_at(bearing + 1.0)]
    labels = field.labels(POSE, people, BAND)
    assert labels.shape == (BAND.height, BAND.width) and labels.dtype == np.uint8
    for index in range(2):
        assert abs(wrap_angle(mean_bearing(labels == 2 + index) - bearing - index)) < 0.04
    present = field.strip(POSE, people, BAND).pixels
    absent = field.strip(POSE, [person_at(0, 500), people[1]], BAND).pixels
    changed = cv2.absdiff(present, absent).max(axis=2) > 45
    assert abs(wrap_angle(mean_bearing(changed) - bearing)) < 0.06


def test_people_stand_on_the_floor_at_their_distance(field):
    labels = field.labels(POSE, [person_at(0.3, 3.0), person_at(2.0)], BAND)
    slopes = BAND.row_slopes()[(labels == 2).any(axis=1)]
    assert slopes.min() == pytest.approx(-1 / 3, abs=0.04)
    assert 1.45 < 1 + 3 * slopes.max() < 2.0
    near_floor = labels[(BAND.row_slopes() < -0.7) & (BAND.row_slopes() > -0.8)]
    assert (near_floor == 1).all()
    assert (labels[BAND.row_slopes() > 0.05] != 1).all()


def test_legs_follow_the_distance_walked(field):
    def silhouette(speed, walked):
        side_on = replace(person_at(0), yaw=POSE[2] + math.pi / 2, speed=speed, walked=walked)
        return field.labels(POSE, [side_on, person_at(2.0)], BAND) == 2

    strides = [silhouette(1.0, w)[BAND.row_slopes() < -0.35] for w in np.arange(0, 0.7, 0.1)]
    spans = [np.ptp(stride.nonzero()[1]) for stride in strides]
    assert max(spans) > 1.3 * min(spans)
    assert np.array_equal(silhouette(0.0, 0.0), silhouette(0.0, 0.3))


def test_a_projected_panorama_agrees_with_the_strip():
    people = [person_at(1.0)]
    with SimCamera(ROOMS, 1, 0.8, 1, "train", width=320) as camera:
        panorama, strip = camera.panorama(POSE, people), camera.strip(POSE, people, BAND).pixels
    assert panorama.shape == (160, 320, 3)
    projected = project(panorama, BAND).pixels
    error = cv2.absdiff(projected, strip).mean()
    assert error < 8
    assert error < 0.6 * cv2.absdiff(projected[:, ::-1], strip).mean()


def test_walls_hide_people_and_doorways_show_them():
    people = [PersonState(16, 10, 0, 0, 0), PersonState(16, 14, 0, 0, 0)]
    with SimCamera(ROOMS, 2, 1.0, 0, "train", width=320) as camera:
        assert set(np.unique(camera.labels(POSE, people, BAND))) == {0, 1, 2}


def test_culling_changes_no_pixel(monkeypatch):
    poses = np.random.default_rng(0).uniform((7, 7, -3), (18, 13, 3), (6, 3))

    def film():
        with SimCamera(ROOMS, 1, 1.0, 2, "train", width=256) as camera:
            return [camera.panorama(pose, [PersonState(15, 10, 0, 0, 0)]) for pose in poses]

    culled, shown = film(), Culler.shown
    monkeypatch.setattr(Culler, "shown", lambda *args: [mask | True for mask in shown(*args)])
    assert np.array_equal(culled, film())


def test_the_seed_and_split_decide_the_look():
    def film(seed, split, world=ROOMS):
        with SimCamera(world, 1, 1.0, seed, split, width=128) as camera:
            frames = [camera.strip(POSE, [person_at(0)], Projection(128)).pixels for _ in range(2)]
            return np.array(frames), camera.instruction

    frames, words = film(5, "train")
    assert np.array_equal(frames, film(5, "train")[0])
    assert not np.array_equal(*frames)
    assert film(5, "train", FIELD)[1] == words
    for other in (film(6, "train"), film(5, "test")):
        assert np.abs(other[0].astype(int) - frames).mean() > 10


def test_cameras_do_not_disturb_each_other(field):
    people = [person_at(0), person_at(1)]
    before = field.labels(POSE, people, BAND)
    with SimCamera(ROOMS, 1, 0.5, 0, "test", width=128) as other:
        other.panorama(POSE, people[:1])
    assert np.array_equal(field.labels(POSE, people, BAND), before)


def test_furniture_fills_its_footprint_and_the_robot_keeps_below_the_camera():
    rng = np.random.default_rng(0)
    finish = Swatches(rng, lambda: np.zeros((8, 16, 3), np.uint8), landmarks=True)
    boxes = [Box(kind, 0, 0, 0, 1.2, 0.6, 0.9) for kind in get_args(BoxKind) if kind != "wall"]
    rounds = [Round(kind, 0, 0, 0.3, 0.9) for kind in get_args(RoundKind)]
    for item in boxes + rounds:
        vertices = furniture(rng, finish, item).vertices
        size = (item.length, item.width) if isinstance(item, Box) else (0.6, 0.6)
        extent = np.ptp(vertices[vertices[:, 2] < 1, :2], axis=0)
        assert extent == pytest.approx(size, abs=0.2), item
    for height in np.linspace(0.4, 1.3, 20):
        vertices = robot_body(rng, finish, height).vertices
        assert np.hypot(*vertices[:, :2].T).max() <= 0.3 + 1e-9
        assert vertices[:, 2].max() <= height - 0.25


@pytest.mark.parametrize(
    "change",
    [{"people": -1}, {"camera_height": 0.0}, {"seed": -1}, {"split": "val"}, {"width": 10}],
)
def test_bad_settings_are_named(change):
    settings = {"people": 1, "camera_height": 1.0, "seed": 0, "split": "train"} | change
    with pytest.raises(NavWamError, match=next(iter(change))):
        SimCamera(FIELD, **settings)


def test_misuse_is_refused():
    people = [person_at(0)]
    with SimCamera(FIELD, 1, 1.0, 0, "train", width=64) as camera:
        with pytest.raises(NavWamError, match="1 people, not 2"):
            camera.panorama(POSE, people * 2)
        with ThreadPoolExecutor(1) as pool, pytest.raises(NavWamError, match="thread"):
            pool.submit(camera.panorama, POSE, people).result()
    camera.close()
    with pytest.raises(NavWamError, match="closed"):
        camera.panorama(POSE, people)


def test_missing_opengl_names_the_packages():
    script = "from nav_wam_ros.sim.render.stage import *; Stage([], 0, Lighting(0, [], []))"
    environment = os.environ | {"MUJOCO_GL": "disable", "PYTHONPATH": os.pathsep.join(sys.path)}
    run = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    last_line = run.stderr.decode().splitlines()[-1]
    assert "NavWamError" in last_line and "libegl1" in last_line
