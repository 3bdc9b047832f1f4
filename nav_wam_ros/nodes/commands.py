"""The command lines of a graph's processes. No ROS is imported."""

import shutil
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.settings import Settings
from nav_wam_ros.nodes.arguments import parameter_rule
from nav_wam_ros.nodes.settings import LaunchSettings


@dataclass(frozen=True)
class Process:
    """One node of a graph, and the command line that runs it."""

    name: str
    command: tuple[str, ...]


def full_namespace(launch: LaunchSettings) -> str:
    """The namespace, from the root."""
    return "/" + launch.namespace.strip("/")


def _ros_arguments(
    launch: LaunchSettings, remaps: list[str], parameters: Mapping[str, object]
) -> list[str]:
    words = ["--ros-args"]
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
    return Process(name, (*program, *_ros_arguments(launch, remaps, changed)))


def rviz_process(name: str, launch: LaunchSettings, remaps: list[str], simulated: bool) -> Process:
    """RViz, with the configuration of the graph `name`."""
    from ament_index_python import get_package_share_directory

    if not (program := shutil.which("rviz2")):
        raise NavWamError("rviz:=true needs rviz2, which is not installed")
    config = Path(get_package_share_directory("nav_wam_ros"), "config", f"{name}.rviz")
    arguments = _ros_arguments(launch, remaps, {"use_sim_time": simulated or launch.use_sim_time})
    return Process("rviz", (program, "-d", str(config), *arguments))
