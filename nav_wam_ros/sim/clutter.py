"""A world on another day, when things have been moved about."""

import math
from dataclasses import replace

import numpy as np

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.sim.floor import footprint_distance, footprints
from nav_wam_ros.sim.world import Box, Round, World

MOVABLE = ("chair", "crate", "table", "bench", "plant", "bin")
BERTH = 0.42
"""Nothing is moved to within this many metres of the route."""

_SHARE = 0.6
_TRIES = 10


def move_clutter(rng: np.random.Generator, world: World, route: Array) -> World:
    """`world` with many small things up to a metre away, some of them right beside `route` (N, 2).

    Kinds, sizes and order stay, so a camera of the same seed gives everything the same look.
    """
    items: list[Box | Round] = [*world.boxes, *world.rounds]
    shapes = footprints(items)
    for index, item in enumerate(items):
        if item.kind not in MOVABLE or rng.random() >= _SHARE:
            continue
        others = np.delete(shapes, index, axis=1)
        choices: dict[float, Box | Round] = {}
        for moved in (_shifted(rng, item) for _ in range(_TRIES)):
            shape = footprints([moved])[:, 0]
            reach = math.hypot(shape[4], shape[5]) + shape[6]
            inside = 0.0 < moved.x < world.size[0] and 0.0 < moved.y < world.size[1]
            if inside and footprint_distance(others, moved.x, moved.y).min() > reach:
                gap = float(footprint_distance(shape, route[:, 0], route[:, 1]).min())
                if gap >= BERTH:
                    choices[gap] = moved
        if choices:
            items[index] = choices[min(choices) if rng.random() < 0.5 else next(iter(choices))]
            shapes[:, index] = footprints([items[index]])[:, 0]
    return replace(
        world,
        boxes=tuple(item for item in items if isinstance(item, Box)),
        rounds=tuple(item for item in items if isinstance(item, Round)),
    )


def _shifted(rng: np.random.Generator, item: Box | Round) -> Box | Round:
    distance, direction, turn = rng.uniform((0.3, -math.pi, -0.6), (1.0, math.pi, 0.6)).tolist()
    x, y = item.x + distance * math.cos(direction), item.y + distance * math.sin(direction)
    if isinstance(item, Box):
        return replace(item, x=x, y=y, yaw=item.yaw + turn)
    return replace(item, x=x, y=y)
