"""Random worlds: furnished rooms along a corridor, and open places with obstacles."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple, cast

import numpy as np

from nav_wam_ros.sim.world import Box, BoxKind, Doorway, Round, RoundKind, World

INDOOR_SHARE = 2 / 3
DOOR_WIDTHS = (0.9, 1.4)
AISLE = 0.95
"""The least gap (m) round anything that stands free, so that all of the floor can be reached."""

Span = tuple[float, float]

# Ranges of length, width and height.
_BOX_SIZES: dict[BoxKind, tuple[Span, Span, Span]] = {
    "table": ((0.9, 1.8), (0.6, 1.0), (0.45, 0.8)),
    "sofa": ((1.5, 2.2), (0.8, 0.95), (0.75, 0.95)),
    "cabinet": ((0.6, 1.6), (0.4, 0.6), (0.8, 2.0)),
    "shelf": ((0.8, 1.8), (0.3, 0.45), (1.4, 2.1)),
    "chair": ((0.45, 0.6), (0.45, 0.6), (0.8, 1.0)),
    "crate": ((0.5, 1.2), (0.4, 0.9), (0.35, 1.1)),
    "bench": ((1.2, 2.0), (0.4, 0.6), (0.42, 0.85)),
    "hedge": ((1.5, 4.0), (0.5, 0.9), (0.7, 1.9)),
    "wall": ((2.0, 4.5), (0.2, 0.35), (0.6, 2.4)),
    "fridge": ((0.6, 0.85), (0.6, 0.7), (1.6, 1.95)),
    "washing machine": ((0.6, 0.68), (0.55, 0.62), (0.85, 0.95)),
    "vending machine": ((0.85, 1.1), (0.65, 0.8), (1.75, 1.9)),
    "television": ((1.1, 1.5), (0.35, 0.45), (1.2, 1.4)),
    "piano": ((1.4, 1.55), (0.55, 0.65), (1.2, 1.35)),
    "bed": ((1.95, 2.1), (1.0, 1.6), (0.95, 1.2)),
    "ladder": ((0.5, 0.6), (0.7, 0.95), (1.5, 2.0)),
    "car": ((3.4, 4.2), (1.6, 1.75), (1.35, 1.55)),
    "bicycle": ((1.65, 1.8), (0.45, 0.55), (1.0, 1.1)),
}
# Ranges of radius and height.
_ROUND_SIZES: dict[RoundKind, tuple[Span, Span]] = {
    "pillar": ((0.15, 0.35), (2.4, 3.5)),
    "plant": ((0.18, 0.4), (0.6, 1.6)),
    "bin": ((0.16, 0.3), (0.4, 1.0)),
    "tree": ((0.15, 0.4), (3.0, 6.0)),
    "bollard": ((0.08, 0.15), (0.6, 1.1)),
    "floor lamp": ((0.2, 0.26), (1.45, 1.8)),
    "traffic cone": ((0.22, 0.3), (0.65, 0.95)),
    "fire hydrant": ((0.2, 0.26), (0.75, 0.95)),
    "barrel": ((0.28, 0.38), (0.8, 1.05)),
    "stop sign": ((0.14, 0.2), (2.0, 2.5)),
}

Kinds = tuple[BoxKind | RoundKind, ...]
_BY_WALLS: Kinds = (
    "sofa",
    "cabinet",
    "cabinet",
    "shelf",
    "shelf",
    "table",
    "chair",
    "plant",
    "bin",
)
_IN_ROOMS: Kinds = ("table", "table", "table", "sofa", "chair", "chair", "crate", "plant", "pillar")
_IN_CORRIDORS: Kinds = ("bench", "cabinet", "plant", "bin")
_OUTDOORS: Kinds = (
    *("hedge", "hedge", "wall", "bench", "bench", "crate", "table"),
    *("tree", "tree", "tree", "bollard", "bin", "plant", "pillar"),
)
# What a world with landmarks adds to each of those.
_LANDMARKS: dict[Kinds, Kinds] = {
    _BY_WALLS: (
        *("fridge", "washing machine", "vending machine", "television", "piano", "bed"),
        *("floor lamp", "sofa", "bicycle"),
    ),
    _IN_ROOMS: ("floor lamp", "ladder", "barrel", "traffic cone", "chair"),
    _IN_CORRIDORS: ("vending machine", "floor lamp", "ladder", "chair"),
    _OUTDOORS: (
        *("car", "car", "bicycle", "traffic cone", "fire hydrant", "barrel", "stop sign"),
        *("ladder", "vending machine"),
    ),
}
_PAINTED = ("sofa", "chair", "bench", "bin", "crate", "bed", "car", "bicycle", "vending machine")
PAINTS = ("red", "blue", "green", "yellow", "orange", "purple", "pink", "black", "white")


class _Area(NamedTuple):
    """A rectangle along the axes: its centre and half its extents."""

    x: float
    y: float
    half_x: float
    half_y: float

    def gap(self, other: "_Area") -> float:
        return math.hypot(
            max(abs(self.x - other.x) - self.half_x - other.half_x, 0.0),
            max(abs(self.y - other.y) - self.half_y - other.half_y, 0.0),
        )


def _between(xs: Span, ys: Span, inset: float) -> _Area:
    return _Area(sum(xs) / 2, sum(ys) / 2, (xs[1] - xs[0]) / 2 - inset, (ys[1] - ys[0]) / 2 - inset)


@dataclass
class _Site:
    """A world under construction."""

    rng: np.random.Generator
    ceiling: float | None
    thickness: float
    landmarks: bool
    boxes: list[Box] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)
    doorways: list[Doorway] = field(default_factory=list)

    def wall(self, axis: Literal["x", "y"], at: float, span: Span, door: bool = False) -> None:
        """Build a wall along `axis`, at the coordinate `at` on the other axis."""

        def pose(along: float) -> tuple[float, float, float]:
            return (along, at, 0.0) if axis == "x" else (at, along, math.pi / 2)

        ends = [span[0] - self.thickness / 2, span[1] + self.thickness / 2]
        if door:
            width = self.rng.uniform(*DOOR_WIDTHS)
            start = self.rng.uniform(span[0] + 0.35, span[1] - 0.35 - width)
            ends[1:1] = [start, start + width]
            self.doorways.append(Doorway(*pose(start + width / 2), width, self.thickness))
        kind: BoxKind = "wall" if self.ceiling or self.rng.random() < 0.4 else "hedge"
        height = self.ceiling or self.rng.uniform(0.8, 2.4)
        for low, high in zip(ends[::2], ends[1::2], strict=True):
            self.boxes.append(
                Box(kind, *pose((low + high) / 2), high - low, self.thickness, height)
            )

    def enclose(self, size: Span) -> None:
        """Build the outer walls, just inside `size`."""
        xs, ys = ((self.thickness / 2, extent - self.thickness / 2) for extent in size)
        for x, y in zip(xs, ys, strict=True):
            self.wall("x", y, xs)
            self.wall("y", x, ys)

    def furnish(self, area: _Area, by_walls: Kinds, free: Kinds, tries: tuple[int, int]) -> None:
        """Try to put things against the edges of `area` and within it, so many times each."""
        taken: list[tuple[_Area, int | None]] = []
        if self.landmarks:
            by_walls, free = (kinds + _LANDMARKS.get(kinds, ()) for kinds in (by_walls, free))
        order = self.rng.permutation(sum(tries))
        for against_wall in order < tries[0]:
            kinds = by_walls if against_wall else free
            self._place(kinds[self.rng.integers(len(kinds))], area, against_wall, taken)

    def _place(
        self,
        kind: BoxKind | RoundKind,
        area: _Area,
        against_wall: bool,
        taken: list[tuple[_Area, int | None]],
    ) -> None:
        """Add one thing if it fits. `taken` holds what is there, and the wall it is against."""
        rng = self.rng
        side = int(rng.integers(4))
        yaw = side * math.pi / 2
        if not against_wall and rng.random() < 0.5:
            yaw += rng.uniform(-0.8, 0.8)
        if kind in _BOX_SIZES:
            length, width, height = (rng.uniform(*span) for span in _BOX_SIZES[kind])
            cos, sin = abs(math.cos(yaw)), abs(math.sin(yaw))
            half_x, half_y = (length * cos + width * sin) / 2, (length * sin + width * cos) / 2
        else:
            half_x, height = (rng.uniform(*span) for span in _ROUND_SIZES[cast(RoundKind, kind)])
            half_y = half_x
        margin = 0.03 if against_wall else AISLE
        play_x, play_y = area.half_x - half_x - margin, area.half_y - half_y - margin
        if min(play_x, play_y) < 0.0:
            return
        dx, dy = rng.uniform(-play_x, play_x), rng.uniform(-play_y, play_y)
        if against_wall:
            # The wall is on the right of its yaw.
            dx, dy = ((dx, -play_y), (play_x, dy), (dx, play_y), (-play_x, dy))[side]
            if 2 * (play_x if side % 2 else play_y) < AISLE + 0.2:
                return
        spot = _Area(area.x + dx, area.y + dy, half_x, half_y)
        wall = side if against_wall else None
        if any(
            spot.gap(other) < (0.05 if its == side == wall else AISLE) for other, its in taken
        ) or any(spot.gap(_Area(door.x, door.y, 0.0, 0.0)) < 1.3 for door in self.doorways):
            return
        taken.append((spot, wall))
        painted = self.landmarks and kind in _PAINTED and rng.random() < 0.75
        colour = PAINTS[rng.integers(len(PAINTS))] if painted else None
        if kind in _BOX_SIZES:
            # A thing's front is on the right of its yaw, and a landmark's must be in view.
            yaw += math.pi * self.landmarks
            self.boxes.append(Box(kind, spot.x, spot.y, yaw, length, width, height, colour))
        else:
            height = self.ceiling if kind == "pillar" and self.ceiling else height
            self.rounds.append(Round(cast(RoundKind, kind), spot.x, spot.y, half_x, height, colour))

    def world(self, size: Span) -> World:
        things = tuple(self.boxes), tuple(self.rounds), tuple(self.doorways)
        return World(size, self.ceiling, *things, self.landmarks)


def make_building(rng: np.random.Generator, landmarks: bool = False) -> World:
    """Two rows of furnished rooms. Each opens on the corridor between, and most on a neighbour."""
    site = _Site(rng, rng.uniform(2.4, 3.2), rng.uniform(0.1, 0.25), landmarks)
    inset = site.thickness / 2
    south = rng.uniform(4.0, 6.5)
    north = south + rng.uniform(1.5, 2.5) + site.thickness
    size = (rng.uniform(15.0, 21.0), north + rng.uniform(4.0, 6.5))
    site.enclose(size)
    rooms = []
    for ys, front in (((inset, south), south), ((north, size[1] - inset), north)):
        shares = np.cumsum([0.0, *rng.uniform(1.0, 1.7, round(size[0] / rng.uniform(4.5, 6.0)))])
        edges = (inset + shares / shares[-1] * (size[0] - 2 * inset)).tolist()
        for xs in pairwise(edges):
            site.wall("x", front, xs, door=True)
            rooms.append(_between(xs, ys, inset))
        for x in edges[1:-1]:
            site.wall("y", x, ys, door=rng.random() < 0.8)
    for room in rooms:
        site.furnish(room, _BY_WALLS, _IN_ROOMS, (12, 8))
    corridor = _between((inset, size[0] - inset), (south, north), inset)
    site.furnish(corridor, _IN_CORRIDORS, (), (6, 0))
    return site.world(size)


def make_open_place(rng: np.random.Generator, landmarks: bool = False) -> World:
    """A yard or small park within walls and hedges."""
    site = _Site(rng, None, rng.uniform(0.3, 0.6), landmarks)
    size = (rng.uniform(16.0, 22.0), rng.uniform(14.0, 18.0))
    site.enclose(size)
    ground = _between((0.0, size[0]), (0.0, size[1]), site.thickness)
    site.furnish(ground, _OUTDOORS, _OUTDOORS, (8, int(rng.integers(60, 140))))
    return site.world(size)


def make_world(rng: np.random.Generator, landmarks: bool = False) -> World:
    """A building or, one time in three, an open place."""
    return (make_building if rng.random() < INDOOR_SHARE else make_open_place)(rng, landmarks)
