"""The command lines of a graph's processes. No ROS is imported."""

import shutil
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePosixPath

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.settings import Settings
from nav_wam_ros.nodes.arguments import parameter_rule
from nav_wam_ros.nodes.settings import LaunchSettings


@dataclass(frozen=True)
class Process:
    """One node of a graph, the command line that runs it, and what its environment changes.

    If it is killed, its `successor` takes over. With none, the graph ends.
    """

    name: str
    command: tuple[str, ...]
    environment: Mapping[str, str] = field(default_factory=dict)
    successor: "Process | None" = None

    def under(self, environment: Mapping[str, str]) -> "Process":
        """The same with further changes to the environment."""
        return replace(self, environment={**self.environment, **environment})


def full_namespace(launch: LaunchSettings) -> str:
    """The namespace, from the root."""
    return "/" + launch.namespace.strip("/")


def config_file(name: str) -> str:
    """The path of an installed file of config/. Only this needs ROS."""
    from ament_index_python import get_package_share_directory

    return str(Path(get_package_share_directory("nav_wam_ros"), "config", name))


def _ros_arguments(
    node: str, launch: LaunchSettings, remaps: list[str], parameters: Mapping[str, object]
) -> list[str]:
    words = ["--ros-args"]
    if launch.enclave:
        words += ["--enclave", str(PurePosixPath("/", launch.enclave.strip("/"), node))]
    for remap in ([f"__ns:={full_namespace(launch)}"] if launch.namespace else []) + remaps:
        words += ["-r", remap]
    for name, value in {"use_sim_time": launch.use_sim_time, **parameters}.items():
        words += ["-p", parameter_rule(name, value)]
    return words


def node_process(
    name: str, launch: LaunchSettings, remaps: list[str], *groups: Settings
) -> Process:
    """One of our nodes, given those settings of `groups` that are not the default."""
    changed = {
        key: value
        for group in groups
        for key, value in asdict(group).items()
        if value != getattr(type(group), key)
    }
    program = (sys.executable, "-m", "nav_wam_ros.nodes", name)
    return Process(name, (*program, *_ros_arguments(name, launch, remaps, changed)))


def rviz_process(name: str, launch: LaunchSettings, remaps: list[str], simulated: bool) -> Process:
    """RViz, with the configuration of the graph `name`."""
    if not (program := shutil.which("rviz2")):
        raise NavWamError("rviz:=true needs rviz2, which is not installed")
    clock = {"use_sim_time": simulated or launch.use_sim_time}
    arguments = _ros_arguments("rviz", launch, remaps, clock)
    return Process("rviz", (program, "-d", config_file(f"{name}.rviz"), *arguments))
