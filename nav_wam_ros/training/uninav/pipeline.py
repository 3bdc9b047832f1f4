"""From the simulator to a UniNav checkpoint, in stages that each resume where they stopped."""

from dataclasses import fields, replace
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.projection import Strip
from nav_wam_ros.data.dataset import read_clip
from nav_wam_ros.policies.checkpoint import load_checkpoint, save_checkpoint
from nav_wam_ros.policies.encoder import BandConfig
from nav_wam_ros.policies.locate import locate_model, model_family
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.uninav.config import UniNavConfig
from nav_wam_ros.policies.uninav.eye import Eye, EyeHeads
from nav_wam_ros.policies.uninav.network import UniNavNetwork
from nav_wam_ros.policies.uninav.patches import PatchEncoder
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.training.runs import VALIDATION_EVERY, begin_run
from nav_wam_ros.training.uninav.control import train_control
from nav_wam_ros.training.uninav.foresight import train_foresight
from nav_wam_ros.training.uninav.frames import train_on_frames
from nav_wam_ros.training.uninav.geometry import depth_losses, train_depth, train_layout
from nav_wam_ros.training.uninav.matching import Lessons, train_matching
from nav_wam_ros.training.uninav.recipe import UniNavRecipe
from nav_wam_ros.training.uninav.survey import Survey, Surveying, read_survey
from nav_wam_ros.training.uninav.wac import train_wac


def train(
    datasets: list[Path],
    output: Path,
    config: UniNavConfig,
    recipe: UniNavRecipe,
    runtime: Runtime,
    assets: Path | None = None,
) -> dict[str, object]:
    """Write a checkpoint to `output`, and give its losses on the surveys that were held out.

    Foresight is learned from the clips of `datasets`. All else is simulated here.
    """
    torch.manual_seed(recipe.seed)
    network = UniNavNetwork(config).to(runtime.device).eval()
    network.eye.scene.load_state_dict(_scene_weights(recipe.scene_from, config))
    files, work = begin_run(datasets, output, config, recipe, assets=bool(assets))
    clips = [read_clip(file) for file in files]

    encoder = PatchEncoder(config, runtime)
    surveying = Surveying(config, encoder, assets)
    surveys = [read_survey(surveying.record(i)) for i in tqdm(range(recipe.surveys), "surveying")]
    figures = train_eye(network.eye, config, surveys, recipe, work)

    eye = Eye(config, network.eye, encoder)

    def perceive(strip: Strip, camera_height: float) -> tuple[Tensor, Tensor, Tensor]:
        view = eye.view(strip, camera_height)
        return view.ranges, view.people, view.around.log_distance.exp()

    if config.wan:
        train_on_frames(network.world_action, clips, recipe, work)
    else:
        train_control(network.world_action, recipe, work)
        train_foresight(network.world_action, clips, perceive, recipe, work)
        network.config = replace(
            config, wac_thresholds=train_wac(network.world_action, recipe, work)
        )
    save_checkpoint(network, output)
    thresholds = network.config.wac_thresholds
    return {"checkpoint": str(output.resolve()), **figures, "wac_thresholds": thresholds}


def train_eye(
    heads: EyeHeads, config: UniNavConfig, surveys: list[Survey], recipe: UniNavRecipe, work: Path
) -> dict[str, float]:
    """Train all heads but the scene's, and give their losses on the surveys that are held out."""
    held_out = surveys[::VALIDATION_EVERY]
    surveys = [survey for index, survey in enumerate(surveys) if index % VALIDATION_EVERY]
    train_depth(heads, surveys, recipe.depth_steps, work, recipe.seed)
    train_layout(heads, surveys, recipe.layout_steps, work, recipe.seed)
    train_matching(heads, config, surveys, recipe.matching_steps, work, recipe.seed)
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
