"""Where and when people mean to walk. World frame; metres, seconds and radians."""

import math
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from scipy.ndimage import uniform_filter1d

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.sim.floor import Point
from nav_wam_ros.sim.routes import GRID, Roadmap, arc_lengths, resample

SPEEDS = (0.5, 1.2)
SAMPLE = 0.1
"""Seconds between the samples of a walk."""

_ACCELERATION = 0.8
_SPACING = 0.2
_LEAST_CLEARANCE = 0.38
_LONGEST_CROSSING = 3.5  # m; any more is walking along with someone


@dataclass(frozen=True)
class Walk:
    """A person's route in time, if nobody is in the way: (x, y, heading) every SAMPLE seconds.

    The person waits at first, facing `yaw`. Headings are unwrapped.
    """

    samples: tuple[tuple[float, float, float], ...]
    yaw: float

    @property
    def duration(self) -> float:
        """The time until the person stops for good."""
        return (len(self.samples) - 1) * SAMPLE

    @property
    def points(self) -> Array:
        """The positions (N, 2) of the samples."""
        return np.array(self.samples)[:, :2]

    def slowed(self, top: float) -> "Walk":
        """The same walk at no more than `top` m/s."""
        steps = np.maximum(np.hypot(*np.diff(self.points, axis=0).T) / top, SAMPLE)
        times = np.concatenate([[0.0], np.cumsum(steps)])
        clock = np.arange(math.ceil(times[-1] / SAMPLE) + 1) * SAMPLE
        columns = (
            np.interp(clock, times, column).tolist() for column in np.transpose(self.samples)
        )
        return Walk(tuple(zip(*columns, strict=True)), self.yaw)

    def at(self, time: float) -> tuple[float, float, float]:
        """The position and the route's heading at `time`."""
        index, share = divmod(min(max(time, 0.0), self.duration) / SAMPLE, 1.0)
        a, b = self.samples[int(index)], self.samples[min(int(index) + 1, len(self.samples) - 1)]
        return (
            a[0] + (b[0] - a[0]) * share,
            a[1] + (b[1] - a[1]) * share,
            a[2] + (b[2] - a[2]) * share,
        )


def pace(rng: np.random.Generator, route: Array, wait: float, pauses: int) -> Walk:
    """Walk `route` (N, 2) after `wait`, at a pace that changes at each of the `pauses`."""
    arc = arc_lengths(route)
    tangents = np.gradient(route, axis=0)
    headings = np.unwrap(np.arctan2(tangents[:, 1], tangents[:, 0]))
    bends = np.abs(np.gradient(headings, arc))
    shares = (np.arange(pauses) + 1 + rng.uniform(-0.35, 0.35, pauses)) / (pauses + 1)
    stops = [0, *(shares * len(route)).astype(int).tolist(), len(route) - 1]
    times, distances = [np.zeros(1)], [np.zeros(1)]
    for first, last in pairwise(stops):
        along = np.linspace(arc[first], arc[last], 4 * (last - first) + 1)
        cruise = np.clip(
            1.6 / (np.interp(along, arc, bends) + 1e-6), SPEEDS[0], rng.uniform(*SPEEDS)
        )
        squares = cruise**2
        squares[[0, -1]] = 0.0
        # v² may change by 2 a per metre: the running minima enforce it forwards and backwards.
        ramp = 2 * _ACCELERATION * along
        squares = np.minimum.accumulate(squares - ramp) + ramp
        squares = np.minimum.accumulate((squares + ramp)[::-1])[::-1] - ramp
        speeds = np.sqrt(np.maximum(squares, 0.0))
        steps = 2 * np.diff(along) / (speeds[1:] + speeds[:-1])
        times.append(times[-1][-1] + np.cumsum([wait, *steps]))
        distances.append(along)
        wait = rng.uniform(1.0, 3.0)
    clock = np.arange(math.ceil(times[-1][-1] / SAMPLE) + 1) * SAMPLE
    walked = np.interp(clock, np.concatenate(times), np.concatenate(distances))
    columns = (np.interp(walked, arc, column).tolist() for column in (*route.T, headings))
    return Walk(tuple(zip(*columns, strict=True)), rng.uniform(-math.pi, math.pi))


def _smooth(roadmap: Roadmap, points: Array) -> Array | None:
    """The line that a person would take near `points`, unless it squeezes past something."""
    route = resample(roadmap.relax(resample(points, _SPACING), 20), _SPACING / 2)
    route[2:-2] = uniform_filter1d(route, 5, axis=0)[2:-2]
    return route if roadmap.floor.clearances(route).min() >= _LEAST_CLEARANCE else None


def _covered(roadmap: Roadmap, line: Array, radius: float) -> Array:
    """1 for each node within about `radius` of `line` (N, 2), and 0 for the others."""
    mask = np.zeros(roadmap.shape, np.uint8)
    pixels = np.round(line[:, ::-1] / GRID).astype(np.int32)
    cv2.polylines(mask, [np.concatenate([pixels[:1], pixels])], False, 1, round(2 * radius / GRID))
    return mask.ravel().astype(float)


def wander(
    rng: np.random.Generator,
    roadmap: Roadmap,
    start: Point,
    length: float,
    shun: Point,
    memory: float = math.inf,
) -> Array | None:
    """A route (N, 2) of `length` from place to new place, round `shun`; None after a dead end.

    It keeps away from its own last `memory` metres.
    """
    base = np.where(roadmap.clearance >= 0.35, roadmap.cost, np.inf)
    base = base * (1.0 + 5.0 * _covered(roadmap, np.array([shun]), 0.8))
    legs = [np.array([start])]
    for _ in range(max(14, round(length / 2.2))):
        trail = np.concatenate(legs)
        arc = arc_lengths(trail)
        if arc[-1] >= 1.12 * length:
            route = _smooth(roadmap, trail)
            if route is None or (arc := arc_lengths(route))[-1] < length:
                return None
            return route[: arc.searchsorted(length)]
        cost = base
        if len(legs) > 1:
            recent = trail[(arc < arc[-1] - 1.5) & (arc > arc[-1] - memory)]
            cost = np.where(_covered(roadmap, recent, 1.1), np.inf, base)
        totals, before = roadmap.search(trail[-1], 18.0, cost)
        goals = np.flatnonzero(
            (totals > 5.0) & (totals + cost < np.inf) & (roadmap.clearance > 0.7)
        )
        if len(goals):
            legs.append(roadmap.trace(before, int(rng.choice(goals)))[1:])
        elif len(legs) > 1:
            legs.pop()
    return None


def cross(
    rng: np.random.Generator, roadmap: Roadmap, other: Walk, moment: float, shun: list[Point]
) -> Walk | None:
    """A walk across the way of `other` near `moment`, mostly just behind them; None if it fails.

    It starts and ends off that way, and away from the points in `shun`.
    """
    x, y, heading = other.at(moment)
    totals, before = roadmap.search((x, y), 12.0)
    taken = _covered(roadmap, other.points[::5], 1.3)
    for point in shun:
        taken += _covered(roadmap, np.array([point]), 1.3)
    free = (totals > 3.0) & (totals < np.inf) & (roadmap.clearance > 0.55) & (taken == 0)
    left = (roadmap.points - (x, y)) @ (-math.sin(heading), math.cos(heading)) > 0.0
    sides = [np.flatnonzero(free & (left == side)) for side in rng.permutation([True, False])]
    if not all(map(len, sides)):
        return None
    come, go = (roadmap.trace(before, int(rng.choice(side))) for side in sides)
    if math.dist(come[:8][-1], go[:8][-1]) < 1.3:
        return None
    route = _smooth(roadmap, np.concatenate([come[::-1], go[1:]]))
    if route is None:
        return None
    walk = pace(rng, route, 0.0, 0)
    arrival = np.hypot(*(walk.points - (x, y)).T).argmin() * SAMPLE
    lag = rng.uniform(0.7, 1.3) if rng.random() < 0.7 else -rng.uniform(1.0, 2.0)
    wait = round((moment + lag - arrival) / SAMPLE)
    walk = Walk(walk.samples[:1] * wait + walk.samples, walk.yaw)
    return walk if wait >= 0 and _shared_length(walk, other) < _LONGEST_CROSSING else None


def _shared_length(walk: Walk, other: Walk) -> float:
    """How far `walk` goes within a metre of where `other` has been in the last four seconds."""
    points, theirs = walk.points, other.points
    recent = np.arange(1, len(points))[:, None] - np.arange(0, round(4.0 / SAMPLE), 5)
    gaps = np.linalg.norm(theirs.take(recent, axis=0, mode="clip") - points[1:, None], axis=2)
    return float(np.diff(arc_lengths(points))[gaps.min(axis=1) < 1.0].sum())
