"""Showing still images to a policy, from a 360° camera or an ordinary one."""

from collections.abc import Callable
from typing import Protocol

from nav_wam_ros.core.plan import AnyTask, Plan
from nav_wam_ros.core.projection import Pixels

PHOTO_STEPS = 3

DEFAULT_HFOV = 90.0
"""Degrees across an ordinary camera's frame, where nobody says."""


class FramePolicy(Protocol):
    """A policy that drives to photos, as Python users see it."""

    def start(self, task: AnyTask) -> None:
        """Forget the past and take up `task`."""

    def step(self, frame: Pixels, /, *, hfov: float | None = None) -> Plan:
        """The plan for a panorama or, with `hfov` in degrees, for an ordinary camera's frame."""


def first_sighting(step: Callable[[], Plan]) -> Plan:
    """The first plan of `step` that has a target, or the last of PHOTO_STEPS."""
    for _ in range(PHOTO_STEPS - 1):
        if (plan := step()).target:
            return plan
    return step()
