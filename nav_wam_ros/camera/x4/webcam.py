"""Webcam mode: stitched MJPEG through Video4Linux. Only the frames that are used are decoded."""

import errno
import io
import time
from collections.abc import Generator
from pathlib import Path

import av

from nav_wam_ros.camera.images import load_image
from nav_wam_ros.camera.pacing import Pacer
from nav_wam_ros.camera.x4.events import CameraError, Event, Fault, Frame, Opened
from nav_wam_ros.core.errors import NavWamError

_SIZE = 2880, 1440
_OPTIONS = {"input_format": "mjpeg", "video_size": "{}x{}".format(*_SIZE)}
_FAULTS = {
    errno.EBUSY: Fault.BUSY,
    errno.EACCES: Fault.NO_PERMISSION,
    errno.ENODEV: Fault.UNPLUGGED,
    errno.ENOENT: Fault.UNPLUGGED,
    errno.EINVAL: Fault.WRONG_FORMAT,
}


def stream(node: Path, width: int) -> Generator[Event | None, None, None]:
    """A frame `width` across each tick, and None for those between. It blocks while none comes."""

    def fit(*size: int) -> tuple[int, int]:
        # A driver that lacks the size gives another without complaint, and that is no panorama.
        if size != _SIZE:
            raise NavWamError("it sends {}x{}, not {}x{}".format(*size, *_SIZE))
        return width, width // 2

    pacer = Pacer()
    try:
        with av.open(str(node), format="v4l2", options=_OPTIONS) as camera:
            yield Opened("webcam")
            for packet in camera.demux():
                arrived = time.monotonic()
                event: Event | None = None
                # The driver empties a frame that was damaged on the cable.
                if packet.size and pacer.is_due(arrived):
                    try:
                        event = Frame(load_image(io.BytesIO(bytes(packet)), fit), arrived)
                        pacer.take(arrived)
                    except NavWamError as error:
                        event = CameraError(Fault.WRONG_FORMAT, str(error))
                yield event
    except av.FFmpegError as error:
        fault = _FAULTS.get(error.errno or 0, Fault.NO_FRAMES)
        raise CameraError(fault, f"{node}: {error.strerror}") from error
