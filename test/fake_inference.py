"""The real inference node with a policy that needs no model, chosen by its `model` parameter.

`red` drives at the red in the image, and the instruction can script a fault. `expert:SEED`
repeats what the privileged expert answered in the benchmark's loop on that episode.
"""

import math
import os
import sys
import time

import numpy as np
from red_policy import RedPolicy

from nav_wam_ros.core.plan import TICK, WAYPOINTS
from nav_wam_ros.evaluation.drivers import PrivilegedDriver
from nav_wam_ros.evaluation.episode import run_episode
from nav_wam_ros.sim.expert import Expert
from nav_wam_ros.sim.follow import follow_episode


class RedChaser(RedPolicy):
    def tick(self, strip, horizon):
        if not self.horizons and "slowly" in self.task.instruction:
            time.sleep(2.5)
        answer = super().tick(strip, horizon)
        if answer.plan and answer.target:
            step = np.array([math.cos(answer.target.bearing), math.sin(answer.target.bearing)])
            answer.plan.waypoints[:, :2] = np.arange(1, WAYPOINTS + 1)[:, None] * step * TICK
            if "nan" in self.task.instruction.split():
                answer.plan.waypoints[3] = math.nan
        return answer


class ExpertReplay:
    def __init__(self, seed):
        self.answers = answers = []

        class Recorded(PrivilegedDriver):
            def answer(self, sim, horizon, pending):
                answers.append(super().answer(sim, horizon, pending)[0])
                return answers[-1], None

        episode = follow_episode(seed, "test")
        self.record = run_episode(episode, Recorded(Expert(episode).plan, "wac"))

    def start(self, task):
        self.ticks = 0

    def tick(self, strip, horizon):
        self.ticks += 1
        if self.ticks == 20:
            time.sleep(1.5)  # Too late for a real robot, but of no account in lock-step.
        return self.answers[min(self.ticks, len(self.answers)) - 1]


def load(model, device):
    name, _, seed = model.partition(":")
    return ExpertReplay(int(seed)) if name == "expert" else RedChaser()


if __name__ == "__main__":
    from nav_wam_ros.nodes.inference import InferenceNode
    from nav_wam_ros.nodes.process import run_node

    sys.exit(run_node("inference", lambda: InferenceNode(load), os.getppid()))
