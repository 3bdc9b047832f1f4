"""Hiding the robot's own body, which a policy might take for an obstacle."""

import math

import cv2
import numpy as np
from PIL import Image

from nav_wam_ros.camera.images import check_size, open_file, open_image, real_path
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.projection import Pixels, Projection, project

_AHEAD = math.radians(45), math.radians(10)
"""The way ahead: so far to each side, and so far above and below the horizon."""


class BodyMask:
    """What a mask hides gets the colour of the nearest pixel that it does not hide."""

    def __init__(self, path: str, projection: Projection) -> None:
        with open_file(real_path(path)) as file:
            with open_image(file) as image:
                check_size(*image.size)
                painted = image.convert("RGBA").resize((projection.width, projection.width // 2))
            paper = Image.new("RGBA", painted.size, "white")
            mask = np.array(Image.alpha_composite(paper, painted).convert("RGB"))
            hidden = _hidden(project(mask, projection).pixels, projection)
        # The strip wraps, so the nearest pixel may be over its edge.
        thrice = np.tile(hidden, 3).astype(np.uint8)
        _, labels = cv2.distanceTransformWithLabels(
            thrice, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        shown = np.tile(np.arange(hidden.size).reshape(hidden.shape), 3)[thrice == 0]
        nearest = shown[np.hsplit(labels, 3)[1] - 1]
        self._y, self._x = np.array(np.divmod(nearest, projection.width), np.float32)

    def __call__(self, pixels: Pixels) -> Pixels:
        """The strip's `pixels` without the body."""
        return np.asarray(cv2.remap(pixels, self._x, self._y, cv2.INTER_NEAREST))


def _hidden(mask: Pixels, projection: Projection) -> Pixels:
    grey = mask.mean(axis=2)
    if ((grey > 48) & (grey < 208)).mean() > 0.1:
        raise NavWamError("body_mask must be black on white or on a clear layer, not a photo")
    hidden: Pixels = grey < 128
    ahead, _, up = np.moveaxis(projection.rays(), -1, 0)
    in_the_way = (ahead > math.cos(_AHEAD[0])) & (np.abs(up) < math.tan(_AHEAD[1]))
    if hidden[in_the_way].mean() > 0.2:
        raise NavWamError("body_mask hides the way ahead: only the robot may be black in it")
    return hidden
