"""Write a policy's networks, WAC among them, as the ONNX files that the inference node runs.

This also fills the node's cache, so that its first start on this machine is quick.

examples:
  nav-wam export onnx/follower
  nav-wam export onnx/photos --model uninav-edge
"""

import argparse
import shutil
from collections import Counter

from nav_wam_ros.camera.images import real_path
from nav_wam_ros.cli import options
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.files import replacing
from nav_wam_ros.policies import load_policy


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("output", type=real_path, help="a new or empty folder")
    parser.add_argument(
        "--model", default="unitrack-edge", help="a shipped name or a folder (default: %(default)s)"
    )
    options.add_device_option(parser)
    options.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    """Save a file for each network and shape of its inputs, and list them."""
    if args.output.exists() and (args.output.is_file() or any(args.output.iterdir())):
        raise NavWamError(f"{args.output} is not an empty folder: choose another")
    policy = load_policy(args.model, args.device, runtime="onnx")
    rows, counts = [], Counter[str]()
    for network in policy.runtime.exported:
        for graph in network.graphs.values():
            counts[network.name] += 1
            number = f"-{counts[network.name]}" * (counts[network.name] > 1)
            with replacing(file := args.output / f"{network.name}{number}.onnx") as temporary:
                shutil.copyfile(graph.file, temporary)
            inputs, outputs = graph.session.get_inputs(), graph.session.get_outputs()
            rows.append(
                {
                    "file": str(file),
                    "inputs": {one.name: one.shape for one in inputs},
                    "outputs": {one.name: one.shape for one in outputs},
                }
            )
    options.report(args, rows, "\n".join(str(row["file"]) for row in rows))
    return 0
