"""The real inference node round a stand-in policy, which drives straight on until it is broken.

SIGUSR1 makes its next tick run out of memory. SIGUSR2 makes the present goal's plans NaN.
"""

import math
import os
import signal
import sys
from typing import ClassVar

import numpy as np

from nav_wam_ros.core.plan import TICK, WAYPOINTS, Answer, AnyTask, Plan, Target
from nav_wam_ros.core.projection import Projection, Strip
from nav_wam_ros.nodes.environment import lossy_link
from nav_wam_ros.nodes.inference import InferenceNode
from nav_wam_ros.nodes.process import run_node


class Straight:
    """A `TickPolicy` for timing stops. It looks at nothing."""

    broken: ClassVar[set[int]] = set()

    def check_views(self, projection: Projection) -> None:
        """Any will do."""

    def start(self, task: AnyTask) -> None:
        """Be whole again."""
        self.broken.clear()

    def tick(self, strip: Strip, horizon: int) -> Answer:
        """A metre a second, straight ahead."""
        if signal.SIGUSR1 in self.broken:
            bytearray(sys.maxsize // 2)
        step = math.nan if signal.SIGUSR2 in self.broken else TICK
        target = Target(0.0, 3.0, 1.0)
        waypoints = np.outer(np.arange(1.0, WAYPOINTS + 1), np.array([step, 0.0, 0.0]))
        return Answer(Plan(waypoints, target, False), target)


def command() -> tuple[str, ...]:
    """The command that starts this server, with the DDS settings of a real one."""
    settings = (f"{name}={value}" for name, value in lossy_link().items())
    return ("env", *settings, sys.executable, "-m", __name__)


def _create() -> InferenceNode:
    return InferenceNode(lambda *_, **__: Straight(), lambda _: "unitrack")


if __name__ == "__main__":
    for number in (signal.SIGUSR1, signal.SIGUSR2):
        signal.signal(number, lambda number, _: Straight.broken.add(number))
    sys.exit(run_node("inference", _create, os.getppid()))
