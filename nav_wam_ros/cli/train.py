"""Train a model on simulated data. Run the same command again to resume.

examples:
  nav-wam train data/plain data/assets --output runs/follower
  nav-wam train data/goals --task image-goal --output runs/photos
"""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import Any

from nav_wam_ros.cli.options import add_device_option, add_json_option, report
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.files import read_json
from nav_wam_ros.training.recipe import Recipe
from nav_wam_ros.training.uninav.recipe import UniNavRecipe

_RECIPES = {"follow": Recipe, "image-goal": UniNavRecipe}
_SETTINGS = {field.name: field for recipe in _RECIPES.values() for field in fields(recipe)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("datasets", type=Path, nargs="+", help="folders from nav-wam simulate")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the checkpoint folder")
    parser.add_argument(
        "--task", choices=_RECIPES, default="follow", help="UniTrackPLA (default) or UniNav"
    )
    parser.add_argument(
        "--config", type=Path, help="a JSON object of the model's settings to change"
    )
    parser.add_argument("--assets", type=Path, help="backdrops and textures, for image-goal")
    add_device_option(parser)
    for name, field in _SETTINGS.items():
        defaults = [
            f"{getattr(recipe, name)} for {task}"
            for task, recipe in _RECIPES.items()
            if hasattr(recipe, name)
        ]
        parser.add_argument(
            _flag(name),
            type=type(field.default),
            metavar="NAME" if isinstance(field.default, str) else "N",
            help=f"{field.metadata['description']} (default: {', '.join(defaults)})",
        )
    add_json_option(parser)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def run(args: argparse.Namespace) -> int:
    """Train, and print the figures on what was held out."""
    given = {name: value for name in _SETTINGS if (value := getattr(args, name)) is not None}
    unused = [name for name in given if not hasattr(_RECIPES[args.task], name)]
    if unused := unused + ["assets"] * bool(args.assets and args.task == "follow"):
        raise NavWamError(f"--task {args.task} has no use for {', '.join(map(_flag, unused))}")
    if args.assets and not args.assets.is_dir():
        raise NavWamError(f"there is no asset folder at {args.assets.resolve()}")
    changes = read_json(args.config) if args.config else {}
    if args.task == "follow":
        figures = _train_follower(args, Recipe(**given), changes)
    else:
        figures = _train_uninav(args, UniNavRecipe(**given), changes)
    shown = {
        name.replace("_", " "): round(value, 3) if isinstance(value, float) else value
        for name, value in figures.items()
    }
    report(args, figures, "\n".join(f"{name:<32} {value}" for name, value in shown.items()))
    return 0


def _train_follower(args: argparse.Namespace, recipe: Recipe, changes: Any) -> dict[str, object]:
    from nav_wam_ros.policies.checkpoint import parse_config
    from nav_wam_ros.policies.runtime import Runtime
    from nav_wam_ros.policies.unitrack.config import UniTrackConfig
    from nav_wam_ros.training.pipeline import train

    config = parse_config(UniTrackConfig, changes, args.config)
    return train(args.datasets, args.output, config, recipe, Runtime.choose(args.device))


def _train_uninav(
    args: argparse.Namespace, recipe: UniNavRecipe, changes: Any
) -> dict[str, object]:
    from nav_wam_ros.policies.checkpoint import parse_config
    from nav_wam_ros.policies.runtime import Runtime
    from nav_wam_ros.policies.uninav.config import UniNavConfig
    from nav_wam_ros.training.uninav.pipeline import train

    config, runtime = parse_config(UniNavConfig, changes, args.config), Runtime.choose(args.device)
    return train(args.datasets, args.output, config, recipe, runtime, args.assets)
