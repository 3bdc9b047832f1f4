"""From the simulator to a UniNav checkpoint, in stages that each resume where they stopped."""

from dataclasses import fields, replace
from pathlib import Path

import torch
from torch import Tensor

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.policies.checkpoint import load_checkpoint
from nav_wam_ros.policies.encoder import BandConfig
from nav_wam_ros.policies.locate import locate_model, model_family
from nav_wam_ros.policies.uninav.config import UniNavConfig
from nav_wam_ros.policies.uninav.eye import EyeHeads
from nav_wam_ros.policies.uninav.network import UniNavNetwork
from nav_wam_ros.policies.uninav.patches import PatchEncoder
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.training.catalogue import VALIDATION_EVERY, Entry, usable_clips
from nav_wam_ros.training.runs import Run
from nav_wam_ros.training.trainer import Trainer
from nav_wam_ros.training.uninav.control import train_control
from nav_wam_ros.training.uninav.footage import Moments, perceiver
from nav_wam_ros.training.uninav.foresight import train_codec, train_video
from nav_wam_ros.training.uninav.frames import FrameLessons
from nav_wam_ros.training.uninav.geometry import depth_losses, train_depth, train_layout
from nav_wam_ros.training.uninav.matching import Lessons, train_matching
from nav_wam_ros.training.uninav.recipe import UniNavRecipe
from nav_wam_ros.training.uninav.survey import Survey, Surveying, read_survey
from nav_wam_ros.training.uninav.wac import calibrate, checked_rows, train_wac


def train(
    datasets: list[Path],
    run: Run,
    config: UniNavConfig,
    recipe: UniNavRecipe,
    assets: Path | None = None,
) -> dict[str, object] | None:
    """Train from random weights, or from Wan's, and give the figures on what was held out.

    Without Wan, only foresight is learned from the clips of `datasets`. All else is simulated here.
    """
    entries, skipped = clips_for(datasets, config)
    runtime = run.team.runtime
    torch.manual_seed(recipe.seed)
    network = UniNavNetwork(config).to(runtime.device).eval()
    network.eye.scene.load_state_dict(_scene_weights(recipe.scene_from, config))
    encoder, model = PatchEncoder(config, runtime), network.world_action
    if config.wan:
        # A backbone that is missing shows now, and not after hours of surveying.
        model.start_from_wan()
        lessons = FrameLessons(model, entries)
        lessons.load_backbones()
    with run.begin(entries, config, recipe, assets=bool(assets)) as trainer:
        surveying = Surveying(config, encoder, assets)
        run.team.share("surveying", range(recipe.surveys), surveying.record)
        surveys = [read_survey(surveying.record(index)) for index in range(recipe.surveys)]
        figures = train_eye(network.eye, config, surveys, recipe, trainer)
        if config.wan:
            lessons.teach(recipe, trainer)
        else:
            rounds = train_control(model, recipe, trainer)
            moments = Moments("moments", entries, perceiver(network, encoder), config, trainer)
            train_codec(model, moments, recipe, trainer)
            train_video(model, moments, [rounds], recipe, trainer)
            # The last round is held out.
            rows, count = checked_rows(rounds), recipe.tokenizer_rounds + recipe.flow_rounds + 1
            earlier, last = rows.tensor_split([len(rows) - len(rows) // count])
            train_wac(model, [(rounds, earlier)], recipe.wac_steps, 3e-3, trainer)
            thresholds = calibrate(model, rounds, last, recipe.wac_pass)
            network.config = replace(config, wac_thresholds=thresholds)
        return run.finish(trainer, network, {}, figures, skipped_clips=skipped)


def clips_for(datasets: list[Path], config: UniNavConfig) -> tuple[list[Entry], int]:
    """The clips that this model can learn from, and how many others there are."""
    return usable_clips(
        datasets,
        lambda entry: (entry.has_odometry or config.geometry) and not entry.has_stills,
        "these clips are stills, or video only, which teaches only a model with camera tokens "
        "from Depth Anything 3, as in --profile paper",
    )


def train_eye(
    heads: EyeHeads,
    config: UniNavConfig,
    surveys: list[Survey],
    recipe: UniNavRecipe,
    trainer: Trainer,
) -> dict[str, float]:
    """Train all heads but the scene's, and give their losses on the surveys that are held out."""
    held_out = surveys[::VALIDATION_EVERY]
    surveys = [survey for index, survey in enumerate(surveys) if index % VALIDATION_EVERY]
    train_depth(heads, surveys, recipe.depth_steps, trainer)
    train_layout(heads, surveys, recipe.layout_steps, trainer)
    train_matching(heads, config, surveys, recipe.matching_steps, trainer)
    trainer.seed("figures")
    with torch.no_grad():
        views = [survey.panoramas[0] for survey in held_out]
        losses = depth_losses(heads, views) | Lessons(heads, config)(held_out)
    return {f"{name}_loss": float(value) for name, value in losses.items()}


def _scene_weights(model: str, config: UniNavConfig) -> dict[str, Tensor]:
    if model_family(model) != "unitrack":
        raise NavWamError(f"scene_from must be a model that follows people, not {model}")
    follower = load_checkpoint(locate_model(model), UniTrackConfig, UniTrackNetwork)
    names = [field.name for field in fields(BandConfig)] + ["scene_width"]
    if other := [name for name in names if getattr(follower.config, name) != getattr(config, name)]:
        raise NavWamError(f"the scene head of {model} was trained with another {', '.join(other)}")
    return follower.scene.state_dict()
