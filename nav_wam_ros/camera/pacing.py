"""Choosing one frame a tick from a camera that sends more."""

import math

from nav_wam_ros.core.plan import TICK


class Pacer:
    """Times are seconds on any steady clock."""

    def __init__(self) -> None:
        self._due = -math.inf

    def is_due(self, now: float) -> bool:
        """Whether a frame that arrives `now` is wanted."""
        return now >= self._due

    def take(self, now: float) -> None:
        """That frame was used."""
        # Half a tick of slack lets every frame of a camera at the tick rate through.
        self._due = max(self._due + TICK, now + TICK / 2)
