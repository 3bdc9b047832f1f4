"""`python -m nav_wam_ros.nodes NAME --ros-args ...` runs one node of a graph."""

import importlib
import os
import signal
import sys

if __name__ == "__main__":
    # Until the node exists it has nothing to clean up, and importing or loading may take long.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: os._exit(0))
    parent = os.getppid()

    from nav_wam_ros.nodes.process import run_node

    name = sys.argv[1]
    sys.exit(
        run_node(name, lambda: importlib.import_module(f"{__package__}.{name}").create(), parent)
    )
