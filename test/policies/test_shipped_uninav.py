"""The shipped UniNav, through the Python interface."""

import copy
import math
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from nav_wam_ros.camera.images import read_panorama
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import compose, wrap_angle
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.plan import Task
from nav_wam_ros.core.reproject import cut
from nav_wam_ros.evaluation.place import PlaceOptions
from nav_wam_ros.policies import load_policy
from nav_wam_ros.sim.goal_photos import goal_photo, open_camera
from nav_wam_ros.sim.image_goal import image_goal_episode
from nav_wam_ros.sim.taught_route import route_episode

REAL = Path(__file__).parents[3] / "shared" / "real" / "people"


@pytest.fixture(scope="module")
def policy():
    return load_policy("uninav-edge", "cpu", foresight=True)


@pytest.fixture(scope="module")
def scene():
    """An episode's camera height and photo, and panoramas from poses relative to the photo's."""
    episode = image_goal_episode(500_000_002, "train")
    with open_camera(episode) as camera:
        yield (
            episode.camera_height,
            goal_photo(episode, camera),
            lambda *pose: camera.panorama(compose(episode.goal, np.array(pose)), []),
        )


def test_it_drives_to_a_photo_and_does_not_look_for_it_on_every_tick(policy):
    with mock.patch.object(policy._eye, "familiarity", wraps=policy._eye.familiarity) as look:
        record = PlaceOptions(split="train").play(500_000_002, policy, None)
    assert record.outcome == "success"
    assert record.shortest > 3
    assert record.plans <= look.call_count < record.answers


@pytest.mark.parametrize("yaw", [-2.5, -1.0, 0.8, 2.0])
def test_at_the_place_it_turns_the_short_way(policy, scene, yaw):
    height, photo, panorama = scene
    policy.reset(goal_image=photo, camera_height=height)
    plan = policy.step(panorama(0, 0, yaw))
    assert plan.target.distance < 0.3
    assert abs(wrap_angle(plan.target.heading + yaw)) < 0.1
    assert plan.waypoints.shape == (6, 3)
    assert plan.waypoints[-1, 2] * yaw < -0.3
    assert not plan.arrived


def test_a_copy_has_a_goal_of_its_own(policy, scene):
    height, photo, panorama = scene
    policy.reset(goal_image=photo, camera_height=height)
    other = copy.copy(policy)
    other.reset(goal_image=np.zeros_like(photo), camera_height=height)
    view = panorama(0, 0, 1.0)
    assert other.step(view).target is None and policy.step(view).target.distance < 0.3


def test_it_knows_when_it_has_arrived(policy, scene):
    height, photo, panorama = scene
    for goal in (photo, panorama(0, 0, 0)):
        policy.reset(goal_image=goal, camera_height=height)
        plan = policy.step(panorama(0.05, 0, 0))
        assert plan.arrived
        assert not plan.waypoints.any()


def test_foresight_shows_the_turn(policy, scene):
    height, photo, panorama = scene
    policy.reset(goal_image=photo, camera_height=height)
    plan = policy.step(here := panorama(0, 0, 1.2))
    assert (plan.foresight.shape, plan.foresight.dtype) == ((6, 96, 128, 3), np.uint8)
    unturned, turned = (
        np.abs(cut(here, yaw, Pinhole(128, 96)) - plan.foresight[-1].astype(float)).mean()
        for yaw in (0.0, plan.waypoints[-1, 2])
    )
    assert turned < 0.7 * unturned


def test_photos_of_elsewhere_or_of_nothing_are_refused(policy, scene):
    height, _, panorama = scene
    with open_camera(episode := image_goal_episode(500_000_003, "train")) as camera:
        elsewhere = goal_photo(episode, camera)
    noise = np.random.default_rng(0).integers(256, size=(480, 640, 3), dtype=np.uint8)
    for photo in (elsewhere, noise, 0 * noise, 0 * noise + 128, np.zeros((256, 512, 3), np.uint8)):
        policy.reset(goal_image=photo, camera_height=height)
        plan = policy.step(panorama(0, 0, 0))
        assert (plan.target, plan.arrived, plan.foresight) == (None, False, None)
        assert not plan.waypoints.any()


def test_a_covered_lens_stops_it_at_once(policy, scene):
    height, photo, panorama = scene
    policy.reset(goal_image=photo, camera_height=height)
    assert policy.step(here := panorama(0, 0, 1.5)).target
    assert policy.step(0 * here).target is None


def test_it_joins_a_route_midway_and_keeps_its_place(policy):
    episode = route_episode(500_000_000, "train")
    with open_camera(episode) as camera:
        route = [camera.panorama(pose, []) for pose in episode.keyframes[:12]]
        camera.revisit(2)
        policy.reset(route=route, camera_height=episode.camera_height)
        views = (camera.panorama(episode.keyframes[index], []) for index in (7, 7, 8, 9))
        places = [policy.step(view).target for view in views]
    assert [place.keyframe for place in places[1:]] == [7, 8, 9]


def test_wrong_calls_are_named(scene):
    policy = load_policy("uninav-edge", "cpu")
    with pytest.raises(NavWamError, match="no goal"):
        policy.step(scene[2](0, 0, 0))
    with pytest.raises(NavWamError, match="either goal_image or route"):
        policy.reset()
    with pytest.raises(NavWamError, match="unitrack-edge"):
        policy.start(Task("follow me"))
    with pytest.raises(NavWamError, match="no foresight"):
        load_policy("unitrack-edge", foresight=True)


@pytest.mark.skipif(not REAL.is_dir(), reason="the real recordings are not here")
@pytest.mark.parametrize("bearing", [-130, -50, 70, 150])
def test_it_turns_towards_a_real_goal(policy, bearing):
    first, later = (read_panorama(REAL / f"x360_fujian_buda_f{n}.jpg") for n in ("000", "240"))
    policy.reset(goal_image=cut(first, math.radians(bearing), Pinhole(640, 480)))
    plan = policy.step(later)
    assert math.degrees(plan.target.heading) == pytest.approx(bearing, abs=10)
    assert plan.waypoints[-1, 2] * bearing > 0
