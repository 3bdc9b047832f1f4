"""The shipped model, through the Python interface."""

import copy
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch

from nav_wam_ros.camera.recording import Recording
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import relative, wrap_angle
from nav_wam_ros.core.plan import HORIZONS, WAYPOINTS, Task
from nav_wam_ros.core.projection import Projection, project
from nav_wam_ros.policies import load_policy
from nav_wam_ros.sim.follow import follow_episode
from nav_wam_ros.sim.render.camera import SimCamera
from nav_wam_ros.sim.simulation import Simulation

VIDEO = Path(__file__).parents[3] / "shared" / "real" / "people" / "x360_fujian_buda.webm"


@pytest.fixture(scope="module")
def policy():
    return load_policy("unitrack-edge", "cpu")


@pytest.fixture(scope="module")
def scene():
    """A task, and a panorama of a world with its person straight ahead, and without them."""
    episode = follow_episode(3, "train")
    (person,), pose = Simulation(episode).people, episode.start.copy()
    x, y, _ = relative(pose, np.array([person.x, person.y, 0.0]))
    pose[2] += math.atan2(y, x)
    with SimCamera(episode.world, 1, episode.camera_height, 3, "train") as camera:
        task = Task(camera.instruction, camera_height=episode.camera_height)
        with_them = camera.panorama(pose, [person])
        without = camera.panorama(pose, [replace(person, x=-100.0)])
    return task, with_them, without, math.hypot(x, y)


def turned(panorama, degrees):
    return np.roll(panorama, round(-degrees / 360 * panorama.shape[1]), axis=1)


@pytest.mark.parametrize("degrees", [70, -120, 180])
def test_it_finds_the_person_and_turns_to_them(policy, scene, degrees):
    task, panorama, _, distance = scene
    policy.reset(instruction=task.instruction, camera_height=task.camera_height)
    plan = policy.step(turned(panorama, degrees))
    assert plan.waypoints.shape == (WAYPOINTS, 3)
    assert abs(wrap_angle(plan.target.bearing - math.radians(degrees))) < math.radians(6)
    assert plan.target.distance == pytest.approx(distance, rel=0.25)
    assert (
        abs(wrap_angle(plan.waypoints[-1, 2] - plan.target.bearing))
        < abs(math.radians(degrees)) / 2
    )


def test_a_person_who_vanishes_is_lost_and_the_plan_is_zero(policy, scene):
    task, panorama, empty, _ = scene
    policy.start(task)
    assert policy.step(panorama).target
    plans = [policy.step(empty) for _ in range(policy.config.patience + 2)]
    assert all(plan.target.confidence < 0.5 for plan in plans[:-2])
    assert all(plan.target is None and not plan.waypoints.any() for plan in plans[-2:])


def test_with_twins_it_stands_and_says_so_but_follow_me_takes_one(policy, scene):
    task, panorama, *_ = scene
    half = panorama.shape[1] // 2
    twins = turned(np.tile(panorama[:, half // 2 : half // 2 + half], (1, 2, 1)), 30)
    policy.start(task)
    plan = policy.step(twins)
    assert plan.target is None and not plan.waypoints.any() and plan.doubt.kind == "ambiguous"
    policy.reset(instruction="follow me", camera_height=task.camera_height)
    assert math.degrees(policy.step(twins).target.bearing) % 180 == pytest.approx(120, abs=6)


def test_copies_on_threads_of_their_own_plan_as_they_would_alone(policy, scene):
    task, panorama, _, _ = scene

    def follow(one, degrees):
        return [one.step(turned(panorama, degrees + 3 * n)).waypoints for n in range(4)]

    policy.start(task)
    alone, copies = follow(policy, 70), [copy.copy(policy), copy.copy(policy)]
    for one in copies:
        one.start(task)
    with ThreadPoolExecutor(2) as threads:
        left, right = threads.map(follow, copies, (70, -120))
    np.testing.assert_allclose(left, alone, atol=1e-3)
    assert right[0][-1, 2] < 0 < left[0][-1, 2]


def test_the_default_runtime_plans_as_plain_torch_does(policy, scene):
    task, panorama, *_ = scene
    plans = []
    for one in (policy, load_policy("unitrack-edge", "cpu", runtime="eager")):
        one.start(task)
        plans.append([one.step(turned(panorama, 2 * tick)).waypoints for tick in range(4)])
    gaps = np.subtract(*plans)
    assert policy.runtime.engine == "onnx"
    assert np.linalg.norm(gaps[..., :2], axis=-1).mean() < 0.05
    assert np.abs(gaps[..., 2]).mean() < math.radians(2)


def test_a_prompt_that_is_read_once_gives_the_state_of_reading_it_each_time(policy):
    language, tokens = policy._language, torch.randn(1, 33, 576)
    for words in ("a", "follow the man in the red top", "go to the sofa " * 30):
        wanted = language([language.embed(words)], tokens)
        got = language.read_on(language.prompt(words), tokens)
        torch.testing.assert_close(got, wanted, atol=0.02, rtol=0.02)


def test_views_that_are_too_low_or_too_coarse_are_refused(policy):
    policy.check_views(Projection(1024))
    with pytest.raises(NavWamError, match="needs elevations"):
        policy.check_views(Projection(1024, top=0.5))
    with pytest.raises(NavWamError, match="512 pixels round, not 256"):
        policy.check_views(Projection(256))


def test_a_covered_lens_stops_it_at_once(policy, scene):
    task, panorama, *_ = scene
    policy.start(task)
    assert policy.step(panorama).target
    plan = policy.step(np.random.default_rng(0).integers(5, 12, panorama.shape, np.uint8))
    assert plan.target is None and not plan.waypoints.any()


def test_wac_keeps_a_chunk_until_the_world_changes_or_it_runs_out(policy, scene):
    task, panorama, _, distance = scene
    same, jumped = (project(turned(panorama, degrees), Projection()) for degrees in (0, 35))
    policy.start(replace(task, distance=min(distance, 3.0)))
    for _ in range(4):
        policy.tick(same, 0)
    assert policy.tick(same, 1).plan is None
    assert policy.tick(same, HORIZONS).plan is not None
    answer = policy.tick(jumped, 1)
    assert answer.plan is not None and answer.discrepancy > answer.threshold


def test_a_quiet_check_encodes_a_third_and_a_failed_one_plans_as_if_it_had_not(policy, scene):
    task, panorama, _, distance = scene
    same, moved = (project(turned(panorama, degrees), Projection()) for degrees in (0, 25))
    twin, dino = copy.copy(policy), policy._encoder.in_parts
    for one in (policy, twin):
        one.start(replace(task, distance=min(distance, 3.0)))
        for _ in range(4):
            one.tick(same, 0)
    with mock.patch.object(dino, "encode", wraps=dino.encode) as encode:
        assert policy.tick(same, 1).plan is twin.tick(same, 1).plan is None
        in_parts, at_once = policy.tick(moved, 2).plan, twin.tick(moved, 0).plan
    assert [len(call.args[0]) for call in encode.call_args_list] == [121, 121, 121, 240, 361]
    np.testing.assert_allclose(in_parts.waypoints, at_once.waypoints, atol=0.08)


def test_with_someone_at_the_side_a_check_looks_all_round(policy, scene):
    task, panorama, _, distance = scene
    aside, dino = project(turned(panorama, 100), Projection()), policy._encoder.in_parts
    policy.start(replace(task, distance=min(distance, 3.0)))
    assert policy.tick(aside, 0).target
    with mock.patch.object(dino, "encode", wraps=dino.encode) as encode:
        policy.tick(aside, 1)
    assert [len(call.args[0]) for call in encode.call_args_list] == [361]


def test_the_language_model_reads_the_words_and_the_views(policy):
    torch.manual_seed(0)
    network, language = policy._network, policy._language
    frames = torch.randn(2, 4, 2, 8, 387)
    red, blue = (language.embed(f"follow the man in {colour}") for colour in ("red", "pale blue"))
    with torch.no_grad():
        tokens = network.encoding(frames)[[0, 0, 1]]
        base, reworded, elsewhere = network.action.language(language([red, blue, red], tokens))
        alone = network.action.language(language([red], tokens[:1]))[0]
    noise = (base - alone).norm() + 1e-5
    assert (base - reworded).norm() > 2 * noise and (base - elsewhere).norm() > 2 * noise


def test_bad_input_is_named(policy):
    with pytest.raises(NavWamError, match="instruction is empty"):
        policy.reset(instruction="  ")
    policy.reset(instruction="follow the man")
    with pytest.raises(NavWamError, match="640x480"):
        policy.step(np.zeros((480, 640, 3), np.uint8))


@pytest.mark.skipif(not VIDEO.exists(), reason="the real recordings are absent")
def test_it_holds_the_man_through_a_real_video(policy):
    policy.reset(instruction="follow the man in the red top")
    bearings = [math.degrees(policy.step(frame).target.bearing) for frame in Recording(VIDEO)]
    # The labelled frames 0, 160 and 240, at 25 a second.
    assert [bearings[tick] for tick in (0, 22, 34)] == pytest.approx([62, 30.6, -20.2], abs=10)
