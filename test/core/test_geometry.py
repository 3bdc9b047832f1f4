import cmath
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nav_wam_ros.core.geometry import compose, relative, wrap_angle

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
numbers = st.floats(-50.0, 50.0)
poses = st.tuples(numbers, numbers, numbers).map(np.array)


@seeded
@given(numbers)
def test_wrapping_keeps_the_direction(angle):
    wrapped = wrap_angle(angle)
    assert abs(wrapped) <= math.pi
    assert cmath.rect(1, wrapped) == pytest.approx(cmath.rect(1, angle))
    assert wrap_angle(np.array([angle])) == pytest.approx([wrapped])


@seeded
@given(poses, poses)
def test_compose_agrees_with_complex_numbers(frame, local):
    point = complex(*frame[:2]) + cmath.rect(1, frame[2]) * complex(*local[:2])
    expected = [point.real, point.imag, frame[2] + local[2]]
    assert compose(frame, local) == pytest.approx(expected, abs=1e-9)


@seeded
@given(poses, st.lists(poses, min_size=1, max_size=4).map(np.array))
def test_relative_undoes_compose(frame, local):
    assert relative(frame, compose(frame, local)) == pytest.approx(local, abs=1e-9)


@seeded
@given(poses, poses, poses)
def test_compose_is_associative(a, b, c):
    assert compose(compose(a, b), c) == pytest.approx(compose(a, compose(b, c)), abs=1e-9)
