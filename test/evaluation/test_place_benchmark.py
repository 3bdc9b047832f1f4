import json
from dataclasses import replace

import av
import numpy as np
import pytest

from nav_wam_ros.camera.photos import decode_photo
from nav_wam_ros.cli import demo
from nav_wam_ros.cli.main import main
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import TICK, Answer, Place, Plan
from nav_wam_ros.core.projection import Projection, Strip
from nav_wam_ros.evaluation.drivers import PolicyDriver, goal_for
from nav_wam_ros.evaluation.place import PlaceOptions
from nav_wam_ros.evaluation.place_episode import PlaceRecord, run_place_episode
from nav_wam_ros.sim.image_goal import image_goal_episode
from nav_wam_ros.sim.taught_route import route_episode

GOALS, ROUTES = PlaceOptions(split="train"), PlaceOptions(split="train", task="route")


class Scripted:
    """Places the photo for `ticks` ticks while it drives at `speed`, then `arrives` or not."""

    trust_chunks = False

    def __init__(self, ticks=0, speed=0.0, arrives=False):
        self.ticks, self.speed, self.arrives = ticks, speed, arrives

    def start(self, task):
        self.task, self.strips = task, []

    def tick(self, strip, horizon):
        self.strips.append(strip)
        going = len(self.strips) <= self.ticks
        place = Place(0.3, 2.0, 0.9, 1.0) if going or self.arrives else None
        waypoints = np.outer(np.arange(1, 7) * TICK, (self.speed * going, 0, 0))
        return Answer(Plan(waypoints, place, self.arrives and not going), place)

    def foresight(self):
        return lambda: np.full((6, 24, 32, 3), (0, 255, 0), np.uint8)


def blind_run(policy, watch=None, **changes):
    episode = replace(image_goal_episode(0, "train"), **changes)
    strip = Strip(np.zeros((28, 64, 3), np.uint8), Projection(64))
    driver = PolicyDriver(policy, "wac", "", lambda sim: strip)
    return run_place_episode(episode, driver, [b""], watch)


def test_the_expert_arrives_and_the_straight_driver_fails_at_detours():
    for seed in range(9):
        expert, straight = (GOALS.play(seed, who, None) for who in ("expert", "straight"))
        assert expert.success
        assert expert.spl > 0.7
        assert straight.outcome == "collision" or (straight.success and not straight.detour)
    expert = ROUTES.play(0, "expert", None)
    assert expert.success
    assert expert.ndtw > 0.8
    assert ROUTES.play(0, "straight", None).outcome == "collision"


@pytest.mark.parametrize(
    ("policy", "outcome", "refused"),
    [
        (Scripted(), "not_found", True),
        (Scripted(3), "lost", True),
        (Scripted(3, arrives=True), "wrong_place", False),
        (Scripted(999), "timeout", False),
        (Scripted(999, speed=1.0), "collision", False),
    ],
)
def test_outcomes(policy, outcome, refused):
    record = blind_run(policy)
    assert (record.outcome, record.refused, record.success) == (outcome, refused, False)
    assert record.answers == len(policy.strips)


def test_a_lost_robot_is_not_asked_again_and_again():
    record = blind_run(Scripted(3))
    assert record.answers < 20 < 60 < record.ticks


def test_standing_at_the_goal_is_success_only_when_the_policy_says_so():
    goal = image_goal_episode(0, "train").goal
    assert blind_run(Scripted(arrives=True), start=goal).success
    assert blind_run(Scripted(999), start=goal).outcome == "timeout"


def test_the_policy_gets_the_photo_and_the_baselines_change_what_it_sees():
    own, other = Scripted(arrives=True), Scripted(arrives=True)
    GOALS.play(0, own, None)
    replace(GOALS, goal="other", view="forward").play(0, other, None)
    pinhole = image_goal_episode(0, "train").pinhole
    assert decode_photo(own.task.photos[0]).shape == (pinhole.height, pinhole.width, 3)
    assert own.task.photos != other.task.photos
    lit = [np.flatnonzero(one.strips[0].pixels.any(axis=(0, 2))) for one in (own, other)]
    assert [(columns[0], len(columns)) for columns in lit] == [(0, 1024), (384, 256)]


def test_a_route_is_given_as_panoramas():
    episode = route_episode(0, "train")
    photos = goal_for(replace(episode, keyframes=episode.keyframes[:2]), Scripted())
    assert [decode_photo(photo).shape for photo in photos] == [(512, 1024, 3)] * 2


@pytest.mark.parametrize("change", [{"goal": "other"}, {"view": "forward"}])
def test_a_driver_without_a_camera_takes_no_camera_options(change):
    with pytest.raises(NavWamError, match="is for the policy"):
        PlaceOptions(driver="expert", **change)


def test_the_report_takes_errors_only_where_the_policy_stopped():
    records = [
        PlaceRecord(True, "success", 9, 4.0, 2.0, 0.1, 0.0, None, 0, True, 9, 3, None),
        PlaceRecord(False, "wrong_place", 9, 1.0, 2.0, 0.9, 0.0, None, 1, False, 9, 3, None),
        PlaceRecord(False, "lost", 9, 0.4, 2.0, 2.0, 1.0, None, 2, False, 9, 3, "lost"),
        PlaceRecord(False, "lost", 9, 0.6, 2.0, 2.0, 1.0, None, 3, False, 9, 3, "lost"),
    ]
    document = GOALS.report(records).document()
    names = ("success_rate", "spl", "position_error_m", "refusal_rate", "distance_driven_m")
    assert [document[name] for name in names] == pytest.approx([0.25, 0.125, 0.5, 0.25, 1.5])
    assert [part["success_rate"] for part in document["by_way"].values()] == [0, 1]
    assert "no cases" in str(GOALS.report(records[2:]))
    failed = replace(GOALS, goal="other").failed
    assert [failed(record) for record in records] == [True, True, False, True]


def test_eval_route_prints_one_json_document_and_films_failures(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    argv = "eval route --driver straight --split train --episodes 1 --json --videos"
    documents = []
    for _ in range(2):
        assert main([*argv.split(), str(tmp_path / "videos")]) == 0
        documents.append(json.loads(capfd.readouterr().out))
    assert documents[0] == documents[1]
    assert documents[0]["options"]["model"] == "uninav-edge"
    assert (documents[0]["collision_rate"], documents[0]["spl"]) == (1, 0)
    assert documents[0]["ndtw"] < 0.5
    assert len(list((tmp_path / "videos").glob("episode-0-collision-*.mp4"))) == 1


def test_the_plain_demo_films_the_photo_and_the_foresight(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(demo, "has_ros", lambda: False)
    monkeypatch.setattr(demo, "load_policy", lambda *_, **__: Scripted(2, arrives=True))
    monkeypatch.chdir(tmp_path)
    assert main(["demo", "image-goal", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["success"], report["outcome"]) == (False, "wrong_place")
    with av.open(report["video"]) as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert len(frames) == round(report["seconds"] / TICK)
    below = frames[-1][448:]
    assert below[30:280, 130:260].std() > 5
    assert below[100, 500] == pytest.approx((0, 255, 0), abs=10)
    assert main(["demo", "image-goal", "--setting", "crowd"]) == 1
