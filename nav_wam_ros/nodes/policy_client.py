"""The executor's side of inference: it sends images without waiting, and matches the replies."""

import math
import time
from collections import deque
from collections.abc import Callable

from nav_wam_ros.core.executor import Executor, Goal
from nav_wam_ros.core.gate import WINDOW, Request
from nav_wam_ros.core.status import Reason
from nav_wam_ros.msg import Capture, Foresight, Query, Reply, Views
from nav_wam_ros.nodes.graph import REPLIES
from nav_wam_ros.nodes.messages import MAX_FORESIGHT_BYTES
from nav_wam_ros.nodes.packer import sent_views
from nav_wam_ros.nodes.process import GraphNode
from nav_wam_ros.nodes.server_link import ServerLink
from nav_wam_ros.nodes.settings import LinkSettings

SILENCE = 3.0
"""Seconds without a word from the inference node after which it counts as out of reach."""

_MAX_ERROR_LENGTH = 500
_FORGOTTEN = "it has restarted, or has forgotten the goal"


class PolicyClient:
    """`on_reply` gets the views too, if they are still at hand. Times are kept for status (s)."""

    def __init__(
        self,
        node: GraphNode,
        settings: LinkSettings,
        on_reply: Callable[[Request, Views | None, Reply], None],
    ) -> None:
        self.round_trip = self.inference_time = math.nan
        self._node, self._on_reply = node, on_reply
        node.create_subscription(Reply, REPLIES, self._receive, 10)
        self._link = ServerLink(node, settings)
        self._foresight = node.resolve_topic_name("foresight")
        self._goal: Goal | None = None
        self._job = 0
        self._sent: dict[int, tuple[Request, float]] = {}
        self._views: deque[tuple[Request, Views]] = deque(maxlen=2 * WINDOW)
        self._last_sent = math.nan
        self._said = ""

    @property
    def server(self) -> str:
        """The name of the inference node's topic."""
        return self._link.server.name

    @property
    def reachable(self) -> bool:
        """Whether an inference node has spoken of late."""
        return time.monotonic() - self._link.heard < SILENCE

    @property
    def ready(self) -> bool:
        """Whether there is one that has the goal, and the model for it."""
        return bool(self._link.progress.ready) and self._link.server.present

    @property
    def trouble(self) -> str:
        """Why no goal could be served now, if that is known."""
        refusal: str = self._link.progress.error[:_MAX_ERROR_LENGTH]
        return refusal if self.reachable else Reason.INFERENCE_UNAVAILABLE.text

    @property
    def waited(self) -> float:
        """Seconds since the last image was sent."""
        return time.monotonic() - self._last_sent

    def offer_views(self, capture: Capture) -> None:
        """Note what kind of views there are, for the inference node to agree to."""
        self._link.views = sent_views(capture)

    def prepare(self, core: Executor) -> None:
        """Go on handing the running goal over, or end it if that fails. Call it often."""
        if core.goal is not self._goal:
            self._goal, self._job = core.goal, 0
            self._sent.clear()
            self._views.clear()
            self._link.begin(core.goal.gate.task if core.goal else None)
        self._link.converse()
        progress = self._link.progress
        error = progress.error[:_MAX_ERROR_LENGTH]
        if self._job and progress.job != self._job:
            error = error or _FORGOTTEN
        if error:
            reason = Reason.INFERENCE_MISMATCH if progress.mismatch else Reason.INFERENCE_FAILED
            core.stop(reason, f"{reason.text}: {error}")
            if progress.mismatch and error != self._said:
                self._said = error
                self._node.get_logger().error(f"{reason.text}: {error}")

    def send(self, request: Request, capture: Capture) -> None:
        """Ask about an image of the running goal."""
        self._job, self._last_sent = self._link.progress.job, time.monotonic()
        self._sent[request.number] = request, self._last_sent
        self._views.append((request, capture.views))
        query = Query(
            client=self._link.client,
            job=self._job,
            number=request.number,
            time=request.stamp,
            foresight=self._node.count_subscribers(self._foresight) > 0,
            views=sent_views(capture),
        )
        self._link.server.queries.publish(query)

    def _receive(self, reply: Reply) -> None:
        if reply.job != self._job or reply.number not in self._sent:
            return
        request, sent = self._sent[reply.number]
        self._sent = {number: one for number, one in self._sent.items() if number > reply.number}
        self._link.heard = time.monotonic()
        self.round_trip, self.inference_time = self._link.heard - sent, reply.inference_time
        reply.error = reply.error[:_MAX_ERROR_LENGTH]
        if len(reply.foresight.jpeg) > MAX_FORESIGHT_BYTES:
            reply.foresight = Foresight()
        self._on_reply(request, dict(self._views).get(request), reply)
