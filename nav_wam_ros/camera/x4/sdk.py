"""Android mode: a dual fisheye video through CameraSDK. It must run in a process of its own."""

import importlib
import time
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

import numpy as np

from nav_wam_ros.camera.pacing import Pacer
from nav_wam_ros.camera.x4.decoder import LiveDecoder
from nav_wam_ros.camera.x4.events import CameraError, Event, Fault, Frame, Health, Opened

BINDING = "nav_wam_ros._camera_sdk"

_STALLED, _HOPELESS = 1.0, 6.0
"""Seconds without a picture before that is reported, and before the camera is opened anew."""

_HEALTH_PERIOD = 2.0
_HOT_FOR = 60.0
"""The camera says when it gets hot, but not when it has cooled."""


def stream(width: int) -> Generator[Event | None, None, None]:
    """A frame `width` across each tick, or None every 0.1 s. Closing it closes the camera."""
    try:
        camera = importlib.import_module(BINDING).Camera()
    except ImportError as error:
        raise CameraError(Fault.NO_SDK, str(error)) from error
    # Asking for the battery can block for seconds, so another thread does that.
    with closing(camera), ThreadPoolExecutor(1) as asker:
        if (count := camera.discover()) != 1:
            raise CameraError(Fault.SEVERAL_CAMERAS if count else Fault.UNPLUGGED)
        yield None
        if not camera.open():
            raise CameraError(Fault.LOCKED)
        yield Opened(
            "sdk", tuple(text.decode("ascii", "replace") for text in camera.calibrations())
        )
        decoder = LiveDecoder("hevc" if camera.is_h265() else "h264")
        if not camera.start():
            raise CameraError(Fault.NO_FRAMES, "it refused to stream")
        health, asked = None, -_HEALTH_PERIOD
        for event in _pictures(camera, decoder, width):
            yield event
            if health and health.done():
                yield health.result()
                health = None
            if not health and time.monotonic() - asked > _HEALTH_PERIOD:
                health, asked = asker.submit(_health, camera), time.monotonic()


def _health(camera: Any) -> Health:
    if not camera.is_connected():
        raise CameraError(Fault.UNPLUGGED)
    percent, on_usb_power = camera.battery() or (None, None)
    hot_at = camera.hot_at()
    hot = None if hot_at is None else hot_at > 0 and time.monotonic() - hot_at < _HOT_FOR
    return Health(percent, on_usb_power, hot)


def _pictures(camera: Any, decoder: LiveDecoder, width: int) -> Iterator[Event | None]:
    pacer, heard, decoded = Pacer(), 0.0, time.monotonic()
    while True:
        event: Event | None = None
        if packet := camera.read(0.1):
            data, heard, after_drop = packet
            was_waiting = decoder.waiting
            decoder.waiting |= after_drop
            for frame, arrived in decoder.decode(data, heard):
                decoded = time.monotonic()
                if frame.width != 2 * frame.height:
                    raise CameraError(Fault.WRONG_FORMAT, f"it sends {frame.width}x{frame.height}")
                if pacer.is_due(arrived):
                    pacer.take(arrived)
                    rgb = frame.reformat(width, width // 2, "rgb24", interpolation="AREA")
                    event = Frame(np.ascontiguousarray(rgb.to_ndarray(), np.uint8), arrived)
            if decoder.waiting and not was_waiting:
                event = CameraError(Fault.NO_KEYFRAME, "packets were lost or damaged")
        now = time.monotonic()
        if now - decoded > _STALLED:
            silent = Fault.NO_FRAMES if camera.is_connected() else Fault.UNPLUGGED
            event = CameraError(Fault.NO_KEYFRAME if now - heard < _STALLED else silent)
            if now - decoded > _HOPELESS or silent is Fault.UNPLUGGED:
                raise event
        yield event
