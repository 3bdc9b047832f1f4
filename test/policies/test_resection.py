"""The camera fit, against `core.pinhole` and finite differences."""

import math

import numpy as np
import pytest

from nav_wam_ros.core.geometry import compose, wrap_angle
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.policies.uninav import resection
from nav_wam_ros.policies.uninav.resection import Belief, Frame, Matches, guesses, refine

PHOTO, PANORAMA = Frame(1.0, 0.75), Frame(math.pi, 0.9, panorama=True)
PRIOR = Belief(
    np.array([0, 0, 0, 0, 0, 0, 0.25]), np.diag(np.square([4, 4, 0.5, 30, 0.2, 0.05, 0.3]))
)


def photographed(rng, wrong=0.0):
    """A camera, and matches made with a `Pinhole`, of which the share `wrong` are junk."""
    lens = Pinhole(64, 48, rng.uniform(1.0, 1.7), rng.uniform(-0.25, 0.2), rng.normal(0, 0.03))
    pose = np.array([*rng.uniform(-2, 2, 2), rng.uniform(-math.pi, math.pi)])
    height, count = rng.uniform(-0.5, 0.5), 120
    row, column = rng.integers(48, size=count), rng.integers(64, size=count)
    local = lens.rays()[row, column] * rng.uniform(1.5, 6, (count, 1))
    points = compose(pose, local * (1, 1, 0))
    points[:, 2] = local[:, 2] + height
    seen = np.stack([31.5 - column, 23.5 - row], axis=-1) / 32
    junk = rng.random(count) < wrong
    seen[junk] = rng.uniform(-1, 1, (junk.sum(), 2)) * (1, 0.75)
    spread = np.broadcast_to(np.eye(3) * 0.03, (count, 3, 3))
    matches = Matches(points, spread, seen, *np.outer((0.01, 1.0, 3.0), np.ones(count)))
    lens_numbers = (lens.pitch, lens.roll, math.log(lens.focal / 32))
    return np.array([*pose[:2], height, pose[2], *lens_numbers]), matches, junk


@pytest.mark.parametrize("seed", range(5))
def test_it_projects_as_a_pinhole_does(seed):
    camera, matches, _ = photographed(np.random.default_rng(seed))
    local = resection.localise(camera[None], matches.points)
    assert np.abs(resection.misses(PHOTO, camera[None], local, matches.seen)).max() < 1e-9


@pytest.mark.parametrize("frame", [PHOTO, PANORAMA])
def test_derivatives_agree_with_finite_differences(frame):
    camera, matches, _ = photographed(np.random.default_rng(0))
    matches = matches._replace(spread=0 * matches.spread)
    errors, jacobian, _ = resection._linearise(frame, matches, camera[None], 1.0)
    nudged, _, _ = resection._linearise(frame, matches, camera + 1e-6 * np.eye(7), 1.0)
    numeric = np.moveaxis(errors - nudged, 0, -1) / 1e-6
    assert jacobian[0] == pytest.approx(numeric, abs=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_it_finds_an_unknown_camera_among_wrong_matches(seed):
    rng = np.random.default_rng(seed)
    camera, matches, junk = photographed(rng, wrong=0.4)
    fit = refine(PHOTO, matches, guesses(PHOTO, matches, PRIOR, rng, 10), PRIOR, 0.5, 14)
    found = fit.belief.mean
    assert math.dist(found[:3], camera[:3]) < 0.1
    assert abs(wrap_angle(found[3] - camera[3])) < 0.02
    assert fit.agreement[~junk].mean() > 0.9 > 0.2 > fit.agreement[junk].mean()


def test_no_matches_leave_the_prior():
    _, matches, _ = photographed(np.random.default_rng(0))
    nothing = Matches(*(part[:0] for part in matches))
    fit = refine(PHOTO, nothing, PRIOR.mean[None] + 0.1, PRIOR, 0.5, 5)
    assert fit.belief.mean == pytest.approx(PRIOR.mean)
