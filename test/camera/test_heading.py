"""The stabiliser's lag is corrected as far as the pictures show it."""

import math

import cv2
import numpy as np
import pytest

from nav_wam_ros.camera.settings import X4Settings
from nav_wam_ros.camera.x4.heading import Heading
from nav_wam_ros.camera.x4.stabiliser import Stabiliser
from nav_wam_ros.core.geometry import wrap_angle
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.core.projection import Projection, Strip

PROJECTION = Projection(720)


def turn_about(seed, shares):
    """Turn at random, with these shares of the usual lag. Gives the lags and their corrections."""
    rng, stabiliser = np.random.default_rng(seed), Stabiliser(X4Settings())
    blots = rng.integers(0, 256, (12, 60, 3), np.uint8)
    room = Strip(cv2.resize(blots, (PROJECTION.width, PROJECTION.height)), PROJECTION)
    heading, rows = Heading(X4Settings()), []
    yaws = np.cumsum(rng.uniform(-2, 2, len(shares)) * TICK) + 3.0
    for tick, (yaw, share) in enumerate(zip(yaws, shares, strict=True)):
        stabiliser.add(yaw, tick * TICK)
        lag = share * stabiliser.lag(tick * TICK)
        odometry = np.array([0.0, 0.0, wrap_angle(yaw)])
        strip, correction = heading.steady(
            room.rolled((yaw - lag) / math.tau), odometry, tick * TICK
        )
        rows.append((lag, correction))
    return np.degrees(rows).T, strip, room.rolled(yaws[-1] / math.tau)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("share", [0.0, 0.5, 1.0])
def test_the_correction_soon_matches_the_lag_that_there_is(seed, share):
    (lags, corrections), strip, true = turn_about(seed, [share] * 30)
    assert np.abs(lags - corrections)[10:].max() < 1.5
    assert np.abs(lags).max() >= 10 * share
    assert np.abs(strip.pixels.astype(int) - true.pixels).mean() < 8


def test_a_lag_that_has_gone_is_forgotten():
    (lags, corrections), *_ = turn_about(0, [1.0] * 100 + [0.0] * 150)
    assert np.abs(corrections[90:100]).max() > 8 and np.abs(corrections[-10:]).max() < 1.5
    assert not lags[100:].any()


def test_without_odometry_or_with_bad_odometry_nothing_is_corrected():
    heading = Heading(X4Settings())
    strip = Strip(np.zeros((PROJECTION.height, PROJECTION.width, 3), np.uint8), PROJECTION)
    for tick in range(5):
        heading.add(np.array([0.0, math.nan, tick]), tick * TICK)
        heading.see(strip, tick * TICK)
        assert heading.correction(tick * TICK) == 0
