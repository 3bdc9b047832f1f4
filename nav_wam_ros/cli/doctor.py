"""Check the camera, ROS, the models, the GPU and the base, and save the four views. Nothing moves.

It takes the arguments of the launch files, with source:=x4 by default. Stop the graph first.

examples:
  nav-wam doctor
  nav-wam doctor camera_yaw:=180 upside_down:=true --output views.png
  nav-wam doctor params_file:=robot.yaml
"""

import argparse
from collections.abc import Iterator, Mapping
from dataclasses import asdict

from PIL import Image

from nav_wam_ros.camera.recording import Recording
from nav_wam_ros.camera.settings import CameraSettings
from nav_wam_ros.camera.viewfinder import Viewfinder
from nav_wam_ros.cli import options
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.parsing import parse_settings
from nav_wam_ros.core.projection import Strip
from nav_wam_ros.doctor.camera import check_x4
from nav_wam_ros.doctor.finding import Finding
from nav_wam_ros.doctor.models import check_gpu, check_model
from nav_wam_ros.drawing.views import draw_views
from nav_wam_ros.nodes import settings
from nav_wam_ros.nodes.arguments import split_arguments
from nav_wam_ros.nodes.commands import full_namespace
from nav_wam_ros.nodes.graph import GRAPHS, check_source
from nav_wam_ros.nodes.supervisor import has_ros
from nav_wam_ros.nodes.wiring import TopicSettings

_ADVICE = (
    "Whatever stands ahead of the robot must be at 0 in FRONT, upright. "
    "If it is at another number, subtract that from camera_yaw."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("arguments", nargs="*", metavar="name:=value", help="see nav-wam up --help")
    options.add_output_options(parser)
    options.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    """Print each finding as it is made. The status is 1 if a check failed."""
    texts = {"source": "x4", **GRAPHS["follow_person"].texts(split_arguments(args.arguments))}
    output = options.output_path(args, "views", (".jpg", ".jpeg", ".png"))
    visit, findings = _Visit(texts), []
    for finding in visit.findings():
        findings.append(finding)
        if not args.json:
            print(finding, flush=True)
    well = all(finding.status != "failed" for finding in findings)
    text = "\nAll is well." if well else "\nFix what FAILED, and run this again."
    if visit.strip:
        Image.fromarray(draw_views(visit.strip)).save(output, quality=92)
        text += f"\nSaved {output}\n{_ADVICE}"
    picture = str(output) if visit.strip else None
    options.report(args, {"ok": well, "checks": [*map(asdict, findings)], "picture": picture}, text)
    return 0 if well else 1


class _Visit:
    """Bad arguments are refused on construction. `strip` holds the views, once there are any."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._source = parse_settings(settings.SourceSettings, texts)
        self._model = parse_settings(settings.ModelSettings, texts)
        self._robot = parse_settings(settings.RobotSettings, texts)
        self._topics = parse_settings(TopicSettings, texts)
        self._remote = parse_settings(settings.GraphSettings, texts).inference == "remote"
        self._namespace = full_namespace(parse_settings(settings.LaunchSettings, texts))
        camera = parse_settings(CameraSettings, texts)
        if self._source.simulated:
            raise NavWamError("the simulator has no camera or base to check: run `nav-wam demo`")
        check_source(self._source, camera)
        self._viewfinder = Viewfinder(camera)
        self.strip: Strip | None = None

    def findings(self) -> Iterator[Finding]:
        if self._source.x4:
            found, self.strip = check_x4(self._source.source, self._viewfinder)
            yield from found
        elif not self._source.live:
            recording = Recording(self._source.source)
            self.strip = self._viewfinder(recording.first)
            yield Finding("pictures", "ok", f"from {recording.path}")
        if self._remote:
            yield Finding("model", "skipped", "it runs on the inference server")
        else:
            names = dict.fromkeys([self._model.model, *settings.DEFAULT_MODELS.values()])
            yield from map(check_model, names)
            yield check_gpu(self._model.device)
        if has_ros():
            yield from self._ros_findings()
        else:
            fix = "source ROS 2 and the workspace's install/setup.bash, or use scripts/run"
            yield Finding("ros", "failed", "rclpy or the built package is missing", fix)

    def _ros_findings(self) -> Iterator[Finding]:
        from nav_wam_ros.doctor.robot import check_base, check_odometry, check_topic
        from nav_wam_ros.nodes.probe import middleware, probe

        yield Finding("ros", "ok", middleware())
        if not self._source.live:
            yield Finding("base", "skipped", "a recording moves no robot")
            return
        viewfinder = None if self._source.x4 else self._viewfinder
        heard = probe(self._namespace, viewfinder, self._topics.remaps)
        if not self._source.x4:
            self.strip = heard.strip
            yield check_topic(heard)
        yield check_odometry(heard)
        yield check_base(heard, self._robot)
