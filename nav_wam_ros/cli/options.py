"""Options and output that several commands share."""

import argparse
import itertools
import json
import math
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import NoReturn

from tqdm import tqdm

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.plan import Task
from nav_wam_ros.core.settings import Group, Settings
from nav_wam_ros.policies import RUNTIMES
from nav_wam_ros.policies.locate import Family, model_family

_SKILLS = {"unitrack": "follows people", "uninav": "drives to photos"}


def at_least(minimum: int) -> Callable[[str], int]:
    """An argparse type for whole numbers from `minimum` up."""

    def integer(text: str) -> int:
        if int(text) < minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}, not {text}")
        return int(text)

    return integer


def add_model_options(
    parser: argparse.ArgumentParser, default: str | None = "unitrack-edge"
) -> None:
    """Add --model, --device and --runtime. With no `default`, `model_for` chooses the model."""
    shown = "%(default)s" if default else "unitrack-edge for words, uninav-edge for photos"
    parser.add_argument(
        "--model", default=default, help=f"a shipped name or a folder (default: {shown})"
    )
    add_device_option(parser)
    parser.add_argument(
        "--runtime", choices=RUNTIMES, default="auto", help="what runs the model (default: auto)"
    )


def add_device_option(parser: argparse.ArgumentParser) -> None:
    """Add --device."""
    parser.add_argument("--device", default="auto", help="auto (default), cpu or cuda")


def model_for(args: argparse.Namespace, family: Family) -> str:
    """The --model, which must be of `family`; by default that family's shipped one."""
    shipped = f"{family}-edge"
    if args.model not in (None, shipped) and (found := model_family(args.model)) != family:
        raise NavWamError(f"{args.model} {_SKILLS[found]}: this needs a model such as {shipped}")
    return str(args.model or shipped)


def add_hfov_option(parser: argparse._ActionsContainer, meaning: str) -> None:
    """Add --hfov, in degrees."""

    def degrees(text: str) -> float:
        try:
            Pinhole(1, 1, math.radians(float(text)))
        except NavWamError as error:
            raise argparse.ArgumentTypeError(str(error)) from error
        return float(text)

    parser.add_argument("--hfov", type=degrees, metavar="DEGREES", help=meaning)


def add_robot_options(parser: argparse.ArgumentParser, following: bool = True) -> None:
    """Add what footage cannot tell: --camera-height and, for `following`, --distance."""
    settings = [("--camera-height", Task.camera_height, "of the camera above the floor")]
    if following:
        settings.append(("--distance", Task.distance, "to keep from the person"))
    for flag, default, meaning in settings:
        parser.add_argument(
            flag, type=float, default=default, metavar="M", help=f"{meaning} (default: {default} m)"
        )


def flag(name: str) -> str:
    """The option for a setting."""
    return f"--{name.replace('_', '-')}"


def add_settings(parser: argparse._ActionsContainer, group: type[Settings]) -> None:
    """Add an option for each setting of `group`, which `settings_from` reads."""
    for one in fields(group):
        kind: type = type(one.default)
        meaning = one.metadata["description"]
        if kind is bool:
            parser.add_argument(flag(one.name), action="store_true", help=meaning)
        else:
            parser.add_argument(
                flag(one.name),
                type=kind,
                default=one.default,
                metavar="TEXT" if kind is str else "N",
                help=f"{meaning} (default: {one.default})" if one.default else meaning,
            )


def settings_from(args: argparse.Namespace, group: type[Group]) -> Group:
    """The settings that `add_settings` declared."""
    return group(**{one.name: getattr(args, one.name) for one in fields(group)})


def add_json_option(parser: argparse.ArgumentParser) -> None:
    """Add --json, which `report` obeys."""
    parser.add_argument("--json", action="store_true", help="print one JSON document on stdout")


def report(args: argparse.Namespace, document: object, text: str) -> None:
    """Print a command's result: `document` with --json, otherwise `text`."""
    print(json.dumps(document, allow_nan=False) if args.json else text)


def progress(total: int | None, unit: str) -> "tqdm[NoReturn]":
    """A bar on stderr. It appears only once work is slow, so an early error stays one line."""
    return tqdm(
        total=total, unit=unit, delay=0.5, mininterval=0.5, smoothing=0.1, dynamic_ncols=True
    )


def add_output_options(parser: argparse.ArgumentParser) -> None:
    """Add --output and --overwrite, which `output_path` obeys."""
    parser.add_argument(
        "-o", "--output", type=Path, help="the file to save (default: a free name in this folder)"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")


def output_path(args: argparse.Namespace, stem: str, suffixes: tuple[str, ...]) -> Path:
    """The absolute path to save to, which by default is `stem` with the first of `suffixes`."""
    if args.output is None:
        names = (f"{stem}-{number}" if number > 1 else stem for number in itertools.count(1))
        paths = (Path.cwd() / (name + suffixes[0]) for name in names)
        return next(path for path in paths if args.overwrite or not path.exists())
    path = Path(args.output).expanduser().resolve()
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise NavWamError(f"--output must be a {' or '.join(suffixes)} file, not {path}")
    if path.exists() and not args.overwrite:
        raise NavWamError(f"{path} exists: choose another --output, or add --overwrite")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
