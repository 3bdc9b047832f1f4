"""Keeps an X4 streaming: finds it, runs its driver in a child process, and starts that again."""

import signal
import subprocess
import sys
import threading
from collections.abc import Generator, Iterator
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path

from nav_wam_ros.camera.x4 import child
from nav_wam_ros.camera.x4.events import CameraError, Event, Fault
from nav_wam_ros.camera.x4.usb import SOURCES, Device, find_camera

PATIENCE = {"webcam": 5, "sdk": 25}
"""Seconds that one call of the driver may take. The SDK gives up on a request after 10."""

_RETRY = 1.0
_CLOSING = 3.0
"""Seconds to wait for a child to close the camera. A slower one is left to finish."""


class X4:
    """The camera of one of SOURCES, with frames `width` across. Any thread may `stop` it."""

    def __init__(self, source: str, width: int) -> None:
        self._mode, self._width = SOURCES[source], width
        self._stopping = threading.Event()

    def stop(self) -> None:
        """Make `events` close the camera and end."""
        self._stopping.set()

    def events(self) -> Iterator[Event]:
        """All that happens, through every failure and reconnection."""
        while not self._stopping.is_set():
            yield from self.attempt()
            self._stopping.wait(_RETRY)

    def attempt(self) -> Generator[Event, None, None]:
        """The events of one connection. If it fails, the last of them says why."""
        try:
            device = find_camera(self._mode)
        except CameraError as error:
            # A container may hide sysfs, so the SDK has the last word on whether there is one.
            if (self._mode, error.fault) != ("sdk", Fault.UNPLUGGED):
                yield error
                return
            device = Device("sdk", Path())
        ours, theirs = Pipe()
        words = [child.__name__, theirs.fileno(), self._width, PATIENCE[device.mode], *device]
        # In a session of its own it outlives a killed graph, for long enough to close the camera.
        process = subprocess.Popen(
            [sys.executable, "-m", *map(str, words)],
            stdin=subprocess.DEVNULL,
            stdout=sys.__stderr__,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
        theirs.close()
        try:
            while not self._stopping.is_set():
                if ours.poll(0.1):
                    yield ours.recv()
        except (EOFError, OSError):
            if (status := process.wait()) == -signal.SIGALRM:
                yield CameraError(Fault.HUNG if device.mode == "sdk" else Fault.NO_FRAMES)
            elif status:
                cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
                yield CameraError(Fault.CRASHED, str(cause))
        finally:
            ours.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_CLOSING)
