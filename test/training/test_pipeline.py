"""From `nav-wam simulate` through `nav-wam train` to a policy, on the real backbones cut short."""

import json
import shutil

import numpy as np
import pytest

from nav_wam_ros.cli.main import main
from nav_wam_ros.core.projection import bearing_column
from nav_wam_ros.data.dataset import clip_files, read_clip
from nav_wam_ros.policies.checkpoint import load_checkpoint
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.sim.world import FIRST_PERSON

BRIEFLY = [
    *("--dagger-rounds", "2", "--dagger-episodes", "2", "--dagger-steps", "3"),
    *("--scene-steps", "3", "--tracking-steps", "3", "--policy-steps", "2"),
    *("--recogniser-steps", "3", "--json"),
]


@pytest.fixture(autouse=True)
def cache(dataset, monkeypatch):
    monkeypatch.setattr("nav_wam_ros.training.features.cache_folder", dataset.parent.joinpath)


def test_labels_and_positions_agree(dataset):
    checked = 0
    for clip in map(read_clip, clip_files(dataset)):
        assert clip.strip(0).pixels.shape == (clip.projection.height, clip.projection.width, 3)
        for labels, (bearing, distance) in zip(clip.labels, clip.people[:, 0], strict=True):
            columns = np.nonzero(labels == FIRST_PERSON)[1]
            if len(columns) > 50 and distance > 1 and abs(bearing) < 2.5:
                expected = bearing_column(bearing, labels.shape[1])
                assert columns.mean() == pytest.approx(expected, abs=10)
                checked += 1
    assert checked > 20


def test_simulate_resumes_with_the_same_clips(dataset, tmp_path):
    copy = shutil.copytree(dataset, tmp_path / "copy")
    lost, kept = clip_files(copy)[1:3]
    lost.unlink()
    written = kept.stat().st_mtime_ns
    assert main(["simulate", str(copy), "--episodes", "2", "--seed", "7"]) == 0
    assert read_clip(lost).frames == read_clip(dataset / lost.name).frames
    assert kept.stat().st_mtime_ns == written


def test_simulate_leaves_other_folders_alone(dataset, tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["simulate", str(tmp_path)]) == 1
    assert main(["simulate", str(dataset), "--seed", "8"]) == 1
    first, second = capsys.readouterr().err.splitlines()
    assert "is not empty" in first
    assert "other options" in second


def test_training_writes_a_checkpoint_and_replaces_it_only_if_told(dataset, tmp_path, capsys):
    config, output = tmp_path / "small.json", tmp_path / "run"
    config.write_text(json.dumps({"dino_layers": 1, "language_layers": 1, "time_embedding": False}))
    command = ["train", str(dataset), "--output", str(output), "--config", str(config), *BRIEFLY]

    assert main(command) == 0
    figures = json.loads(capsys.readouterr().out)
    network = load_checkpoint(output, UniTrackConfig, UniTrackNetwork)
    assert (figures["training_clips"], figures["validation_clips"]) == (4, 4)
    assert list(network.config.wac_thresholds) == figures["wac_thresholds"]
    assert min(network.config.wac_thresholds) > 0
    assert network.action.language.weight.abs().max() > 0

    assert main(command) == 1
    assert "already holds a checkpoint" in capsys.readouterr().err

    weights = (output / "model.safetensors").read_bytes()
    (output / "config.json").unlink()
    assert main([*command, "--seed", "1"]) == 1
    assert "begun with other seed" in capsys.readouterr().err
    assert main(command) == 0
    assert (output / "model.safetensors").read_bytes() == weights
    assert main([*command, "--seed", "1", "--overwrite"]) == 0
    assert (output / "model.safetensors").read_bytes() != weights


def test_a_damaged_clip_is_named(dataset, tmp_path, capsys):
    copy = shutil.copytree(dataset, tmp_path / "copy")
    damaged = clip_files(copy)[0]
    damaged.write_bytes(damaged.read_bytes()[:5000])
    assert main(["train", str(copy), "--output", str(tmp_path / "run"), *BRIEFLY]) == 1
    assert f"{damaged} is not a readable clip" in capsys.readouterr().err
