"""Raw image messages, without cv_bridge."""

import array

import cv2
import numpy as np
from sensor_msgs.msg import Image

from nav_wam_ros.camera.images import check_size
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.projection import Pixels, shrink

_ENCODINGS = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
}


def read_image(image: Image, max_width: int) -> Pixels:
    """The RGB panorama in a message, at most `max_width` across."""
    if image.encoding not in _ENCODINGS:
        raise NavWamError(f"the encoding is {image.encoding!r}, not one of {', '.join(_ENCODINGS)}")
    channels, conversion = _ENCODINGS[image.encoding]
    check_size(image.width, image.height)
    if image.step < image.width * channels or len(image.data) != image.step * image.height:
        raise NavWamError(
            f"{len(image.data)} bytes in rows of {image.step} "
            f"are not a {image.width}x{image.height} {image.encoding} image"
        )
    rows = np.frombuffer(image.data, np.uint8).reshape(image.height, image.step)
    pixels: Pixels = rows[:, : image.width * channels].reshape(image.height, image.width, channels)
    if image.width > max_width:
        pixels = shrink(pixels, max_width, max_width // 2)
    return pixels if conversion is None else np.asarray(cv2.cvtColor(pixels, conversion))


def image_message(pixels: Pixels) -> Image:
    """RGB pixels as a message. The caller stamps it."""
    height, width = pixels.shape[:2]
    image = Image(height=height, width=width, encoding="rgb8", step=3 * width)
    image.data = array.array("B", pixels.tobytes())
    return image
