"""Finding the camera by its USB id, in sysfs."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from nav_wam_ros.camera.x4.events import CameraError, Fault, Mode

SOURCES: dict[str, Mode | None] = {"x4": None, "x4_webcam": "webcam", "x4_sdk": "sdk"}
"""The mode that each value of `source` wants."""

_VENDOR = "2e1a"
_MODES: dict[str, Mode] = {"0003": "webcam", "0002": "sdk"}


class Device(NamedTuple):
    """A camera's USB `mode`, and the `node` under /dev through which it is used."""

    mode: Mode
    node: Path


def find_camera(wanted: Mode | None) -> Device:
    """The one X4 that is plugged in, in the `wanted` mode or either. Else a CameraError says why.

    NAV_WAM_DEVICE_ROOT names a folder that holds `sys` and `dev`, in place of /.
    """
    root = Path(os.environ.get("NAV_WAM_DEVICE_ROOT", "/"))
    products, usable = [], []
    for vendor in root.glob("sys/bus/usb/devices/*/idVendor"):
        # Any device may be pulled out while it is read.
        with suppress(OSError):
            if vendor.read_text().strip() == _VENDOR:
                product = vendor.with_name("idProduct").read_text().strip()
                mode = _MODES.get(product)
                products.append(f"{mode} mode" if mode else f"USB id {_VENDOR}:{product}")
                if mode and wanted in (None, mode):
                    usable.append(Device(mode, root / "dev" / _node(vendor.parent, mode)))
    if not usable:
        raise CameraError(
            Fault.WRONG_USB_MODE if products else Fault.UNPLUGGED, ", ".join(products)
        )
    if len(usable) > 1:
        raise CameraError(Fault.SEVERAL_CAMERAS)
    if not os.access(usable[0].node, os.R_OK | os.W_OK):
        raise CameraError(Fault.NO_PERMISSION, str(usable[0].node))
    return usable[0]


def _node(device: Path, mode: Mode) -> str:
    if mode == "sdk":
        bus, number = (int((device / name).read_text()) for name in ("busnum", "devnum"))
        return f"bus/usb/{bus:03}/{number:03}"
    # The kernel makes a second video node for metadata.
    for index in sorted(device.glob("*:*/video4linux/video*/index")):
        if int(index.read_text()) == 0:
            return index.parent.name
    raise CameraError(Fault.NO_FRAMES, "it has no video device: run `sudo modprobe uvcvideo`")
