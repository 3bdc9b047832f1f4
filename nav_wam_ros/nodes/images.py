"""Raw image messages, without cv_bridge."""

import array

from sensor_msgs.msg import Image

from nav_wam_ros.core.projection import Pixels


def image_message(pixels: Pixels) -> Image:
    """RGB pixels as a message. The caller stamps it."""
    height, width = pixels.shape[:2]
    image = Image(height=height, width=width, encoding="rgb8", step=3 * width)
    image.data = array.array("B", pixels.tobytes())
    return image
