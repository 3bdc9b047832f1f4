import math

import numpy as np
import pytest
from red_policy import red_panorama

from nav_wam_ros.core.executor import Executor
from nav_wam_ros.core.plan import Answer, PhotoTask, Place, Plan
from nav_wam_ros.core.projection import Projection, project
from nav_wam_ros.core.status import Reason
from nav_wam_ros.drawing.annotation import TARGET_COLOUR, Annotation
from nav_wam_ros.drawing.foresight import draw_foresight
from nav_wam_ros.drawing.overlay import draw_overlay

ROUTE = PhotoTask((b"jpeg",) * 5)
STRIP = project(red_panorama(), Projection(1024))


def marked(place):
    """The columns of the overlay's mark for `place`."""
    image = draw_overlay(STRIP, Annotation.of_plan(ROUTE, Plan(np.zeros((6, 3)), place, False)))
    return np.nonzero((image[32:] == TARGET_COLOUR).all(axis=-1))[1]


@pytest.mark.parametrize(("bearing", "column"), [(0, 512), (90, 256), (-45, 640)])
def test_a_place_is_marked_at_its_bearing(bearing, column):
    assert marked(Place(math.radians(bearing), 2.0, 1.0, 1.0)).mean() == pytest.approx(
        column, abs=4
    )


@pytest.mark.parametrize("distance", [0.0, 0.35, 500.0])
def test_a_place_under_the_robot_or_far_behind_it_can_be_drawn(distance):
    assert len(marked(Place(math.pi, distance, 1.0, 0.0)))


def test_a_place_keeps_its_heading_and_keyframe_as_the_robot_turns():
    executor, place = Executor(), Place(0.0, 2.0, 1.0, heading=-3.0, keyframe=2)
    goal = executor.start(ROUTE, 0.0)
    executor.on_odometry(np.zeros(3), 0.0)
    answer = Answer(Plan(np.zeros((6, 3)), place, False), place)
    executor.on_answer(executor.on_image(0.0, 0.0), answer, 0.1)
    annotation = Annotation.of_goal(goal, Reason.NONE, np.array([0.0, 0.0, 0.5]))
    assert annotation.target.bearing == pytest.approx(-0.5)
    assert annotation.target.heading == pytest.approx(math.tau - 3.5)
    assert "keyframe 2" in annotation.caption


@pytest.mark.parametrize("shape", [(480, 640), (640, 360), (512, 1024), (1, 640), (8, 8)])
def test_foresight_shows_any_goal_whole_and_then_the_views_in_reading_order(shape):
    frames = np.zeros((6, 96, 128, 3), np.uint8)
    frames[..., 1] = np.arange(100, 160, 10)[:, None, None]
    image = draw_foresight(np.full((*shape, 3), (200, 0, 0), np.uint8), frames)
    assert image.shape == (300, 989, 3)
    rows, columns = np.nonzero((image == (200, 0, 0)).all(axis=-1))
    assert np.ptp(rows) + 1 == pytest.approx((np.ptp(columns) + 1) * shape[0] / shape[1], abs=2)
    corners = [np.argwhere((image == frame[0, 0]).all(axis=-1))[-1].tolist() for frame in frames]
    assert corners == sorted(corners)
    assert corners[0][1] > columns.max()
