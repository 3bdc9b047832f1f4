"""The real inference node with a policy that needs no model, chosen by its `model` parameter.

`blob` drives at the red in the image, and the instruction can script a fault. `expert:SEED`
repeats what the privileged expert answered in the benchmark's loop on that episode.
"""

import math
import os
import sys
import time

import numpy as np

from nav_wam_ros.core.plan import HORIZONS, TICK, WAYPOINTS, Answer, Plan, Target
from nav_wam_ros.core.projection import column_bearings


class BlobPolicy:
    def start(self, task):
        self.task, self.searching = task, True

    def tick(self, strip, horizon):
        if self.searching and "slowly" in self.task.instruction:
            time.sleep(2.0)
        red, green, blue = strip.pixels[::4].astype(int).transpose(2, 0, 1)
        weights = ((red > 180) & (green < 70) & (blue < 70)).sum(axis=0)
        self.searching = not weights.any()
        if self.searching:
            return Answer(Plan(np.zeros((WAYPOINTS, 3)), None, False), None)
        bearing = float(np.angle(weights @ np.exp(1j * column_bearings(len(weights)))))
        target = Target(bearing, 3.0, 1.0)
        if 0 < horizon < HORIZONS:
            return Answer(None, target, 0.1, 0.5)
        step = np.array([math.cos(bearing), math.sin(bearing), 0.0]) * self.task.max_speed * TICK
        waypoints = np.arange(1, WAYPOINTS + 1)[:, None] * step + [0.0, 0.0, bearing]
        if "nan" in self.task.instruction.split():
            waypoints[3] = math.nan
        return Answer(Plan(waypoints, target, False), target)


class ExpertReplay:
    def __init__(self, seed):
        from nav_wam_ros.evaluation.drivers import PrivilegedDriver
        from nav_wam_ros.evaluation.episode import run_episode
        from nav_wam_ros.sim.expert import Expert
        from nav_wam_ros.sim.follow import follow_episode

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
    return ExpertReplay(int(seed)) if name == "expert" else BlobPolicy()


if __name__ == "__main__":
    from nav_wam_ros.nodes.inference import InferenceNode
    from nav_wam_ros.nodes.process import run_node

    sys.exit(run_node("inference", lambda: InferenceNode(load), os.getppid()))
