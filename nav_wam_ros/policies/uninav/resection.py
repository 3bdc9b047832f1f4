"""Resection: from points in space and where a photo shows them, to the camera that took it.

A camera is 7 numbers, in the frame of the robot's camera: x, y, z (m); yaw, pitch, roll (rad, as in
`core.pinhole`); and the log of the focal length in half long sides. None of them is known, as a
photo may come from anywhere. Functions take many cameras (H, 7) at once.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nav_wam_ros.core.geometry import Array, wrap_angle

X, Y, Z, YAW, PITCH, ROLL, FOCAL = range(7)

_NEAREST = 0.15  # m
_TAILS = 4.0  # degrees of freedom of the errors' t distribution


def _parts(vectors: Array) -> list[Array]:
    """On arrays as small as these, np.moveaxis and np.cross spend most of their time on checks."""
    return [vectors[..., index] for index in range(vectors.shape[-1])]


@dataclass(frozen=True)
class Frame:
    """The shape of a photo: half its `width` and `height`, where the longer half is 1.

    Image coordinates run left and up from the centre. Those of a `panorama` are angles.
    """

    width: float
    height: float
    panorama: bool = False

    def image(self, local: Array, log_focal: Array) -> Array:
        """The coordinates (..., 2) of points (..., 3) in a camera's own frame."""
        x, y, z = _parts(local)
        if self.panorama:
            return np.stack([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))], axis=-1)
        return np.asarray(local[..., 1:] * (np.exp(log_focal) / np.maximum(x, 1e-3))[..., None])

    def slopes(self, local: Array, log_focal: Array) -> Array:
        """The derivative (..., 2, 3) of `image` by the points."""
        x, y, z = _parts(local)
        out = np.zeros((*x.shape, 2, 3), local.dtype)
        if self.panorama:
            flat = np.maximum(x * x + y * y, _NEAREST**2)
            tilt = 1 / np.sqrt(flat) / (flat + z * z)
            out[..., 0, 0], out[..., 0, 1] = -y / flat, x / flat
            out[..., 1, 0], out[..., 1, 1], out[..., 1, 2] = (
                -x * z * tilt,
                -y * z * tilt,
                flat * tilt,
            )
        else:
            depth = np.maximum(x, _NEAREST)
            scale = np.exp(log_focal) / depth
            out[..., 0, 0], out[..., 1, 0] = -y / depth * scale, -z / depth * scale
            out[..., 0, 1] = out[..., 1, 2] = scale
        return out


class Matches(NamedTuple):
    """N `points` (N, 3), each `seen` (N, 2) in the photo with some `chance` (N,).

    The columns of `spread` (N, 3, 3) are a point's independent errors, and `blur` (N,) is the
    standard error of `seen`. A wrong match may be seen anywhere within its `area` (N,).
    """

    points: Array
    spread: Array
    seen: Array
    blur: Array
    chance: Array
    area: Array


class Belief(NamedTuple):
    """A camera (7,) and its covariance (7, 7)."""

    mean: Array
    covariance: Array


class Fit(NamedTuple):
    """A `belief`, its log `score` with the prior's, and each match's `agreement` (N,), 0 to 1."""

    belief: Belief
    score: float
    agreement: Array


def rotations(cameras: Array) -> Array:
    """Each camera's forward, left and up, as the rows of (H, 3, 3)."""
    (cy, cp, cr), (sy, sp, sr) = (f(cameras[:, YAW:FOCAL].T) for f in (np.cos, np.sin))
    forward = np.array([cp * cy, cp * sy, sp])
    left, up = np.array([-sy, cy, 0 * sy]), np.array([-sp * cy, -sp * sy, cp])
    return np.array([forward, cr * left + sr * up, cr * up - sr * left]).transpose(2, 0, 1)


def localise(cameras: Array, points: Array) -> Array:
    """`points` (N, 3) in the frame of each camera, (H, N, 3)."""
    return np.asarray((points - cameras[:, None, :YAW]) @ rotations(cameras).transpose(0, 2, 1))


def misses(frame: Frame, cameras: Array, local: Array, seen: Array) -> Array:
    """From where each camera shows the `local` points to where they were `seen`, (H, N, 2)."""
    gaps = seen - frame.image(local, cameras[:, FOCAL, None])
    return wrap_angle(gaps) if frame.panorama else gaps


def offsets(cameras: Array, mean: Array) -> Array:
    """`cameras` less `mean`, the short way round."""
    gaps = cameras - mean
    gaps[..., YAW] = wrap_angle(gaps[..., YAW])
    return gaps


def refine(
    frame: Frame, matches: Matches, starts: Array, prior: Belief, trust: float, rounds: int
) -> Fit:
    """The best camera that damped Gauss-Newton reaches from any of `starts` (H, 7).

    Wrong matches are weighed out. The errors of matches are far from independent, so each counts
    as only `trust` of a measurement.
    """
    cameras, precision = starts.copy(), np.linalg.inv(prior.covariance)
    chance = matches.chance * trust
    for remaining in range(rounds, -1, -1):
        # Errors are taken as larger at first, which widens the basin.
        errors, jacobian, density = _linearise(
            frame, matches, cameras, 1 + 2 * (remaining / rounds) ** 2
        )
        fading = 1 / (1 + (errors**2).sum(-1) / _TAILS)
        odds = density * fading ** (_TAILS / 2 + 1) * matches.area
        agreement = odds / (1 + odds)
        weights = chance * agreement * fading * (1 + 2 / _TAILS)
        rows = jacobian.reshape(len(cameras), 2 * len(chance), 7)
        weighted = (rows * weights.repeat(2, axis=1)[..., None]).transpose(0, 2, 1)
        information, gaps = weighted @ rows + precision, offsets(cameras, prior.mean)
        if remaining:
            pull = weighted @ errors.reshape(len(cameras), -1, 1) - precision @ gaps[..., None]
            step = np.linalg.solve(information, pull)[..., 0]
            cameras += (
                step / np.maximum(np.abs(step / (1, 1, 0.5, 0.3, 0.2, 0.2, 0.2)).max(1), 1)[:, None]
            )
    scores = np.log1p(odds) @ chance - ((gaps @ precision) * gaps).sum(-1) / 2
    best = int(scores.argmax())
    cameras[:, YAW] = wrap_angle(cameras[:, YAW])
    belief = Belief(cameras[best], np.linalg.inv(information[best]))
    return Fit(belief, float(scores[best]), agreement[best])


def _linearise(
    frame: Frame, matches: Matches, cameras: Array, widen: float
) -> tuple[Array, Array, Array]:
    """Whitened errors (H, N, 2), their derivatives (H, N, 2, 7), and each density's peak (H, N)."""
    axes, local = rotations(cameras), localise(cameras, matches.points)
    log_focal, roll = cameras[:, FOCAL, None], cameras[:, ROLL]
    slopes = frame.slopes(local, log_focal)
    by_point = (slopes.reshape(len(cameras), -1, 3) @ axes).reshape(slopes.shape)
    hinges = np.zeros((len(cameras), 3, 3))
    hinges[:, :, 0], hinges[:, 0, 2] = axes[:, :, 2], 1.0
    hinges[:, 1, 1], hinges[:, 2, 1] = -np.cos(roll), np.sin(roll)
    (dx, dy, dz), (x, y, z) = _parts(slopes), _parts(local[:, :, None])
    crossed = np.stack([dy * z - dz * y, dz * x - dx * z, dx * y - dy * x], axis=-1)
    by_turn = crossed.reshape(len(cameras), -1, 3) @ hinges
    errors = misses(frame, cameras, local, matches.seen)[..., None]
    by_focal = (matches.seen[..., None] - errors).clip(-3, 3) * (not frame.panorama)
    both = np.concatenate([errors, -by_point, by_turn.reshape(slopes.shape), by_focal], axis=-1)

    spread = by_point @ matches.spread
    first, second, sums = spread[:, :, 0], spread[:, :, 1], np.ones(3)
    a = np.sqrt(first**2 @ sums + matches.blur**2)
    b = (first * second) @ sums / a
    c = np.sqrt(second**2 @ sums + matches.blur**2 - b**2)
    both[:, :, 0] /= a[..., None]
    both[:, :, 1] = (both[:, :, 1] - b[..., None] * both[:, :, 0]) / c[..., None]
    both /= widen
    ahead = frame.panorama | (local[..., 0] > _NEAREST)
    return both[..., 0], both[..., 1:], ahead / (math.tau * a * c * widen**2)


def guesses(
    frame: Frame, matches: Matches, prior: Belief, rng: np.random.Generator, count: int
) -> Array:
    """`count` cameras to start from: the best of many that each get one match right."""
    draws, tried = (
        1200,
        rng.choice(len(matches.chance), 48, p=matches.chance / matches.chance.sum()),
    )
    cameras = prior.mean + rng.normal(0, 0.7, (draws, 7)) * np.sqrt(prior.covariance.diagonal())
    cameras[:, YAW] = rng.uniform(-math.pi, math.pi, draws)
    anchors = rng.choice(tried, draws)
    points, (left, up) = matches.points[anchors], matches.seen[anchors].T
    if not frame.panorama:
        left, up = np.arctan(np.array([left, up]) / np.exp(cameras[:, FOCAL]))
    reach = np.exp(rng.normal(1.1, 0.6, draws))
    # Half stand about where the robot does, which is all that distant scenery allows.
    close = slice(draws // 2)
    reach[close] = np.hypot(*points[close, :2].T) + rng.normal(0, 0.7, draws // 2)
    turn = rng.normal(0, 0.7, draws // 2) / np.maximum(reach[close], 0.5)
    cameras[close, YAW] = np.arctan2(points[close, 1], points[close, 0]) - left[close] + turn
    reach, way = np.maximum(reach, 0.5), cameras[:, YAW] + left
    cameras[:, :Z] = points[:, :2] - reach[:, None] * np.stack([np.cos(way), np.sin(way)], axis=1)
    if not frame.panorama:
        cameras[:, PITCH] = np.arctan2(points[:, 2] - cameras[:, Z], reach) - up

    gaps = misses(frame, cameras, localise(cameras, matches.points[tried]), matches.seen[tried])
    votes = (1 / (1 + (gaps**2).sum(-1) / 0.15**2)).sum(-1)
    strain = (offsets(cameras, prior.mean) ** 2 / prior.covariance.diagonal()).sum(-1)
    return cameras[np.argsort(strain / 2 - votes)[:count]]
