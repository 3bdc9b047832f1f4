"""Run a launch file's graph, on machines without `ros2 launch`. Ctrl-C stops it.

examples:
  nav-wam up follow_person
  nav-wam up follow_person source:=walk.mp4 instruction:="follow the man in the red top"
  nav-wam up inference_server device:=cuda
"""

import argparse

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.nodes.arguments import split_arguments
from nav_wam_ros.nodes.graph import GRAPHS
from nav_wam_ros.nodes.supervisor import has_ros, run_graph


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", choices=GRAPHS, help="the launch file's name")
    parser.add_argument("arguments", nargs="*", metavar="name:=value", help="its arguments")
    parser.epilog = "\n\n".join(
        f"arguments of {name}:\n"
        + "\n".join(f"  {key:<23} {graph.help(key)}" for key in graph.arguments)
        for name, graph in GRAPHS.items()
    )


def run(args: argparse.Namespace) -> int:
    if not has_ros():
        raise NavWamError("this command needs ROS 2 and the built package: use scripts/run")
    return run_graph(GRAPHS[args.graph].describe(split_arguments(args.arguments)))
