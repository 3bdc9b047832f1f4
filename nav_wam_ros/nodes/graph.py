"""The node graphs, described once for the launch files and for `nav-wam up`. No ROS is imported."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from nav_wam_ros.camera.settings import CameraSettings, X4Settings
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.parsing import check_names, parse_settings
from nav_wam_ros.core.settings import ExecutorSettings, Settings
from nav_wam_ros.nodes.arguments import read_parameter_file
from nav_wam_ros.nodes.commands import Process, full_namespace, node_process, rviz_process
from nav_wam_ros.nodes.environment import localhost, lossy_link, shared_cores
from nav_wam_ros.nodes.settings import (
    DEFAULT_MODELS,
    GOAL_FILE,
    BitrateSettings,
    DemoSettings,
    GraphSettings,
    LaunchSettings,
    LinkSettings,
    ModelSettings,
    RobotSettings,
    SceneSettings,
    ServerSettings,
    SimulatorSettings,
    SourceSettings,
)
from nav_wam_ros.nodes.wiring import HandsetSettings, ScanSettings, TopicSettings
from nav_wam_ros.policies.locate import fingerprint, locate_model

NODES = ("capture", "simulator", "inference", "executor", "display")

CAPTURE, PACE, SIGHT, REPLIES = "views", "pace", "sight", "inference/replies"
"""The topics between our nodes. Each graph moves them under a random prefix of its own."""

PREFIX = "graph_"

QUERIES, PREPARE_SUFFIX = "inference/tick", "/prepare"
"""The inference node's topic for images. Its service for goals lies under it, wherever it is."""

RESTARTS = 5
"""How often a killed executor is replaced."""

IMAGE_GOAL_DEFAULTS = {"model": DEFAULT_MODELS["uninav"], "scene": "image_goal", "seed": "5"}
"""Seed 5 is a drive of 3.6 m that the shipped model manages. It fails at seed 0."""

INSTRUCTION_DEFAULTS = {"scene": "instruction"}

LIVE_DEFAULTS = {"max_speed": "0.5"}

RECORDED_DEFAULTS = {"sensor_timeout": "2", "plan_timeout": "2", "fault_timeout": "20"}
"""A recording moves nothing, and decoding it may share a small machine with the model."""

LOCAL_DEFAULTS = {"start_timeout": "1800"}
"""A local model may have to be downloaded, and a failure to load it ends the graph."""

REMOTE_DEFAULTS = {"max_bitrate": "1.3", "link_allowance": "0.2"}
"""With headers and what is sent again, that bitrate stays under 2 Mbit/s on a poor link."""


def follow_person(texts: Mapping[str, str], demo: DemoSettings | None = None) -> list[Process]:
    """The graph that starts with the model for people. A simulated person is followed at once."""
    return _robot_graph("follow_person", texts, demo)


def image_goal_nav(texts: Mapping[str, str], demo: DemoSettings | None = None) -> list[Process]:
    """The graph that starts with the model for photos. Only a `demo` sends the scene's goal."""
    return _robot_graph("image_goal_nav", texts, demo, IMAGE_GOAL_DEFAULTS)


def instruction_nav(texts: Mapping[str, str], demo: DemoSettings | None = None) -> list[Process]:
    """The graph whose `instruction` is a route. A simulated scene's own is obeyed at once."""
    return _robot_graph("instruction_nav", texts, demo, INSTRUCTION_DEFAULTS)


def _robot_graph(
    name: str, given: Mapping[str, str], demo: DemoSettings | None, own: Mapping[str, str] = {}
) -> list[Process]:
    """The source, executor and display, with inference and RViz where they are asked for."""
    texts = {**own, **given}
    launch, graph = parse_settings(LaunchSettings, texts), parse_settings(GraphSettings, texts)
    source, robot = parse_settings(SourceSettings, texts), parse_settings(RobotSettings, texts)
    scene, model = parse_settings(SceneSettings, texts), parse_settings(ModelSettings, texts)
    camera, x4 = parse_settings(CameraSettings, texts), parse_settings(X4Settings, texts)
    local = graph.inference == "local"
    defaults = LIVE_DEFAULTS if source.live else {} if source.simulated else RECORDED_DEFAULTS
    texts = {**defaults, **(LOCAL_DEFAULTS if local else REMOTE_DEFAULTS), **texts}
    executor = parse_settings(ExecutorSettings, texts)
    handset, scan = parse_settings(HandsetSettings, texts), parse_settings(ScanSettings, texts)
    topics, bitrate = parse_settings(TopicSettings, texts), parse_settings(BitrateSettings, texts)
    directions = name == "instruction_nav"
    if "instruction" in texts:
        (executor.directions if directions else executor.task)(robot.instruction)
    _check_files(robot, makes_goal_file=source.simulated and scene.scene == "image_goal")
    if source.simulated:
        executor = _fit_to_scene(executor, scene)
    else:
        check_source(source, camera)

    prefix = PREFIX + secrets.token_hex(4)
    private = (CAPTURE, PACE, SIGHT, REPLIES, *[QUERIES] * local)
    remaps = [f"{topic}:={prefix}/{topic}" for topic in private]
    remaps += ["/clock:=sim/clock"] if source.simulated else topics.remaps
    link = LinkSettings(
        server=QUERIES if local else graph.server,
        expected_model=fingerprint(model.model) if "model" in given and not local else "",
        directions=directions,
    )
    told = (
        scene.scene == "instruction" if directions else name == "follow_person" and scene.has_people
    )
    simulator = SimulatorSettings(
        send_goal=bool(demo) or told,
        stamped=robot.enable_stamped_cmd_vel,
    )
    # Only an executor that was told to use a remote server leaves this machine in a simulation.
    others = localhost() if source.simulated else {}
    groups = source, robot, executor, handset, scan

    def executor_process(life: int) -> Process:
        again = replace(link, restarted=life > 0)
        process = node_process("executor", launch, remaps, *groups, again)
        successor = executor_process(life + 1) if life < RESTARTS and not demo else None
        return replace(process.under(others if local else lossy_link()), successor=successor)

    processes = [
        node_process("simulator", launch, remaps, scene, simulator, demo or DemoSettings())
        if source.simulated
        else node_process("capture", launch, remaps, source, camera, x4, bitrate),
        node_process("display", launch, remaps),
    ]
    if graph.rviz:
        processes.append(
            rviz_process("follow_person" if directions else name, launch, remaps, source.simulated)
        )
    if local:
        locate_model(model.model)
        processes.append(node_process("inference", launch, remaps, model).under(shared_cores()))
    return [executor_process(0), *(process.under(others) for process in processes)]


def inference_server(texts: Mapping[str, str]) -> list[Process]:
    """The inference node alone, for graphs with `inference:=remote`."""
    model, server = parse_settings(ModelSettings, texts), parse_settings(ServerSettings, texts)
    locate_model(model.model)
    process = node_process("inference", parse_settings(LaunchSettings, texts), [], model, server)
    return [process.under(lossy_link() | shared_cores())]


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
        names = {name for graph in GRAPHS.values() for name in graph.arguments}
        known = names - {"namespace", "params_file"}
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
    TopicSettings,
    HandsetSettings,
    ScanSettings,
    BitrateSettings,
    CameraSettings,
    X4Settings,
)

GRAPHS = {
    "follow_person": Graph(_ROBOT_GROUPS, follow_person),
    "image_goal_nav": Graph(_ROBOT_GROUPS, image_goal_nav, IMAGE_GOAL_DEFAULTS),
    "instruction_nav": Graph(_ROBOT_GROUPS, instruction_nav, INSTRUCTION_DEFAULTS),
    "inference_server": Graph((ModelSettings, ServerSettings, LaunchSettings), inference_server),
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
            "source must be sim, x4, x4_webcam, x4_sdk, topic, or the path of a video, bag, "
            f"image folder or photo; {path!r} is none of these (looked for {real_path(path)})"
        )
    viewfinder(Recording(path).first)


def _fit_to_scene(executor: ExecutorSettings, scene: SceneSettings) -> ExecutorSettings:
    """The simulated robot has the episode's camera height, and takes one command a tick."""
    return replace(
        executor,
        camera_height=scene.episode().camera_height,
        command_rate=ExecutorSettings.command_rate,
    )
