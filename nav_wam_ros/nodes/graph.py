"""The node graphs, described once for the launch files and for `nav-wam up`. No ROS is imported."""

import secrets
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import Field, asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.settings import ExecutorSettings, Settings
from nav_wam_ros.nodes.arguments import (
    check_names,
    parameter_rule,
    parse_settings,
    read_parameter_file,
)
from nav_wam_ros.nodes.settings import (
    DemoSettings,
    GraphSettings,
    LaunchSettings,
    ModelSettings,
    RobotSettings,
    SceneSettings,
    SourceSettings,
)
from nav_wam_ros.policies.locate import locate_model

NODES = ("capture", "simulator", "inference", "executor", "display")

CAPTURE, PACE, SIGHT, TICK_SERVICE = "views", "pace", "sight", "inference/tick"
"""The names between our nodes. Each graph moves them under a random prefix of its own."""

LIVE_DEFAULTS = {"max_speed": "0.5"}

RECORDED_DEFAULTS = {"sensor_timeout": "2", "plan_timeout": "2"}
"""A recording moves nothing, and decoding it may share a small machine with the model."""

LOCAL_DEFAULTS = {"start_timeout": "1800"}
"""A local model may have to be downloaded, and a failure to load it ends the graph."""


@dataclass(frozen=True)
class Process:
    """One node of a graph, and the command line that runs it."""

    name: str
    command: tuple[str, ...]


def follow_person(texts: Mapping[str, str], demo: DemoSettings | None = None) -> list[Process]:
    """The source, executor and display, with inference and RViz where they are asked for."""
    launch, graph = parse_settings(LaunchSettings, texts), parse_settings(GraphSettings, texts)
    source, robot = parse_settings(SourceSettings, texts), parse_settings(RobotSettings, texts)
    scene, model = parse_settings(SceneSettings, texts), parse_settings(ModelSettings, texts)
    local = graph.inference == "local"
    defaults = LIVE_DEFAULTS if source.live else {} if source.simulated else RECORDED_DEFAULTS
    defaults = defaults | LOCAL_DEFAULTS if local else defaults
    executor = parse_settings(ExecutorSettings, {**defaults, **texts})
    if "instruction" in texts:
        executor.task(robot.instruction)
    if source.simulated:
        executor = _fit_to_scene(executor, scene)
    elif not source.live:
        _check_recording(source.source)

    prefix = f"graph_{secrets.token_hex(4)}"
    remaps = [f"{name}:={prefix}/{name}" for name in (CAPTURE, PACE, SIGHT)]
    remaps += [f"{TICK_SERVICE}:={f'{prefix}/{TICK_SERVICE}' if local else graph.server}"]
    remaps += ["/clock:=sim/clock"] if source.simulated else []
    processes = [
        _node("executor", launch, remaps, source, robot, executor),
        _node("simulator", launch, remaps, scene, demo or DemoSettings())
        if source.simulated
        else _node("capture", launch, remaps, source),
        _node("display", launch, remaps),
    ]
    if graph.rviz:
        processes.append(_rviz(launch, remaps, source.simulated))
    if local:
        locate_model(model.model)
        processes.append(_node("inference", launch, remaps, model))
    return processes


def inference_server(texts: Mapping[str, str]) -> list[Process]:
    """The inference node alone, for graphs with `inference:=remote`."""
    model = parse_settings(ModelSettings, texts)
    locate_model(model.model)
    return [_node("inference", parse_settings(LaunchSettings, texts), [], model)]


@dataclass(frozen=True)
class Graph:
    """A launch file: the groups of settings that are its arguments, and what it starts."""

    groups: tuple[type[Settings], ...]
    build: Callable[[Mapping[str, str]], list[Process]]

    @property
    def arguments(self) -> dict[str, "Field[Any]"]:
        """The declaration of each argument, by name."""
        return {field.name: field for group in self.groups for field in fields(group)}

    def help(self, name: str) -> str:
        """One line on an argument, with its default."""
        field = self.arguments[name]
        default = f"{field.default:g}" if isinstance(field.default, float) else str(field.default)
        return str(field.metadata["description"]) + (f" [{default.lower()}]" if default else "")

    def describe(self, arguments: Mapping[str, str]) -> list[Process]:
        """The processes to start. Whatever can be checked before they start is checked here."""
        check_names(arguments, self.arguments)
        launch = parse_settings(LaunchSettings, arguments)
        namespace = _namespace(launch).rstrip("/")
        if not launch.params_file:
            return self.build(arguments)
        path = Path(launch.params_file).expanduser().resolve()
        parameters = read_parameter_file(path, [f"{namespace}/{node}" for node in NODES])
        # One file may serve the robot and the inference server.
        known = GRAPHS["follow_person"].arguments.keys() - {"namespace", "params_file"}
        check_names(parameters, sorted(known), f"parameter in {path}")
        return self.build({**parameters, **arguments})


GRAPHS = {
    "follow_person": Graph(
        (
            SourceSettings,
            RobotSettings,
            GraphSettings,
            ModelSettings,
            LaunchSettings,
            SceneSettings,
            ExecutorSettings,
        ),
        follow_person,
    ),
    "inference_server": Graph((ModelSettings, LaunchSettings), inference_server),
}


def _check_recording(path: str) -> None:
    from nav_wam_ros.camera.recording import Recording

    if not path or not Path(path).expanduser().exists():
        raise NavWamError(
            f"source must be sim, topic, or the path of a video, image folder or photo; "
            f"{path!r} is none of these (looked for {Path(path).expanduser().resolve()})"
        )
    Recording(path)


def _fit_to_scene(executor: ExecutorSettings, scene: SceneSettings) -> ExecutorSettings:
    """The simulated robot has the episode's camera height, and takes one command a tick."""
    return replace(
        executor,
        camera_height=scene.episode().camera_height,
        command_rate=ExecutorSettings.command_rate,
    )


def _namespace(launch: LaunchSettings) -> str:
    return "/" + launch.namespace.strip("/")


def _ros_arguments(
    launch: LaunchSettings, remaps: list[str], parameters: Mapping[str, object]
) -> list[str]:
    words = ["--ros-args"]
    for remap in ([f"__ns:={_namespace(launch)}"] if launch.namespace else []) + remaps:
        words += ["-r", remap]
    for name, value in {"use_sim_time": launch.use_sim_time, **parameters}.items():
        words += ["-p", parameter_rule(name, value)]
    return words


def _node(name: str, launch: LaunchSettings, remaps: list[str], *groups: Settings) -> Process:
    changed = {
        key: value
        for group in groups
        for key, value in asdict(group).items()
        if value != getattr(type(group), key)
    }
    program = (sys.executable, "-m", "nav_wam_ros.nodes", name)
    return Process(name, (*program, *_ros_arguments(launch, remaps, changed)))


def _rviz(launch: LaunchSettings, remaps: list[str], simulated: bool) -> Process:
    from ament_index_python import get_package_share_directory

    if not (program := shutil.which("rviz2")):
        raise NavWamError("rviz:=true needs rviz2, which is not installed")
    config = Path(get_package_share_directory("nav_wam_ros"), "config", "follow_person.rviz")
    arguments = _ros_arguments(launch, remaps, {"use_sim_time": simulated or launch.use_sim_time})
    return Process("rviz", (program, "-d", str(config), *arguments))
