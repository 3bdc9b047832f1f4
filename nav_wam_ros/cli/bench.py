"""Time parts of the stack beside their baselines, in one run.

examples:
  nav-wam bench capture
  nav-wam bench capture --image street.jpg --json
"""

import argparse
from dataclasses import asdict
from pathlib import Path

from nav_wam_ros.cli import options
from nav_wam_ros.core.errors import NavWamError

_NAMES = ("capture",)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"of {', '.join(_NAMES)} (default: all)"
    )
    parser.add_argument("--image", type=Path, help="a 2:1 panorama to use in place of a drawn one")
    parser.add_argument(
        "--repeats", type=options.at_least(1), default=50, help="of each row (default: %(default)s)"
    )
    options.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    """Print a row for each thing that was timed."""
    if unknown := [name for name in args.names if name not in _NAMES]:
        raise NavWamError(f"there is no benchmark {unknown[0]!r}: choose from {', '.join(_NAMES)}")
    from nav_wam_ros.evaluation.capture_speed import HEADING, time_capture

    rows = time_capture(args.image, args.repeats)
    options.report(args, [*map(asdict, rows)], "\n".join([HEADING, *map(str, rows)]))
    return 0
