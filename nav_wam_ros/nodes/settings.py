"""The settings of the graph and its nodes, besides the executor's own. No ROS is imported."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from nav_wam_ros.camera.x4.usb import SOURCES
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.settings import Settings, setting
from nav_wam_ros.policies import RUNTIMES
from nav_wam_ros.policies.locate import Family

if TYPE_CHECKING:
    from nav_wam_ros.sim.follow import FollowEpisode
    from nav_wam_ros.sim.image_goal import ImageGoalEpisode
    from nav_wam_ros.sim.instruction import InstructionEpisode

DEFAULT_MODELS: dict[Family, str] = {"unitrack": "unitrack-edge", "uninav": "uninav-edge"}

GOAL_FILE = Path("goal.jpg")
"""Where the simulator's image-goal scene saves its photo, if that name is free."""


def check_ros_name(setting_name: str, name: str) -> None:
    """Refuse a setting whose value is not a topic's or a namespace's name."""
    if not re.fullmatch(r"(/?[A-Za-z_]\w*)(/[A-Za-z_]\w*)*", name, re.ASCII) or len(name) > 100:
        raise NavWamError(
            f"{setting_name} must be a short ROS name of letters, digits, _ and /, not {name!r}"
        )


@dataclass(frozen=True)
class SourceSettings(Settings):
    """Where the panoramas come from."""

    source: str = setting(
        "sim", "sim, x4, x4_webcam, x4_sdk, topic, or the path of a video, bag, folder or photo"
    )

    @property
    def x4(self) -> bool:
        """Whether the camera is an X4 on this machine's USB."""
        return self.source in SOURCES

    @property
    def simulated(self) -> bool:
        """Whether the simulator stands in for the camera and the base."""
        return self.source == "sim"

    @property
    def live(self) -> bool:
        """Whether the images show the present. No other source may move a robot."""
        return self.source == "topic" or self.x4

    def command_topic(self, preview: bool) -> str:
        """Where the velocity commands go."""
        if self.live and not preview:
            return "cmd_vel"
        return "sim/cmd_vel" if self.simulated and not preview else "preview/cmd_vel"


@dataclass(frozen=True)
class RobotSettings(Settings):
    """How the executor is connected, and its first goal."""

    instruction: str = setting("", "At start-up: whom to follow or, in instruction_nav, the way")
    image_path: str = setting("", "A photo to drive to at start-up")
    route_path: str = setting("", "A route to repeat at start-up")
    preview: bool = setting(False, "Send the commands to preview/cmd_vel")
    enable_stamped_cmd_vel: bool = setting(True, "Publish TwistStamped rather than Twist")
    base_frame: str = setting("base_link", "The frame of stamped commands")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.first_goal) > 1:
            raise NavWamError(f"give one goal at start-up, not {' and '.join(self.first_goal)}")

    @property
    def first_goal(self) -> dict[str, str]:
        """The field of the start-up goal, if there is one."""
        return goal_fields(self)


@dataclass(frozen=True)
class LinkSettings(Settings):
    """What a graph tells its executor about the inference node, and about itself."""

    server: str = setting("", "The inference node's name; by default the nearest inference/tick")
    expected_model: str = setting("", "The fingerprint of a model that it must have")
    restarted: bool = setting(False, "This executor replaces one that was killed")
    directions: bool = setting(False, "An instruction at start-up is a route, and not a person")


@dataclass(frozen=True)
class BitrateSettings(Settings):
    """How much of the network the views may take."""

    max_bitrate: float = setting(
        0.0, "For the views sent to the policy (Mbit/s); 0 for no limit", (0.0, 100.0), live=True
    )


@dataclass(frozen=True)
class ServerSettings(Settings):
    """How many executors an inference node takes."""

    max_robots: int = setting(8, "How many robots may be connected at once", (1, 64))


def goal_fields(holder: object) -> dict[str, str]:
    """Those attributes of `holder` that name a goal and are not empty."""
    names = ("instruction", "image_path", "route_path")
    return {name: value for name in names if (value := getattr(holder, name, ""))}


@dataclass(frozen=True)
class ModelSettings(Settings):
    """What the inference node loads first. A goal of the other kind gets the default model."""

    model: str = setting(
        DEFAULT_MODELS["unitrack"], "A shipped name, a checkpoint folder or a hub id"
    )
    device: str = setting("auto", "Where the model runs", choices=("auto", "cpu", "cuda"))
    runtime: str = setting("auto", "What runs it", choices=RUNTIMES)


@dataclass(frozen=True)
class SceneSettings(Settings):
    """The simulated episode, which is of the benchmark's test split."""

    seed: int = setting(0, "The simulated episode", (0, 2**31 - 1))
    scene: str = setting(
        "single", "What is simulated", choices=("single", "crowd", "image_goal", "instruction")
    )
    assets: str = setting("", "A folder of avatars, backdrops and textures for the simulator")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.asset_folder and not self.asset_folder.is_dir():
            raise NavWamError(f"there is no asset folder at {self.asset_folder}")

    @property
    def asset_folder(self) -> Path | None:
        """`assets` as an absolute path."""
        return Path(self.assets).expanduser().resolve() if self.assets else None

    @property
    def has_people(self) -> bool:
        """Whether it is a scene of following."""
        return self.scene in ("single", "crowd")

    def episode(self) -> "FollowEpisode | ImageGoalEpisode | InstructionEpisode":
        """The episode. Only this needs the simulator's dependencies."""
        from nav_wam_ros.sim.follow import follow_episode
        from nav_wam_ros.sim.image_goal import image_goal_episode
        from nav_wam_ros.sim.instruction import instruction_episode

        if self.scene == "instruction":
            return instruction_episode(self.seed, "test")
        if self.scene == "image_goal":
            return image_goal_episode(self.seed, "test")
        return follow_episode(self.seed, "test", "crowd" if self.scene == "crowd" else "single")


@dataclass(frozen=True)
class SimulatorSettings(Settings):
    """What the simulator is told about the rest of its graph."""

    send_goal: bool = setting(False, "Offer the scene's own goal to the executor")
    stamped: bool = setting(True, "sim/cmd_vel carries TwistStamped rather than Twist")


@dataclass(frozen=True)
class DemoSettings(Settings):
    """What `nav-wam demo` asks of the simulator."""

    report: str = setting("", "Run one episode at full speed, write its result here and exit")
    video: str = setting("", "Save that episode to this MP4 file")


@dataclass(frozen=True)
class DemoReport:
    """How that episode went, after `seconds` of simulated time. `aborted` is the goal's reason."""

    instruction: str
    outcome: str
    seconds: float
    aborted: str | None


@dataclass(frozen=True)
class LaunchSettings(Settings):
    """What every launch file takes."""

    namespace: str = setting("", "The namespace of every node, topic and action")
    params_file: str = setting("", "A ROS parameter file; arguments take precedence over it")
    use_sim_time: bool = setting(False, "Stamp messages from /clock")
    enclave: str = setting("", "With SROS2, each node runs in the enclave of its name under this")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.namespace.strip("/"):
            check_ros_name("namespace", self.namespace.rstrip("/"))
        if self.enclave.strip("/"):
            check_ros_name("enclave", self.enclave.rstrip("/"))


@dataclass(frozen=True)
class GraphSettings(Settings):
    """Which nodes run beside the executor."""

    inference: str = setting(
        "local", "remote: use inference_server.launch.py", choices=("local", "remote")
    )
    server: str = setting(
        "", "A remote node's inference/tick; by default in this namespace, or else the root"
    )
    rviz: bool = setting(False, "Open RViz")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.server:
            check_ros_name("server", self.server)
