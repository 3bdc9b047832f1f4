"""What the executor node does whatever its clock: goals, stops, answers and reports.

One thread runs it all, and no callback waits for anything, so inference cannot delay a command.
"""

from abc import ABC, abstractmethod
from functools import partial

from builtin_interfaces.msg import Time
from std_msgs.msg import Header

from nav_wam_ros.core.controller import STILL
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.executor import Command, Executor
from nav_wam_ros.core.gate import Request
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import TICK, Answer
from nav_wam_ros.core.settings import ExecutorSettings
from nav_wam_ros.core.status import FALLING_BEHIND, Reason, State
from nav_wam_ros.msg import Capture, Pace, Reply, Views
from nav_wam_ros.nodes.base import Base, subscribe_emergency_stop
from nav_wam_ros.nodes.goal_server import GoalServer
from nav_wam_ros.nodes.graph import CAPTURE, PACE
from nav_wam_ros.nodes.handset import Handset
from nav_wam_ros.nodes.messages import read_answer
from nav_wam_ros.nodes.policy_client import PolicyClient
from nav_wam_ros.nodes.process import LATEST, GraphNode
from nav_wam_ros.nodes.reporter import Reporter
from nav_wam_ros.nodes.settings import LinkSettings, RobotSettings, SourceSettings

WATCHDOG_PERIOD = 0.02
"""Seconds between checks for stale inputs and for signals."""

_LINGER = 0.5
"""Seconds after the last zero command for it and the goal's result to be delivered."""

_HANDING_OVER = "sending the goal to the policy, whose model may have to load"


class Driver(ABC):
    """Connects the executor logic to ROS. A subclass supplies the time, images and commands."""

    def __init__(self, node: GraphNode, source: SourceSettings) -> None:
        self.node, self.source = node, source
        self.robot, self.link = node.settings(RobotSettings), node.settings(LinkSettings)
        self.first_goal: dict[str, str] = {}
        self._behind = False
        obeyed = (source.live or source.simulated) and not self.robot.preview
        self.core = Executor(node.settings(ExecutorSettings), obeyed)
        self.command = Command(STILL, State.IDLE, Reason.NONE)
        # These come first, so that a latched stop is known by the time a goal can arrive.
        subscribe_emergency_stop(node, self._on_emergency_stop)
        self.policy = PolicyClient(node, self.link, self._on_reply)
        self._server = GoalServer(node, self.core, self.now, self.settle)
        topic = source.command_topic(self.robot.preview)
        self.base = Base(node, topic, self.robot, self.link.restarted)
        self.reporter = Reporter(node, self.core, self.policy, self.now)
        Handset(node, self.core, self.base.topic, self.now, self.settle)
        self.pace = node.create_publisher(Pace, PACE, LATEST)
        node.create_subscription(Capture, CAPTURE, self._on_capture, LATEST)
        node.every(WATCHDOG_PERIOD, self.settle)
        node.every(TICK, self._report)
        node.on_close(self._close, _LINGER)
        node.on_change(ExecutorSettings, partial(setattr, self.core, "settings"))
        node.get_logger().info(f"commands go to {self.base.topic}")
        if self.link.restarted:
            node.get_logger().warning("this executor replaces one that was killed, and has no goal")

    @abstractmethod
    def now(self) -> float:
        """The time of the executor logic."""

    @abstractmethod
    def stamp(self) -> Time:
        """The present, for messages."""

    @abstractmethod
    def take_capture(self, capture: Capture) -> None:
        """Give the logic an image."""

    @abstractmethod
    def take_answer(self, request: Request, answer: Answer, basis: int) -> None:
        """Give the logic an answer."""

    @abstractmethod
    def take_status(self) -> None:
        """Tell the logic about the inputs that send no messages of their own."""

    @abstractmethod
    def pace_source(self) -> None:
        """Tell a recording or the simulator whether to go on, if that is news."""

    def vet_goal(self) -> None:  # noqa: B027
        """End a goal that this source can never serve."""

    def settle(self) -> None:
        """Act on whatever has changed. A stop goes out here, without waiting for the tick."""
        self._server.start_what_is_read()
        self.vet_goal()
        self.policy.prepare(self.core)
        self.take_status()
        last, command = self.command, self.core.supervise(self.now())
        self.command = command
        changed = (command.state, command.reason) != (last.state, last.reason)
        halted = changed and command.state is not State.DRIVING
        if halted or command.velocity != self.base.velocity:
            self.base.send(command, self.stamp())
        self._server.deliver_outcome()
        if changed:
            self.reporter.publish_status(command, self._header())
            self._log(command)
        self.reporter.publish_changes(command, self._header())
        self.pace_source()

    def forward(self, request: Request | None, capture: Capture, pose: Array) -> None:
        """Send an image, taken near `pose`, to the policy if the logic asks for that."""
        if request:
            self.policy.send(request, capture)
        if self.command.state in (State.IDLE, State.STARTING):
            self.reporter.publish_bare_image(capture.views, pose)

    def _on_capture(self, capture: Capture) -> None:
        if capture.ended and self.core.goal and self.core.goal.began is not None:
            self.core.stop(Reason.SOURCE_ENDED, capture.ended)
        self.reporter.ended = capture.ended
        self.policy.offer_views(capture)
        self.take_capture(capture)

    def _on_reply(self, request: Request, views: Views | None, reply: Reply) -> None:
        if reply.error:
            reason = Reason.INVALID_GOAL if reply.refused else Reason.INFERENCE_FAILED
            self.core.on_failure(request, reply.error, reason)
        if views:
            self.reporter.note_answer(request, views, reply.foresight)
        self.take_answer(request, read_answer(reply), reply.basis)
        self.settle()

    def _on_emergency_stop(self, pressed: bool) -> None:
        self.core.on_emergency_stop(pressed)
        self._server.on_emergency_stop(pressed)
        self.settle()

    def _report(self) -> None:
        # A graph that discovery found too late gives way, unless it is the one with a robot.
        if not (self.source.live or self.node.done) and self._server.has_rival:
            raise NavWamError(Reason.SECOND_SERVER.text)
        self._server.offer_first_goal(
            {} if self.link.restarted else self.first_goal, self.link.directions
        )
        words = _HANDING_OVER if self._handing_over else self.core.explain(self.command.reason)
        self._server.publish_feedback(self.command.state, words)
        self.reporter.publish_status(self.command, self._header())
        was_behind, self._behind = self._behind, bool(self.core.goal and self.core.goal.lag.behind)
        if self._behind and not was_behind:
            self.node.get_logger().warning(FALLING_BEHIND)

    def _close(self) -> None:
        self._server.close()
        self.settle()

    @property
    def _handing_over(self) -> bool:
        """Whether the goal is in the wait that every goal has, which is no fault."""
        return self.command.reason is Reason.INFERENCE_UNAVAILABLE and self.policy.reachable

    def _header(self) -> Header:
        return Header(stamp=self.stamp(), frame_id=self.reporter.frame)

    def _log(self, command: Command) -> None:
        if command.state is not State.IDLE and not self._handing_over:
            because = f": {self.core.explain(command.reason)}" if command.reason else ""
            self.node.get_logger().info(command.state.value + because)
