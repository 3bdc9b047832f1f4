"""Plan from a 360° photo, image folder or video, and save what the policy saw. Needs no ROS.

examples:
  nav-wam predict street.jpg --instruction "follow the woman in the yellow jacket"
  nav-wam predict walk.mp4 --instruction "follow the man in the red top" --camera-height 1.6 --json
"""

import argparse
import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from PIL import Image

from nav_wam_ros.camera.recording import Recording
from nav_wam_ros.cli import options
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import TICK, Plan, Task
from nav_wam_ros.core.projection import Pixels, Projection, project
from nav_wam_ros.drawing.annotation import Annotation
from nav_wam_ros.drawing.mp4 import Mp4Writer
from nav_wam_ros.drawing.overlay import draw_overlay
from nav_wam_ros.drawing.top_down import draw_local
from nav_wam_ros.evaluation.photos import StepPolicy, look_at_photo
from nav_wam_ros.policies import load_policy

_PICTURE = Projection(width=1280)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("input", metavar="INPUT", help="a 2:1 photo, image folder or video")
    parser.add_argument("--instruction", required=True, metavar="TEXT", help="whom to follow")
    options.add_robot_options(parser)
    options.add_model_options(parser)
    options.add_output_options(parser)
    options.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    """Check the input, load the policy, plan for every frame and report."""
    task = Task(args.instruction, args.distance, args.camera_height)
    recording = Recording(args.input)
    photo = recording.kind == "photo"
    suffixes = (".jpg", ".jpeg", ".png") if photo else (".mp4",)
    output = options.output_path(args, f"{recording.path.stem}-plan", suffixes)
    if output.exists() and output.samefile(recording.path):
        raise NavWamError(f"{output} is the input: choose another --output")
    policy = load_policy(args.model, args.device)
    policy.reset(
        instruction=task.instruction, distance=task.distance, camera_height=task.camera_height
    )
    plans = (_photo if photo else _video)(policy, task, recording, output)
    document = {
        "input": str(recording.path),
        "instruction": task.instruction,
        "output": str(output),
        "frames": [_frame(index, plan) for index, plan in enumerate(plans)],
    }
    options.report(args, document, f"{_summary(plans)}\nSaved {output}")
    return 0


def _photo(policy: StepPolicy, task: Task, recording: Recording, output: Path) -> list[Plan]:
    (panorama,) = recording
    plan = look_at_photo(policy, panorama)
    Image.fromarray(_picture(panorama, task, plan)).save(output, quality=92)
    return [plan]


def _video(policy: StepPolicy, task: Task, recording: Recording, output: Path) -> list[Plan]:
    plans = []
    with Mp4Writer(output) as video, options.progress(recording.count, "frame") as bar:
        for panorama in recording:
            plans.append(policy.step(panorama))
            video.write(_picture(panorama, task, plans[-1]))
            bar.update()
        bar.total = bar.n
    return plans


def _picture(panorama: Pixels, task: Task, plan: Plan) -> Pixels:
    annotation = Annotation.of_plan(task, plan)
    overlay = draw_overlay(project(panorama, _PICTURE), annotation)
    return np.hstack([overlay, draw_local(annotation, len(overlay))])


def _frame(index: int, plan: Plan) -> dict[str, object]:
    return {
        "time": round(index * TICK, 3),
        "waypoints": plan.waypoints.astype(float).round(4).tolist(),
        "target": plan.target and {key: float(value) for key, value in asdict(plan.target).items()},
        "arrived": bool(plan.arrived),
    }


def _summary(plans: Sequence[Plan]) -> str:
    targets = [plan.target for plan in plans if plan.target]
    if not targets:
        return "Nobody in view fits the instruction."
    last = targets[-1]
    place = (
        f"{last.distance:.1f} m away, {abs(math.degrees(last.bearing)):.0f}° to the "
        f"{'left' if last.bearing > 0 else 'right'} (confidence {last.confidence:.2f})"
    )
    if len(plans) == 1:
        return f"The person is {place}."
    return f"The person was seen in {len(targets)} of {len(plans)} frames, last {place}."
