"""The real inference node with a policy that needs no model, chosen by its `model` parameter.

`red` drives at the red in the image, and the instruction can script a fault. `expert:SEED`
repeats what the privileged expert answered in the benchmark's loop on that episode. For photos
there is a `BarSeeker`, or with `guide:SEED` the expert's answers on that image-goal episode.
"""

import itertools
import math
import os
import sys
import threading
import time
from pathlib import Path

import numpy as np
from red_policy import RedPolicy

from nav_wam_ros.camera.photos import decode_photo
from nav_wam_ros.core.plan import TICK, WAYPOINTS, Answer, Place, Plan
from nav_wam_ros.evaluation.drivers import PrivilegedDriver, open_driver
from nav_wam_ros.evaluation.episode import run_episode
from nav_wam_ros.evaluation.place_episode import run_place_episode
from nav_wam_ros.sim.expert import Expert
from nav_wam_ros.sim.follow import follow_episode
from nav_wam_ros.sim.image_goal import image_goal_episode


class RedChaser(RedPolicy):
    def tick(self, strip, horizon):
        if not self.horizons and "slowly" in self.task.instruction:
            time.sleep(2.5)
        if "hoard" in self.task.instruction:
            raise MemoryError("no room")
        answer = super().tick(strip, horizon)
        if answer.plan and answer.target:
            step = np.array([math.cos(answer.target.bearing), math.sin(answer.target.bearing)])
            answer.plan.waypoints[:, :2] = np.arange(1, WAYPOINTS + 1)[:, None] * step * TICK
            if "nan" in self.task.instruction.split():
                answer.plan.waypoints[3] = math.nan
        return answer


class ExpertReplay(RedPolicy):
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


class BarSeeker(RedChaser):
    """Takes the red in view for the place, at the last keyframe, and has arrived once it is behind.

    The last photo's colour is a script: black cannot be placed, and blue blocks the foresight.
    """

    def start(self, task):
        super().start(task)
        self.colour = decode_photo(task.photos[-1]).mean(axis=(0, 1))

    def tick(self, strip, horizon):
        seen = RedPolicy.tick(self, strip, 0).target
        if seen is None or self.colour.max() < 20:
            return Answer(Plan(np.zeros((6, 3)), None, False), None)
        place = Place(seen.bearing, 2.0, 0.9, heading=0.5, keyframe=len(self.task.photos) - 1)
        arrived = abs(seen.bearing) > 2.5
        waypoints = np.outer(np.arange(1, 7), [0.0 if arrived else TICK, 0.0, 0.0])
        return Answer(Plan(waypoints, place, arrived), place)

    def foresight(self):
        def work(blocks=self.colour[2] > 200):
            print("foreseeing at niceness", os.getpriority(os.PRIO_PROCESS, 0), flush=True)
            if blocks:
                threading.Event().wait()
            return np.full((6, 96, 128, 3), (0, 200, 0), np.uint8)

        return work


class GuideReplay(RedPolicy):
    """Its first goal gets the expert's answers, and later ones only the last: it has arrived."""

    def __init__(self, seed):
        self.answers, self.ticks = [], itertools.count(1)
        episode = image_goal_episode(seed, "test")
        with open_driver(episode, "expert") as self.expert:
            self.record = run_place_episode(episode, self, [b""])

    def start(self, task):
        pass

    def answer(self, sim, horizon, pending):
        self.answers.append(self.expert.answer(sim, horizon, pending)[0])
        return self.answers[-1], None

    def tick(self, strip, horizon):
        return self.answers[min(next(self.ticks), len(self.answers)) - 1]


def family(model):
    return "uninav" if model.startswith(("guide", "uninav")) else "unitrack"


def load(model, device, runtime="auto"):
    """It waits while a file `hold-MODEL` is in the working folder."""
    while Path(f"hold-{model}").exists():
        time.sleep(0.05)
    name, _, seed = model.partition(":")
    if seed:
        return (ExpertReplay if name == "expert" else GuideReplay)(int(seed))
    return BarSeeker() if family(model) == "uninav" else RedChaser()


if __name__ == "__main__":
    from nav_wam_ros.nodes.inference import InferenceNode
    from nav_wam_ros.nodes.process import run_node

    sys.exit(run_node("inference", lambda: InferenceNode(load, family), os.getppid()))
