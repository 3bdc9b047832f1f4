"""The process that holds the camera: `python -m ...child SOCKET WIDTH PATIENCE MODE NODE`.

Whatever ends it, a signal or the end of its parent, it closes the camera first. If the driver
blocks for PATIENCE seconds, an alarm kills it.
"""

import signal
import sys
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from pathlib import Path

from nav_wam_ros.camera.x4.events import CameraError


def serve(parent: "Connection", width: int, patience: int, mode: str, node: str) -> None:
    """Send the camera's events to `parent`, until the camera fails or `parent` hangs up."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: signals.append(number))
    if mode == "sdk":
        from nav_wam_ros.camera.x4 import sdk

        events = sdk.stream(width)
    else:
        from nav_wam_ros.camera.x4 import webcam

        events = webcam.stream(Path(node), width)
    signal.alarm(patience)
    with suppress(ConnectionError):
        try:
            with closing(events):
                for event in events:
                    if signals or parent.poll():
                        break
                    # A parent that is merely stopped must not cost the camera its closing.
                    signal.alarm(0)
                    try:
                        if event:
                            parent.send(event)
                    finally:
                        signal.alarm(patience)
        except CameraError as error:
            parent.send(error)


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])), int(sys.argv[2]), int(sys.argv[3]), *sys.argv[4:6])
