"""From a source's views to the message for the executor."""

import math
import time
from dataclasses import replace

from nav_wam_ros.core.pictures import Picture
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.core.projection import Pixels, Strip, shrink
from nav_wam_ros.core.status import Reason
from nav_wam_ros.msg import Capture, Views
from nav_wam_ros.nodes.diagnostics import ERROR, OK, Diagnosis
from nav_wam_ros.nodes.messages import views_message
from nav_wam_ros.nodes.settings import BitrateSettings

COMPACT_WIDTH = 1024
"""Where the full views do not fit, fewer pixels of better quality serve the policies best."""

_QUALITIES = range(90, 9, -4)
_SILENCE = 1.0


class Packer:
    """Adds compact views where the full ones would exceed the bitrate of `settings`."""

    def __init__(self, settings: BitrateSettings | None = None) -> None:
        self.settings = settings or BitrateSettings()
        self._step = 0
        self._time, self._last = -math.inf, Capture()

    def __call__(self, strip: Strip, frame: Pixels | None = None) -> Capture:
        """The caller stamps the views. A live camera also gives the `frame` that they are from."""
        capture = Capture(views=views_message(strip))
        budget = self.settings.max_bitrate * 1e6 / 8 * TICK
        if 0 < budget < len(capture.views.image.data):
            capture.compact = self._squeeze(strip, budget)
        if frame is not None:
            picture = Picture.of(frame)
            capture.checksum, capture.junk = picture.checksum, picture.junk
        self._time, self._last = time.monotonic(), capture
        return capture

    @property
    def is_flowing(self) -> bool:
        """Whether there have been views of late."""
        return time.monotonic() - self._time < _SILENCE

    def diagnose(self, message: str) -> Diagnosis:
        """`message`, unless the newest frame is junk, with the size of what the policy gets."""
        views = sent_views(self._last)
        quality = _QUALITIES[self._step if self._last.compact.width else 0]
        values = {"width": views.width, "bytes": len(views.image.data), "jpeg_quality": quality}
        if self._last.junk:
            return Diagnosis(ERROR, Reason.CAMERA_JUNK.text, values)
        return Diagnosis(OK, message, values)

    def _squeeze(self, strip: Strip, budget: float) -> Views:
        """The best quality that fits. One frame is like the last, so the search starts there."""
        small = replace(strip.projection, width=min(COMPACT_WIDTH, strip.projection.width))
        strip = Strip(shrink(strip.pixels, small.width, small.height), small)
        self._step = max(self._step - 1, 0)
        while True:
            views = views_message(strip, _QUALITIES[self._step])
            if len(views.image.data) <= budget or self._step == len(_QUALITIES) - 1:
                return views
            self._step += 1


def sent_views(capture: Capture) -> Views:
    """The views that go to the policy."""
    return capture.compact if capture.compact.width else capture.views
