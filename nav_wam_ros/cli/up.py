"""Run a launch file's graph, on machines without `ros2 launch`. Ctrl-C stops it.

examples:
  nav-wam up follow_person
  nav-wam up follow_person source:=walk.mp4 instruction:="follow the man in the red top"
  nav-wam up instruction_nav source:=x4 instruction:="turn left and stop at the sofa"
  nav-wam up image_goal_nav source:=topic route_path:=routes/kitchen
  nav-wam up inference_server device:=cuda
"""

import argparse

from nav_wam_ros.nodes.arguments import split_arguments
from nav_wam_ros.nodes.graph import GRAPHS
from nav_wam_ros.nodes.supervisor import require_ros, run_graph


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", choices=GRAPHS, help="the launch file's name")
    parser.add_argument("arguments", nargs="*", metavar="name:=value", help="its arguments")
    parser.epilog = "\n\n".join(
        f"arguments of {name}{', otherwise as above' if graph.defaults else ''}:\n"
        + "\n".join(f"  {key:<23} {graph.help(key)}" for key in graph.defaults or graph.arguments)
        for name, graph in GRAPHS.items()
    )


def run(args: argparse.Namespace) -> int:
    require_ros()
    return run_graph(GRAPHS[args.graph].describe(split_arguments(args.arguments)))
