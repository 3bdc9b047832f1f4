"""The node graphs, described once for the launch files and for `nav-wam up`. No ROS is imported."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from nav_wam_ros.camera.settings import CameraSettings, X4Settings
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.settings import ExecutorSettings, Settings
from nav_wam_ros.nodes.arguments import check_names, parse_settings, read_parameter_file
from nav_wam_ros.nodes.commands import Process, full_namespace, node_process, rviz_process
from nav_wam_ros.nodes.settings import (
    DEFAULT_MODELS,
    GOAL_FILE,
    DemoSettings,
    GraphSettings,
    LaunchSettings,
    ModelSettings,
    RobotSettings,
    SceneSettings,
    SimulatorSettings,
    SourceSettings,
)
from nav_wam_ros.policies.locate import locate_model

NODES = ("capture", "simulator", "inference", "executor", "display")

CAPTURE, PACE, SIGHT, TICK_SERVICE = "views", "pace", "sight", "inference/tick"
"""The names between our nodes. Each graph moves them under a random prefix of its own."""

PREFIX = "graph_"
PREPARE_SUFFIX = "/prepare"
"""The service that takes goals lies under the one that takes images, wherever that is moved."""

IMAGE_GOAL_DEFAULTS = {"model": DEFAULT_MODELS["uninav"], "scene": "image_goal", "seed": "5"}
"""Seed 5 is a drive of 3.6 m that the shipped model manages. It fails at seed 0."""

LIVE_DEFAULTS = {"max_speed": "0.5"}

RECORDED_DEFAULTS = {"sensor_timeout": "2", "plan_timeout": "2"}
"""A recording moves nothing, and decoding it may share a small machine with the model."""

LOCAL_DEFAULTS = {"start_timeout": "1800"}
"""A local model may have to be downloaded, and a failure to load it ends the graph."""


def follow_person(texts: Mapping[str, str], demo: DemoSettings | None = None) -> list[Process]:
    """The graph that starts with the model for people. A simulated person is followed at once."""
    return _robot_graph("follow_person", texts, demo)


def image_goal_nav(texts: Mapping[str, str], demo: DemoSettings | None = None) -> list[Process]:
    """The graph that starts with the model for photos. Only a `demo` sends the scene's goal."""
    return _robot_graph("image_goal_nav", {**IMAGE_GOAL_DEFAULTS, **texts}, demo)


def _robot_graph(name: str, texts: Mapping[str, str], demo: DemoSettings | None) -> list[Process]:
    """The source, executor and display, with inference and RViz where they are asked for."""
    launch, graph = parse_settings(LaunchSettings, texts), parse_settings(GraphSettings, texts)
    source, robot = parse_settings(SourceSettings, texts), parse_settings(RobotSettings, texts)
    scene, model = parse_settings(SceneSettings, texts), parse_settings(ModelSettings, texts)
    camera, x4 = parse_settings(CameraSettings, texts), parse_settings(X4Settings, texts)
    local = graph.inference == "local"
    defaults = LIVE_DEFAULTS if source.live else {} if source.simulated else RECORDED_DEFAULTS
    defaults = defaults | LOCAL_DEFAULTS if local else defaults
    executor = parse_settings(ExecutorSettings, {**defaults, **texts})
    if "instruction" in texts:
        executor.task(robot.instruction)
    _check_files(robot, makes_goal_file=source.simulated and not scene.has_people)
    if source.simulated:
        executor = _fit_to_scene(executor, scene)
    else:
        check_source(source, camera)

    prefix = PREFIX + secrets.token_hex(4)
    remaps = [f"{topic}:={prefix}/{topic}" for topic in (CAPTURE, PACE, SIGHT)]
    remaps += [f"{TICK_SERVICE}:={f'{prefix}/{TICK_SERVICE}' if local else graph.server}"]
    remaps += ["/clock:=sim/clock"] if source.simulated else []
    simulator = SimulatorSettings(
        send_goal=bool(demo) or (name == "follow_person" and scene.has_people),
        stamped=robot.enable_stamped_cmd_vel,
    )
    processes = [
        node_process("executor", launch, remaps, source, robot, executor),
        node_process("simulator", launch, remaps, scene, simulator, demo or DemoSettings())
        if source.simulated
        else node_process("capture", launch, remaps, source, camera, x4),
        node_process("display", launch, remaps),
    ]
    if graph.rviz:
        processes.append(rviz_process(name, launch, remaps, source.simulated))
    if local:
        locate_model(model.model)
        processes.append(node_process("inference", launch, remaps, model))
    return processes


def inference_server(texts: Mapping[str, str]) -> list[Process]:
    """The inference node alone, for graphs with `inference:=remote`."""
    model = parse_settings(ModelSettings, texts)
    locate_model(model.model)
    return [node_process("inference", parse_settings(LaunchSettings, texts), [], model)]


@dataclass(frozen=True)
class Graph:
    """A launch file: the groups of settings that are its arguments, and what it starts."""

    groups: tuple[type[Settings], ...]
    build: Callable[[Mapping[str, str]], list[Process]]
    defaults: Mapping[str, str] = field(default_factory=dict)

    @property
    def arguments(self) -> dict[str, "Field[Any]"]:
        """The declaration of each argument, by name."""
        return {one.name: one for group in self.groups for one in fields(group)}

    def help(self, name: str) -> str:
        """One line on an argument, with its default."""
        declared = self.arguments[name]
        value = self.defaults.get(name, declared.default)
        default = f"{value:g}" if isinstance(value, float) else str(value).lower()
        return str(declared.metadata["description"]) + (f" [{default}]" if default else "")

    def describe(self, arguments: Mapping[str, str]) -> list[Process]:
        """The processes to start. Whatever can be checked before they start is checked here."""
        return self.build(self.texts(arguments))

    def texts(self, arguments: Mapping[str, str]) -> Mapping[str, str]:
        """`arguments`, and what their `params_file` adds."""
        check_names(arguments, self.arguments)
        launch = parse_settings(LaunchSettings, arguments)
        namespace = full_namespace(launch).rstrip("/")
        if not launch.params_file:
            return arguments
        path = Path(launch.params_file).expanduser().resolve()
        parameters = read_parameter_file(path, [f"{namespace}/{node}" for node in NODES])
        # One file may serve the robot and the inference server.
        known = GRAPHS["follow_person"].arguments.keys() - {"namespace", "params_file"}
        check_names(parameters, sorted(known), f"parameter in {path}")
        return {**parameters, **arguments}


_ROBOT_GROUPS = (
    SourceSettings,
    RobotSettings,
    GraphSettings,
    ModelSettings,
    LaunchSettings,
    SceneSettings,
    ExecutorSettings,
    CameraSettings,
    X4Settings,
)

GRAPHS = {
    "follow_person": Graph(_ROBOT_GROUPS, follow_person),
    "image_goal_nav": Graph(_ROBOT_GROUPS, image_goal_nav, IMAGE_GOAL_DEFAULTS),
    "inference_server": Graph((ModelSettings, LaunchSettings), inference_server),
}


def _check_files(robot: RobotSettings, makes_goal_file: bool) -> None:
    if not (robot.image_path or robot.route_path):
        return
    from nav_wam_ros.camera.images import real_path
    from nav_wam_ros.camera.photos import read_encoded_photo
    from nav_wam_ros.camera.route import route_files

    if robot.route_path:
        route_files(robot.route_path)
    elif not (makes_goal_file and real_path(robot.image_path) == real_path(GOAL_FILE)):
        read_encoded_photo(robot.image_path)


def check_source(source: SourceSettings, camera: CameraSettings) -> None:
    """Refuse a mask, a calibration or a recording that the capture node could not use."""
    from nav_wam_ros.camera.viewfinder import Viewfinder

    viewfinder, path = Viewfinder(camera), source.source
    if source.live:
        return
    from nav_wam_ros.camera.images import real_path
    from nav_wam_ros.camera.recording import Recording

    if not path or not Path(path).expanduser().exists():
        raise NavWamError(
            "source must be sim, x4, x4_webcam, x4_sdk, topic, or the path of a video, image "
            f"folder or photo; {path!r} is none of these (looked for {real_path(path)})"
        )
    viewfinder(Recording(path).first)


def _fit_to_scene(executor: ExecutorSettings, scene: SceneSettings) -> ExecutorSettings:
    """The simulated robot has the episode's camera height, and takes one command a tick."""
    return replace(
        executor,
        camera_height=scene.episode().camera_height,
        command_rate=ExecutorSettings.command_rate,
    )
