"""The simulator node: camera, base and odometry, one tick at a time.

The clock moves on when the executor has answered the tick, and never faster than real time. The
world moves only while a goal or a joystick drives, so the result does not depend on the machine's
speed.
"""

import json
import math
import time
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, Image

from nav_wam_ros.camera.settings import X4Settings
from nav_wam_ros.camera.x4.heading import Heading
from nav_wam_ros.core.controller import STILL, Velocity
from nav_wam_ros.core.geometry import wrap_angle
from nav_wam_ros.core.plan import TICK, PhotoTask
from nav_wam_ros.core.status import Reason, describe
from nav_wam_ros.drawing.mp4 import Mp4Writer
from nav_wam_ros.evaluation.drivers import PROJECTION
from nav_wam_ros.evaluation.episode import Film
from nav_wam_ros.msg import Capture, Pace, Sight
from nav_wam_ros.nodes import messages
from nav_wam_ros.nodes.diagnostics import OK, WARN, Diagnosis
from nav_wam_ros.nodes.filming import Replay
from nav_wam_ros.nodes.graph import CAPTURE, PACE, SIGHT
from nav_wam_ros.nodes.joystick import Joystick
from nav_wam_ros.nodes.process import LATEST, GraphNode
from nav_wam_ros.nodes.scene_goal import save_goal, scene_goal
from nav_wam_ros.nodes.settings import (
    GOAL_FILE,
    DemoReport,
    DemoSettings,
    SceneSettings,
    SimulatorSettings,
)
from nav_wam_ros.sim.goal_photos import open_camera
from nav_wam_ros.sim.image_goal import ImageGoalEpisode
from nav_wam_ros.sim.instruction import InstructionEpisode
from nav_wam_ros.sim.place_score import ending_of, judge
from nav_wam_ros.sim.score import FollowScore
from nav_wam_ros.sim.simulation import Simulation

_PROGRESS_TICKS = 35


class SimulatorNode(GraphNode):
    """Plays one episode. It starts again after a collision or a walk, once the goal has ended."""

    def __init__(self) -> None:
        super().__init__("simulator")
        scene, self._demo = self.settings(SceneSettings), self.settings(DemoSettings)
        settings = self.settings(SimulatorSettings)
        self._episode = episode = scene.episode()
        resources = ExitStack()
        self.on_close(resources.close)
        self._camera = resources.enter_context(
            open_camera(episode, scene.asset_folder, PROJECTION.width)
        )
        self._goal_pose, photo = scene_goal(episode, self._camera)
        path = self._offer_photo(photo, scene)
        self._capture = Capture(deserted=not scene.has_people)
        words = (
            episode.instruction
            if isinstance(episode, InstructionEpisode)
            else self._camera.instruction
        )
        self._words = words or describe(PhotoTask((photo,)))
        if words:
            self.get_logger().info(f"the scene's instruction: {words}")
        if settings.send_goal:
            self._capture.instruction, self._capture.image_path = words, "" if words else str(path)
        self._replay = None
        if self._demo.video:
            video = resources.enter_context(Mp4Writer(Path(self._demo.video)))
            self._replay = Replay(episode, Film(video, () if words else (photo,)))
            self.create_subscription(Sight, SIGHT, self._replay.add, 10)
            # Foresight is made only while this topic has a subscriber.
            self.create_subscription(Image, "foresight", lambda _: None, 1, raw=True)
        self._captures = self.create_publisher(Capture, CAPTURE, LATEST)
        self._odometry = self.create_publisher(Odometry, "sim/odom", 10)
        self._sim_clock = self.create_publisher(Clock, "sim/clock", 10)
        self._joystick = Joystick(self, settings.stamped)
        self.create_subscription(Pace, PACE, self._on_pace, LATEST)
        self._tick, self._pace = 0, Pace()
        self._restart()
        self._publish()
        self.diagnostics.source = self._diagnose

    def _diagnose(self) -> Diagnosis:
        values = {"seed": self._episode.seed, "time": round(self._sim.time, 1)}
        if self._sim.collided:
            return Diagnosis(WARN, "the robot has collided", values)
        return Diagnosis(OK, "playing" if self._pace.playing else "waiting for a goal", values)

    def _offer_photo(self, photo: bytes, scene: SceneSettings) -> Path:
        self.create_publisher(CompressedImage, "sim/goal_image", LATEST).publish(
            messages.jpeg_message(photo)
        )
        here = scene.scene == "image_goal" and not self._demo.report
        path = save_goal(photo, f"{scene.scene}-{scene.seed}", here)
        self.get_logger().info(f"the scene's goal photo: {path}")
        if here and path.name != GOAL_FILE.name:
            self.get_logger().warning(
                f"{GOAL_FILE} is taken or cannot be written here: send image_path: {path}"
            )
        return path

    def _restart(self) -> None:
        self._sim, self._score = Simulation(self._episode), FollowScore()
        self._heading = Heading(X4Settings())
        self._look()

    def _look(self) -> None:
        sim = self._sim
        strip = self._camera.strip(sim.camera_pose, sim.people, PROJECTION)
        strip, _ = self._heading.steady(strip, sim.odometry, sim.time)
        self._capture.views = messages.views_message(strip)

    def _on_pace(self, pace: Pace) -> None:
        if self.done:
            return
        last, self._pace = self._pace, pace
        command = Velocity(pace.command.linear.x, pace.command.angular.z)
        if command != STILL:
            self._joystick.mute()
        if not pace.playing:
            command = self._joystick.velocity
            if last.playing and not last.following:
                self._log_errors()
            if last.playing or pace.stop_code in (Reason.INFERENCE_FAILED, Reason.INVALID_GOAL):
                self._report_end(Reason(pace.stop_code))
        moves = pace.playing or command != STILL or self._sim.velocity != STILL
        if (self._score.done or self._sim.collided) and not pace.playing:
            self._restart()
        elif moves and not self._sim.collided:
            self._step(command)
        if not (self._demo.report and pace.playing):
            time.sleep(max(self._published + TICK - time.monotonic(), 0.0))
        self._tick += 1
        self._publish()

    def _step(self, command: Velocity) -> None:
        if self._replay:
            self._replay.steps.append((self._tick, command))
        self._sim.step(command)
        self._look()
        if self._sim.collided:
            self.get_logger().warning("the robot has collided, and goes back to the start")
        if self._score.done or not (self._pace.playing and self._pace.following):
            return
        self._score.update(self._sim)
        if self._score.done:
            self.get_logger().info(f"episode over: {self._score.result().outcome}")
            self._report(self._score.result().outcome)
        elif round(self._sim.time / TICK) % _PROGRESS_TICKS == 0:
            self.get_logger().info(f"{self._sim.time:.0f} s of {self._episode.duration:.0f}")

    def _log_errors(self) -> None:
        if isinstance(self._episode, InstructionEpisode):
            gap = math.dist(self._sim.pose[:2], self._episode.goal[:2])
            self.get_logger().info(f"the robot is {gap:.2f} m from where the scene's route ends")
            return
        x, y, yaw = (self._sim.pose - self._goal_pose).tolist()
        self.get_logger().info(
            f"the robot is {math.hypot(x, y):.2f} m and {abs(math.degrees(wrap_angle(yaw))):.0f} "
            "degrees from where the scene's photo was taken"
        )

    def _report_end(self, reason: Reason) -> None:
        if isinstance(self._episode, ImageGoalEpisode | InstructionEpisode):
            self._report(judge(self._episode, self._sim, ending_of(reason)), reason.text or None)
        else:
            self._report("aborted", reason.text)

    def _report(self, outcome: str, aborted: str | None = None) -> None:
        if self._demo.report:
            report = DemoReport(self._words, outcome, self._sim.time, aborted)
            Path(self._demo.report).write_text(json.dumps(asdict(report)))
            self.done = True

    def _publish(self) -> None:
        self._published = time.monotonic()
        stamp = messages.stamp_message(self._tick * TICK)
        odometry = Odometry(child_frame_id="base_link")
        odometry.header.stamp, odometry.header.frame_id = stamp, messages.ODOMETRY_FRAME
        odometry.pose.pose = messages.pose_message(self._sim.odometry)
        odometry.twist.twist = messages.twist_message(self._sim.velocity)
        capture = self._capture
        capture.views.image.header.stamp, capture.odometry = stamp, odometry
        capture.ended = "the simulated robot has collided" if self._sim.collided else ""
        self._sim_clock.publish(Clock(clock=stamp))
        self._odometry.publish(odometry)
        self._captures.publish(capture)


def create() -> GraphNode:
    """The simulator node."""
    return SimulatorNode()
