"""Which robots the inference node serves, and whether it agrees with them."""

import re
import time
from collections.abc import Callable

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.projection import Projection
from nav_wam_ros.msg import Query
from nav_wam_ros.nodes.graph import REPLIES
from nav_wam_ros.nodes.handover import PROTOCOL
from nav_wam_ros.nodes.models import Models
from nav_wam_ros.nodes.session import Session
from nav_wam_ros.srv import Prepare

MEMORY = 65.0
"""Seconds for which a silent robot is remembered: more than any `fault_timeout`."""

LEASE = 5.0
"""Seconds of silence after which its place may go to another, if there is no other place."""

_REPLY_TOPIC = re.compile(rf"(/[A-Za-z_]\w{{0,99}}){{0,20}}/{REPLIES}", re.ASCII)
"""So that nobody can make the node publish on a topic that means something else."""


class PolicyServer:
    """Keeps up to `max_robots` sessions, by their robots' secret names."""

    def __init__(
        self,
        models: Models,
        max_robots: int,
        open_session: Callable[[str], Session],
        close_session: Callable[[Session], None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.sessions: dict[str, Session] = {}
        self._models, self._max_robots, self._clock = models, max_robots, clock
        self._open, self._close = open_session, close_session

    def prepare(self, request: Prepare.Request) -> Prepare.Response:
        """Connect a robot, or hear from it again, and take what it says of its goal."""
        try:
            self._check_agreement(request)
        except NavWamError as error:
            return Prepare.Response(error=str(error), mismatch=True)
        try:
            session = self.sessions.get(request.client) or self._admit(request)
            session.heard = self._clock()
            return session.prepare(request, self._models)
        except NavWamError as error:
            return Prepare.Response(error=str(error))

    def ask(self, query: Query) -> None:
        """Take an image. A robot that is not known learns so from its next `prepare`."""
        if session := self.sessions.get(query.client):
            session.heard = self._clock()
            session.ask(query)

    def collect(self) -> None:
        """Send the answers that are finished."""
        for session in self.sessions.values():
            session.collect()

    def forget_the_silent(self, silence: float = MEMORY, most: int | None = None) -> None:
        """Close the sessions, or the `most` oldest, that have been silent for `silence` seconds."""
        for client in sorted(self.sessions, key=lambda one: self.sessions[one].heard)[:most]:
            if self._clock() - self.sessions[client].heard > silence:
                self._close(self.sessions.pop(client))

    def _check_agreement(self, request: Prepare.Request) -> None:
        if request.protocol != PROTOCOL:
            raise NavWamError(
                f"the robot speaks protocol {request.protocol} and the server {PROTOCOL}: "
                "install the same release on both"
            )
        self._models.check(request.model[:200])
        if request.width:
            for policy in self._models.loaded:
                policy.check_views(Projection(request.width, request.top, request.bottom))

    def _admit(self, request: Prepare.Request) -> Session:
        if not (0 < len(request.client) <= 64 and len(request.replies) <= 200):
            raise NavWamError("the robot's name is empty, or it or its topic is too long")
        if not _REPLY_TOPIC.fullmatch(request.replies):
            raise NavWamError(f"replies go to a topic that ends in {REPLIES}")
        if len(self.sessions) >= self._max_robots:
            self.forget_the_silent(LEASE, most=1)
        if len(self.sessions) >= self._max_robots:
            raise NavWamError(f"it already serves {self._max_robots} robots: raise its max_robots")
        self.sessions[request.client] = self._open(request.replies)
        return self.sessions[request.client]
