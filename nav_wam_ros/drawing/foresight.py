"""The goal image beside the views that the policy expects along its plan."""

import math

import cv2
import numpy as np

from nav_wam_ros.core.plan import TICK
from nav_wam_ros.core.projection import Pixels, shrink
from nav_wam_ros.drawing import pen
from nav_wam_ros.drawing.annotation import TARGET_COLOUR, Colour

_ROWS = 2
_VIEW_HEIGHT = 144
_GAP = 4
_TEXT = 10


def draw_foresight(goal: Pixels, frames: Pixels) -> Pixels:
    """`goal`, of any size, on the left, and `frames` (K, H, W, 3) in reading order on the right.

    Frame k is labelled with its time, k + 1 ticks from now. The size depends only on `frames`.
    """
    count, frame_height, frame_width = frames.shape[:3]
    width, height = round(_VIEW_HEIGHT * frame_width / frame_height), _VIEW_HEIGHT
    columns = math.ceil(count / _ROWS)
    goal_height = _ROWS * (height + _GAP) - _GAP
    goal_width = goal_height * 4 // 3
    left = goal_width + 3 * _GAP
    image = np.full((goal_height + 2 * _GAP, left + columns * (width + _GAP), 3), pen.INK, np.uint8)
    _fill(image[_GAP:-_GAP, _GAP : _GAP + goal_width], goal, "goal", TARGET_COLOUR)
    for index, frame in enumerate(frames):
        row, column = divmod(index, columns)
        x, y = left + column * (width + _GAP), _GAP + row * (height + _GAP)
        _fill(image[y : y + height, x : x + width], frame, f"+{(index + 1) * TICK:.1f} s", pen.INK)
    return image


def _fill(panel: Pixels, picture: Pixels, words: str, colour: Colour) -> None:
    """Put the whole of `picture` in the middle of `panel`, with `words` in the corner."""
    scale = min(panel.shape[0] / picture.shape[0], panel.shape[1] / picture.shape[1])
    height, width = (max(1, round(side * scale)) for side in picture.shape[:2])
    top, left = (panel.shape[0] - height) // 2, (panel.shape[1] - width) // 2
    panel[top : top + height, left : left + width] = (
        shrink(picture, width, height)
        if scale < 1
        else cv2.resize(picture, (width, height), interpolation=cv2.INTER_CUBIC)
    )
    pen.label(panel, words, 0, _TEXT, _TEXT, colour)
