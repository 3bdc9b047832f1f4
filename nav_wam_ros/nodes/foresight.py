"""Pictures of where plans lead, made beside the policy and never waited for."""

from collections.abc import Callable
from concurrent.futures import Future

from nav_wam_ros.core.plan import Foreseer
from nav_wam_ros.msg import Foresight
from nav_wam_ros.nodes.messages import foresight_message
from nav_wam_ros.nodes.worker import Worker

_NICENESS = 10
"""Not the lowest priority: a starved thread that holds the interpreter's lock stalls the policy."""


class ForesightPainter:
    """Paints one plan at a time, and passes over those that come meanwhile."""

    def __init__(self, complain: Callable[[str], None]) -> None:
        self._complain, self._worker = complain, Worker(_NICENESS)
        self._painting: tuple[object, Future[Foresight]] | None = None

    def begin(self, policy: Foreseer, goal: object) -> None:
        """Start on the policy's newest plan, which is one of `goal`, unless busy."""
        if self._painting is None and (foresee := policy.foresight()):
            self._painting = goal, self._worker.submit(lambda: foresight_message(foresee()))

    def take(self, goal: object) -> Foresight:
        """What has been finished for `goal` since the last call; empty if nothing has."""
        if self._painting and self._painting[1].done():
            (painted, picture), self._painting = self._painting, None
            if error := picture.exception():
                self._complain(f"there is no foresight: {error!r}")
            elif painted is goal:
                return picture.result()
        return Foresight()
