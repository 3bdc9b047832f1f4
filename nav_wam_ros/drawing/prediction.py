"""The picture of one plan that `nav-wam predict` saves."""

import cv2
import numpy as np

from nav_wam_ros.core.plan import AnyTask, Plan
from nav_wam_ros.core.projection import Pixels, Strip
from nav_wam_ros.drawing import pen
from nav_wam_ros.drawing.annotation import Annotation
from nav_wam_ros.drawing.foresight import draw_foresight
from nav_wam_ros.drawing.overlay import draw_overlay
from nav_wam_ros.drawing.top_down import draw_local

_NO_FRAMES = np.empty((0, 3, 4, 3), np.uint8)


def draw_prediction(
    strip: Strip, task: AnyTask, plan: Plan, goal: Pixels | None = None, foresight: bool = False
) -> Pixels:
    """The plan on `strip` and from above, and any `goal` beside them.

    With `foresight`, the goal and the expected views are below. The size does not depend on `plan`.
    """
    annotation = Annotation.of_plan(task, plan)
    overlay = draw_overlay(strip, annotation)
    height = len(overlay)
    picture = np.hstack([overlay, draw_local(annotation, height)])
    if goal is None:
        return picture
    panel = draw_foresight(goal, _NO_FRAMES if plan.foresight is None else plan.foresight)
    if foresight:
        return np.vstack([picture, _framed(panel, picture.shape[1], height)])
    return np.hstack([picture, _framed(panel, height, height)])


def _framed(panel: Pixels, width: int, height: int) -> Pixels:
    """All of `panel`, as large as fits, against the left edge."""
    scale = min(width / panel.shape[1], height / panel.shape[0])
    size = round(panel.shape[1] * scale), round(panel.shape[0] * scale)
    image = np.full((height, width, 3), pen.INK, np.uint8)
    top = (height - size[1]) // 2
    image[top : top + size[1], : size[0]] = cv2.resize(panel, size, interpolation=cv2.INTER_CUBIC)
    return image
