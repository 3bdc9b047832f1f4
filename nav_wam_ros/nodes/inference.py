"""The inference node: the policy behind one service, which appears once the model is loaded."""

import math
import time
from collections.abc import Callable

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import Task, TickPolicy
from nav_wam_ros.nodes.graph import TICK_SERVICE
from nav_wam_ros.nodes.messages import answer_message, read_views
from nav_wam_ros.nodes.process import GraphNode
from nav_wam_ros.nodes.settings import ModelSettings
from nav_wam_ros.policies import load_policy
from nav_wam_ros.srv import Tick

LEASE = 3.0
"""Seconds after its last answer for which the policy is kept for one executor."""


class PolicyServer:
    """Lends the policy, which remembers its person, to one executor at a time."""

    def __init__(self, policy: TickPolicy, clock: Callable[[], float] = time.monotonic) -> None:
        self._policy, self._clock = policy, clock
        self._client: str | None = None
        self._answered = -math.inf

    def answer(self, request: Tick.Request) -> Tick.Response:
        """The response to one request. A request that cannot be served changes nothing."""
        began = self._clock()
        if request.client != self._client:
            if not request.first:
                raise NavWamError("it has restarted, or has served another robot since")
            if began - self._answered < LEASE:
                raise NavWamError("it is serving another robot")
        strip = read_views(request.views)
        if request.first:
            self._policy.start(
                Task(
                    request.instruction, request.distance, request.camera_height, request.max_speed
                )
            )
            self._client = request.client
        response = answer_message(self._policy.tick(strip, request.horizon))
        self._answered = self._clock()
        response.inference_time = self._answered - began
        return response


class InferenceNode(GraphNode):
    """Serves the policy that `load` gives for the `model` and `device` parameters."""

    def __init__(self, load: Callable[[str, str], TickPolicy]) -> None:
        super().__init__("inference")
        settings = self.settings(ModelSettings)
        self.get_logger().info(f"loading {settings.model}")
        probe = self.create_client(Tick, TICK_SERVICE)
        self._server = PolicyServer(load(settings.model, settings.device))
        self.refuse_if(probe.service_is_ready, TICK_SERVICE)
        self.destroy_client(probe)
        self.create_service(Tick, TICK_SERVICE, self._on_request)
        self.get_logger().info("the model is ready")

    def _on_request(self, request: Tick.Request, _: Tick.Response) -> Tick.Response:
        try:
            return self._server.answer(request)
        except NavWamError as error:
            return Tick.Response(error=str(error))


def create() -> GraphNode:
    """The inference node with a real model."""
    return InferenceNode(load_policy)
