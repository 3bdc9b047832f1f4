"""A graph as a description for `ros2 launch`."""

import sys
from functools import partial
from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.parsing import check_names
from nav_wam_ros.nodes.arguments import split_arguments
from nav_wam_ros.nodes.commands import Process
from nav_wam_ros.nodes.graph import GRAPHS
from nav_wam_ros.nodes.supervisor import successor_of


def describe_launch(name: str) -> LaunchDescription:
    """The launch description of the graph `name`.

    Arguments default to "", which means not given, so that `params_file` can set them.
    """
    graph = GRAPHS[name]

    def start(context: LaunchContext) -> list[Node]:
        # When another launch file includes this one, the command line's names are that file's.
        if any(Path(word).name == f"{name}.launch.py" for word in sys.argv):
            typed = split_arguments(context.argv).keys() - {"launch-prefix", "launch-prefix-filter"}
            check_names(typed, graph.arguments)
        values = context.launch_configurations
        given = {name: values[name] for name in graph.arguments if values[name]}
        return [_node(process) for process in graph.describe(given)]

    declarations = [
        DeclareLaunchArgument(argument, default_value="", description=graph.help(argument))
        for argument in graph.arguments
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])


def _node(process: Process) -> Node:
    return Node(
        executable=process.command[0],
        arguments=process.command[1:],
        exec_name=process.name,
        output="screen",
        additional_env=process.environment,
        on_exit=partial(_on_exit, process),
    )


def _on_exit(
    process: Process, event: ProcessExited, context: LaunchContext
) -> Node | Shutdown | None:
    if context.is_shutdown:
        return None
    if successor := successor_of(process, event.returncode):
        return _node(successor)
    if event.returncode:
        # An exception is the only way to make launch exit with an error status.
        raise NavWamError(f"{event.process_name} ended with status {event.returncode}")
    return Shutdown(reason=f"{event.process_name} ended")
