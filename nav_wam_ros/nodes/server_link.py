"""The executor's standing conversation with the inference node: who it is, and what its goal is."""

import math
import secrets
import time
from typing import NamedTuple

from rclpy.client import Client
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile
from rclpy.task import Future

from nav_wam_ros.core.plan import AnyTask
from nav_wam_ros.msg import Query, Views
from nav_wam_ros.nodes.graph import PREPARE_SUFFIX, QUERIES, REPLIES
from nav_wam_ros.nodes.handover import PROTOCOL, prepare_message
from nav_wam_ros.nodes.process import GraphNode
from nav_wam_ros.nodes.settings import LinkSettings
from nav_wam_ros.srv import Prepare

_EAGER, _LEISURELY = 0.05, 0.5
"""Seconds between requests while a goal is being handed over, and otherwise."""

_RETRY = 1.0
_SLOWEST_LINK = 30_000
"""A request is given up after _RETRY seconds, plus its time at these bytes a second."""

_SENT = QoSProfile(depth=2)
"""Lost pieces are sent again, but only those of the newest images."""


class _Server(NamedTuple):
    name: str
    queries: Publisher
    preparer: Client

    @property
    def present(self) -> bool:
        return bool(self.preparer.service_is_ready() and self.queries.get_subscription_count())


class ServerLink:
    """`progress` is the newest response about the present goal, and `heard` the time of any."""

    def __init__(self, node: GraphNode, settings: LinkSettings) -> None:
        self.client = secrets.token_hex(16)
        self.progress, self.heard = Prepare.Response(), -math.inf
        self.views = Views()
        self._model, self._replies = settings.expected_model, node.resolve_topic_name(REPLIES)
        wanted = [settings.server] if settings.server else [QUERIES, f"/{QUERIES}"]
        self._servers = [
            _Server(
                name,
                node.create_publisher(Query, name, _SENT),
                node.create_client(Prepare, name + PREPARE_SUFFIX),
            )
            for name in dict.fromkeys(map(node.resolve_topic_name, wanted))
        ]
        self.server = self._servers[0]
        self._task: AnyTask | None = None
        self._goal = 0
        self._pending: Future | None = None
        self._due = -math.inf

    def begin(self, task: AnyTask | None) -> None:
        """Go on to another goal, or to none."""
        self._forget_request()
        self._task, self._goal = task, self._goal + 1
        self.progress, self._due = Prepare.Response(), -math.inf

    def converse(self) -> None:
        """Take any response, and send the next request when it is due. Call it often."""
        now = time.monotonic()
        if self._pending is not None and self._pending.done():
            self.progress, self._pending, self.heard = self._pending.result(), None, now
            busy = self._task and not (self.progress.ready or self.progress.error)
            self._due = now + (_EAGER if busy else _LEISURELY)
        if now < self._due:
            return
        self._forget_request()
        if not (self._task and self.progress.job and self.server.present):
            self.server = next((one for one in self._servers if one.present), self.server)
        if self.server.present:
            request = self._request()
            self._pending = self.server.preparer.call_async(request)
            self._due = now + _RETRY + sum(len(p.data) for p in request.photos) / _SLOWEST_LINK

    def _request(self) -> Prepare.Request:
        task = self._task
        request = prepare_message(task, self.progress.received) if task else Prepare.Request()
        request.protocol, request.client, request.replies = PROTOCOL, self.client, self._replies
        request.model, request.goal, request.idle = self._model, self._goal, task is None
        request.width, request.top, request.bottom = (
            self.views.width,
            self.views.top,
            self.views.bottom,
        )
        return request

    def _forget_request(self) -> None:
        if self._pending is not None and not self._pending.done():
            self.server.preparer.remove_pending_request(self._pending)
        self._pending = None
