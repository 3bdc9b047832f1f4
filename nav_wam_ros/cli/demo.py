"""Run one simulated episode of any task, print the outcome and save a video.

It runs the robot's own nodes, on this machine only and in a ROS domain of their own. Where there
is no ROS, it runs the same executor logic in a plain loop. The exit status is 0 if the episode
ran to its end, whatever the outcome.
"""

import argparse
import json
import os
import sys
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from nav_wam_ros.cli import options
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.parsing import parse_settings
from nav_wam_ros.core.plan import TICK, PhotoTask
from nav_wam_ros.core.status import describe
from nav_wam_ros.drawing.mp4 import Mp4Writer
from nav_wam_ros.evaluation.drivers import PolicyDriver, goal_for, open_driver
from nav_wam_ros.evaluation.episode import Film, Moment, run_episode
from nav_wam_ros.evaluation.place_episode import run_place_episode
from nav_wam_ros.nodes.environment import free_domain, isolated_environment
from nav_wam_ros.nodes.graph import (
    IMAGE_GOAL_DEFAULTS,
    follow_person,
    image_goal_nav,
    instruction_nav,
)
from nav_wam_ros.nodes.settings import DemoReport, DemoSettings, SceneSettings
from nav_wam_ros.nodes.supervisor import has_ros, run_graph
from nav_wam_ros.policies import load_policy
from nav_wam_ros.sim.follow import FollowEpisode

_GRAPHS = {"follow": follow_person, "image-goal": image_goal_nav, "instruction": instruction_nav}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", nargs="?", choices=_GRAPHS, default="follow")
    parser.add_argument(
        "--seed",
        type=options.at_least(0),
        help=f"the episode (default: {SceneSettings.seed}, "
        f"or {IMAGE_GOAL_DEFAULTS['seed']} for image-goal)",
    )
    parser.add_argument(
        "--setting", choices=("single", "crowd"), help="for follow (default: single)"
    )
    parser.add_argument("--assets", default="", help="a folder of avatars, backdrops and textures")
    options.add_model_options(parser, None)
    options.add_output_options(parser)
    options.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    video = options.output_path(args, "nav-wam-demo", (".mp4",))
    if not os.access(video.parent, os.W_OK):
        raise NavWamError(f"cannot write to {video.parent}: choose another --output")
    following, by_photo = args.task == "follow", args.task == "image-goal"
    if args.setting and not following:
        raise NavWamError(f"--setting is for demo follow, not for demo {args.task}")
    if args.seed is None:
        args.seed = int(IMAGE_GOAL_DEFAULTS["seed"]) if by_photo else SceneSettings.seed
    texts = {name: str(getattr(args, name)) for name in ("seed", "assets", "device", "runtime")}
    texts["model"] = options.model_for(args, "uninav" if by_photo else "unitrack")
    texts["scene"] = (
        (args.setting or SceneSettings.scene) if following else args.task.replace("-", "_")
    )
    ros = has_ros()
    report = _run_nodes(args.task, texts, video) if ros else _run_loop(texts, video)
    if report is None:
        return 1
    saved = str(video) if video.exists() else None
    lines = [
        f"{'goal' if by_photo else 'instruction'}: {report.instruction}",
        f"outcome: {report.outcome} after {report.seconds:.0f} s"
        + (f" ({report.aborted})" if report.aborted else ""),
        f"video: {saved or 'none'}",
    ]
    document = {"success": report.outcome == "success", **asdict(report)}
    options.report(
        args, document | {"seed": args.seed, "ros": ros, "video": saved}, "\n".join(lines)
    )
    return 0


def _run_nodes(task: str, texts: dict[str, str], video: Path) -> DemoReport | None:
    """None if a node failed, which has then said why."""
    domain = free_domain()
    with TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        processes = _GRAPHS[task](
            {**texts, "namespace": f"demo_{os.getpid()}"}, DemoSettings(str(report), str(video))
        )
        environment = {"RCUTILS_CONSOLE_OUTPUT_FORMAT": "{message}", **isolated_environment(domain)}
        if run_graph(processes, environment):
            return None
        if not report.exists():
            raise KeyboardInterrupt
        return DemoReport(**json.loads(report.read_text()))


def _run_loop(texts: dict[str, str], video: Path) -> DemoReport:
    print("nav-wam: ROS 2 is not available, so the demo runs as a plain loop", file=sys.stderr)
    scene = parse_settings(SceneSettings, texts)
    episode = scene.episode()
    policy = load_policy(texts["model"], texts["device"], runtime=texts["runtime"])
    told = (
        () if isinstance(episode, FollowEpisode) else goal_for(episode, policy, scene.asset_folder)
    )
    ticks = None if told else round(episode.duration / TICK)
    with (
        open_driver(episode, policy, assets=scene.asset_folder) as driver,
        Mp4Writer(video) as writer,
        tqdm(total=ticks, unit="tick", disable=None) as bar,
    ):
        film = Film(writer)

        def watch(moment: Moment) -> None:
            foresight = driver.foresight() if isinstance(driver, PolicyDriver) else None
            film.add(replace(moment, foresight=foresight))
            bar.update()

        if isinstance(episode, FollowEpisode):
            one = run_episode(episode, driver, watch)
            return DemoReport(one.instruction, one.outcome, one.ticks * TICK, one.aborted)
        record = run_place_episode(episode, driver, told, watch)
    goal = told if isinstance(told, str) else describe(PhotoTask(told))
    return DemoReport(goal, record.outcome, record.ticks * TICK, record.aborted)
