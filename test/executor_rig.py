"""The executor logic on a scripted clock, where the stop deadlines can be asserted exactly."""

import math

import numpy as np

from nav_wam_ros.core.controller import STILL
from nav_wam_ros.core.executor import Executor
from nav_wam_ros.core.gate import horizon_of, is_sound
from nav_wam_ros.core.geometry import relative
from nav_wam_ros.core.pictures import Picture
from nav_wam_ros.core.plan import HORIZONS, TICK, WAYPOINTS, Answer, Plan, Target, Task
from nav_wam_ros.core.settings import ExecutorSettings

TASK = Task("follow the man in the red top")
PERSON = Target(0.0, 3.0, 0.9)
AHEAD = np.arange(1, WAYPOINTS + 1)[:, None] * np.array([TICK, 0.0, 0.0])
GO = Answer(Plan(AHEAD, PERSON, False), PERSON)
VALID = Answer(None, PERSON)
NOBODY = Answer(Plan(0 * AHEAD, None, False), None)
STEP = TICK / 10


def agreeable(horizon):
    return VALID if 0 < horizon < HORIZONS else GO


class Rig:
    """A robot with a camera and odometry, and a policy that takes `latency`; each can be cut.

    The policy answers the newest image that waits, and its answer travels for `delay()`. The base
    does the share `grip` of each command. `walls` are points (N, 2) for a scanner to see.
    """

    def __init__(self, max_duration=0.0, obeyed=True, **settings):
        self.executor = Executor(ExecutorSettings(**settings), obeyed)
        self.goal = self.executor.start(TASK, 0.0, max_duration)
        self.policy, self.latency, self.delay = agreeable, 0.1, lambda: 0.0
        self.picture = lambda: Picture(self.steps, False)
        self.camera = self.odometry = True
        self.grip, self.walls, self.deadman = 1.0, None, None
        self.steps, self.requests, self.horizons = 0, [], []
        self._waiting = self._working = self._planned = None
        self._flying = []
        self.pose = np.zeros(3)
        self.command = self.executor.supervise(0.0)

    @property
    def now(self):
        return self.steps * STEP

    def step(self):
        executor, now, tick = self.executor, self.now, self.steps % 10 == 0
        if self.odometry:
            executor.on_odometry(self.pose, now)
        if self.walls is not None and self.steps % 4 == 0:
            points = relative(self.pose, np.pad(self.walls, ((0, 0), (0, 1))))[:, :2]
            executor.inputs.on_scan(points, now, now)
        if self.deadman is not None:
            executor.inputs.on_deadman(self.deadman, now)
        if tick and self.camera and (request := executor.on_image(now, now, self.picture())):
            self.requests.append(request)
            self._waiting = request
        self._serve()
        self.command = (executor.command if tick else executor.supervise)(now)
        distance, turn = np.array(self.command.velocity) * STEP * self.grip
        self.pose += [distance * math.cos(self.pose[2]), distance * math.sin(self.pose[2]), turn]
        self.steps += 1

    def _serve(self):
        if self._working and self.now >= self._working[0]:
            self._flying.append((self.now + self.delay(), *self._working[1:]))
            self._working = None
        for due, request, answer, basis in self._flying:
            if self.now >= due:
                self.executor.on_answer(request, answer, self.now, basis)
        self._flying = [one for one in self._flying if self.now < one[0]]
        if self._waiting and not self._working:
            request, self._waiting = self._waiting, None
            self.horizons.append(horizon_of(request.stamp, self._planned and self._planned.stamp))
            answer = self.policy(self.horizons[-1])
            sound = answer.target and is_sound(answer)
            self._planned = (request if answer.plan else self._planned) if sound else None
            basis = self._planned.number if self._planned else 0
            self._working = self.now + self.latency, request, answer, basis

    def run(self, seconds):
        for _ in range(round(seconds / STEP)):
            self.step()
        return self

    def time_until(self, condition):
        start = self.now
        while not condition():
            assert self.now < start + 200
            self.step()
        return self.now - start

    def time_to_stop(self):
        assert self.command.velocity.linear > 0.5
        return self.time_until(lambda: self.command.velocity == STILL)
