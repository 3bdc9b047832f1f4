"""Ranges that are carried along with the robot."""

import numpy as np
import pytest

from nav_wam_ros.core.projection import column_bearings
from nav_wam_ros.policies.rays import RAYS, carried


@pytest.mark.parametrize("seed", range(5))
def test_carried_ranges_are_those_seen_from_the_new_pose_in_a_round_room(seed):
    def ranges(x, y, yaw):
        angles = column_bearings(RAYS) + yaw
        along = (x - 0.5) * np.cos(angles) + y * np.sin(angles)
        return np.sqrt(along**2 + 9 - (x - 0.5) ** 2 - y**2) - along

    step = np.random.default_rng(seed).uniform(-1, 1, 3) * (1, 1, 3)
    np.testing.assert_allclose(carried(ranges(0, 0, 0), step), ranges(*step), atol=0.005)
