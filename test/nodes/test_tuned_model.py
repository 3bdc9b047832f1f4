"""From a bag, through import and fine-tuning, to a running graph."""

import json
from itertools import islice

import pytest

pytest.importorskip("nav_wam_ros.action", reason="ROS 2 or the built package is absent")

import numpy as np
import torch
from geometry_msgs.msg import TwistStamped
from recordings import write_bag
from ros_graph import PATIENT, is_moving
from safetensors.torch import load_file

from nav_wam_ros.camera.images import read_panorama
from nav_wam_ros.cli.main import main
from nav_wam_ros.core.status import Reason
from nav_wam_ros.data.episode import read_about, read_log
from nav_wam_ros.policies.locate import locate_model


def test_a_model_that_is_tuned_on_bags_drives_the_graph(ros, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("nav_wam_ros.training.features.cache_folder", tmp_path.joinpath)
    assert main(["simulate", "depot", "--task", "recording", "--episodes", "1", "--seed", "9"]) == 0
    (episode,) = (tmp_path / "depot").iterdir()
    instruction = read_about(episode)["instruction"]
    (tmp_path / "bags").mkdir()
    for name, start in (("a.mcap", 20), ("b.bag", 40)):
        log = [*islice(read_log(episode), start, start + 18)]
        images = [(one.time, read_panorama(episode / one.image)) for one in log[:10]]
        write_bag(tmp_path / "bags" / name, images, [(one.time, one.pose) for one in log])

    told = ["--instruction", instruction, "--camera-height", "0.25"]
    assert main(["import", "bags", "data", *told]) == 0
    capsys.readouterr()
    briefly = ["--steps", "8", "--replay-episodes", "2", "--micro-batch", "1", "--json"]
    briefly += ["--rendered-episodes", "0"]
    assert main(["train", "data", "--from", "unitrack-edge", "-o", "tuned", *briefly]) == 0

    figures = json.loads(capsys.readouterr().out)
    assert 0.3 > figures["after"]["waypoint_error"] != figures["before"]["waypoint_error"]
    assert figures["after"]["replay_stops_kept"] > 0.7
    folders = (locate_model("unitrack-edge"), tmp_path / "tuned")
    old, new = (load_file(folder / "model.safetensors") for folder in folders)
    changed = {name.split(".")[0] for name in old if not torch.equal(old[name], new[name])}
    assert changed == {"encoding", "action", "wac"}

    # The person is near and ahead, where standing is right. Beside it, every frame asks for a turn.
    aside = [(time, np.roll(image, image.shape[1] // 4, axis=1)) for time, image in images]
    write_bag(tmp_path / "aside.bag", aside, [(one.time, one.pose) for one in log])
    words = ("source:=aside.bag", f"instruction:={instruction}", "camera_height:=0.25")
    ros.up("model:=tuned", *words, *PATIENT)
    commands, statuses = ros.listen(TwistStamped, "preview/cmd_vel"), ros.statuses()
    ros.next(statuses, lambda status: status.stop_code == Reason.SOURCE_ENDED)
    assert any(status.target.found for status in statuses) and any(map(is_moving, commands))
