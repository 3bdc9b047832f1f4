"""What one view says of where a photo was taken."""

import math
from typing import NamedTuple

import numpy as np

from nav_wam_ros.core.geometry import Array, compose, relative, wrap_angle
from nav_wam_ros.policies.uninav.alignment import align
from nav_wam_ros.policies.uninav.resection import (
    FOCAL,
    PITCH,
    YAW,
    Belief,
    Matches,
    X,
    Y,
    Z,
    guesses,
    refine,
)
from nav_wam_ros.policies.uninav.view import Photo, View

POSE = [X, Y, YAW]
"""The entries of a camera that make its pose on the floor."""

TRUST = 0.5
LEAST_MATCHES = 6
_NEAR, _HERE = (0.45, 0.45, 0.2), 0.03


class Sighting(NamedTuple):
    """A `camera` of `resection`, and the standard `error` (m) of its position.

    `support` is the share of the photo's patches that match where the camera says. `overlay` is the
    share of its detail that lines up pixel for pixel, once that has been tried.
    """

    camera: Array
    error: float
    support: float
    overlay: float = 0.0

    @property
    def pose(self) -> Array:
        """Its x, y and heading."""
        return self.camera[POSE]

    @property
    def distance(self) -> float:
        """Metres from the view."""
        return math.hypot(*self.pose[:2])

    def after(self, step: Array) -> "Sighting":
        """The same, seen from the pose `step`."""
        return self._replace(camera=placed(self.camera, relative(step, self.pose)))


def placed(camera: Array, pose: Array) -> Array:
    """`camera`, moved to `pose`."""
    moved = camera.copy()
    moved[POSE] = *pose[:2], wrap_angle(float(pose[2]))
    return moved


def _sighting(photo: Photo, belief: Belief, agreed: Array, overlay: float = 0.0) -> Sighting:
    error = math.sqrt(belief.covariance[X, X] + belief.covariance[Y, Y])
    return Sighting(belief.mean, error, float(agreed.sum()) / len(photo.places), overlay)


def sight(
    photo: Photo, matches: Matches, hints: list[Array], rng: np.random.Generator, tries: int
) -> Sighting | None:
    """The camera that best explains patch `matches`, from the poses `hints` and `tries` guesses."""
    if len(matches.chance) < LEAST_MATCHES:
        return None
    starts = [placed(photo.prior.mean, pose) for pose in hints]
    if tries:
        starts.extend(guesses(photo.frame, matches, photo.prior, rng, tries))
    fit = refine(photo.frame, matches, np.array(starts), photo.prior, TRUST, 7)
    return _sighting(photo, fit.belief, fit.agreement * matches.chance)


def sight_near(photo: Photo, matches: Matches, pose: Array, rng: np.random.Generator) -> Sighting:
    """The same close to `pose`. It differs each time, as it only has to come near enough once."""
    covariance = photo.prior.covariance.copy()
    covariance[POSE, POSE] = np.square(_NEAR)
    mean = placed(photo.prior.mean, pose) + rng.normal(0, 0.4, 7) * np.sqrt(covariance.diagonal())
    prior = Belief(mean, covariance)
    fit = refine(photo.frame, matches, mean[None], prior, TRUST, 5)
    return _sighting(photo, fit.belief, fit.agreement * matches.chance)


def sight_here(photo: Photo, matches: Matches, heading: float) -> Sighting:
    """The best camera right where the view's own is. This one needs no depth to be right."""
    mean, covariance = photo.prior.mean.copy(), photo.prior.covariance.copy()
    mean[:YAW], covariance[:YAW, :YAW] = 0.0, np.eye(3) * _HERE**2
    x, y, _ = matches.points.T
    left = matches.seen[:, 0]
    ways = np.arctan2(y, x) - (
        left if photo.frame.panorama else np.arctan(left / np.exp(mean[FOCAL]))
    )
    headings = [heading, *ways[np.argsort(-matches.chance)[:4]]]
    starts = np.array([placed(mean, np.array([0.0, 0.0, one])) for one in headings])
    fit = refine(photo.frame, matches, starts, Belief(mean, covariance), TRUST, 5)
    return _sighting(photo, fit.belief, fit.agreement * matches.chance)


def orbit(photo: Photo, seen: Sighting, rng: np.random.Generator) -> Sighting:
    """Another camera that frames the middle of the scene alike, from a step away."""
    depth = float(photo.shape.points[:, 0].median().clamp(1.0, 8.0))
    ahead, left, up = rng.normal(0, np.multiply((0.14, 0.1, 0.04), depth)).clip(
        -0.4 * depth, 0.4 * depth
    )
    camera = placed(seen.camera, compose(seen.pose, np.array([ahead, left, -left / depth])))
    camera[[Z, PITCH, FOCAL]] += up, -up / depth, math.log(1 - ahead / depth)
    return seen._replace(camera=camera)


def sharpen(photo: Photo, view: View, matches: Matches, rough: Sighting) -> Sighting:
    """`rough`, improved by laying the photo over the view."""
    alignment = align(photo, view, rough.camera)
    if alignment is None:
        return rough._replace(overlay=0.0)
    sharp, count = alignment.matches, len(matches.chance)
    parts = zip(matches, sharp._replace(chance=sharp.chance / 2), strict=True)
    both = Matches(*map(np.concatenate, parts))
    fit = refine(photo.frame, both, rough.camera[None], photo.prior, TRUST, 5)
    overlay = float((fit.agreement[count:] * sharp.chance) @ alignment.share)
    return _sighting(photo, fit.belief, fit.agreement[:count] * matches.chance, overlay)
