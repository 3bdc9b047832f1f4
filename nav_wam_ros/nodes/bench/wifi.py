"""Following in wall time, with the trained policy at the far end of a poor link.

The simulator stands in for camera and base on the robot's own topics, and waits for nothing.
"""

import statistics
import sys
import time
from collections import Counter
from concurrent.futures import Future

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from nav_wam_ros.camera.images import encode_jpeg
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.core.safety import FAULTS
from nav_wam_ros.evaluation.benchmark import episode_seeds
from nav_wam_ros.nodes.bench.network import BAD_WIFI, Link, an_hour_ahead
from nav_wam_ros.nodes.bench.program import up
from nav_wam_ros.nodes.bench.stand import Robot, Stand
from nav_wam_ros.nodes.messages import seconds
from nav_wam_ros.nodes.worker import Worker
from nav_wam_ros.sim.follow import FollowEpisode, follow_episode
from nav_wam_ros.sim.goal_photos import open_camera
from nav_wam_ros.sim.score import FollowScore
from nav_wam_ros.sim.simulation import Simulation
from nav_wam_ros.sim.world import Split

SLOW_WALK = 0.5
ROBOT = ("source:=topic", "inference:=remote", "max_speed:=1.0", "command_rate:=20")

_BASE_PERIOD = 0.04
_LOADING = 1800.0
_COUNTED = ("images_sent", "answers")


def slow_episode(seed: int, split: Split) -> FollowEpisode:
    """The benchmark's episode, with the person held to SLOW_WALK m/s."""
    episode = follow_episode(seed, split)
    return episode.slowed(episode.max_speed, SLOW_WALK)


class _World:
    """One episode, which runs once `playing` is set. Another thread draws it."""

    def __init__(self, stand: Stand, robot: Robot, painter: Worker, episode: FollowEpisode) -> None:
        self._stand, self._robot, self._painter = stand, robot, painter
        self.camera = painter.submit(lambda: open_camera(episode)).result()
        self.sim, self.score, self.playing = Simulation(episode), FollowScore(), False
        self._stepped, self._scored = time.monotonic(), 0.0
        self._drawing: Future[None] | None = None
        self._timers = [
            stand.node.create_timer(_BASE_PERIOD, self._step),
            stand.node.create_timer(TICK, self._film),
        ]

    def close(self) -> None:
        for timer in self._timers:
            self._stand.node.destroy_timer(timer)
        self._painter.submit(self.camera.close).result()

    def _step(self) -> None:
        then, self._stepped = self._stepped, time.monotonic()
        if self.playing:
            self.sim.step(self._robot.command, self._stepped - then)
        while self.sim.time >= self._scored + TICK:
            self._scored += TICK
            self.score.update(self.sim)
        self._robot.stand_at(self.sim.odometry)

    def _film(self) -> None:
        def draw(stamp: Time) -> None:
            self._robot.show(encode_jpeg(self.camera.panorama(pose, people)), stamp)

        if self._drawing is None or self._drawing.done():
            self._step()
            pose, people, stamp = self.sim.camera_pose, self.sim.people, self._stand.stamp()
            self._drawing = self._painter.submit(lambda: draw(stamp))


class _Course:
    """The two hosts, and what has been seen while following."""

    def __init__(self, stand: Stand, link: Link, model: str) -> None:
        self._stand, self._link, self._robot, self._painter = stand, link, Robot(stand), Worker()
        self.clock_offset: float | None = None
        self.answers: dict[float, float] = {}
        self.rates: list[float] = []
        self.driving: list[bool] = []
        self.counts: Counter[str] = Counter()
        self._values: dict[str, str] = {}
        stand.start(*up("follow_person", *ROBOT))
        stand.start(*link.far, *an_hour_ahead(), *up("inference_server", f"model:={model}"))
        stand.node.create_subscription(DiagnosticArray, "/diagnostics", self._hear, 10)
        stand.until("the server", lambda: self.clock_offset is not None, _LOADING)
        self._setter = stand.node.create_client(SetParameters, "/executor/set_parameters")
        stand.until("the executor", self._setter.service_is_ready)

    def follow(self, episode: FollowEpisode) -> str:
        """The benchmark's verdict."""
        stand, robot = self._stand, self._robot
        world = _World(stand, robot, self._painter, episode)
        height = Parameter("camera_height", value=episode.camera_height).to_parameter_msg()
        setting = self._setter.call_async(SetParameters.Request(parameters=[height]))
        stand.until("the camera's height to be set", setting.done)
        stand.pause(2.0)
        began, carried = time.monotonic(), self._link.carried
        handle, world.playing = robot.send_goal(instruction=world.camera.instruction), True
        robot.on_status = self._note
        stand.until("the episode to end", lambda: world.score.done, 10 * episode.duration)
        robot.on_status, elapsed = (lambda: None), time.monotonic() - began
        self.counts.update({key: int(self._values.pop(key, 0)) for key in _COUNTED})
        self.rates.append((self._link.carried - carried) * 8e-6 / elapsed)
        aborted = f" ({robot.status.stop_reason})" if robot.status.state == "idle" else ""
        handle.cancel_goal_async()
        stand.until("the goal to end", lambda: robot.status.state == "idle")
        world.close()
        outcome = world.score.result().outcome
        print(f"episode {episode.seed}: {outcome}{aborted} after {elapsed:.0f} s", file=sys.stderr)
        return outcome

    def _hear(self, diagnostics: DiagnosticArray) -> None:
        if diagnostics.status[0].name == "/inference":
            self.clock_offset = seconds(diagnostics.header.stamp) - time.time()
        elif diagnostics.status[0].name == "/executor":
            self._values |= {pair.key: pair.value for pair in diagnostics.status[0].values}

    def _note(self) -> None:
        status = self._robot.status
        if status.state in ("driving", "stopped"):
            self.answers[status.round_trip] = status.inference_time
            self.driving.append(status.stop_code not in FAULTS)


def run(episodes: int, seed: int, model: str, split: Split = "test") -> list[dict[str, object]]:
    """One row. Its time is the round trip of an image, and its baseline the policy's share."""
    with Link(BAD_WIFI) as link, Stand() as stand:
        course = _Course(stand, link, model)
        outcomes = [course.follow(slow_episode(n, split)) for n in episode_seeds(seed, episodes)]
    if not course.answers:
        raise NavWamError("the policy never answered")
    return [
        {
            "name": "wifi",
            "median_ms": round(1e3 * statistics.median(course.answers), 1),
            "p99_ms": round(1e3 * float(np.percentile(list(course.answers), 99)), 1),
            "baseline_ms": round(1e3 * statistics.median(course.answers.values()), 1),
            "episodes": episodes,
            "successes": outcomes.count("success"),
            "collisions": outcomes.count("collision"),
            "answered": round(course.counts["answers"] / max(course.counts["images_sent"], 1), 3),
            "faultless": round(statistics.mean(course.driving), 3),
            "worst_mbit_s": round(max(course.rates), 2),
            "clock_offset_s": round(course.clock_offset or 0.0),
        }
    ]
