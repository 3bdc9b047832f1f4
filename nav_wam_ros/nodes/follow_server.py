"""The follow_person action."""

from collections.abc import Callable
from dataclasses import dataclass

from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.task import Future

from nav_wam_ros.action import FollowPerson
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.executor import Command, Executor, Goal
from nav_wam_ros.core.status import GoalRefusedError, Outcome, Reason
from nav_wam_ros.nodes.messages import target_message
from nav_wam_ros.nodes.process import GraphNode

ACTION = "follow_person"


def count_servers(node: GraphNode) -> int:
    """How many servers of the action have been discovered, the node's own included."""
    return int(node.count_publishers(f"{ACTION}/_action/status"))


@dataclass(frozen=True)
class _Running:
    handle: ServerGoalHandle
    goal: Goal
    ended: Future


class FollowServer:
    """Hands goals and cancels to the executor logic, and calls `changed` after each.

    A goal that cannot run is accepted and aborted at once, as a rejection carries no reason.
    """

    def __init__(
        self, node: GraphNode, core: Executor, now: Callable[[], float], changed: Callable[[], None]
    ) -> None:
        node.refuse_if(lambda: count_servers(node) > 0, ACTION)
        self._node, self._core, self._now, self._changed = node, core, now, changed
        self._running: _Running | None = None
        self._asked = self._closed = False
        self._client = ActionClient(node, FollowPerson, ACTION)
        self._server = ActionServer(
            node, FollowPerson, ACTION, self._execute, cancel_callback=self._cancel
        )

    def offer_first_goal(self, instruction: str) -> None:
        """Send the start-up goal as any client would, once, unless another goal came first."""
        if instruction and not self._asked and self._client.server_is_ready():
            self._asked = True
            self._client.send_goal_async(FollowPerson.Goal(instruction=instruction))

    def publish_feedback(self, command: Command) -> None:
        """Tell the running goal's client how it is going."""
        if self._running:
            goal = self._running.goal
            feedback = FollowPerson.Feedback(
                state=command.state.value,
                stop_reason=command.reason.text,
                target=target_message(goal.gate.target),
                elapsed=goal.elapsed(self._now()),
            )
            self._running.handle.publish_feedback(feedback)

    def deliver_outcome(self) -> None:
        """Send the result, if the logic has ended the goal."""
        if self._running and self._running.goal.outcome:
            self._running.ended.set_result(self._running.goal.outcome)
            self._running = None

    def close(self) -> None:
        """End the running goal, and refuse any more."""
        self._closed = True
        self._core.stop(Reason.SHUTDOWN)

    def _cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        if self._running and self._running.handle is handle:
            self._core.stop(Reason.CANCELLED)
            self._changed()
        return CancelResponse.ACCEPT

    async def _execute(self, handle: ServerGoalHandle) -> FollowPerson.Result:
        self._asked = True
        try:
            goal = self._start(handle)
        except NavWamError as error:
            reason = error.reason if isinstance(error, GoalRefusedError) else Reason.INVALID_GOAL
            outcome = Outcome(reason, str(error))
            self._node.get_logger().warning(f"goal refused ({reason.name}): {error}")
        else:
            self.deliver_outcome()
            self._running = running = _Running(handle, goal, Future(executor=self._node.executor))
            self._node.get_logger().info(f"goal: {goal.gate.task.instruction}")
            self._changed()
            outcome = await running.ended
            name = outcome.reason.name if outcome.reason else "success"
            self._node.get_logger().info(f"goal ended ({name}): {outcome.message}")
        if outcome.reason is Reason.NONE:
            handle.succeed()
            return FollowPerson.Result()
        if handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return FollowPerson.Result(error_code=int(outcome.reason), error_msg=outcome.message)

    def _start(self, handle: ServerGoalHandle) -> Goal:
        for reason, applies in (
            (Reason.SHUTDOWN, self._closed),
            (Reason.CANCELLED, handle.is_cancel_requested),
            # Goals reach every server, so this one may have been meant for a simulator.
            (Reason.SECOND_SERVER, count_servers(self._node) > 1),
        ):
            if applies:
                raise GoalRefusedError(reason, reason.text)
        request = handle.request
        task = self._core.settings.task(request.instruction, request.distance)
        return self._core.start(task, self._now(), request.max_duration)
