"""Distances and lines of sight among the things that stand still. World frame, metres."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import map_coordinates

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.sim.world import Box, Round, World

CELL = 0.05
"""The spacing of the clearance map."""

REACH = 1.3
"""The clearance map knows nothing farther than this."""

Point = tuple[float, float]


def disc_spans(discs: Array, origin: Point, angles: Array) -> tuple[Array, Array]:
    """Where rays at `angles` (R,) enter and leave `discs` (N, 3: x, y, radius); (R, N) each.

    A ray that misses leaves no later than it enters.
    """
    dx, dy = discs[:, 0] - origin[0], discs[:, 1] - origin[1]
    along = np.cos(angles)[:, None] * dx + np.sin(angles)[:, None] * dy
    half = np.sqrt(np.maximum(discs[:, 2] ** 2 - dx**2 - dy**2 + along**2, 0.0))
    return along - half, along + half


def footprints(items: Sequence[Box | Round]) -> Array:
    """(7, N) rounded rectangles: x, y, cos, sin, half length and width, radius."""
    rows = [
        (one.x, one.y, math.cos(one.yaw), math.sin(one.yaw), one.length / 2, one.width / 2, 0.0)
        if isinstance(one, Box)
        else (one.x, one.y, 1.0, 0.0, 0.0, 0.0, one.radius)
        for one in items
    ]
    return np.array(rows).reshape(-1, 7).T.copy()


def footprint_distance(shape: Array, x: Array | float, y: Array | float) -> Array:
    """The signed distance from (x, y) to a `shape` (7, ...), as `footprints` gives them."""
    dx, dy = x - shape[0], y - shape[1]
    along = np.abs(dx * shape[2] + dy * shape[3]) - shape[4]
    across = np.abs(dy * shape[2] - dx * shape[3]) - shape[5]
    outside = np.sqrt(np.maximum(along, 0.0) ** 2 + np.maximum(across, 0.0) ** 2)
    return np.asarray(outside + np.minimum(np.maximum(along, across), 0.0) - shape[6])


class Floor:
    """The footprints of a world. `map[i, j]` is the clearance at (i, j) * CELL, up to REACH."""

    def __init__(self, world: World) -> None:
        self._shapes = footprints([*world.boxes, *world.rounds])
        self._boxes = self._shapes[:6, : len(world.boxes)]
        self._discs = self._shapes[[0, 1, 6], len(world.boxes) :].T
        self._heights = np.array(
            [box.height for box in world.boxes] + [item.height for item in world.rounds]
        )
        xs, ys = (np.arange(math.ceil(extent / CELL) + 1) * CELL for extent in world.size)
        self.map: Array = np.full((len(xs), len(ys)), REACH)
        for shape in self._shapes.T:
            x, y, cos, sin, length, width, radius = shape
            half_x = abs(cos) * length + abs(sin) * width + radius + REACH
            half_y = abs(sin) * length + abs(cos) * width + radius + REACH
            i = slice(*xs.searchsorted((x - half_x, x + half_x)))
            j = slice(*ys.searchsorted((y - half_y, y + half_y)))
            distance = footprint_distance(shape, xs[i, None], ys[j])
            np.minimum(self.map[i, j], distance, out=self.map[i, j])

    def distance(self, x: float, y: float) -> float:
        """The exact distance to the nearest footprint; negative inside one."""
        return float(footprint_distance(self._shapes, x, y).min(initial=math.inf))

    def clearance(self, x: float, y: float) -> float:
        """`distance` from the map: much quicker, right to half a CELL, and at most REACH."""
        (i, u), (j, v) = divmod(x / CELL, 1.0), divmod(y / CELL, 1.0)
        if not (0 <= i < self.map.shape[0] - 1 and 0 <= j < self.map.shape[1] - 1):
            return 0.0
        (a, b), (c, d) = self.map[int(i) : int(i) + 2, int(j) : int(j) + 2].tolist()
        return float((a + (b - a) * v) * (1 - u) + (c + (d - c) * v) * u)

    def clearances(self, points: Array) -> Array:
        """`clearance` at each of `points` (N, 2)."""
        return np.asarray(map_coordinates(self.map, points.T / CELL, order=1))

    def ranges(self, origin: Point, angles: Array, above: float = 0.0) -> Array:
        """The distance along each of `angles` to the first thing taller than `above`, or inf."""
        enter, leave = self._spans(origin, angles)
        hits = np.where((leave > np.maximum(enter, 0.0)) & (self._heights > above), enter, math.inf)
        return np.asarray(np.maximum(hits.min(axis=1, initial=math.inf), 0.0))

    def sees(
        self,
        eye: Point,
        eye_height: float,
        point: Point,
        heights: Sequence[float],
        posts: Sequence[tuple[float, float, float, float]] = (),
    ) -> bool:
        """Whether any of `heights` above `point` is in view past `posts` (x, y, radius, height)."""
        length = max(math.dist(eye, point), 1e-9)
        angle = np.array([math.atan2(point[1] - eye[1], point[0] - eye[0])])
        extra = np.array(posts).reshape(-1, 4)
        spans = np.concatenate([self._spans(eye, angle), disc_spans(extra, eye, angle)], axis=2)
        shares = np.clip(spans[:, 0] / length, 0.0, 1.0)
        crossed = shares[1] > shares[0]
        tops = np.concatenate([self._heights, extra[:, 3]])[crossed]
        return any(
            (eye_height + (height - eye_height) * shares[:, crossed] > tops).all()
            for height in heights
        )

    def _spans(self, origin: Point, angles: Array) -> tuple[Array, Array]:
        """As `disc_spans`, for every footprint."""
        x, y, cos, sin, length, width = self._boxes
        dx, dy = x - origin[0], y - origin[1]
        rays = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        enter, leave = [], []
        for axis, half in ((np.array([cos, sin]), length), (np.array([-sin, cos]), width)):
            inverse = 1.0 / (rays @ axis + 1e-30)
            middle, depth = (dx * axis[0] + dy * axis[1]) * inverse, half * np.abs(inverse)
            enter.append(middle - depth)
            leave.append(middle + depth)
        discs = disc_spans(self._discs, origin, angles)
        return (
            np.concatenate([np.maximum(*enter), discs[0]], axis=1),
            np.concatenate([np.minimum(*leave), discs[1]], axis=1),
        )
