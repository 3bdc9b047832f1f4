"""A map of where a photo may have been taken, which every view on the way improves."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from nav_wam_ros.core.geometry import Array, compose, relative
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.policies.uninav.judge import REACH

_CELL = 0.4
_HEADINGS = 20
_LIKELIEST, _OTHERS = 2000, 1500
"""How many poses are judged anew on a tick."""

_LOYALTY = 1.0
"""The log odds by which another place must beat the one that the robot is bound for."""

_MOMENTUM = 1.5
"""The log odds that a place gains by lying ahead, at 1 m/s. Turning round takes seconds."""

_VISITED = 1.1  # m
_MISS = 3.5
"""The log odds that a place loses by a visit in vain. Even the right one may fail to line up."""


class Search:
    """Poses on a grid round the start. Those that go in and out are seen from the present view."""

    def __init__(self) -> None:
        steps = np.arange(-(REACH // _CELL), REACH // _CELL + 1) * _CELL
        headings = np.arange(_HEADINGS) * math.tau / _HEADINGS
        self._poses = np.stack(np.meshgrid(steps, steps, headings, indexing="ij"), axis=-1)
        distance = np.hypot(self._poses[..., 0], self._poses[..., 1])
        self._inside = distance < REACH - _CELL
        # Any distance is as likely as any other, and far ones are spread over more cells.
        self._prior = np.where(self._inside, -np.log(distance + 0.5), -np.inf)
        self._sum, self._weight = np.zeros((2, *distance.shape))
        self._robot: Array = np.zeros(3)
        self._speed = 0.0
        self._bound_for: Array | None = None
        self.has_switched = False
        """Whether the last view made another place the best."""

    def move(self, step: Array) -> None:
        """The camera has moved by `step`."""
        self._robot = compose(self._robot, step)
        self._speed = min(max(float(step[0]) / TICK, 0.0), 1.0)

    def _log_odds(self) -> Array:
        return np.asarray(self._prior + self._sum / np.maximum(self._weight, 1e-9))

    def _distances(self, place: Array) -> Array:
        x, y, _ = np.moveaxis(self._poses[:, :, :1] - place, -1, 0)
        return np.broadcast_to(np.hypot(x, y), self._inside.shape)

    def look(self, judge: Callable[[Array], Array], rng: np.random.Generator) -> None:
        """Take in a view's log odds. Views repeat each other, so they are averaged, not summed."""
        distance = self._distances(self._robot).ravel()
        chosen = np.flatnonzero(self._inside.ravel() & (distance < REACH))
        if self._weight.any():
            chosen = chosen[np.argsort(-self._log_odds().ravel()[chosen])]
            others = rng.permutation(chosen[_LIKELIEST:])[:_OTHERS]
            chosen = np.concatenate([chosen[:_LIKELIEST], others])
        if len(chosen):
            odds = judge(relative(self._robot, self._poses.reshape(-1, 3)[chosen]))
            # A view is a far better judge of the poses near it.
            weight = (1 + distance[chosen]) ** -2 * (1 if self._weight.any() else 3)
            self._sum.ravel()[chosen] += weight * odds
            self._weight.ravel()[chosen] += weight
        self._choose()

    def doubt(self) -> None:
        """The photo did not line up at the `best` pose, or the robot did not get there."""
        assert self._bound_for is not None
        self._prior -= _MISS * np.exp(-((self._distances(self._bound_for) / _VISITED) ** 4))
        self._bound_for = None
        self._choose()

    def best(self) -> Array:
        """The pose to make for, once there has been a view."""
        assert self._bound_for is not None
        return relative(self._robot, self._bound_for)

    def draw(self, rng: np.random.Generator) -> Array:
        """A pose at random, by its odds."""
        log_odds = self._log_odds().ravel()
        drawn = (log_odds + rng.gumbel(size=len(log_odds))).argmax()
        return relative(self._robot, self._poses.reshape(-1, 3)[drawn])

    def _choose(self) -> None:
        log_odds = self._log_odds()
        odds = np.exp(log_odds - log_odds.max())
        mass = cv2.GaussianBlur(odds, (0, 0), 1.2, borderType=cv2.BORDER_CONSTANT)
        mass += (np.roll(mass, 1, 2) + np.roll(mass, -1, 2)) / 3
        distance = self._distances(self._robot)
        ahead = relative(self._robot, self._poses[:, :, :1])[..., 0] / np.maximum(distance, 0.8)
        worth = mass * np.exp(_MOMENTUM * self._speed * ahead - 0.1 * distance)
        if self._bound_for is not None:
            worth *= np.exp(_LOYALTY * (self._distances(self._bound_for) < 1.2))
        peak = self._poses.reshape(-1, 3)[worth.argmax()]
        close = (self._distances(peak) < 1.0) & (np.cos(self._poses[..., 2] - peak[2]) > 0.75)
        (x, y, _), headings = (
            odds[close] @ self._poses[close] / odds[close].sum(),
            self._poses[close][:, 2],
        )
        last = self._bound_for
        self.has_switched = last is not None and math.dist(last[:2], (x, y)) > _VISITED
        self._bound_for = np.array([x, y, np.angle(odds[close] @ np.exp(1j * headings))])
