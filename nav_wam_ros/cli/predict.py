"""Plan from a photo, image folder or video, and save what the policy saw. Needs no ROS.

examples:
  nav-wam predict street.jpg --instruction "follow the woman in the yellow jacket"
  nav-wam predict walk.mp4 --instruction "follow the man in the red top" --camera-height 1.6 --json
  nav-wam predict hall.jpg --instruction "turn left and stop at the red sofa"
  nav-wam predict hall.jpg --goal door.jpg --foresight
  nav-wam predict webcam.mp4 --hfov 70 --route routes/kitchen
"""

import argparse
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np
from PIL import Image

from nav_wam_ros.camera.images import real_path
from nav_wam_ros.camera.photos import decode_photo, read_encoded_photo
from nav_wam_ros.camera.recording import Recording
from nav_wam_ros.camera.route import read_route
from nav_wam_ros.camera.settings import CameraSettings
from nav_wam_ros.camera.stitch import check_stitched
from nav_wam_ros.camera.viewfinder import Viewfinder
from nav_wam_ros.cli import options
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import TICK, AnyTask, Interpreter, Landmark, PhotoTask, Place, Plan, Task
from nav_wam_ros.core.projection import Pixels, Projection, is_two_to_one, project, unproject
from nav_wam_ros.core.reproject import paste
from nav_wam_ros.drawing.mp4 import Mp4Writer
from nav_wam_ros.drawing.prediction import draw_prediction
from nav_wam_ros.evaluation.stepping import DEFAULT_HFOV, FramePolicy, first_sighting
from nav_wam_ros.policies import load_policy

_PICTURE = Projection(width=1280)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("input", metavar="INPUT", help="a photo, image folder or video")
    goal = parser.add_mutually_exclusive_group(required=True)
    goal.add_argument("--instruction", metavar="TEXT", help="whom to follow, or directions")
    goal.add_argument("--goal", metavar="FILE", help="a photo taken at the place to drive to")
    goal.add_argument("--route", metavar="DIR", help="a folder of numbered images to drive along")
    lens = parser.add_mutually_exclusive_group()
    lens.add_argument(
        "--fisheye",
        nargs="?",
        const="",
        metavar="CALIBRATION",
        help="INPUT is an X4's dual fisheye; a file may give its lenses' factory string",
    )
    options.add_hfov_option(
        lens,
        "INPUT is from an ordinary camera that sees this far across "
        f"(with --goal or --route, frames that are not 2:1 are taken as {DEFAULT_HFOV:g})",
    )
    parser.add_argument("--foresight", action="store_true", help="draw the views that it expects")
    options.add_robot_options(parser)
    options.add_model_options(parser, None)
    options.add_output_options(parser)
    options.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    """Check the input, load the policy, plan for every frame and report."""
    task, about = _task(args)
    following = isinstance(task, Task)
    any_shape = args.fisheye is None and (not following or args.hfov is not None)
    recording = Recording(args.input, any_shape=any_shape)
    frames = _frames(recording, args.fisheye)
    photo = recording.kind == "photo"
    suffixes = (".jpg", ".jpeg", ".png") if photo else (".mp4",)
    output = options.output_path(args, f"{recording.path.stem}-plan", suffixes)
    _check_output(output, recording, args)
    model = options.model_for(args, "unitrack" if following else "uninav")
    wishes = {"foresight": True} if args.foresight else {}
    policy = cast(FramePolicy, load_policy(model, args.device, runtime=args.runtime, **wishes))
    if isinstance(task, Task) and isinstance(policy, Interpreter):
        task = policy.understand(task)
    policy.start(task)
    planner = _Planner(policy, task, args.hfov, args.foresight)
    plans = (
        planner.photo(next(frames), output)
        if photo
        else planner.video(frames, recording.count, output)
    )
    entries = [_frame(index, plan) for index, plan in enumerate(plans)]
    document = {"input": str(recording.path), **about, "output": str(output), "frames": entries}
    options.report(args, document, f"{_summary(task, plans)}\nSaved {output}")
    return 0


def _task(args: argparse.Namespace) -> tuple[AnyTask, dict[str, str]]:
    """The task, and its entry in the report."""
    if args.instruction is not None:
        if args.foresight:
            raise NavWamError("--foresight needs --goal or --route")
        task = Task(args.instruction, args.distance, args.camera_height)
        return task, {"instruction": task.instruction}
    if args.goal is not None:
        photos = (read_encoded_photo(args.goal),)
        return PhotoTask(photos, args.camera_height), {"goal": str(real_path(args.goal))}
    about = {"route": str(real_path(args.route))}
    return PhotoTask(read_route(args.route), args.camera_height), about


def _frames(recording: Recording, calibration: str | None) -> Iterator[Pixels]:
    """Those of `recording`, stitched if there is a `calibration`. An empty one is the nominal."""
    if calibration is None:
        if is_two_to_one(*recording.first.shape[1::-1]):
            check_stitched(recording.first)
        return iter(recording)
    viewfinder = Viewfinder(CameraSettings(fisheye=True, calibration=calibration), Projection())
    return (unproject(viewfinder(frame)) for frame in recording)


def _check_output(output: Path, recording: Recording, args: argparse.Namespace) -> None:
    goals = [real_path(args.goal)] if args.goal is not None else []
    if output.exists() and any(map(output.samefile, (recording.path, *goals))):
        raise NavWamError(f"{output} is the input: choose another --output")
    in_route = args.route is not None and output.parent == real_path(args.route)
    if in_route and recording.kind == "photo":
        raise NavWamError(f"{output} would become part of the route: choose another --output")


@dataclass(frozen=True)
class _Planner:
    policy: FramePolicy
    task: AnyTask
    hfov: float | None
    foresight: bool

    def photo(self, frame: Pixels, output: Path) -> list[Plan]:
        plan = first_sighting(lambda: self._step(frame))
        Image.fromarray(self._picture(frame, plan)).save(output, quality=92)
        return [plan]

    def video(self, frames: Iterator[Pixels], count: int | None, output: Path) -> list[Plan]:
        plans = []
        with Mp4Writer(output) as video, options.progress(count, "frame") as bar:
            for frame in frames:
                plan = self._step(frame)
                video.write(self._picture(frame, plan))
                plans.append(replace(plan, foresight=None))
                bar.update()
            bar.total = bar.n
        return plans

    def _hfov(self, frame: Pixels) -> float | None:
        return self.hfov or (None if is_two_to_one(*frame.shape[1::-1]) else DEFAULT_HFOV)

    def _step(self, frame: Pixels) -> Plan:
        if (hfov := self._hfov(frame)) is None:
            return self.policy.step(frame)
        if not isinstance(self.task, PhotoTask):
            return self.policy.step(unproject(paste(frame, math.radians(hfov), Projection())))
        return self.policy.step(frame, hfov=hfov)

    def _picture(self, frame: Pixels, plan: Plan) -> Pixels:
        hfov, goal = self._hfov(frame), None
        strip = paste(frame, math.radians(hfov), _PICTURE) if hfov else project(frame, _PICTURE)
        if isinstance(self.task, PhotoTask):
            ahead = plan.target.keyframe + 1 if isinstance(plan.target, Place) else 0
            goal = decode_photo(self.task.photos[min(ahead, len(self.task.photos) - 1)])
        return draw_prediction(strip, self.task, plan, goal, self.foresight)


def _frame(index: int, plan: Plan) -> dict[str, object]:
    fields = asdict(plan.target) if plan.target else {}
    target = {key: np.asarray(value).item() for key, value in fields.items()}
    return {
        "time": round(index * TICK, 3),
        "waypoints": plan.waypoints.astype(float).round(4).tolist(),
        "target": target or None,
        "arrived": bool(plan.arrived),
        "doubt": plan.doubt.text if plan.doubt else None,
    }


def _summary(task: AnyTask, plans: Sequence[Plan]) -> str:
    route = isinstance(task, PhotoTask) and len(task.photos) > 1
    what = "person" if isinstance(task, Task) else "next keyframe" if route else "goal"
    targets = [plan.target for plan in plans if plan.target]
    if not targets and (doubt := plans[-1].doubt):
        return f"{doubt.text[0].upper()}{doubt.text[1:]}."
    if not targets and not isinstance(task, PhotoTask):
        return (
            "Nobody in view fits the instruction."
            if isinstance(task, Task)
            else "Nothing is in view."
        )
    if not targets:
        return f"Nothing in view matches the {'route' if route else 'goal photo'}."
    last = targets[-1]
    what = last.name or "way to turn" if isinstance(last, Landmark) else what
    place = f"{last.distance:.1f} m away, {_side(last.bearing)}"
    if isinstance(last, Place):
        place += f", facing {_side(last.heading)}"
    place += f" (confidence {last.confidence:.2f})."
    if isinstance(last, Place):
        place += f" The robot is at keyframe {last.keyframe}." * route
        place += " It has arrived." * bool(plans[-1].arrived)
    if len(plans) == 1:
        return f"The {what} is {place}"
    return f"The {what} was seen in {len(targets)} of {len(plans)} frames, last {place}"


def _side(angle: float) -> str:
    return f"{abs(math.degrees(angle)):.0f}° to the {'left' if angle > 0 else 'right'}"
