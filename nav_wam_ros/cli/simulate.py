"""Record clips in the simulator. Run it again to resume, or with more episodes to extend.

examples:
  nav-wam simulate data/plain --episodes 150 --workers 2
  nav-wam simulate data/landmarks --task instruction --episodes 400
  nav-wam simulate data/goals --task image-goal --split test --episodes 30
  nav-wam simulate episodes/depot --task recording --episodes 14

Under accelerate launch or torchrun, the processes share the episodes.
"""

import argparse
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from nav_wam_ros.cli.options import add_json_option, at_least, progress, report
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.data.dataset import clip_files, open_for_writing
from nav_wam_ros.data.sources import find_routes
from nav_wam_ros.evaluation.workers import map_unordered

_EPISODES_PER_SEED = 10**6
_TASKS = ("follow", "instruction", "image-goal", "recording")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("dataset", type=Path, help="the folder to write")
    for flag, choices, meaning in (
        ("--task", _TASKS, "the last is for nav-wam import"),
        ("--split", ("train", "test"), "test is for nav-wam eval open-loop"),
    ):
        text = f"{meaning} (default: %(default)s)"
        parser.add_argument(flag, choices=choices, default=choices[0], help=text)
    parser.add_argument("--episodes", type=at_least(1), default=100, help="default: %(default)s")
    parser.add_argument("--seed", type=at_least(0), default=0, help="default: %(default)s")
    parser.add_argument("--assets", type=Path, help="a folder of avatars, backdrops and textures")
    parser.add_argument("--workers", type=at_least(1), default=1, help="processes (default: 1)")
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    """Record the episodes that the dataset lacks."""
    from nav_wam_ros.data.depot import record_depot
    from nav_wam_ros.data.drives import record_follow, record_image_goal
    from nav_wam_ros.data.simulate import record_episode
    from nav_wam_ros.data.stills import record_stills

    if args.episodes > _EPISODES_PER_SEED:
        raise NavWamError(f"--episodes is limited to {_EPISODES_PER_SEED} for one seed")
    if args.assets and not args.assets.is_dir():
        raise NavWamError(f"there is no asset folder at {args.assets.resolve()}")
    source = {"seed": args.seed, "assets": bool(args.assets)}
    work = partial(record_episode, args.dataset, args.assets)
    # Training sets for following name neither, so that those of earlier releases resume.
    if args.task == "instruction":
        if args.split != "train":
            raise NavWamError("--task instruction has no test split: use nav-wam eval instruction")
        source |= {"task": args.task}
        work = partial(record_stills, args.dataset, args.assets)
    elif (args.task, args.split) != ("follow", "train"):
        source |= {"task": args.task, "split": args.split}
        kinds = {"follow": record_follow, "image-goal": record_image_goal}
        record = kinds.get(args.task, record_depot)
        work = partial(record, args.dataset, args.assets, args.split)
    if args.task != "recording":
        open_for_writing(args.dataset, source)
    first = args.seed * _EPISODES_PER_SEED
    episodes: Sequence[int] = range(first, first + args.episodes)
    team = None
    if "WORLD_SIZE" in os.environ:
        from nav_wam_ros.training.team import Team

        team = Team("cpu")
        episodes = team.own(episodes)
    with progress(len(episodes), "episode") as bar:
        for _ in map_unordered(work, episodes, args.workers):
            bar.update()
    if team:
        team.part()
    if not team or team.leads:
        _report(args)
    return 0


def _report(args: argparse.Namespace) -> None:
    folder = args.dataset.resolve()
    if args.task == "recording":
        unit, count = "episodes", len(find_routes(folder))
    else:
        unit, count = "clips", len(clip_files(folder))
    report(args, {"dataset": str(folder), unit: count}, f"{folder} has {count} {unit}")
