"""From datasets to a checkpoint, in four stages that each resume where they stopped."""

from dataclasses import replace
from pathlib import Path

import torch
from tqdm import tqdm

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.policies.backbones import LanguageModel
from nav_wam_ros.policies.checkpoint import save_checkpoint
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.training.dagger import train_control
from nav_wam_ros.training.features import Encoded, FeatureCache
from nav_wam_ros.training.policy import perceive, train_policy, validate
from nav_wam_ros.training.recipe import Recipe
from nav_wam_ros.training.runs import VALIDATION_EVERY, begin_run
from nav_wam_ros.training.scene import score_scene, train_scene
from nav_wam_ros.training.tracking import train_tracking


def train(
    datasets: list[Path], output: Path, config: UniTrackConfig, recipe: Recipe, runtime: Runtime
) -> dict[str, object]:
    """Write a checkpoint to `output`, and give its figures on the routes that were held out.

    The state of training is kept in `output`/training, which may be deleted afterwards.
    """
    files, work = begin_run(datasets, output, config, recipe)
    cache = FeatureCache(config, runtime)
    clips, held_out = split([cache.load(file) for file in tqdm(files, "encoding")])
    language = LanguageModel(config.language, config.language_layers, runtime)
    if (width := language.embed("a").shape[-1]) != config.language_width:
        raise NavWamError(f"language_width is {config.language_width}, but the model has {width}")
    torch.manual_seed(recipe.seed)
    network = UniTrackNetwork(config).to(runtime.device)

    practised = train_control(network.action, config, recipe, work)
    train_scene(network.scene, clips, recipe.scene_steps, work, recipe.seed)
    train_tracking(network, clips, recipe.tracking_steps, work, recipe.seed)
    seen = perceive(network, clips)
    train_policy(network, language, seen, practised, recipe.policy_steps, work, recipe.seed)

    thresholds, errors = validate(network, language, perceive(network, held_out), recipe.wac_pass)
    network.config = replace(config, wac_thresholds=thresholds)
    save_checkpoint(network, output)
    return {
        "checkpoint": str(output.resolve()),
        "training_clips": len(clips),
        "validation_clips": len(held_out),
        **score_scene(network.scene, held_out),
        **errors,
        "wac_thresholds": thresholds,
    }


def split(clips: list[Encoded]) -> tuple[list[Encoded], list[Encoded]]:
    """The clips for training and for validation. No route is in both."""
    routes = sorted({encoded.clip.route for encoded in clips})
    if len(routes) < 2:
        raise NavWamError("training needs at least two episodes, since one is held out")
    held = set(routes[::VALIDATION_EVERY])
    return (
        [encoded for encoded in clips if encoded.clip.route not in held],
        [encoded for encoded in clips if encoded.clip.route in held],
    )
