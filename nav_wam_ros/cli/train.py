"""Train UniTrackPLA on simulated datasets. Run the same command again to resume.

example:
  nav-wam train data/plain data/assets --output runs/edge
"""

import argparse
from dataclasses import fields
from pathlib import Path

from nav_wam_ros.cli.options import add_json_option, report
from nav_wam_ros.core.files import read_json
from nav_wam_ros.training.recipe import Recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("datasets", type=Path, nargs="+", help="folders from nav-wam simulate")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the checkpoint folder")
    parser.add_argument(
        "--config", type=Path, help="a JSON object of the model's settings to change"
    )
    parser.add_argument("--device", default="auto", help="auto (default), cpu or cuda")
    for field in fields(Recipe):
        parser.add_argument(
            f"--{field.name.replace('_', '-')}",
            type=type(field.default),
            default=field.default,
            metavar="N",
            help=f"{field.metadata['description']} (default: %(default)s)",
        )
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    """Train, and print the figures on the validation routes."""
    recipe = Recipe(**{field.name: getattr(args, field.name) for field in fields(Recipe)})
    changes = read_json(args.config) if args.config else {}

    from nav_wam_ros.policies.checkpoint import parse_config
    from nav_wam_ros.policies.runtime import Runtime
    from nav_wam_ros.training.pipeline import train

    config = parse_config(changes, args.config)
    figures = train(args.datasets, args.output, config, recipe, Runtime.choose(args.device))
    shown = {
        name.replace("_", " "): round(value, 3) if isinstance(value, float) else value
        for name, value in figures.items()
    }
    report(args, figures, "\n".join(f"{name:<32} {value}" for name, value in shown.items()))
    return 0
