"""Train a model, or fine-tune one on your recordings. Run the same command again to resume.

examples:
  nav-wam train data/mine --from unitrack-edge --output runs/mine
  nav-wam train data/plain data/assets --output runs/follower
  nav-wam train data/goals --task image-goal --output runs/photos
  accelerate launch -m nav_wam_ros.cli train data/plain --profile paper --output runs/paper
"""

import argparse
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from nav_wam_ros.camera.images import real_path
from nav_wam_ros.cli.options import add_device_option, add_json_option, at_least, flag, report
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.parsing import check_names, parse_settings
from nav_wam_ros.core.settings import Settings
from nav_wam_ros.policies.locate import Family, locate_model, model_family
from nav_wam_ros.training.configs import profile_file, read_config, setting_names
from nav_wam_ros.training.recipe import FollowerRecipe, FollowerTuning, Recipe
from nav_wam_ros.training.uninav.recipe import UniNavRecipe, UniNavTuning

if TYPE_CHECKING:
    from nav_wam_ros.training.runs import Run

_FAMILIES: dict[str, Family] = {"follow": "unitrack", "image-goal": "uninav"}
_RECIPES: dict[str, type[Recipe]] = {
    "--task follow": FollowerRecipe,
    "--task image-goal": UniNavRecipe,
    "tuning a follower": FollowerTuning,
    "tuning UniNav": UniNavTuning,
}
_SETTINGS = {field.name: field for recipe in _RECIPES.values() for field in fields(recipe)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument(
        "datasets", type=real_path, nargs="+", help="folders from nav-wam import or simulate"
    )
    parser.add_argument(
        "-o", "--output", type=real_path, required=True, help="the checkpoint folder"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace another run there")
    parser.add_argument(
        "--from", dest="model", metavar="MODEL", help="fine-tune this shipped name or folder"
    )
    parser.add_argument(
        "--task", choices=_FAMILIES, help="UniTrackPLA (default) or UniNav; --from implies it"
    )
    parser.add_argument("--profile", choices=("edge", "paper"), help="the sizes (default: edge)")
    parser.add_argument(
        "--config", type=real_path, help="YAML or JSON: settings of the model, and those below"
    )
    parser.add_argument(
        "--assets", type=real_path, help="avatars, backdrops and textures, where it renders"
    )
    parser.add_argument(
        "--steps", type=at_least(1), metavar="N", help="of every stage that is not given its own"
    )
    add_device_option(parser)
    add_json_option(parser)
    group = parser.add_argument_group("the recipe")
    for name, field in _SETTINGS.items():
        text = f"{field.metadata['description']} (default: {_defaults(name)})"
        if isinstance(field.default, bool):
            group.add_argument(flag(name), action=argparse.BooleanOptionalAction, help=text)
        else:
            kind = "NAME" if isinstance(field.default, str) else "N"
            group.add_argument(flag(name), metavar=kind, help=text)


def _defaults(name: str) -> str:
    values = {use: getattr(kind, name) for use, kind in _RECIPES.items() if hasattr(kind, name)}
    if len(values) == len(_RECIPES) and len(shared := {*values.values()}) == 1:
        return str(*shared)
    return ", ".join(f"{value} for {use}" for use, value in values.items())


def run(args: argparse.Namespace) -> int:
    """Train, and print the figures on what was held out."""
    family = model_family(args.model) if args.model else _FAMILIES[args.task or "follow"]
    use = [*_RECIPES][(family == "uninav") + 2 * bool(args.model)]
    _check(args, family, use)

    train = _train_follower if family == "unitrack" else _train_uninav
    if figures := train(args):
        report(args, figures, _table(figures))
    return 0


def _train_follower(args: argparse.Namespace) -> dict[str, object] | None:
    from nav_wam_ros.policies.checkpoint import load_checkpoint
    from nav_wam_ros.policies.unitrack.config import UniTrackConfig
    from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
    from nav_wam_ros.training.pipeline import train, tune

    if args.model:
        tuning = parse_settings(FollowerTuning, _texts(args, "unitrack", FollowerTuning))
        network = load_checkpoint(locate_model(args.model), UniTrackConfig, UniTrackNetwork)
        return tune(args.datasets, _run(args, tuning), network, tuning, args.assets)
    texts = _texts(args, "unitrack", FollowerRecipe, UniTrackConfig)
    config, recipe = parse_settings(UniTrackConfig, texts), parse_settings(FollowerRecipe, texts)
    return train(args.datasets, _run(args, recipe), config, recipe, args.assets)


def _train_uninav(args: argparse.Namespace) -> dict[str, object] | None:
    from nav_wam_ros.policies.checkpoint import load_checkpoint
    from nav_wam_ros.policies.uninav.config import UniNavConfig
    from nav_wam_ros.policies.uninav.network import UniNavNetwork
    from nav_wam_ros.training.uninav.pipeline import train
    from nav_wam_ros.training.uninav.tuning import tune

    if args.model:
        tuning = parse_settings(UniNavTuning, _texts(args, "uninav", UniNavTuning))
        network = load_checkpoint(locate_model(args.model), UniNavConfig, UniNavNetwork)
        return tune(args.datasets, _run(args, tuning), network, tuning)
    texts = _texts(args, "uninav", UniNavRecipe, UniNavConfig)
    config, recipe = parse_settings(UniNavConfig, texts), parse_settings(UniNavRecipe, texts)
    return train(args.datasets, _run(args, recipe), config, recipe, args.assets)


def _run(args: argparse.Namespace, recipe: Recipe) -> "Run":
    from nav_wam_ros.training.runs import Run
    from nav_wam_ros.training.team import Team

    return Run(args.output, Team(args.device, recipe.precision), args.overwrite)


def _texts(args: argparse.Namespace, family: Family, *groups: type[Settings]) -> dict[str, str]:
    """The profile, then the config file, then the options. A tuned model has its sizes already."""
    texts = read_config(profile_file(family, args.profile)) if args.profile == "paper" else {}
    if args.config:
        texts |= (given := read_config(args.config))
        kind = f"setting{' for tuning' * bool(args.model)} in {args.config}"
        check_names(given, setting_names(*groups), kind)
    if args.steps:
        stages = (name for name in _SETTINGS if name.endswith("_steps"))
        texts |= dict.fromkeys(stages, str(args.steps)) | {"epochs": "0"}
    given = {name: getattr(args, name) for name in _SETTINGS}
    return texts | {name: str(value) for name, value in given.items() if value is not None}


def _check(args: argparse.Namespace, family: Family, use: str) -> None:
    given = (name for name in _SETTINGS if getattr(args, name) is not None)
    unused = [name for name in given if not hasattr(_RECIPES[use], name)]
    if unused := unused + ["assets"] * bool(args.assets and _RECIPES[use] is UniNavTuning):
        raise NavWamError(f"{use} has no use for {', '.join(map(flag, unused))}")
    if args.assets and not args.assets.is_dir():
        raise NavWamError(f"there is no asset folder at {args.assets}")
    if args.task and _FAMILIES[args.task] != family:
        raise NavWamError(f"{args.model} is not a model for --task {args.task}")
    if args.model and real_path(locate_model(args.model)) == args.output:
        raise NavWamError("--output must not be the --from model, which resuming needs")


def _table(figures: dict[str, Any]) -> str:
    def shown(value: object) -> str:
        return f"{value:.3f}" if isinstance(value, float) else str(value)

    rows = {name: shown(value) for name, value in figures.items() if not isinstance(value, dict)}
    if before := figures.get("before"):
        rows["on what was held out"] = "before  after"
        rows |= {
            name: f"{shown(before[name]):<8}{shown(figures['after'].get(name))}" for name in before
        }
    return "\n".join(f"{name.replace('_', ' '):<32} {value}" for name, value in rows.items())
