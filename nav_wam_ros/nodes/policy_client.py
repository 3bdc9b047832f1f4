"""The executor's side of the inference service."""

import math
import secrets
import time
from collections.abc import Callable
from dataclasses import asdict

from rclpy.task import Future

from nav_wam_ros.core.gate import Request
from nav_wam_ros.msg import Views
from nav_wam_ros.nodes.graph import TICK_SERVICE
from nav_wam_ros.nodes.process import GraphNode
from nav_wam_ros.srv import Tick


class PolicyClient:
    """Sends requests without waiting. The last answer's times, in seconds, are kept for status."""

    def __init__(
        self, node: GraphNode, on_response: Callable[[Request, Views, Tick.Response], None]
    ) -> None:
        self.round_trip = self.inference_time = math.nan
        self._client = node.create_client(Tick, TICK_SERVICE)
        self._on_response = on_response
        self._name = secrets.token_hex(8)
        self._future: Future | None = None
        self._sent = math.nan

    @property
    def ready(self) -> bool:
        """Whether an inference node with a loaded model can be reached."""
        return bool(self._client.service_is_ready())

    @property
    def waited(self) -> float:
        """Seconds since the last request."""
        return time.monotonic() - self._sent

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
                first=request.first,
                horizon=request.horizon,
                views=views,
                **asdict(request.task),
            )
        )
        self._future.add_done_callback(receive)
