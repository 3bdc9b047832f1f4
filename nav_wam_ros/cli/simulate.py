"""Record training clips in the simulator. Run it again to resume, or with more episodes to extend.

example:
  nav-wam simulate data/plain --episodes 150 --workers 2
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
    parser.add_argument("--episodes", type=at_least(1), default=100, help="default: %(default)s")
    parser.add_argument("--seed", type=at_least(0), default=0, help="default: %(default)s")
    parser.add_argument("--assets", type=Path, help="a folder of avatars, backdrops and textures")
    parser.add_argument("--workers", type=at_least(1), default=1, help="processes (default: 1)")
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    """Record the episodes that the dataset lacks."""
    from nav_wam_ros.data.simulate import record_episode

    if args.episodes > _EPISODES_PER_SEED:
        raise NavWamError(f"--episodes is limited to {_EPISODES_PER_SEED} for one seed")
    if args.assets and not args.assets.is_dir():
        raise NavWamError(f"there is no asset folder at {args.assets.resolve()}")
    open_for_writing(args.dataset, {"seed": args.seed, "assets": bool(args.assets)})
    first = args.seed * _EPISODES_PER_SEED
    episodes = range(first, first + args.episodes)
    work = partial(record_episode, args.dataset, args.assets)
    with progress(len(episodes), "episode") as bar:
        for _ in map_unordered(work, episodes, args.workers):
            bar.update()
    clips, folder = len(clip_files(args.dataset)), str(args.dataset.resolve())
    report(args, {"dataset": folder, "clips": clips}, f"{folder} has {clips} clips")
    return 0
