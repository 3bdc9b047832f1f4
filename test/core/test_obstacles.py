"""The scan's limit, against a base that is simulated in small steps."""

import math

import numpy as np
import pytest

from nav_wam_ros.core.controller import STILL, Velocity
from nav_wam_ros.core.obstacles import REACTION, limit
from nav_wam_ros.core.settings import ExecutorSettings

ROUND, LONG = ExecutorSettings(), ExecutorSettings(footprint_width=0.4, footprint_length=1.0)


def least_gap(velocity, points, settings):
    """While the base goes on for REACTION, and then brakes along the same arc."""
    half, step = max(settings.footprint_length - settings.footprint_width, 0) / 2, 0.004
    speed = velocity.linear + abs(velocity.angular) * half
    times = np.arange(0, REACTION + speed / settings.braking + step, step)
    shares = np.clip(1 - (times - REACTION) * settings.braking / max(speed, 1e-9), 0, 1)
    headings = np.exp(1j * np.cumsum(velocity.angular * shares * step))
    centres = np.cumsum(velocity.linear * shares * step * headings)
    spines = centres[:, None] + headings[:, None] * np.linspace(-half, half, 25)
    return np.abs(spines[..., None] - points @ [1, 1j]).min() - settings.footprint_width / 2


@pytest.mark.parametrize("settings", [ROUND, LONG])
def test_whatever_is_allowed_can_be_braked_short_and_what_is_clear_is_not_slowed(settings):
    rng, slowed = np.random.default_rng(0), 0
    for _ in range(400):
        points = rng.uniform((-0.8, -1.2), (2.0, 1.2), (3, 2))
        wanted = Velocity(rng.uniform(0, 1.5) * (rng.random() < 0.8), rng.uniform(-2, 2))
        allowed, now = limit(wanted, points, settings), least_gap(STILL, points, settings)
        assert 0 <= allowed.linear <= wanted.linear and 0 <= allowed.angular / wanted.angular <= 1
        assert least_gap(allowed, points, settings) >= min(now, settings.scan_margin) - 0.015
        if now < -0.005:
            assert allowed == STILL
        if least_gap(wanted, points, settings) > settings.scan_margin + 0.015:
            assert allowed == wanted
        slowed += 0 < allowed.linear < wanted.linear
    assert slowed > 20


def test_a_doorway_and_what_is_behind_do_not_slow_it():
    sides = [(x, y) for x in np.linspace(-1, 2, 50) for y in (-0.42, 0.42)]
    assert limit(Velocity(1.0, 0.0), np.array([*sides, (-0.31, 0.0)]), ROUND) == (1.0, 0.0)


def test_only_a_round_robot_may_always_turn():
    ahead, beside = np.array([[0.35, 0.0]]), np.array([[0.3, 0.3]])
    assert limit(Velocity(0.5, 1.0), ahead, ROUND) == (0.0, 1.0)
    assert limit(Velocity(0.0, math.pi / 2), beside, LONG) == STILL
