"""The demo on real nodes with the expert's recorded answers, and without ROS."""

import json

import av
import pytest
from fake_inference import ExpertReplay, GuideReplay
from red_policy import RedPolicy

from nav_wam_ros.cli import demo
from nav_wam_ros.cli.main import main
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.nodes.commands import Process
from nav_wam_ros.nodes.graph import follow_person, image_goal_nav

SEED = 9


def count_frames(path):
    with av.open(path) as video:
        return sum(1 for _ in video.decode(video=0))


@pytest.mark.parametrize(
    ("task", "build", "model", "replay"),
    [
        ("follow", follow_person, "expert", ExpertReplay),
        ("image-goal", image_goal_nav, "guide", GuideReplay),
    ],
)
def test_the_nodes_repeat_the_benchmark_loop_however_slow_the_policy(
    domain, tmp_path, monkeypatch, capfd, task, build, model, replay
):
    from ros_graph import fake_inference

    def with_fake_policy(texts, settings):
        command = fake_inference(f"{model}:{SEED}", "-r", f"__ns:=/{texts['namespace']}")
        graph = build({**texts, "inference": "remote", "model": f"{model}:{SEED}"}, settings)
        return [*graph, Process("inference", command)]

    monkeypatch.setitem(demo._GRAPHS, task, with_fake_policy)
    monkeypatch.chdir(tmp_path)
    assert main(["demo", task, "--seed", str(SEED), "--json"]) == 0
    report, record = json.loads(capfd.readouterr().out), replay(SEED).record
    # The answers are blind, so they succeed only if every command is that of the plain loop.
    assert report["success"] and report["ros"] and record.success
    # After an arrival the plain loop runs the tick that stops the robot.
    assert round(report["seconds"] / TICK) == record.ticks - (task == "image-goal")
    assert count_frames(report["video"]) == pytest.approx(record.ticks, abs=3)
    assert [path.suffix for path in tmp_path.iterdir()] == [".mp4"]


def test_without_ros_the_demo_runs_the_plain_loop_and_reports_a_failure(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(demo, "has_ros", lambda: False)
    monkeypatch.setattr(demo, "load_policy", lambda *_, **__: RedPolicy(redness=255))
    monkeypatch.chdir(tmp_path)
    assert main(["demo", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["success"], report["outcome"], report["ros"]) == (False, "lost", False)
    assert count_frames(report["video"]) == round(report["seconds"] / TICK)
