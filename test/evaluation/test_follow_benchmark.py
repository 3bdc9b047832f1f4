import multiprocessing
import os
import time
from dataclasses import replace

import av
import pytest
from red_policy import RedPolicy, load_red_policy, red_panorama

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.projection import Projection, project
from nav_wam_ros.evaluation import benchmark, cache
from nav_wam_ros.evaluation.benchmark import episode_seeds, evaluate
from nav_wam_ros.evaluation.drivers import PolicyDriver, open_driver
from nav_wam_ros.evaluation.episode import EpisodeRecord, run_episode
from nav_wam_ros.evaluation.follow import FollowOptions, FollowReport
from nav_wam_ros.evaluation.workers import map_unordered
from nav_wam_ros.sim.follow import follow_episode

STRAIGHT = FollowOptions(driver="straight", split="train")


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def episode():
    return follow_episode(0, "train")


@pytest.fixture
def model(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    for name in ("config.json", "model.safetensors"):
        (folder / name).write_text("1")
    return folder


def red_driver(bearing, gate="wac"):
    strip = project(red_panorama(bearing), Projection(256))
    return PolicyDriver(RedPolicy(), gate, "follow the red bar", lambda sim: strip)


def test_the_expert_succeeds_through_the_executor(episode):
    with open_driver(episode, "expert") as driver:
        record = run_episode(episode, driver)
    assert record.success
    assert record.plans == record.answers == record.ticks


@pytest.mark.parametrize(
    ("gate", "horizons", "plans"),
    [
        ("always", [0, 0, 0, 0, 0, 0], 1),
        ("wac", [0, 1, 2, 1, 2, 1], 1 / 2),
        ("fourth", [0, 1, 2, 3, 4, 1], 1 / 4),
    ],
)
def test_the_gate_decides_how_often_the_policy_plans(episode, gate, horizons, plans):
    driver = red_driver(0, gate)
    record = run_episode(episode, driver)
    assert driver.policy.horizons[:6] == horizons
    assert driver.policy.task.camera_height == episode.camera_height
    assert record.plans / record.answers == pytest.approx(plans, abs=0.03)


def test_a_plan_takes_effect_one_tick_after_its_image(episode):
    turns = []
    run_episode(episode, red_driver(90), lambda moment: turns.append(moment.sim.velocity.angular))
    assert turns[0] == turns[1] == 0 < turns[2]


def test_a_policy_that_finds_nobody_fails_over_the_full_episode(episode):
    record = run_episode(episode, red_driver(None))
    assert not record.success
    assert record.tracked_ticks < record.full_ticks / 2


def test_workers_and_resuming_change_no_result(tmp_path, monkeypatch):
    alone = list(evaluate(STRAIGHT, range(3), 1))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "other"))
    assert set(evaluate(STRAIGHT, range(3), 2)) == set(alone)

    (STRAIGHT.open_cache().folder / "1.json").write_text('{"cut sho')
    asked = []
    monkeypatch.setattr(benchmark, "map_unordered", lambda _, jobs, __: asked.extend(jobs) or [])
    assert set(evaluate(STRAIGHT, range(4))) == {one for one in alone if one.seed != 1}
    assert asked == [1, 3]


def test_a_failed_episode_of_a_policy_is_rendered_and_filmed(tmp_path, model):
    options = FollowOptions(split="train", model=str(model))
    (record,) = evaluate(options, [0], 1, tmp_path / "videos", load_red_policy)
    (video,) = (tmp_path / "videos").iterdir()
    assert video.name.startswith(f"episode-0-{record.outcome}-")
    with av.open(video) as container:
        stream = container.streams.video[0]
        assert (stream.frames, stream.width, stream.height) == (record.ticks, 1024 + 448, 448)


def test_the_cache_key_follows_options_model_assets_and_source(tmp_path, monkeypatch, model):
    source, assets = tmp_path / "source", tmp_path / "assets"
    source.mkdir()
    assets.mkdir()
    monkeypatch.setattr(cache, "_PACKAGE", source)
    options = FollowOptions(model=str(model), assets=assets)
    keys = [options.open_cache().key, replace(options, gate="always").open_cache().key]
    assert options.open_cache().key == keys[0]
    for path in (model / "model.safetensors", assets / "man.glb", source / "executor.py"):
        path.write_text("2")
        keys.append(options.open_cache().key)
    assert len(set(keys)) == 5


def test_runs_with_different_seeds_share_no_episode():
    assert not set(episode_seeds(0, 500)) & set(episode_seeds(1, 500))


def test_an_error_ends_the_other_workers_at_once():
    began = time.monotonic()
    with pytest.raises(ValueError, match="non-negative"):
        list(map_unordered(time.sleep, [600, -1], 2))
    assert time.monotonic() - began < 60
    assert not multiprocessing.active_children()


def test_a_dead_worker_is_one_line():
    with pytest.raises(NavWamError, match="worker process died"):
        list(map_unordered(os._exit, [1], 1))


def test_the_report_pools_ticks_and_splits_success_by_sector():
    document = FollowReport(
        [
            EpisodeRecord(
                True, "success", 90, 100, 100, 0, "front", "a", 100, 40, None, -0.2, False, 3, 2
            ),
            EpisodeRecord(
                False, "collision", 10, 300, 20, 1, "seam", "b", 20, 20, None, 4.0, True, 1, 1
            ),
        ]
    ).document()
    names = ("episodes", "success_rate", "collision_rate", "tracking_rate", "policy_calls_per_tick")
    assert [document[name] for name in names] == [2, 0.5, 0.5, 0.25, 0.5]
    names = ("wrong_person_rate", "distance_error_m", "distance_kept_rate", "turns_caught_rate")
    assert [document[name] for name in names] == [0.5, 0.2, 1.0, 0.75]
    sectors = {name: row["success_rate"] for name, row in document["by_start_sector"].items()}
    assert sectors == {"front": 1.0, "side": None, "behind": None, "seam": 0.0}
