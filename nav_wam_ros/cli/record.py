"""Save a goal photo, a route or an episode from a running graph. Nothing is overwritten.

It only listens, so drive the robot as you like, by joystick or by a goal. A route gets a keyframe
every metre and in bends. An episode gets every view with its pose, for nav-wam import. Both need
odometry, and end with Ctrl-C.

examples:
  nav-wam record goal kitchen.jpg
  nav-wam record route routes/kitchen --namespace rover
  nav-wam record episode episodes/monday --instruction "follow the man in the red top"
"""

import argparse
import io
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path

from PIL import Image

from nav_wam_ros.camera.frames import View
from nav_wam_ros.camera.images import real_path
from nav_wam_ros.camera.route import RouteWriter, is_new_keyframe
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import TICK, Task
from nav_wam_ros.core.projection import Strip, unproject
from nav_wam_ros.data.episode import EpisodeWriter
from nav_wam_ros.nodes.commands import full_namespace
from nav_wam_ros.nodes.settings import LaunchSettings
from nav_wam_ros.nodes.supervisor import require_ros

MAX_GAP = 2.5
"""Metres between two views that follow each other, beyond which a route would have a hole."""

ODOMETRY_PATIENCE = 3.0

_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", choices=("goal", "route", "episode"), help="what to save")
    parser.add_argument("path", help="a new .jpg or .png file, or a new folder")
    parser.add_argument("--namespace", default="", help="the graph's namespace")
    parser.add_argument("--instruction", default="", help="for an episode: whom the driver follows")


def run(args: argparse.Namespace) -> int:
    namespace = full_namespace(LaunchSettings(namespace=args.namespace))
    require_ros()
    # Imported here, so that --help works without ROS.
    from nav_wam_ros.nodes.recorder import listen

    recording: GoalRecording | RouteRecording | EpisodeRecording
    if args.kind == "episode":
        recording = EpisodeRecording(real_path(args.path), args.instruction)
    elif args.instruction:
        raise NavWamError(f"a {args.kind} has no use for --instruction")
    else:
        recording = (GoalRecording if args.kind == "goal" else RouteRecording)(real_path(args.path))
    status = listen(namespace, recording.add)
    if saved := recording.finish():
        print(saved)
    elif not status:
        raise KeyboardInterrupt
    return status


class GoalRecording:
    """Saves the first view as a 2:1 panorama."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in _FORMATS:
            raise NavWamError(f"a goal is saved as {', '.join(_FORMATS)}, not as {path}")
        if path.exists():
            raise NavWamError(f"{path} exists, and is never overwritten: name a new file")
        self._path, self._saved = path, False

    def add(self, view: View) -> bool:
        """Take a view, and say whether more are wanted."""
        data = io.BytesIO()
        Image.fromarray(unproject(view.strip)).save(
            data, _FORMATS[self._path.suffix.lower()], quality=90
        )
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("xb") as file:
            file.write(data.getvalue())
        self._saved = True
        return False

    def finish(self) -> str | None:
        """What has been saved, if anything."""
        return f"saved the view as {self._path}" if self._saved else None


class _OdometryWatch:
    """Ends a recording that has gone without odometry for too long."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._blind_since: float | None = None

    def check(self, view: View) -> None:
        if view.pose is not None:
            self._blind_since = None
        elif self._blind_since is None:
            self._blind_since = self._clock()
        elif self._clock() - self._blind_since > ODOMETRY_PATIENCE:
            raise NavWamError(
                "no odometry is arriving, and each view is saved with its pose: "
                "publish nav_msgs/Odometry on odom, to a graph with source:=topic"
            )


class EpisodeRecording:
    """Saves every view."""

    def __init__(
        self, folder: Path, instruction: str, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._writer = EpisodeWriter(folder, instruction and Task(instruction).instruction)
        self._odometry = _OdometryWatch(clock)

    def add(self, view: View) -> bool:
        """Take a view, and say whether more are wanted."""
        self._odometry.check(view)
        writer = self._writer
        if writer.count or view.pose is not None:
            writer.add(unproject(view.strip), view.time, view.pose, view.camera_height)
            if writer.count == 1:
                height = f"with the camera {view.camera_height:g} m high"
                print(f"recording, {height}: drive now, and press Ctrl-C to end", file=sys.stderr)
            elif writer.count % round(60 / TICK) == 0:
                print(f"{writer.count * TICK / 60:.0f} min recorded", file=sys.stderr)
        return True

    def finish(self) -> str | None:
        """What has been saved, if anything."""
        count, folder = self._writer.count, self._writer.folder
        return f"saved {count} frames ({count * TICK:.0f} s) in {folder}" if count else None


class RouteRecording:
    """Saves keyframes as the robot moves, and the last view at the end."""

    def __init__(self, folder: Path, clock: Callable[[], float] = time.monotonic) -> None:
        self._made_folder = not folder.exists()
        self._writer, self._odometry = RouteWriter(folder), _OdometryWatch(clock)
        self._last: tuple[Strip, Array] | None = None

    def add(self, view: View) -> bool:
        """Take a view, and say whether more are wanted."""
        self._odometry.check(view)
        strip, pose = view.strip, view.pose
        if pose is None:
            return True
        if self._last and (gap := math.dist(pose[:2], self._last[1][:2])) > MAX_GAP:
            raise NavWamError(
                f"the robot is {gap:.1f} m from its last view, as views were lost or odometry "
                "jumped: the route ends before that"
            )
        self._last = None
        if is_new_keyframe(self._writer.last_pose, pose):
            self._save(strip, pose)
        self._last = strip, pose
        return True

    def finish(self) -> str | None:
        """Save the last view, and say what has been saved, if anything."""
        writer = self._writer
        if self._last and is_new_keyframe(writer.last_pose, self._last[1], final=True):
            self._save(*self._last)
        if writer.count:
            return f"saved {writer.count} keyframe{'s' * (writer.count > 1)} in {writer.folder}"
        if self._made_folder and not any(writer.folder.iterdir()):
            writer.folder.rmdir()
        return None

    def _save(self, strip: Strip, pose: Array) -> None:
        self._writer.add(unproject(strip), pose)
        index = self._writer.count - 1
        hint = "" if index else ": drive now, and press Ctrl-C at the end of the route"
        print(f"keyframe {index}{hint}", file=sys.stderr)
