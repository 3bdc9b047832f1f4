"""What the executor tells others: status, diagnostics, the plan, and images to draw on."""

import array
import math
from collections.abc import Callable

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from std_msgs.msg import Header

from nav_wam_ros.core.controller import STILL
from nav_wam_ros.core.executor import Command, Executor
from nav_wam_ros.core.gate import Chunk, Request
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import PhotoTask
from nav_wam_ros.core.status import FALLING_BEHIND, Reason, State, describe
from nav_wam_ros.drawing.annotation import Annotation
from nav_wam_ros.msg import Foresight, Sight, Status, Views
from nav_wam_ros.nodes.diagnostics import ERROR, OK, WARN, Diagnosis
from nav_wam_ros.nodes.graph import SIGHT
from nav_wam_ros.nodes.messages import ODOMETRY_FRAME, pose_message, sight_message, target_message
from nav_wam_ros.nodes.policy_client import PolicyClient
from nav_wam_ros.nodes.process import GraphNode

_DIAGNOSED = ("state", "wac_discrepancy", "inference_time", "round_trip", "image_age")
_ORDINARY_ENDS = (Reason.NONE, Reason.CANCELLED, Reason.SOURCE_ENDED, Reason.SHUTDOWN)


class Reporter:
    """`frame` names the odometry frame, and `image_age` is that of the newest image (s).

    `has_odometry` says whether that image's pose was measured, and `ended` is as in its Capture.
    """

    def __init__(
        self, node: GraphNode, core: Executor, policy: PolicyClient, now: Callable[[], float]
    ) -> None:
        self.frame = ODOMETRY_FRAME
        self.image_age = math.nan
        self.has_odometry, self.ended = False, ""
        self._core, self._policy, self._now = core, policy, now
        self._last = Command(STILL, State.IDLE, Reason.NONE), Status()
        self._status = node.create_publisher(Status, "status", 10)
        self._diagnostics = node.diagnostics
        self._diagnostics.source = self._diagnose
        self._plan = node.create_publisher(Path, "plan", 10)
        self._sight = node.create_publisher(Sight, SIGHT, 10)
        self._chunk: Chunk | None = None
        self._unshown: tuple[Request, Views, Foresight] | None = None

    def publish_status(self, command: Command, header: Header) -> None:
        """Publish `status`, and the same on /diagnostics."""
        gate = self._core.goal.gate if self._core.goal else None
        answer = gate.answer if gate else None
        status = Status(
            header=header,
            state=command.state.value,
            stop_code=int(command.reason),
            stop_reason=self._core.explain(command.reason),
            instruction=describe(gate.task) if gate else "",
            target=target_message(answer.target if answer else None),
            falling_behind=bool(self._core.goal and self._core.goal.lag.behind),
            replanned=bool(answer and answer.plan),
            horizon=gate.horizon if gate else 0,
            wac_discrepancy=answer.discrepancy if answer else math.nan,
            wac_threshold=answer.threshold if answer else math.nan,
            inference_time=self._policy.inference_time,
            round_trip=self._policy.round_trip,
            image_age=self.image_age,
        )
        self._status.publish(status)
        self._last = command, status
        self._diagnostics.publish()

    def _diagnose(self) -> Diagnosis:
        command, status = self._last
        faults = [
            f for f in self._core.faults(self._now()) if f is not Reason.INFERENCE_UNAVAILABLE
        ]
        troubles = [*filter(None, [self._policy.trouble]), *(fault.text for fault in faults)]
        values = {key: getattr(status, key) for key in _DIAGNOSED}
        values |= {"faults": "; ".join(troubles), "server": self._policy.server}
        if goal := self._core.goal:
            values |= {"images_sent": goal.gate.asked, "answers": goal.gate.answers}
        idle = command.state is State.IDLE
        if command.reason not in _ORDINARY_ENDS:
            return Diagnosis(ERROR if idle else WARN, status.stop_reason, values)
        if status.falling_behind:
            return Diagnosis(WARN, FALLING_BEHIND, values)
        if idle and troubles:
            return Diagnosis(
                ERROR if Reason.WRONG_COMMAND_TYPE in faults else WARN, values["faults"], values
            )
        return Diagnosis(OK, status.stop_reason or status.state, values)

    def note_answer(self, request: Request, views: Views, foresight: Foresight) -> None:
        """Keep an answered image, and any foresight that came with it, until it takes effect."""
        self._unshown = request, views, foresight

    def publish_changes(self, command: Command, header: Header) -> None:
        """Publish a new or dropped chunk as `plan`, and a newly answered image."""
        goal = self._core.goal
        chunk = goal.gate.chunk if goal else None
        if chunk is not self._chunk:
            self._chunk = chunk
            rows = chunk.path if chunk else ()
            poses = [PoseStamped(header=header, pose=pose_message(row)) for row in rows]
            self._plan.publish(Path(header=header, poses=poses))
        if goal and self._unshown and self._unshown[0] is goal.gate.answered:
            (request, views, foresight), self._unshown = self._unshown, None
            sight = sight_message(Annotation.of_goal(goal, command.reason, request.pose))
            if foresight.count and isinstance(task := goal.gate.task, PhotoTask):
                photo = task.photos[min(sight.target.keyframe + 1, len(task.photos) - 1)]
                sight.foresight, sight.photo = foresight, array.array("B", photo)
            self._show(sight, views, request.pose)

    def publish_bare_image(self, views: Views, pose: Array) -> None:
        """Show an image that no policy has looked at."""
        self._show(Sight(camera_height=self._core.settings.camera_height), views, pose)

    def _show(self, sight: Sight, views: Views, pose: Array) -> None:
        header = Header(stamp=views.image.header.stamp, frame_id=self.frame)
        sight.views, sight.pose = views, PoseStamped(header=header, pose=pose_message(pose))
        sight.has_odometry, sight.ended = self.has_odometry, self.ended
        self._sight.publish(sight)
