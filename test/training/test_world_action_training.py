import json
import math
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
from diffusers import AutoencoderKLWan
from safetensors.torch import load_file

from nav_wam_ros.camera.images import encode_jpeg
from nav_wam_ros.cli.main import main
from nav_wam_ros.core.controller import STILL
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import HORIZONS, Task
from nav_wam_ros.core.projection import Projection
from nav_wam_ros.data.dataset import Clip, open_for_writing, write_clip
from nav_wam_ros.policies import load_policy
from nav_wam_ros.policies.rays import RAYS
from nav_wam_ros.policies.uninav.world_action.config import WorldActionConfig
from nav_wam_ros.policies.uninav.world_action.course import Surroundings
from nav_wam_ros.policies.uninav.world_action.network import WorldAction
from nav_wam_ros.policies.uninav.world_action.pilot import Pilot
from nav_wam_ros.training.catalogue import list_clips
from nav_wam_ros.training.team import Team
from nav_wam_ros.training.trainer import Trainer
from nav_wam_ros.training.uninav.control import collect, train_control
from nav_wam_ros.training.uninav.footage import Moments
from nav_wam_ros.training.uninav.foresight import train_codec, train_video
from nav_wam_ros.training.uninav.frames import FrameLessons
from nav_wam_ros.training.uninav.hindsight import hindsight
from nav_wam_ros.training.uninav.practice import turn_label
from nav_wam_ros.training.uninav.recipe import UniNavRecipe
from nav_wam_ros.training.uninav.wac import calibrate, checked_rows, train_wac

TINY = WorldActionConfig(
    wan_layers=1,
    wan_heads=1,
    control_width=8,
    state_width=8,
    codec_width=4,
    wac_width=8,
    frame_width=32,
    frame_height=32,
)
COUNTS = {"round_episodes": 1, "tokenizer_rounds": 1, "flow_rounds": 1, "surveys": 3}
STEPS = {f"{stage}_steps": 2 for stage in ("tokenizer", "flow", "codec", "video")}
RECIPE = UniNavRecipe(**COUNTS, **STEPS)
RANGES, DEPTH = torch.full((RAYS,), 3.0), torch.full((40, RAYS), 3.0)


def build(config, seed=0):
    torch.manual_seed(seed)
    return WorldAction(config)


def clip(frames=8):
    rng, projection = np.random.default_rng(0), Projection(width=64)
    strips = rng.integers(256, size=(frames, projection.height, 64, 3), dtype=np.uint8)
    steps = np.outer(np.arange(frames + 8), (0.2, 0.0, 0.05)).astype(np.float32)
    return Clip(
        "0",
        Task("follow"),
        projection,
        tuple(map(encode_jpeg, strips)),
        poses=steps[:frames],
        commands=np.zeros((frames, 2), np.float32),
        waypoints=np.tile(steps[1:9], (frames, 1, 1)),
        ranges=np.full((frames, RAYS), 3.0),
        people=np.zeros((frames, 0, 2)),
        labels=np.zeros((frames, 1, 1), np.uint8),
    )


def stored(folder, *clips):
    open_for_writing(folder, {})
    for index, one in enumerate(clips):
        write_clip(replace(one, route=str(index)), folder / f"{index}.npz")
    return list_clips([folder])


def video_only(frames):
    whole = clip(frames)
    unknown = (np.nan * part for part in (whole.poses, whole.commands, whole.waypoints))
    return Clip("0", whole.task, whole.projection, whole.frames, *unknown)


def perceive(clip):
    return [np.stack([part] * len(clip.frames)) for part in (RANGES, RANGES, DEPTH)]


@pytest.fixture
def trainer(tmp_path):
    return Trainer(tmp_path / "run", RECIPE, Team("cpu"))


@pytest.mark.parametrize("variant", ["fast", "full"])
def test_every_part_learns_and_a_finished_run_loads_the_same(
    variant, trainer, tmp_path, monkeypatch
):
    monkeypatch.setattr("nav_wam_ros.training.uninav.practice._LONGEST", 10)

    entries = stored(tmp_path / "data", clip())

    def train(network):
        rounds = train_control(network, RECIPE, trainer)
        moments = Moments("moments", entries, perceive, network.config, trainer)
        train_codec(network, moments, RECIPE, trainer)
        train_video(network, moments, [rounds], RECIPE, trainer)
        train_wac(network, [(rounds, checked_rows(rounds))], 2, 1e-3, trainer)
        return calibrate(network, rounds, checked_rows(rounds), 0.5)

    config = replace(TINY, variant=variant)
    untrained, network, resumed = build(config), build(config), build(config, seed=1)

    thresholds = train(network)

    assert len(thresholds) == HORIZONS
    for name, part in network.named_children():
        pairs = zip(part.parameters(), untrained.get_submodule(name).parameters(), strict=True)
        assert not all(torch.equal(*pair) for pair in pairs), name
    assert train(resumed) == thresholds
    torch.testing.assert_close(resumed.state_dict(), network.state_dict(), rtol=0, atol=0)


def test_the_labels_drive_to_the_goal_despite_the_noise():
    samples, outcomes = collect(build(TINY), range(20_000_000, 20_000_008), "expert")
    assert set(outcomes) == {"success"}
    assert not samples.waypoints[samples.arrived > 0][..., :2].any()


@pytest.mark.parametrize("degrees", [-200, -170, -40, 20, 179, 330])
def test_a_turn_on_the_spot_goes_the_short_way(degrees):
    short = math.remainder(math.radians(degrees), math.tau)
    chunk, arrived = turn_label(math.radians(degrees), (STILL, STILL))
    assert not arrived
    assert (np.diff([0, *chunk[:, 2] / short, 1]) > 0).all()


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wan")
    stats = {"latents_mean": [0.1] * 4, "latents_std": [2.0] * 4}
    vae = AutoencoderKLWan(base_dim=4, z_dim=4, dim_mult=[1] * 4, num_res_blocks=1, **stats)
    vae.save_pretrained(folder / "vae")
    build(TINY, seed=5).denoiser.wan.save_pretrained(folder / "transformer")
    return replace(TINY, wan=str(folder), variant="full", temperature=1.0)


@pytest.mark.parametrize("count", [1, 3, 5, 6])
def test_wans_vae_drops_no_frame(paper, count):
    vae, frames = build(paper).vae, torch.rand(1, count, 3, 32, 32)
    other = torch.cat([frames[:, :-1], 1 - frames[:, -1:]], dim=1)
    latents = vae.encode(frames)
    assert not torch.equal(latents, vae.encode(other))
    assert vae.decode(latents, count).shape == frames.shape


def test_the_paper_profile_starts_from_wan_trains_plans_and_foresees(paper, trainer, tmp_path):
    network = build(paper)

    network.start_from_wan()
    lessons = FrameLessons(network, stored(tmp_path / "data", clip()))
    lessons.load_backbones()
    lessons.teach(RECIPE, trainer)

    pretrained = build(TINY, seed=5).denoiser.wan.state_dict()
    torch.testing.assert_close(network.denoiser.wan.state_dict(), pretrained, rtol=0, atol=1e-4)
    assert network.state_dict().keys() == build(TINY).state_dict().keys()
    pilot, strip = Pilot(network, 1.0), clip().strip(0)
    tick = (RANGES, RANGES, np.array([2.0, 0.0, 0.0]), False, 0, False)
    assert pilot.steer(*tick, (strip.pixels, strip.pixels)).waypoints.shape == (6, 3)
    assert pilot.foresight(strip, DEPTH, 1.0)().shape == (6, 32, 32, 3)
    with pytest.raises(NavWamError, match="pictures"):
        pilot.steer(*tick)


def test_video_alone_teaches_the_camera_tokens_and_no_waypoint(paper, da3, tmp_path):
    network = build(replace(paper, geometry=str(da3(32)[0]), camera_width=64))
    lessons = FrameLessons(network, stored(tmp_path / "data", video_only(8)))
    recipe = replace(RECIPE, checkpointing=True)
    heads = network.denoiser.heads
    before = {name: head[0].weight.clone() for name, head in heads.items()}

    lessons.load_backbones()
    lessons.teach(recipe, Trainer(tmp_path, recipe, Team("cpu", "bf16")))

    change = {name: (head[0].weight - before[name]).abs().max() for name, head in heads.items()}
    assert change["camera"] > 100 * change["waypoints"]
    assert lessons.score() == {}


def test_hindsight_goals_lie_ahead_on_the_path():
    torch.manual_seed(0)
    rows = hindsight(clip(30), perceive, TINY)
    goals = Surroundings(rows["ranges"], rows["people"], rows["context"]).goal[rows["usable"]]
    assert len(goals) > 60 and goals.norm(dim=1).min() > 0.8 and goals.norm(dim=1).max() < 6.5
    assert rows["arrived"].isnan().all()
    standing = replace(clip(30), poses=np.zeros((30, 3)), waypoints=np.zeros((30, 8, 3)))
    assert not any(hindsight(standing, perceive, TINY)["usable"])


def test_a_wan_of_other_sizes_is_refused(paper):
    with pytest.raises(NavWamError, match="sizes"):
        build(replace(paper, wan_layers=2)).start_from_wan()


def test_clips_that_are_too_short_are_refused(trainer, tmp_path):
    with pytest.raises(NavWamError, match="more than 6 frames"):
        Moments("moments", stored(tmp_path / "data", clip(6)), perceive, TINY, trainer)


@pytest.mark.parametrize("profile", ["edge", "paper"])
def test_the_command_trains_and_tunes_a_policy_that_loads_and_plans(
    profile, paper, tmp_path, tmp_path_factory, monkeypatch, capsys
):
    cache = tmp_path_factory.getbasetemp().joinpath
    monkeypatch.setattr("nav_wam_ros.training.uninav.survey.cache_folder", cache)
    monkeypatch.setattr("nav_wam_ros.training.features.cache_folder", cache)
    monkeypatch.setattr("nav_wam_ros.training.uninav.practice._LONGEST", 10)
    data, output, config = (tmp_path / name for name in ("data", "run", "config.json"))
    stored(data, clip(7), clip(7), video_only(7))
    changes = asdict(TINY if profile == "edge" else paper) | {"least_familiarity": -20}
    config.write_text(json.dumps(changes | COUNTS))
    common = ["train", str(data), "--steps", "2", "--json"]
    command = [*common, "--task", "image-goal", "-o", str(output), "--config", str(config)]
    command += ["--profile", profile, "--precision", "fp32"]

    assert main([*command, "--dagger-steps", "1"]) == 1
    assert "no use for --dagger-steps" in capsys.readouterr().err
    assert main(command) == 0
    assert math.isfinite(json.loads(capsys.readouterr().out)["pose_loss"])

    tuned = tmp_path / "tuned"
    assert main([*common, "--from", str(output), "-o", str(tuned), "--replay-episodes", "1"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert figures["skipped_clips"] == 1
    assert figures["before"]["waypoint_error"] != figures["after"]["waypoint_error"]
    first, second = (load_file(folder / "model.safetensors") for folder in (output, tuned))
    assert all(torch.equal(first[name], second[name]) for name in first if name.startswith("eye."))

    policy = load_policy(tuned, "cpu", foresight=True, runtime="eager")
    pixels = np.random.default_rng(0).integers(256, size=(64, 128, 3), dtype=np.uint8)
    policy.reset(goal_image=pixels[:, :80])
    plan = policy.step(pixels)
    assert (plan.waypoints.shape, plan.foresight.shape) == ((6, 3), (6, 32, 32, 3))
