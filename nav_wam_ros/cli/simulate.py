"""Record clips in the simulator. Run it again to resume, or with more episodes to extend.

examples:
  nav-wam simulate data/plain --episodes 150 --workers 2
  nav-wam simulate data/goals --task image-goal --split test --episodes 30
"""

import argparse
from functools import partial
from pathlib import Path

from nav_wam_ros.cli.options import add_json_option, at_least, progress, report
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.data.dataset import clip_files, open_for_writing
from nav_wam_ros.evaluation.workers import map_unordered

_EPISODES_PER_SEED = 10**6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("dataset", type=Path, help="the folder to write")
    for flag, choices, meaning in (
        ("--task", ("follow", "image-goal"), "what the expert does"),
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
    from nav_wam_ros.data.drives import record_follow, record_image_goal
    from nav_wam_ros.data.simulate import record_episode

    if args.episodes > _EPISODES_PER_SEED:
        raise NavWamError(f"--episodes is limited to {_EPISODES_PER_SEED} for one seed")
    if args.assets and not args.assets.is_dir():
        raise NavWamError(f"there is no asset folder at {args.assets.resolve()}")
    source = {"seed": args.seed, "assets": bool(args.assets)}
    work = partial(record_episode, args.dataset, args.assets)
    # Training sets for following name neither, so that those of earlier releases resume.
    if (args.task, args.split) != ("follow", "train"):
        source |= {"task": args.task, "split": args.split}
        record = record_follow if args.task == "follow" else record_image_goal
        work = partial(record, args.dataset, args.assets, args.split)
    open_for_writing(args.dataset, source)
    first = args.seed * _EPISODES_PER_SEED
    episodes = range(first, first + args.episodes)
    with progress(len(episodes), "episode") as bar:
        for _ in map_unordered(work, episodes, args.workers):
            bar.update()
    clips, folder = len(clip_files(args.dataset)), str(args.dataset.resolve())
    report(args, {"dataset": folder, "clips": clips}, f"{folder} has {clips} clips")
    return 0
