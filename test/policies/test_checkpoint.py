import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.policies import load_policy
from nav_wam_ros.policies.checkpoint import load_checkpoint, save_checkpoint
from nav_wam_ros.policies.locate import fingerprint, locate_model
from nav_wam_ros.policies.rays import RAYS
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.unitrack.appearance import CUES
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.control import Situation
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.policies.unitrack.reckoning import CONTEXT_MIRROR


@pytest.fixture
def saved(tmp_path):
    network = UniTrackNetwork(UniTrackConfig(history=1, wac_thresholds=(0.1, 0.2, 0.3, 0.4)))
    save_checkpoint(network, tmp_path)
    return network


def test_a_checkpoint_comes_back_whole(saved, tmp_path):
    loaded = load_checkpoint(locate_model(tmp_path), UniTrackConfig, UniTrackNetwork)
    assert loaded.config == saved.config
    torch.testing.assert_close(loaded.state_dict(), saved.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda document: document.update(version=3), "format version 3"),
        (lambda document: document.update(format="other"), "not in the unitrack-checkpoint or"),
        (lambda document: document.pop("config"), "not a valid config"),
        (lambda document: document["config"].update(colour=1), "unknown settings: colour"),
        (lambda document: document["config"].update(history=99), "history must be from 0 to 31"),
        (lambda document: document["config"].update(history=2), "size mismatch"),
    ],
)
def test_a_wrong_config_is_named(saved, tmp_path, edit, cause):
    document = json.loads((tmp_path / "config.json").read_text())
    edit(document)
    (tmp_path / "config.json").write_text(json.dumps(document))
    with pytest.raises(NavWamError, match=cause) as error:
        load_checkpoint(tmp_path, UniTrackConfig, UniTrackNetwork)
    assert "\n" not in str(error.value)


def test_version_1_opens_whole_and_its_heads_give_what_they_gave(tmp_path):
    torch.manual_seed(0)
    sizes = {"match_threshold": 0.025}
    old = UniTrackNetwork(UniTrackConfig(target_width=32, directions=False, **sizes))
    later = ("garments.", "action.hold.", "recogniser.")
    weights = {k: v for k, v in old.state_dict().items() if not k.startswith(later)}
    for name, inputs in (("target.cues.0.weight", 16), ("action.context.0.weight", 28)):
        weights[name][:, inputs:] = 0
        weights[name] = weights[name][:, :inputs].contiguous()
    save_file(weights, tmp_path / "model.safetensors")
    document = {"format": "unitrack-checkpoint", "version": 1, "config": sizes}
    (tmp_path / "config.json").write_text(json.dumps(document))

    new = load_checkpoint(tmp_path, UniTrackConfig, UniTrackNetwork)
    assert (new.config.directions, new.config.match_threshold) == (False, 0.024)
    cues, rays = torch.randn(2, RAYS, CUES), torch.rand(2, RAYS) + 1
    situation = Situation(rays, rays, torch.randn(2, len(CONTEXT_MIRROR)))
    torch.testing.assert_close(new.target(cues), old.target(cues))
    torch.testing.assert_close(
        new.action(situation, None).chunk, old.action(situation, None).waypoints
    )


def test_missing_and_truncated_weights_are_refused(saved, tmp_path):
    file = tmp_path / "model.safetensors"
    weights = {name: value.clone() for name, value in load_file(file).items()}
    del weights["wac.slots"]
    save_file(weights, file)
    with pytest.raises(NavWamError, match=r"wac\.slots"):
        load_checkpoint(tmp_path, UniTrackConfig, UniTrackNetwork)
    file.write_bytes(file.read_bytes()[:1000])
    with pytest.raises(NavWamError, match="cannot load"):
        load_checkpoint(tmp_path, UniTrackConfig, UniTrackNetwork)


def test_a_missing_model_lists_the_shipped_ones(tmp_path):
    with pytest.raises(NavWamError, match=r"no model 'nonesuch'.*unitrack-edge"):
        load_policy("nonesuch")
    with pytest.raises(NavWamError, match=r"has no config\.json"):
        load_policy(tmp_path)


@pytest.mark.parametrize(("device", "cause"), [("tpu", "must be auto"), ("cuda:99", "GPUs")])
def test_a_device_that_is_not_there_is_an_error(device, cause):
    with pytest.raises(NavWamError, match=cause):
        Runtime.choose(device)


def test_a_fingerprint_follows_the_files_and_not_the_name(saved, tmp_path):
    copied = str(shutil.copytree(locate_model("unitrack-edge"), tmp_path / "copy"))
    assert fingerprint(copied) == fingerprint("unitrack-edge") != fingerprint(str(tmp_path))
    assert fingerprint("someone/absent") == "someone/absent"
