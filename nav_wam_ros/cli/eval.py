"""Score a policy in the simulator or on photographs.

examples:
  nav-wam eval follow --episodes 50 --setting single
  nav-wam eval follow --driver expert --json
  nav-wam eval photos cases.jsonl
"""

import argparse
import os
from pathlib import Path

from nav_wam_ros.cli import options
from nav_wam_ros.core.plan import Task
from nav_wam_ros.evaluation.cases import read_cases
from nav_wam_ros.evaluation.photos import PhotoReport, score_case
from nav_wam_ros.policies import load_policy


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the benchmarks and their options."""
    benchmarks = parser.add_subparsers(title="benchmarks", metavar="BENCHMARK", required=True)

    follow = benchmarks.add_parser("follow", help="follow a person through simulated episodes")
    follow.description = "Follow a person in the simulator. An interrupted run resumes by itself."
    follow.set_defaults(benchmark=_follow)
    for flag, least, default, meaning in (
        ("--episodes", 1, 50, "how many episodes"),
        ("--seed", 0, 0, "runs with different seeds share no episodes"),
        ("--workers", 1, min(len(os.sched_getaffinity(0)), 2), "processes, of one thread each"),
    ):
        kind, text = options.at_least(least), f"{meaning} (default: {default})"
        follow.add_argument(flag, type=kind, default=default, metavar="N", help=text)
    for flag, choices, meaning in (
        ("--setting", ("single", "crowd"), "the person alone, or among others"),
        ("--split", ("test", "train"), "use train for tuning"),
        ("--driver", ("policy", "expert", "straight"), "the last two know the true state"),
        ("--gate", ("wac", "always", "fourth"), "replan on WAC's word, every tick or every fourth"),
    ):
        text = f"{meaning} (default: {choices[0]})"
        follow.add_argument(flag, choices=choices, default=choices[0], help=text)
    follow.add_argument("--assets", type=Path, metavar="DIR", help="avatars and textures")
    follow.add_argument("--videos", type=Path, metavar="DIR", help="save failed episodes here")

    photos = benchmarks.add_parser("photos", help="find described people in real panoramas")
    photos.description = (
        "Score labelled panoramas. Each line of the file is a case, with the bearing in degrees\n"
        "(left positive), or null where nobody fits:\n\n"
        '  {"image": "a.jpg", "instruction": "follow ...", "bearing_deg": 40, "tolerance_deg": 12}'
    )
    photos.set_defaults(benchmark=_photos)
    photos.add_argument("cases", type=Path, metavar="CASES.jsonl", help="the labelled cases")
    options.add_robot_options(photos)

    for benchmark in (follow, photos):
        options.add_model_options(benchmark)
        options.add_json_option(benchmark)


def run(args: argparse.Namespace) -> int:
    """Run the chosen benchmark and print its report."""
    args.benchmark(args)
    return 0


def _follow(args: argparse.Namespace) -> None:
    # Imported here, as photographs need no simulator.
    from nav_wam_ros.evaluation import follow

    names = ("setting", "split", "driver", "gate", "model", "device")
    chosen = {name: getattr(args, name) for name in names}
    assets = args.assets and args.assets.resolve()
    seeds = follow.episode_seeds(args.seed, args.episodes)
    results = follow.evaluate_follow(
        follow.FollowOptions(**chosen, assets=assets), seeds, args.workers, args.videos
    )
    records = []
    with options.progress(len(seeds), "episode") as bar:
        for record in results:
            records.append(record)
            bar.set_postfix(successes=sum(one.success for one in records), refresh=False)
            bar.update()
    report = follow.FollowReport(sorted(records, key=lambda record: record.seed))
    settings = chosen | {"seed": args.seed, "assets": assets and str(assets)}
    options.report(args, report.document() | {"options": settings}, str(report))


def _photos(args: argparse.Namespace) -> None:
    cases = read_cases(args.cases)
    task = Task(cases[0].instruction, args.distance, args.camera_height)
    policy = load_policy(args.model, args.device)
    records = []
    with options.progress(len(cases), "case") as bar:
        for case in cases:
            records.append(score_case(policy, case, task.distance, task.camera_height))
            bar.update()
    report = PhotoReport(records)
    options.report(args, report.document(), str(report))
