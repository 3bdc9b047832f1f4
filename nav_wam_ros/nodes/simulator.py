"""The simulator node: camera, base and odometry, one tick at a time.

The clock moves on when the executor has answered the tick, and never faster than real time. The
world moves only while a goal is under way, so the result does not depend on the machine's speed.
"""

import json
import time
from collections import deque
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock

from nav_wam_ros.core.controller import STILL, Velocity
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.drawing.mp4 import Mp4Writer
from nav_wam_ros.evaluation.drivers import PROJECTION
from nav_wam_ros.evaluation.episode import Film, Moment
from nav_wam_ros.msg import Capture, Pace, Sight, Views
from nav_wam_ros.nodes import messages
from nav_wam_ros.nodes.graph import CAPTURE, PACE, SIGHT
from nav_wam_ros.nodes.process import LATEST, GraphNode
from nav_wam_ros.nodes.settings import DemoReport, DemoSettings, SceneSettings
from nav_wam_ros.sim.follow import FollowEpisode
from nav_wam_ros.sim.render.camera import SimCamera
from nav_wam_ros.sim.score import FollowScore
from nav_wam_ros.sim.simulation import Simulation

_PROGRESS_TICKS = 35


def _tick_of(views: Views) -> int:
    return round(messages.seconds(views.image.header.stamp) / TICK)


class Recorder:
    """Films the episode. An image's answer comes a tick later, so this replays the commands."""

    def __init__(self, episode: FollowEpisode, video: Mp4Writer) -> None:
        self.steps: deque[tuple[int, Velocity]] = deque()
        self._sim, self._film = Simulation(episode), Film(video)

    def add(self, sight: Sight) -> None:
        """Write the frame of one answered image."""
        if annotation := messages.read_annotation(sight):
            while self.steps and self.steps[0][0] < _tick_of(sight.views):
                self._sim.step(self.steps.popleft()[1])
            self._film.add(Moment(self._sim, messages.read_views(sight.views), annotation))


class SimulatorNode(GraphNode):
    """Plays one episode. Once that is over and its goal has ended, it starts again."""

    def __init__(self) -> None:
        super().__init__("simulator")
        scene, self._demo = self.settings(SceneSettings), self.settings(DemoSettings)
        self._episode = episode = scene.episode()
        resources = ExitStack()
        self.on_close(resources.close)
        self._camera = resources.enter_context(
            SimCamera(
                episode.world,
                len(episode.walks),
                episode.camera_height,
                episode.seed,
                episode.split,
                scene.asset_folder,
                PROJECTION.width,
            )
        )
        self._recorder = None
        if self._demo.video:
            video = resources.enter_context(Mp4Writer(Path(self._demo.video)))
            self._recorder = Recorder(episode, video)
            self.create_subscription(Sight, SIGHT, self._recorder.add, 10)
        self._captures = self.create_publisher(Capture, CAPTURE, LATEST)
        self._odometry = self.create_publisher(Odometry, "sim/odom", 10)
        self._sim_clock = self.create_publisher(Clock, "sim/clock", 10)
        self.create_subscription(Pace, PACE, self._on_pace, LATEST)
        self.get_logger().info(f"the scene's instruction: {self._camera.instruction}")
        self._tick = 0
        self._restart()
        self._publish()

    def _restart(self) -> None:
        self._sim, self._score = Simulation(self._episode), FollowScore()
        self._look()

    def _look(self) -> None:
        strip = self._camera.strip(self._sim.camera_pose, self._sim.people, PROJECTION)
        self._views = messages.views_message(strip)

    def _on_pace(self, pace: Pace) -> None:
        if self.done:
            return
        played = self._sim.time > 0.0
        if self._demo.report and played and not pace.playing:
            self._report("aborted", pace.stop_reason)
        elif self._score.done and not pace.playing:
            self._restart()
        elif (pace.playing or self._sim.velocity != STILL) and not self._sim.collided:
            self._step(Velocity(pace.command.linear.x, pace.command.angular.z))
        if not (self._demo.report and pace.playing):
            time.sleep(max(self._published + TICK - time.monotonic(), 0.0))
        self._tick += 1
        self._publish()

    def _step(self, command: Velocity) -> None:
        if self._recorder:
            self._recorder.steps.append((self._tick, command))
        self._sim.step(command)
        self._look()
        if self._score.done:
            return
        self._score.update(self._sim)
        if self._score.done:
            self.get_logger().info(f"episode over: {self._score.result().outcome}")
            self._report(self._score.result().outcome)
        elif round(self._sim.time / TICK) % _PROGRESS_TICKS == 0:
            self.get_logger().info(f"{self._sim.time:.0f} s of {self._episode.duration:.0f}")

    def _report(self, outcome: str, aborted: str | None = None) -> None:
        if self._demo.report:
            report = DemoReport(self._camera.instruction, outcome, self._sim.time, aborted)
            Path(self._demo.report).write_text(json.dumps(asdict(report)))
            self.done = True

    def _publish(self) -> None:
        self._published = time.monotonic()
        stamp = messages.stamp_message(self._tick * TICK)
        odometry = Odometry(child_frame_id="base_link")
        odometry.header.stamp, odometry.header.frame_id = stamp, messages.ODOMETRY_FRAME
        odometry.pose.pose = messages.pose_message(self._sim.odometry)
        odometry.twist.twist = messages.twist_message(self._sim.velocity)
        self._views.image.header.stamp = stamp
        self._sim_clock.publish(Clock(clock=stamp))
        self._odometry.publish(odometry)
        self._captures.publish(
            Capture(
                views=self._views,
                ended="the simulated robot has collided" if self._sim.collided else "",
                odometry=odometry,
                instruction=self._camera.instruction,
            )
        )


def create() -> GraphNode:
    """The simulator node."""
    return SimulatorNode()
