"""Score a policy in the simulator, on recorded drives or on photographs.

examples:
  nav-wam eval follow --episodes 50 --setting single
  nav-wam eval follow --driver expert --json
  nav-wam eval instruction --episodes 100
  nav-wam eval image-goal --episodes 100
  nav-wam eval image-goal --goal other
  nav-wam eval route --episodes 20 --videos failures
  nav-wam eval photos cases.jsonl
  nav-wam eval open-loop DATASET --model uninav-edge
"""

import argparse
import os
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, cast

from nav_wam_ros.cli import eval_recorded, options
from nav_wam_ros.core.plan import Task
from nav_wam_ros.evaluation.cases import read_cases
from nav_wam_ros.evaluation.photos import PhotoReport, StepPolicy, score_case
from nav_wam_ros.policies import load_policy
from nav_wam_ros.policies.locate import Family


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the benchmarks and their options."""
    benchmarks = parser.add_subparsers(title="benchmarks", metavar="BENCHMARK", required=True)

    follow = _add_simulated(benchmarks, "follow", "follow a person", 50, "unitrack-edge")
    _add_choice(follow, "--setting", ("single", "crowd"), "the person alone, or among others")
    _add_choice(follow, "--world", ("usual", "depot"), "the look that tuning is measured in")
    for flag, default, meaning in (
        ("--distance", Task.distance, "metres to keep from the person"),
        ("--max-speed", Task.max_speed, "the robot's, in m/s"),
        ("--walk-speed", 1.2, "the most that people walk, in m/s"),
    ):
        text = f"{meaning} (default: {default})"
        follow.add_argument(flag, type=float, default=default, metavar="N", help=text)
    for task, what, episodes in (
        ("instruction", "obey directions", 100),
        ("image-goal", "drive to where a photo was taken", 100),
        ("route", "repeat a taught route", 20),
    ):
        place = _add_simulated(benchmarks, task, what, episodes, f"{_family(task)}-edge")
        _add_choice(place, "--goal", ("own", "other"), "another episode's goal is to be refused")

    photos = benchmarks.add_parser("photos", help="find described people in real panoramas")
    photos.description = (
        "Score labelled panoramas. Each line of the file is a case, with the bearing in degrees\n"
        "(left positive), or null where nobody fits:\n\n"
        '  {"image": "a.jpg", "instruction": "follow ...", "bearing_deg": 40, "tolerance_deg": 12}'
    )
    photos.set_defaults(benchmark=_photos)
    photos.add_argument("cases", type=Path, metavar="CASES.jsonl", help="the labelled cases")
    options.add_robot_options(photos)
    options.add_model_options(photos)
    options.add_json_option(photos)

    eval_recorded.add_benchmarks(benchmarks)


def _add_simulated(
    benchmarks: "argparse._SubParsersAction[Any]", task: str, what: str, episodes: int, model: str
) -> argparse.ArgumentParser:
    """The parser of one task in the simulator, with the options that all of them have."""
    parser: argparse.ArgumentParser = benchmarks.add_parser(task, help=f"{what} in the simulator")
    parser.description = (
        f"{what.capitalize()} in the simulator. An interrupted run resumes by itself."
    )
    for flag, least, default, meaning in (
        ("--episodes", 1, episodes, "how many episodes"),
        ("--seed", 0, 0, "runs with different seeds share no episodes"),
        ("--workers", 1, min(len(os.sched_getaffinity(0)), 2), "processes, of one thread each"),
    ):
        kind, text = options.at_least(least), f"{meaning} (default: {default})"
        parser.add_argument(flag, type=kind, default=default, metavar="N", help=text)
    for flag, choices, meaning in (
        ("--split", ("test", "train"), "use train for tuning"),
        ("--driver", ("policy", "expert", "straight"), "the last two know the true state"),
        ("--view", ("all", "forward"), "the policy sees all round, or the forward 90 degrees"),
    ):
        _add_choice(parser, flag, choices, meaning)
    parser.add_argument(
        "--gate",
        type=_gate,
        default="wac",
        metavar="{wac,always,fourth,RATE}",
        help="replan on WAC's word, every tick, every fourth, or at random (default: wac)",
    )
    parser.add_argument("--assets", type=Path, metavar="DIR", help="avatars and textures")
    parser.add_argument("--videos", type=Path, metavar="DIR", help="save failed episodes here")
    options.add_model_options(parser, model)
    options.add_json_option(parser)
    parser.set_defaults(benchmark=_simulated, task=task)
    return parser


def _family(task: str) -> Family:
    return "unitrack" if task in ("follow", "instruction") else "uninav"


def _gate(text: str) -> str | float:
    try:
        return text if text in ("wac", "always", "fourth") else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"must be wac, always, fourth or a rate, not {text!r}"
        ) from None


def _add_choice(
    parser: argparse.ArgumentParser, flag: str, choices: tuple[str, ...], meaning: str
) -> None:
    text = f"{meaning} (default: {choices[0]})"
    parser.add_argument(flag, choices=choices, default=choices[0], help=text)


def run(args: argparse.Namespace) -> int:
    """Run the chosen benchmark and print its report."""
    args.benchmark(args)
    return 0


def _simulated(args: argparse.Namespace) -> None:
    # Imported here, as photographs need no simulator.
    from nav_wam_ros.evaluation.benchmark import Options, episode_seeds, evaluate
    from nav_wam_ros.evaluation.follow import FollowOptions
    from nav_wam_ros.evaluation.place import PlaceOptions

    kind = FollowOptions if args.task == "follow" else PlaceOptions
    if args.driver == "policy":
        options.model_for(args, _family(args.task))
    given = {field.name: getattr(args, field.name) for field in fields(kind)}
    chosen: Options[Any] = kind(**given | {"assets": args.assets and args.assets.resolve()})
    seeds = episode_seeds(args.seed, args.episodes)
    results = evaluate(chosen, seeds, args.workers, args.videos)
    records = []
    with options.progress(len(seeds), "episode") as bar:
        for record in results:
            records.append(record)
            bar.set_postfix(successes=sum(one.success for one in records), refresh=False)
            bar.update()
    report = chosen.report(sorted(records, key=lambda record: record.seed))
    settings = asdict(chosen) | {"seed": args.seed, "assets": chosen.assets and str(chosen.assets)}
    options.report(args, report.document() | {"options": settings}, str(report))


def _photos(args: argparse.Namespace) -> None:
    cases = read_cases(args.cases)
    task = Task(cases[0].instruction, args.distance, args.camera_height)
    policy = cast(
        StepPolicy,
        load_policy(options.model_for(args, "unitrack"), args.device, runtime=args.runtime),
    )
    records = []
    with options.progress(len(cases), "case") as bar:
        for case in cases:
            records.append(score_case(policy, case, task.distance, task.camera_height))
            bar.update()
    report = PhotoReport(records)
    options.report(args, report.document(), str(report))
