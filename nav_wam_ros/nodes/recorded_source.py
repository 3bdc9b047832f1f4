"""Views from a video, a bag, an image folder or a photo."""

from collections.abc import Callable

from nav_wam_ros.camera.recording import Recording
from nav_wam_ros.camera.viewfinder import Viewfinder
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.msg import Capture, Pace
from nav_wam_ros.nodes.diagnostics import Diagnosis
from nav_wam_ros.nodes.graph import PACE
from nav_wam_ros.nodes.packer import Packer
from nav_wam_ros.nodes.process import LATEST, GraphNode


class RecordedSource:
    """Plays a frame a tick while a goal is under way, and otherwise repeats the present one.

    A photo never ends. Anything else does, and starts again for the next goal.
    """

    def __init__(
        self,
        node: GraphNode,
        path: str,
        viewfinder: Viewfinder,
        pack: Packer,
        publish: Callable[[Capture], None],
    ) -> None:
        self._node, self._recording = node, Recording(path, viewfinder.projection.width)
        self._viewfinder, self._pack, self._publish = viewfinder, pack, publish
        self._playing = False
        self._rewind()
        node.create_subscription(Pace, PACE, self._on_pace, LATEST)
        node.every(TICK, self._tick)

    def _rewind(self) -> None:
        self._frames = iter(self._recording)
        self._capture = self._next_capture()

    def _next_capture(self) -> Capture:
        return self._pack(self._viewfinder(next(self._frames)))

    def diagnose(self) -> Diagnosis:
        """Whether it is playing."""
        doing = f"{'playing' if self._playing else 'holding'} {self._recording.path}"
        return self._pack.diagnose(self._capture.ended or doing)

    def _on_pace(self, pace: Pace) -> None:
        self._playing = pace.playing

    def _tick(self) -> None:
        if self._capture.ended and not self._playing:
            self._rewind()
        self._capture.views.image.header.stamp = self._node.get_clock().now().to_msg()
        self._publish(self._capture)
        if self._playing and not self._capture.ended and self._recording.kind != "photo":
            # The next frame is decoded now, so that its stamp is not older than its publication.
            try:
                self._capture = self._next_capture()
            except StopIteration:
                self._capture.ended = f"the recording {self._recording.path} has ended"
            except NavWamError as error:
                self._capture.ended = f"the recording cannot go on: {error}"
