"""What a camera has to tell: frames, its state, and named faults with their fixes."""

import shlex
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Mode = Literal["webcam", "sdk"]

UDEV_RULE = Path(__file__).with_name("70-insta360.rules")


class Fault(Enum):
    """Each value says what is wrong, and then what to do."""

    UNPLUGGED = (
        "no X4 is connected",
        "switch it on, connect it with a data cable, and choose Webcam or Android as its USB mode",
    )
    WRONG_USB_MODE = (
        "the camera is in another USB mode",
        "choose Webcam for source:=x4_webcam or Android for source:=x4_sdk in its settings, and "
        "replug it; source:=x4 takes either",
    )
    SEVERAL_CAMERAS = "more than one X4 is connected", "unplug all but the robot's"
    NO_PERMISSION = (
        "this user may not open the camera",
        f"run `sudo cp {shlex.quote(str(UDEV_RULE))} /etc/udev/rules.d/` and `sudo usermod -aG "
        "video $USER`, log in again and replug it; a container also needs the device passed in",
    )
    BUSY = "another program is using the camera", "stop that program, or the running graph"
    LOCKED = (
        "the camera will not open",
        "stop any other program that uses it; if one was killed, replug the camera",
    )
    NO_SDK = (
        "the CameraSDK binding cannot be loaded",
        "set INSTA360_SDK_DIR and run `colcon build --cmake-force-configure`, or use the camera's "
        "Webcam mode",
    )
    CRASHED = "the camera's driver crashed", "it restarts by itself; if this repeats, replug it"
    HUNG = "the camera's driver hung", "it restarts by itself; if this repeats, replug the camera"
    NO_FRAMES = (
        "the camera is open but sends no picture",
        "replug it; the SDK needs firmware 1.2.21 or later, a microSD card and auto power-off off",
    )
    NO_KEYFRAME = (
        "the video cannot be decoded until its next keyframe",
        "if this repeats, free some CPU or use a shorter cable",
    )
    WRONG_FORMAT = (
        "the camera does not send whole 360° pictures",
        "put it in 360° mode, update its firmware, and connect it without a hub",
    )


@dataclass
class CameraError(Exception):
    """A `fault`, with any `detail` that was observed."""

    fault: Fault
    detail: str = ""

    @property
    def problem(self) -> str:
        """The fault's name, and what is wrong."""
        return f"{self.fault.name}: {self.fault.value[0]}" + f" ({self.detail})" * bool(self.detail)

    @property
    def fix(self) -> str:
        """What to do."""
        return str(self.fault.value[1])

    def __str__(self) -> str:
        return f"{self.problem}: {self.fix}"


@dataclass(frozen=True)
class Opened:
    """The camera has opened, and offers these factory strings."""

    mode: Mode
    calibrations: tuple[str, ...] = ()


@dataclass(frozen=True)
class Frame:
    """RGB: a panorama in webcam mode, else a dual fisheye. It `arrived` on `time.monotonic`."""

    pixels: NDArray[np.uint8]
    arrived: float


@dataclass(frozen=True)
class Health:
    """Only the SDK tells these. None is unknown: SDK 1.1 says nothing of heat."""

    battery_percent: int | None
    on_usb_power: bool | None
    overheating: bool | None


Event = Opened | Frame | Health | CameraError
