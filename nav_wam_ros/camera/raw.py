"""The pixels of a sensor_msgs/Image, from a topic or a bag, without ROS."""

from typing import Any, Protocol

import cv2
import numpy as np

from nav_wam_ros.camera.images import Fit
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.projection import Pixels, shrink

_ENCODINGS = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
}
_MOSAICS = {
    **dict.fromkeys(("yuv422", "uyvy"), (2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (2, cv2.COLOR_YUV2RGB_YUY2)),
    "bayer_rggb8": (1, cv2.COLOR_BayerRGGB2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerBGGR2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGBRG2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGRBG2RGB),
}
"""Encodings whose neighbouring pixels share colours, and so must be converted before shrinking."""


class RawImage(Protocol):
    """The fields of the message."""

    encoding: str
    width: int
    height: int
    step: int
    data: Any


def read_raw(image: RawImage, fit: Fit) -> Pixels:
    """The RGB pixels of `image`, at the size that `fit` asks for."""
    if image.encoding not in (known := _ENCODINGS | _MOSAICS):
        raise NavWamError(f"the encoding is {image.encoding!r}, not one of {', '.join(known)}")
    channels, conversion = known[image.encoding]
    size = fit(image.width, image.height)
    fits = image.step >= image.width * channels and not (channels == 2 and image.width % 2)
    if not fits or len(image.data) != image.step * image.height:
        raise NavWamError(
            f"{len(image.data)} bytes in rows of {image.step} "
            f"are not a {image.width}x{image.height} {image.encoding} image"
        )
    rows = np.frombuffer(image.data, np.uint8).reshape(image.height, image.step)
    pixels: Pixels = rows[:, : image.width * channels].reshape(image.height, image.width, channels)
    if image.encoding in _MOSAICS:
        pixels, conversion = np.asarray(cv2.cvtColor(pixels, _MOSAICS[image.encoding][1])), None
    if size != (image.width, image.height):
        pixels = shrink(pixels, *size)
    return pixels if conversion is None else np.asarray(cv2.cvtColor(pixels, conversion))
