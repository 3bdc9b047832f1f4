"""A graph as a description for `ros2 launch`."""

import sys
from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.nodes.arguments import check_names, split_arguments
from nav_wam_ros.nodes.graph import GRAPHS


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
        return [
            Node(
                executable=process.command[0],
                arguments=process.command[1:],
                exec_name=process.name,
                output="screen",
                on_exit=_end_graph,
            )
            for process in graph.describe({n: values[n] for n in graph.arguments if values[n]})
        ]

    declarations = [
        DeclareLaunchArgument(argument, default_value="", description=graph.help(argument))
        for argument in graph.arguments
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])


def _end_graph(event: ProcessExited, context: LaunchContext) -> Shutdown | None:
    if context.is_shutdown:
        return None
    if event.returncode:
        # An exception is the only way to make launch exit with an error status.
        raise NavWamError(f"{event.process_name} ended with status {event.returncode}")
    return Shutdown(reason=f"{event.process_name} ended")
