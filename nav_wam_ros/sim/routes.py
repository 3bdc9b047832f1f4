"""Smooth routes that keep clear of things, for people and experts. World frame, metres."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.sim.floor import CELL, Floor, Point
from nav_wam_ros.sim.world import PERSON_RADIUS, ROBOT_RADIUS, World

_STRIDE = 3
GRID = _STRIDE * CELL
"""The spacing of the search grid."""

COMFORT = 0.85
"""Routes keep this far from things where there is room, and to the middle where there is not."""

_PROBE = 0.06
_PROBES = np.array([[_PROBE, 0.0], [0.0, _PROBE], [-_PROBE, 0.0], [0.0, -_PROBE]])[:, None]
_MOVES = np.array([(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j])


def arc_lengths(points: Array) -> Array:
    """The distance along `points` (N, 2) of each of them."""
    return np.concatenate([[0.0], np.cumsum(np.hypot(*(points[1:] - points[:-1]).T))])


def resample(points: Array, spacing: float) -> Array:
    """The same line through evenly spaced points, about `spacing` apart, with the same ends."""
    arc = arc_lengths(points)
    count = max(round(arc[-1] / spacing), 1)
    at = np.arange(count + 1) * (arc[-1] / count)
    return np.stack([np.interp(at, arc, points[:, 0]), np.interp(at, arc, points[:, 1])], axis=1)


def _cost(clearance: Array) -> Array:
    """The cost of a metre. Gaps too narrow for the robot are dear, and footprints shut."""
    cost = 1.0 + 6.0 * np.maximum(COMFORT - clearance, 0.0) ** 2
    cost = cost + 600.0 * np.maximum(ROBOT_RADIUS + 0.06 - clearance, 0.0)
    return np.where(clearance > 0.11, cost, np.inf)


class Roadmap:
    """A grid over a floor. Node n is at `points[n]`, with `clearance[n]` and `cost[n]` a metre."""

    def __init__(self, world: World) -> None:
        self.floor = Floor(world)
        clearance = self.floor.map[::_STRIDE, ::_STRIDE]
        self.shape = rows, columns = clearance.shape
        i, j = np.divmod(np.arange(rows * columns), columns)
        self.points: Array = np.stack([i, j], axis=1) * GRID
        self.clearance: Array = clearance.ravel()
        self.cost = _cost(self.clearance)
        to_i = np.clip(i[:, None] + _MOVES[:, 0], 0, rows - 1)
        to_j = np.clip(j[:, None] + _MOVES[:, 1], 0, columns - 1)
        self._lengths = np.hypot(*_MOVES.T) * GRID
        self._weights = self.cost[:, None] * self._lengths
        starts = np.arange(len(i) + 1, dtype=np.int32) * len(_MOVES)
        ends = (to_i * columns + to_j).ravel().astype(np.int32)
        self._graph = csr_array((self._weights.ravel(), ends, starts), shape=(len(i), len(i)))

    def node(self, point: Point | Array) -> int:
        """The node nearest to `point`."""
        i = min(max(round(point[0] / GRID), 0), self.shape[0] - 1)
        j = min(max(round(point[1] / GRID), 0), self.shape[1] - 1)
        return int(i * self.shape[1] + j)

    def search(
        self, source: Point | Array, limit: float = np.inf, cost: Array | None = None
    ) -> tuple[Array, NDArray[np.int32]]:
        """Each node's total cost from `source`, infinite above `limit`, and its predecessor."""
        weights = self._weights if cost is None else cost[:, None] * self._lengths
        self._graph.data = weights.ravel()
        totals, before = dijkstra(
            self._graph, indices=[self.node(source)], limit=limit, return_predecessors=True
        )
        return totals[0], before[0]

    def trace(self, before: NDArray[np.int32], node: int) -> Array:
        """The points (N, 2) from the source of a search to `node`."""
        nodes = [node]
        while (node := before.item(node)) >= 0:
            nodes.append(node)
        return self.points[nodes[::-1]]

    def route(self, start: Point, goal: Point, people: Sequence[Point] = ()) -> Array:
        """A smooth line (N, 2) round things and `people`; a straight one if there is no way."""
        _, before = self.reach(start, goal, people)
        points = np.concatenate([[start], self.trace(before, self.node(goal))[1:-1], [goal]])
        return self.relax(resample(points, 0.2), 8, people)

    def reach(
        self, source: Point, goal: Point, people: Sequence[Point] = ()
    ) -> tuple[Array, NDArray[np.int32]]:
        """A `search` round `people` that goes little farther than it must to find `goal`."""
        cost = None
        if people:
            cost = self.cost.copy()
            for person in people:
                near = self._near(person)
                gaps = np.hypot(*(self.points[near] - person).T) - PERSON_RADIUS
                # People move on, so one in a doorway is worth no long way round.
                cost[near] = np.maximum(cost[near], np.minimum(_cost(gaps), 3.5))
        for limit in (1.0 + 1.8 * np.hypot(source[0] - goal[0], source[1] - goal[1]), 25.0, np.inf):
            totals, before = self.search(source, limit, cost)
            if np.isfinite(totals[self.node(goal)]):
                break
        return totals, before

    def shortest(self, start: Array, goal: Array) -> Array:
        """The corners (N, 2) of the shortest way for the robot's disc, with no room to spare."""
        _, before = self.search(start, cost=np.where(self.clearance >= ROBOT_RADIUS, 1.0, np.inf))
        line = np.concatenate([[start[:2]], self.trace(before, self.node(goal))[1:-1], [goal[:2]]])
        for _ in range(4):
            line = self._cut_corners(resample(line, 0.1)[::-1])
        return line

    def _cut_corners(self, line: Array) -> Array:
        """From each corner, go straight to the farthest point of `line` that the robot can."""
        corners, rest = [line[0]], line[1:]
        while len(rest):
            lines = (resample(np.array([corners[-1], point]), CELL) for point in rest)
            free = [self.floor.clearances(line).min() >= ROBOT_RADIUS for line in lines]
            farthest = np.flatnonzero(free).max(initial=0)
            corners.append(rest[farthest])
            rest = rest[farthest + 1 :]
        return np.array(corners)

    def relax(self, points: Array, rounds: int, people: Sequence[Point] = ()) -> Array:
        """Pull evenly spaced `points` taut between their ends, while things push them away."""
        points = points.copy()
        inner = points[1:-1]
        for _ in range(rounds):
            probes = (inner + _PROBES).reshape(-1, 2)
            room = self.floor.clearances(probes)
            for person in people:
                room = np.minimum(room, np.hypot(*(probes - person).T) - PERSON_RADIUS)
            squeeze = (np.maximum(COMFORT - room, 0.0) ** 2).reshape(4, -1)
            push = (squeeze[2:] - squeeze[:2]).T * (0.045 / _PROBE / 2)
            # Only the push across the line counts, or the points would drain out of doorways.
            chords = points[2:] - points[:-2]
            normals = chords[:, ::-1] * (-1.0, 1.0) / (np.hypot(*chords.T)[:, None] + 1e-9)
            inner += 0.6 * ((points[2:] + points[:-2]) / 2 - inner)
            inner += normals * (push * normals).sum(axis=1, keepdims=True)
        return points

    def _near(self, point: Point) -> NDArray[np.int_]:
        """The nodes in the square that a person at `point` makes less comfortable."""
        reach = round((COMFORT + PERSON_RADIUS) / GRID)
        i, j = (
            np.arange(max(centre - reach, 0), min(centre + reach + 1, count))
            for centre, count in zip(
                divmod(self.node(point), self.shape[1]), self.shape, strict=True
            )
        )
        return np.asarray(i[:, None] * self.shape[1] + j).ravel()


@lru_cache(maxsize=8)
def roadmap_of(world: World) -> Roadmap:
    """The roadmap and floor of `world`, shared by its episode, simulation and expert."""
    return Roadmap(world)
