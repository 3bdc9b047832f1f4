"""The `paper` profiles, on small random models of the real classes, and training at scale."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from huggingface_hub.errors import GatedRepoError
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers

from nav_wam_ros.cli.main import main
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.parsing import parse_settings
from nav_wam_ros.core.projection import Projection, Strip
from nav_wam_ros.data.dataset import Clip, clip_files, open_for_writing, read_clip, write_clip
from nav_wam_ros.policies import load_policy
from nav_wam_ros.policies.backbones import IMAGENET_MEAN, IMAGENET_STD, Dino
from nav_wam_ros.policies.encoder import _ring, _views
from nav_wam_ros.policies.language import LanguageModel
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.uninav.config import UniNavConfig
from nav_wam_ros.policies.uninav.world_action.geometry import CameraTokens
from nav_wam_ros.policies.uninav.world_action.network import WorldAction
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.training.configs import profile_file, read_config, setting_names
from nav_wam_ros.training.recipe import FollowerRecipe
from nav_wam_ros.training.uninav.recipe import UniNavRecipe

CPU = Runtime.choose("cpu", "fp32")
SMALL = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}


@pytest.fixture(scope="module")
def backbones(tmp_path_factory):
    """A config file that puts small backbones in the place of the paper's."""
    folder = tmp_path_factory.mktemp("backbones")
    words = Tokenizer(models.WordLevel({"?": 0, "follow": 1, "the": 2}, "?"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="?")
    text, vision = SMALL | {"vocab_size": 8}, SMALL | {"patch_size": 14, "image_size": 384}
    torch.manual_seed(0)
    built = {
        "dino": transformers.DINOv3ViTModel(
            transformers.DINOv3ViTConfig(**SMALL, num_register_tokens=4)
        ),
        "siglip": transformers.SiglipModel(
            transformers.SiglipConfig(text_config=text, vision_config=vision)
        ),
        "language": transformers.Qwen3ForCausalLM(
            transformers.Qwen3Config(
                **text, num_key_value_heads=1, head_dim=8, tie_word_embeddings=True
            )
        ),
    }
    for name, model in built.items():
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    sizes = {"dino_layers": 2, "language_layers": 2, "feature_width": 32, "language_width": 16}
    sizes |= dict.fromkeys(("projector_width", "state_width", "wac_width", "scene_width"), 16)
    sizes |= {"view_size": 96, "micro_batch": 2, "dagger_rounds": 1, "dagger_episodes": 1}
    paths = {name: str(folder / name) for name in built}
    (folder / "small.json").write_text(json.dumps(sizes | paths | {"match_threshold": -1}))
    return folder


def command(dataset, backbones, output, *more):
    where = [str(dataset), "-o", str(output), "--config", str(backbones / "small.json")]
    return [
        "train",
        *where,
        "--profile",
        "paper",
        "--steps",
        "4",
        "--device",
        "cpu",
        "--json",
        *more,
    ]


@pytest.fixture(autouse=True)
def cache(backbones, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(backbones))


def test_the_profiles_have_the_papers_sizes():
    for family, groups in (
        ("unitrack", (UniTrackConfig, FollowerRecipe)),
        ("uninav", (UniNavConfig, UniNavRecipe)),
    ):
        texts = read_config(profile_file(family, "paper"))
        assert set(texts) <= set(setting_names(*groups))
        config, recipe = (parse_settings(group, texts) for group in groups)
    with torch.device("meta"):
        wan = WorldAction(config).denoiser.wan
    assert (sum(weight.numel() for weight in wan.parameters()), recipe.passes) == (1_418_996_800, 4)


def test_dinov3_gives_its_patches_and_not_its_registers(backbones):
    image = np.random.default_rng(0).integers(256, size=(1, 32, 48, 3), dtype=np.uint8)
    stock = transformers.AutoModel.from_pretrained(backbones / "dino")
    pixels = ((torch.from_numpy(image) / 255 - IMAGENET_MEAN) / IMAGENET_STD).permute(0, 3, 1, 2)
    ours = Dino(str(backbones / "dino"), 2, CPU)(image)
    torch.testing.assert_close(ours.flatten(1, 2), stock(pixels).last_hidden_state[:, 5:])
    assert Dino(str(backbones / "dino"), 1, CPU, tap=0)(image).shape == (1, 2, 3, 32)


@pytest.mark.parametrize("layers", [1, 2])
def test_qwen3_reads_each_text_as_it_would_alone(backbones, layers):
    language = LanguageModel(str(backbones / "language"), layers, CPU)
    stock = transformers.AutoModelForCausalLM.from_pretrained(backbones / "language").model
    stock.layers = stock.layers[:layers]
    texts, tokens = (
        [language.embed("follow"), language.embed("follow the man")],
        torch.randn(2, 3, 16),
    )
    alone = stock(inputs_embeds=torch.cat([texts[0], tokens[0]])[None]).last_hidden_state
    torch.testing.assert_close(language(texts, tokens)[0], alone[0, -1])


def test_four_views_come_back_as_the_band_that_they_show():
    projection = Projection(width=720)
    pixels = np.zeros((projection.height, 720, 3), np.uint8)
    pixels[:] = np.arange(36).repeat(20)[:, None] * 7
    ring = _ring(torch.from_numpy(_views(Strip(pixels, projection), 40, 10, 180)).float(), 10)
    torch.testing.assert_close(ring[5, :, 0], torch.arange(36.0) * 7)


@pytest.mark.parametrize(
    ("start", "feed", "size"), [(2, "mlp", (42, 56)), (3, "swiglufused", (70, 70))]
)
def test_camera_tokens_are_those_of_depth_anything_3(da3, start, feed, size):
    folder, stock = da3(32, start, feed)
    frames = torch.rand(2, 4, 3, *size)
    pixels = (frames - IMAGENET_MEAN[:, None, None]) / IMAGENET_STD[:, None, None]
    ((_, wanted),), _ = stock.get_intermediate_layers(pixels, [5], ref_view_strategy="first")
    ours = CameraTokens(str(folder), CPU.device)(frames)
    torch.testing.assert_close(ours, wanted, rtol=1e-4, atol=1e-4)


def test_a_gated_missing_or_wrong_backbone_says_what_to_do(backbones, tmp_path, monkeypatch):
    def gated(*names, **options):
        raise GatedRepoError(
            "no", response=SimpleNamespace(status_code=403, headers={}, request=None)
        )

    monkeypatch.setattr("huggingface_hub.snapshot_download", gated)
    with pytest.raises(NavWamError, match=r"licence at https://huggingface.co/a/b .*hf auth login"):
        Dino("a/b", 1, CPU)
    with pytest.raises(NavWamError, match="is no folder"):
        Dino(str(tmp_path / "gone"), 1, CPU)
    with pytest.raises(NavWamError, match="holds no weights"):
        Dino(str(tmp_path), 1, CPU)
    with pytest.raises(NavWamError, match="without 3 layers"):
        Dino(str(backbones / "dino"), 3, CPU)
    with pytest.raises(NavWamError, match="has no camera tokens"):
        CameraTokens(str(backbones / "dino"), CPU.device)
    file = shutil.copytree(backbones / "dino", tmp_path / "dino") / "model.safetensors"
    save_file({name: one for name, one in load_file(file).items() if "mlp" not in name}, file)
    with pytest.raises(NavWamError, match=r"lacks \d+ weights"):
        Dino(str(file.parent), 2, CPU)


def test_the_follower_trains_in_bf16_with_checkpointing_and_plans(dataset, backbones, tmp_path):
    (wrong := backbones / "wrong.yaml").write_text(f"language: {tmp_path / 'gone'}")
    assert main(command(dataset, backbones, tmp_path, "--config", str(wrong))) == 1
    assert main(command(dataset, backbones, tmp_path, "--batch-size", "2", "--checkpointing")) == 0
    policy = load_policy(tmp_path, "cpu")
    assert (policy.config.history, policy.config.view_tokens) == (31, 4)
    policy.reset("follow the man")
    panorama = np.random.default_rng(0).integers(256, size=(256, 512, 3), dtype=np.uint8)
    plans = [policy.step(panorama) for _ in range(2)]
    assert plans[0].target and np.isfinite(plans[1].waypoints).all()


def test_tuning_for_a_low_camera_renders_it_and_leaves_the_finder_alone(
    dataset, backbones, tmp_path, capsys
):
    base, data, tuned = (tmp_path / name for name in ("base", "data", "tuned"))
    assert main(command(dataset, backbones, base, "--batch-size", "2", "--steps", "1")) == 0
    open_for_writing(data, {})
    for file in clip_files(dataset):
        clip = read_clip(file)
        low = replace(clip.task, camera_height=0.25)
        recorded = (clip.frames, clip.poses, clip.commands, clip.waypoints)
        write_clip(Clip(clip.route, low, clip.projection, *recorded), data / file.name)
    tune = ["train", str(data), "-o", str(tuned), "--steps", "2", "--json"]
    assert main(tune) == 1
    assert "add --from unitrack-edge" in capsys.readouterr().err

    assert main([*tune, "--from", str(base), "--replay-episodes=1", "--rendered-episodes=1"]) == 0

    figures = json.loads(capsys.readouterr().out)
    assert figures["before"]["range_error"] != figures["after"]["range_error"]
    for file in clip_files(tuned / "training/rendered"):
        assert read_clip(file).task.camera_height == pytest.approx(0.25, abs=0.03)
    old, new = (load_file(folder / "model.safetensors") for folder in (base, tuned))
    same = {name for name in old if torch.equal(old[name], new[name]) and old[name].any()}
    frozen = ("scene.person.", "garments.probe.", "recogniser.")
    assert same == {name for name in old if name.startswith(frozen)}


def test_two_processes_and_a_killed_one_end_as_one_with_twice_the_batch(
    dataset, backbones, tmp_path, capsys
):
    def train(name, batch):
        return command(
            dataset, backbones, tmp_path / name, "--batch-size", batch, "--precision", "fp32"
        )

    assert main(train("one", "4")) == 0
    one = json.loads(capsys.readouterr().out)

    launcher = [
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    two = subprocess.run(
        [sys.executable, "-m", *launcher, "-m", "nav_wam_ros.cli", *train("two", "2")],
        stdout=subprocess.PIPE,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        check=True,
        timeout=240,
    )
    assert json.loads(two.stdout)["last_losses"] == pytest.approx(one["last_losses"], rel=1e-4)

    killed = subprocess.Popen([sys.executable, "-m", "nav_wam_ros.cli", *train("killed", "4")])
    while killed.poll() is None and not (tmp_path / "killed/training/scene.pt").exists():
        time.sleep(0.02)
    assert main(train("killed", "4")) == 1
    assert "another command is writing" in capsys.readouterr().err
    killed.kill()
    assert killed.wait() == -signal.SIGKILL
    assert main(train("killed", "4")) == 0
    weights = [
        load_file(tmp_path / name / "model.safetensors") for name in ("one", "two", "killed")
    ]
    torch.testing.assert_close(weights[1], weights[0], rtol=0, atol=1e-4)
    torch.testing.assert_close(weights[2], weights[0], rtol=0, atol=0)
