"""The benchmarks of `nav-wam eval` that run on recorded clips and real images."""

import argparse
import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from nav_wam_ros.camera.route import read_route
from nav_wam_ros.cli import options
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import PhotoTask, Task
from nav_wam_ros.data.dataset import clip_files, read_clip
from nav_wam_ros.evaluation.open_loop import OpenLoop, task_of
from nav_wam_ros.evaluation.open_loop_report import OpenLoopReport
from nav_wam_ros.evaluation.replay import ReplayReport, replay
from nav_wam_ros.evaluation.stepping import DEFAULT_HFOV, FramePolicy
from nav_wam_ros.policies import load_policy
from nav_wam_ros.policies.locate import model_family

Item = TypeVar("Item")


def add_benchmarks(benchmarks: "argparse._SubParsersAction[Any]") -> None:
    """Declare open-loop, turns and replay. Each sets `benchmark` to a function of the options."""
    open_loop = benchmarks.add_parser("open-loop", help="compare plans with recorded drives")
    open_loop.description = (
        "Score waypoints (ATE, RPE) and foresight (PSNR, SSIM, and LPIPS if it is installed) on\n"
        "every sample of a dataset, such as one from nav-wam simulate DIR --split test."
    )
    open_loop.set_defaults(benchmark=_open_loop)
    open_loop.add_argument("dataset", type=Path, metavar="DATASET", help="a folder of clips")
    open_loop.add_argument(
        "--limit", type=options.at_least(1), metavar="N", help="score only the first N clips"
    )
    open_loop.add_argument(
        "--pictures", type=Path, metavar="DIR", help="save the true views above the foresight"
    )
    open_loop.add_argument("--overwrite", action="store_true", help="replace pictures there")
    workers = min(len(os.sched_getaffinity(0)), 2)
    _add_count(open_loop, "--workers", 1, workers, "processes, of one thread each")
    options.add_model_options(open_loop, None)

    turns = benchmarks.add_parser("turns", help="turn towards goals cut from real panoramas")
    turns.description = (
        "Cut a goal from one frame of a clip, and show another frame, turned at random.\n"
        "Frames are 2:1 panoramas from a camera that stood still, named as hall_f000.jpg."
    )
    turns.set_defaults(benchmark=_turns)
    turns.add_argument("folder", metavar="FOLDER", help="the frames of several clips")
    _add_count(turns, "--tries", 1, 100, "goals from the same clip")
    _add_count(turns, "--others", 0, 40, "goals from another clip, to be refused")

    again = benchmarks.add_parser("replay", help="localise along a route in its own images")
    again.description = "Replay a route's images in order, with changed light and crop."
    again.set_defaults(benchmark=_replay)
    again.add_argument("route", metavar="ROUTE", help="a folder of numbered images")
    options.add_hfov_option(again, f"across the route's images (default: {DEFAULT_HFOV:g} or 360)")

    for parser in (turns, again):
        _add_count(parser, "--seed", 0, 0, "the same seed gives the same images")
        options.add_robot_options(parser, following=False)
        options.add_model_options(parser, "uninav-edge")
    for parser in (open_loop, turns, again):
        options.add_json_option(parser)


def _add_count(
    parser: argparse.ArgumentParser, flag: str, least: int, default: int, meaning: str
) -> None:
    kind, text = options.at_least(least), f"{meaning} (default: {default})"
    parser.add_argument(flag, type=kind, default=default, metavar="N", help=text)


def _collect(items: Iterable[Item], total: int, unit: str) -> list[Item]:
    collected = []
    with options.progress(total, unit) as bar:
        for item in items:
            collected.append(item)
            bar.update()
    return collected


def _photo_policy(args: argparse.Namespace) -> FramePolicy:
    return cast(
        FramePolicy,
        load_policy(options.model_for(args, "uninav"), args.device, runtime=args.runtime),
    )


def _open_loop(args: argparse.Namespace) -> None:
    clips = clip_files(args.dataset)[: args.limit]
    if not clips:
        raise NavWamError(f"{args.dataset.resolve()} holds no clips")
    told = [file for file in clips if isinstance(read_clip(file, frames=False).task, Task)]
    model = args.model or options.model_for(args, "unitrack" if told else "uninav")
    family = model_family(model)
    if family == "unitrack":
        task_of(read_clip((clips := told or clips)[0]), family)  # It fails before any model loads.
    if args.pictures and family != "uninav":
        raise NavWamError(f"--pictures shows foresight, which {model} does not have")
    if args.pictures and any(args.pictures.glob("*.png")) and not args.overwrite:
        raise NavWamError(f"{args.pictures.resolve()} has pictures already: add --overwrite")
    setup = OpenLoop(
        partial(load_policy, runtime=args.runtime), model, family, args.device, args.pictures
    )
    report = OpenLoopReport(dict(_collect(setup.run(clips, args.workers), len(clips), "clip")))
    settings = {"dataset": str(args.dataset.resolve()), "model": model, "limit": args.limit}
    options.report(args, report.document() | {"options": settings}, str(report))


def _turns(args: argparse.Namespace) -> None:
    # Imported here, as its lenses are the simulator's.
    from nav_wam_ros.evaluation import turns

    tries = turns.draw_tries(turns.read_clips(args.folder), args.tries, args.others, args.seed)
    records = turns.score_tries(_photo_policy(args), tries, args.camera_height)
    report = turns.TurnReport(_collect(records, len(tries), "try"))
    options.report(args, report.document(), str(report))


def _replay(args: argparse.Namespace) -> None:
    task = PhotoTask(read_route(args.route), args.camera_height)
    fixes = replay(_photo_policy(args), task, args.hfov, args.seed)
    report = ReplayReport(_collect(fixes, len(task.photos), "frame"))
    options.report(args, report.document(), str(report))
