"""The server of every action. One goal runs at a time, whichever action it came by."""

import concurrent.futures
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from threading import Event
from typing import Any

from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.task import Future

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.executor import Executor, Goal
from nav_wam_ros.core.plan import AnyTask
from nav_wam_ros.core.status import GoalRefusedError, Outcome, Reason, State, describe
from nav_wam_ros.nodes.actions import ACTIONS, DIRECTIONS, FOLLOW, PHOTO, Action
from nav_wam_ros.nodes.process import GraphNode
from nav_wam_ros.nodes.worker import Worker

_READING = "reading the goal's images"


def _count_servers(node: GraphNode, action: Action) -> int:
    return int(node.count_publishers(f"{action.name}/_action/status"))


@dataclass(eq=False)
class _Ticket:
    """A client's goal. It is `reading` until it becomes the executor's `goal`."""

    action: Action
    handle: ServerGoalHandle
    ended: Future
    abandoned: Event = field(default_factory=Event)
    reading: concurrent.futures.Future[AnyTask] | None = None
    goal: Goal | None = None


class GoalServer:
    """Hands goals and cancels to the executor logic, and calls `changed` after each.

    A goal that cannot run is accepted and aborted, as a rejection carries no reason. Files are
    read on another thread, and the running goal goes on until they have turned out to be good.
    """

    def __init__(
        self, node: GraphNode, core: Executor, now: Callable[[], float], changed: Callable[[], None]
    ) -> None:
        for action in ACTIONS:
            node.refuse_if(partial(_count_servers, node, action), action.name)
        self._node, self._core, self._now, self._changed = node, core, now, changed
        self._tickets: list[_Ticket] = []
        self._reader = Worker()
        self._asked = self._closed = self._pressed = False
        self._clients = {one: ActionClient(node, one.kind, one.name) for one in ACTIONS}
        self._servers = [
            ActionServer(
                node, one.kind, one.name, partial(self._execute, one), cancel_callback=self._cancel
            )
            for one in ACTIONS
        ]

    @property
    def has_rival(self) -> bool:
        """Whether another server of one of the actions has been discovered."""
        return any(_count_servers(self._node, action) > 1 for action in ACTIONS)

    def offer_first_goal(self, fields: dict[str, str], directions: bool) -> None:
        """Send the start-up goal as any client would, once, unless another goal came first."""
        action = PHOTO if "instruction" not in fields else DIRECTIONS if directions else FOLLOW
        if fields and not self._asked and self._clients[action].server_is_ready():
            self._asked = True
            self._clients[action].send_goal_async(action.kind.Goal(**fields))

    def start_what_is_read(self) -> None:
        """Start or refuse the goals whose files have been read."""
        for ticket in self._waiting():
            if ticket.reading and ticket.reading.done():
                self._start(ticket, ticket.reading.result)

    def publish_feedback(self, state: State, stop_reason: str) -> None:
        """Tell each goal's client how it is going. The arguments are those of the running goal."""
        for ticket in self._tickets:
            goal = ticket.goal
            feedback = ticket.action.kind.Feedback(
                state=(state if goal else State.STARTING).value,
                stop_reason=stop_reason if goal else _READING,
                elapsed=goal.elapsed(self._now()) if goal else 0.0,
                **ticket.action.progress(goal),
            )
            ticket.handle.publish_feedback(feedback)

    def deliver_outcome(self) -> None:
        """Send the result, if the logic has ended the goal."""
        for ticket in list(self._tickets):
            if ticket.goal and ticket.goal.outcome:
                self._end(ticket, ticket.goal.outcome.reason, ticket.goal.outcome.message)

    def on_emergency_stop(self, pressed: bool) -> None:
        """A press also ends the goals that are being read, so that a release starts nothing."""
        self._pressed = pressed
        for ticket in self._waiting() if pressed else ():
            self._end(ticket, Reason.EMERGENCY_STOP)

    def close(self) -> None:
        """End every goal, and refuse any more."""
        self._closed = True
        self._core.stop(Reason.SHUTDOWN)
        for ticket in self._waiting():
            self._end(ticket, Reason.SHUTDOWN)

    def _waiting(self) -> list[_Ticket]:
        return [ticket for ticket in self._tickets if not ticket.goal]

    def _cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        for ticket in [ticket for ticket in self._tickets if ticket.handle is handle]:
            if not ticket.goal:
                self._end(ticket, Reason.CANCELLED)
            elif ticket.goal is self._core.goal:
                self._core.stop(Reason.CANCELLED)
        self._changed()
        return CancelResponse.ACCEPT

    async def _execute(self, action: Action, handle: ServerGoalHandle) -> Any:
        self._asked = True
        ticket = _Ticket(action, handle, Future(executor=self._node.executor))
        self._tickets.append(ticket)
        read = partial(action.task, handle.request, self._core.settings, ticket.abandoned)
        if action.slow and not self._obstacle(handle):
            ticket.reading = self._reader.submit(read)
        else:
            self._start(ticket, read)
        self._changed()
        outcome: Outcome = await ticket.ended
        if outcome.reason is Reason.NONE:
            handle.succeed()
            return action.kind.Result()
        if handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return action.kind.Result(error_code=int(outcome.reason), error_msg=outcome.message)

    def _obstacle(self, handle: ServerGoalHandle) -> Reason:
        obstacles = {
            Reason.SHUTDOWN: self._closed,
            Reason.CANCELLED: handle.is_cancel_requested,
            Reason.EMERGENCY_STOP: self._pressed,
            # Goals reach every server, so this one may have been meant for a simulator.
            Reason.SECOND_SERVER: self.has_rival,
        }
        return next((reason for reason, applies in obstacles.items() if applies), Reason.NONE)

    def _start(self, ticket: _Ticket, read: Callable[[], AnyTask]) -> None:
        try:
            if reason := self._obstacle(ticket.handle):
                raise GoalRefusedError(reason, reason.text)
            task, seconds = read(), getattr(ticket.handle.request, ticket.action.time_field)
            ticket.goal, ticket.reading = self._core.start(task, self._now(), seconds), None
        except GoalRefusedError as error:
            self._end(ticket, error.reason, str(error))
        except Exception as error:  # No file, however odd, may take the running goal down.
            known = isinstance(error, NavWamError)
            self._end(ticket, Reason.INVALID_GOAL, str(error) if known else repr(error))
        else:
            self.deliver_outcome()
            for earlier in self._tickets[: self._tickets.index(ticket)]:
                self._end(earlier, Reason.PREEMPTED)
            self._node.get_logger().info(f"goal: {describe(task)}")

    def _end(self, ticket: _Ticket, reason: Reason, message: str = "") -> None:
        # A file's name need not be UTF-8, but a message must.
        message = (message or reason.text).encode(errors="backslashreplace").decode()
        self._tickets.remove(ticket)
        ticket.abandoned.set()
        ticket.ended.set_result(Outcome(reason, message))
        name = reason.name if reason else "success"
        if ticket.goal:
            self._node.get_logger().info(f"goal ended ({name}): {message}")
        else:
            self._node.get_logger().warning(f"goal refused ({name}): {message}")
