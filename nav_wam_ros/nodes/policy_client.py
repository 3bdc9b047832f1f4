"""The executor's side of the inference services."""

import math
import secrets
import time
from collections.abc import Callable

from rclpy.task import Future

from nav_wam_ros.core.executor import Executor, Goal
from nav_wam_ros.core.gate import Request
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.core.status import Reason
from nav_wam_ros.msg import Views
from nav_wam_ros.nodes.graph import PREPARE_SUFFIX, TICK_SERVICE
from nav_wam_ros.nodes.handover import prepare_message
from nav_wam_ros.nodes.process import GraphNode
from nav_wam_ros.srv import Prepare, Tick


class PolicyClient:
    """Sends requests without waiting. The last answer's times, in seconds, are kept for status."""

    def __init__(
        self, node: GraphNode, on_response: Callable[[Request, Views, Tick.Response], None]
    ) -> None:
        self.round_trip = self.inference_time = math.nan
        self._node, self._on_response = node, on_response
        self._client = node.create_client(Tick, TICK_SERVICE)
        self._preparer = node.create_client(
            Prepare, node.resolve_service_name(TICK_SERVICE) + PREPARE_SUFFIX
        )
        self._foresight = node.resolve_topic_name("foresight")
        self._name = secrets.token_hex(8)
        self._future: Future | None = None
        self._sent = math.nan
        self._goal: Goal | None = None
        self._goals = 0
        self._progress = Prepare.Response()
        self._preparing: Future | None = None
        self._offered = -math.inf

    @property
    def reachable(self) -> bool:
        """Whether there is an inference node."""
        return bool(self._client.service_is_ready() and self._preparer.service_is_ready())

    @property
    def ready(self) -> bool:
        """Whether it also has the goal, and the model for it."""
        return bool(self._progress.ready) and self.reachable

    @property
    def waited(self) -> float:
        """Seconds since the last request about an image."""
        return time.monotonic() - self._sent

    def prepare(self, core: Executor) -> None:
        """Go on handing the running goal over, or end it if that fails. Call it often."""
        goal = core.goal
        unused = goal and not goal.gate.open and goal.began is None
        if goal is not self._goal or (unused and not self.reachable):
            if self._preparing is not None:
                self._preparer.remove_pending_request(self._preparing)
            self._goal, self._goals = goal, (self._goals + 1) % 2**32
            self._progress, self._preparing, self._offered = Prepare.Response(), None, -math.inf
        if goal is None or self._progress.ready or not self.reachable:
            return
        waited = time.monotonic() - self._offered
        if self._preparing is not None:
            if not self._preparing.done():
                if waited > core.settings.search_timeout:
                    core.stop(Reason.PLAN_LATE, "the inference node does not answer")
                return
            self._progress, self._preparing = self._preparing.result(), None
        if error := self._progress.error:
            core.stop(Reason.INFERENCE_FAILED, f"{Reason.INFERENCE_FAILED.text}: {error}")
        elif not self._progress.ready:
            request = prepare_message(goal.gate.task, self._progress.received)
            if request.photos or waited > TICK:
                request.client, request.goal = self._name, self._goals
                self._preparing = self._preparer.call_async(request)
                self._offered = time.monotonic()

    def send(self, request: Request, views: Views) -> None:
        """Ask about `views`. An earlier request that is still open is forgotten."""

        def receive(future: Future) -> None:
            response = future.result()
            if future is self._future:
                self._future = None
                self.round_trip, self.inference_time = self.waited, response.inference_time
                self._on_response(request, views, response)

        if self._future is not None:
            self._client.remove_pending_request(self._future)
        self._sent = time.monotonic()
        self._future = self._client.call_async(
            Tick.Request(
                client=self._name,
                goal=self._goals,
                horizon=request.horizon,
                foresight=self._node.count_subscribers(self._foresight) > 0,
                views=views,
            )
        )
        self._future.add_done_callback(receive)
