"""The shape of each kind of obstacle. Each is built about the origin, with its length along x."""

import math
from collections.abc import Callable

import numpy as np

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.sim.render import appliances, street
from nav_wam_ros.sim.render.mesh import Mesh, Rect, box, ellipsoid, lathe, merge, unit
from nav_wam_ros.sim.render.paint import Rng
from nav_wam_ros.sim.render.swatches import Finishes, Swatches
from nav_wam_ros.sim.world import Box, Round


def _leaves(rng: Rng, centres: Array, size: float, finish: Rect) -> Mesh:
    """One randomly turned leaf at each of `centres`."""
    count = len(centres)
    corners = centres[:, None] + size * unit(rng.normal(size=(count, 3, 3)))
    normals = unit(rng.normal((0, 0, 0.7), 0.7, (count, 3))).repeat(3, axis=0)
    uv = rng.uniform(0, 0.8, (count, 1, 2)) + rng.uniform(0, 0.2, (count, 3, 2))
    faces = np.arange(3 * count).reshape(-1, 3)
    return (
        Mesh(corners.reshape(-1, 3), normals, uv.reshape(-1, 2), faces).two_sided().mapped(finish)
    )


def _crown(rng: Rng, radius: float, low: float, high: float, finish: Rect) -> list[Mesh]:
    radii, centre = np.array([radius, radius, (high - low) / 2]), (0, 0, (low + high) / 2)
    spots = unit(rng.normal(size=(90, 3))) * rng.uniform(0.6, 0.9, (90, 1)) * radii + centre
    core = ellipsoid(radii * 0.65, centre, 6, 5).mapped(finish)
    return [core, _leaves(rng, spots, 0.36 * radius, finish)]


def _legs(item: Box, height: float, side: float, finish: Rect) -> list[Mesh]:
    x, y = (item.length - side) / 2, (item.width - side) / 2
    feet = [(x, y, 0), (-x, y, 0), (x, -y, 0), (-x, -y, 0)]
    return [box((side, side, height), foot).mapped(finish) for foot in feet]


def _clutter(rng: Rng, finish: Finishes, item: Box) -> list[Mesh]:
    """Boxes, bottles and screens on top of `item`."""
    things = []
    for _ in range(rng.integers(5)):
        x, y = rng.uniform(-0.3, 0.3, 2) * (item.length, item.width)
        height, radius = rng.uniform(0.08, 0.35), rng.uniform(0.03, 0.08)
        if rng.random() < 0.5:
            thing = box((*rng.uniform(0.04, 0.3, 2), height))
        else:
            thing = lathe([(0, radius), (height * 0.6, radius), (height, radius / 3)], 5)
        look = finish("vivid", "plain", "sign", "picture", "metal")
        things.append(thing.mapped(look).placed(x, y, item.height, rng.uniform(0, math.pi)))
    return things


def _table(rng: Rng, finish: Finishes, item: Box) -> list[Mesh]:
    depth, look = rng.uniform(0.03, 0.1), finish("wood", "wood", "plain")
    top = box((item.length, item.width, depth), (0, 0, item.height - depth)).mapped(look)
    legs = _legs(item, item.height - depth, rng.uniform(0.04, 0.08), finish("wood", "metal"))
    return [top, *legs, *_clutter(rng, finish, item)]


def _seat(rng: Rng, finish: Finishes, item: Box) -> list[Mesh]:
    look, frame = finish("wood", "wood", "plain", "vivid"), finish("wood", "metal")
    level, back = min(0.45, item.height), (item.width - 0.04) / 2
    parts = [box((item.length, item.width, 0.05), (0, 0, level - 0.05)).mapped(look)]
    if item.height > level + 0.1:
        rise, slats = item.height - level, rng.integers(1, 4)
        for slat in range(slats):
            base = (0, back, level + rise * (slat + 0.3) / slats)
            parts.append(box((item.length, 0.03, 0.7 * rise / slats), base).mapped(look))
        for x in (0.02 - item.length / 2, item.length / 2 - 0.02):
            parts.append(box((0.04, 0.04, rise), (x, back, level)).mapped(frame))
    return parts + _legs(item, level - 0.05, 0.045, frame)


def _sofa(rng: Rng, finish: Finishes, item: Box) -> list[Mesh]:
    length, width, height = item.length, item.width, item.height
    parts = [
        box((length - 0.02, width - 0.02, 0.35 * height)),
        box((length - 0.04, 0.2 * width, height), (0, 0.4 * width, 0)),
    ]
    for side in (-1, 1):
        parts.append(box((0.1 * length, width, 0.72 * height), (side * 0.45 * length, 0, 0)))
        seat = (side * 0.2 * length, -0.05 * width, 0.35 * height)
        parts.append(box((0.385 * length, 0.85 * width, 0.17 * height), seat))
        rest = (side * 0.2 * length, 0.25 * width, 0.75 * height)
        parts.append(ellipsoid((0.22 * length, 0.14 * width, 0.28 * height), rest, 6, 5))
    cushion = ellipsoid((0.18, 0.09, 0.17), (rng.uniform(-0.25, 0.25) * length, 0, 0.68 * height))
    return [merge(parts).mapped(finish("plain", "plain", "vivid")), cushion.mapped(finish("rug"))]


def _cabinet(rng: Rng, finish: Finishes, item: Box) -> list[Mesh]:
    body = box((item.length - 0.02, item.width - 0.02, item.height - 0.03))
    top = box((item.length, item.width, 0.03), (0, 0, item.height - 0.03))
    lid = top.mapped(finish("wood", "plain"))
    return [body.mapped(finish("panels")), lid, *_clutter(rng, finish, item)]


def _shelf(rng: Rng, finish: Finishes, item: Box) -> list[Mesh]:
    look, count = finish("wood", "plain", "metal"), max(round(item.height / 0.38), 1)
    pitch = (item.height - 0.03) / count
    parts = [
        box((0.03, item.width, item.height), (side * (item.length / 2 - 0.015), 0, 0)).mapped(look)
        for side in (-1, 1)
    ]
    for level in range(count + 1):
        board = box((item.length - 0.06, item.width, 0.03), (0, 0, level * pitch))
        parts.append(board.mapped(look))
        if level < count:
            filled = rng.uniform(0.5, 1)
            size = ((item.length - 0.08) * filled, 0.8 * item.width, rng.uniform(0.6, 0.9) * pitch)
            x = rng.uniform(-0.5, 0.5) * (1 - filled) * (item.length - 0.08)
            parts.append(box(size, (x, 0, level * pitch + 0.03)).mapped(finish("goods")))
    return parts


def _crate(rng: Rng, finish: Finishes, item: Box) -> list[Mesh]:
    count = rng.integers(1, 3)
    height, parts = item.height / count, []
    for level in range(count):
        size = (item.length - 0.02 - 0.05 * level, item.width - 0.02 - 0.05 * level, height)
        parts.append(box(size, (0, 0, level * height)).mapped(finish("wood", "vivid", "sign")))
    return parts + (_legs(item, item.height, 0.06, finish("wood")) if rng.random() < 0.4 else [])


def _hedge(rng: Rng, finish: Finishes, item: Box) -> list[Mesh]:
    look, count = finish("leaves"), math.ceil(item.length / 1.2)
    size = np.array([item.length / count, item.width - 0.06, item.height - 0.05])
    parts = [box(size, ((i + 0.5) * size[0] - item.length / 2, 0, 0)) for i in range(count)]
    spots = rng.uniform(-1, 1, (min(50 * count, 300), 3))
    spots /= np.abs(spots).max(axis=1, keepdims=True)
    spots[:, 2] = (spots[:, 2] + 1).clip(0.3, None)
    spots *= (item.length / 2 - 0.04, size[1] / 2 - 0.01, size[2] / 2)
    return [merge(parts).mapped(look), _leaves(rng, spots, 0.13, look)]


def _pillar(rng: Rng, finish: Finishes, item: Round) -> list[Mesh]:
    radius, height = item.radius, item.height
    shaft = lathe([(0, 0.92 * radius), (height, 0.92 * radius), (height, 0)], 12)
    foot = rng.uniform(0.1, 0.45) * min(height, 2)
    plinth = lathe([(0, radius), (foot, radius), (foot + 0.02, 0.9 * radius)], 12)
    return [shaft.mapped(finish("stone", "plain", "vivid")), plinth.mapped(finish("stone", "sign"))]


def _plant(rng: Rng, finish: Finishes, item: Round) -> list[Mesh]:
    radius, rim = item.radius, min(0.45, 0.35 * item.height)
    pot = lathe([(0, 0.75 * radius), (rim, 0.95 * radius), (rim, 0.8 * radius), (rim - 0.03, 0)])
    stem = lathe([(rim - 0.03, 0.02), (0.7 * item.height, 0.015)], 4).mapped(finish("bark"))
    crown = _crown(rng, 1.1 * radius, rim, item.height, finish("leaves"))
    return [pot.mapped(finish("stone", "plain", "wood", "vivid")), stem, *crown]


def _bin(rng: Rng, finish: Finishes, item: Round) -> list[Mesh]:
    radius, rim = item.radius, 0.88 * item.height
    body = lathe([(0, rng.uniform(0.8, 0.95) * radius), (rim, 0.95 * radius)])
    lid = lathe([(rim, radius), (0.94 * item.height, radius), (item.height, 0)])
    return [body.mapped(finish("vivid", "metal", "sign")), lid.mapped(finish("metal", "plain"))]


def _tree(rng: Rng, finish: Finishes, item: Round) -> list[Mesh]:
    radius, fork = item.radius, max(0.5 * item.height, 2.1)
    trunk = lathe([(0, radius), (0.4, 0.8 * radius), (fork + 0.8, 0.55 * radius)], 7)
    top = max(item.height, fork + 1.5)
    crown = _crown(rng, rng.uniform(0.5, 0.9) * (top - fork), fork, top, finish("leaves"))
    return [trunk.mapped(finish("bark")), *crown]


def _bollard(rng: Rng, finish: Finishes, item: Round) -> list[Mesh]:
    radius, height = 0.95 * item.radius, item.height
    post = lathe(
        [(0, radius), (0.92 * height, radius), (0.98 * height, radius / 2), (height, 0)], 8
    )
    stripe = rng.uniform(0.5, 0.75) * height
    band = lathe([(stripe, item.radius), (stripe + 0.12 * height, item.radius)], 8)
    return [post.mapped(finish("metal", "vivid", "stone")), band.mapped(finish("vivid", "lamp"))]


_BOXES: dict[str, Callable[[Rng, Finishes, Box], list[Mesh]]] = {
    "table": _table,
    "sofa": _sofa,
    "cabinet": _cabinet,
    "shelf": _shelf,
    "chair": _seat,
    "crate": _crate,
    "bench": _seat,
    "hedge": _hedge,
    "fridge": appliances.fridge,
    "washing machine": appliances.washing_machine,
    "vending machine": appliances.vending_machine,
    "television": appliances.television,
    "piano": appliances.piano,
    "bed": appliances.bed,
    "ladder": appliances.ladder,
    "car": street.car,
    "bicycle": street.bicycle,
}
_ROUNDS: dict[str, Callable[[Rng, Finishes, Round], list[Mesh]]] = {
    "pillar": _pillar,
    "plant": _plant,
    "bin": _bin,
    "tree": _tree,
    "bollard": _bollard,
    "floor lamp": appliances.floor_lamp,
    "traffic cone": street.traffic_cone,
    "fire hydrant": street.fire_hydrant,
    "barrel": street.barrel,
    "stop sign": street.stop_sign,
}


def furniture(rng: Rng, swatches: Swatches, item: Box | Round) -> Mesh:
    """Any obstacle but a wall, in the world frame."""
    finish = swatches.painted(item.colour)
    if isinstance(item, Box):
        return merge(_BOXES[item.kind](rng, finish, item)).placed(item.x, item.y, 0, item.yaw)
    parts = _ROUNDS[item.kind](rng, finish, item)
    return merge(parts).placed(item.x, item.y, 0, rng.uniform(0, math.tau))


def robot_body(rng: Rng, finish: Swatches, camera_height: float) -> Mesh:
    """A robot under the camera, in its own frame."""
    top = max(camera_height - rng.uniform(0.3, 0.5), 0.02)
    if rng.random() < 0.5:
        radius = rng.uniform(0.2, 0.3)
        hull = lathe([(0, radius), (0.9 * top, radius), (top, 0.9 * radius), (top, 0)], 16)
    else:
        angle = rng.uniform(0.5, 0.8)
        hull = box((0.6 * math.cos(angle), 0.6 * math.sin(angle), top))
    parts = [hull.mapped(finish("metal", "metal", "plain", "vivid"))]
    for x, y in rng.uniform(-0.14, 0.14, (rng.integers(4), 2)):
        fitting = box((*rng.uniform(0.04, 0.14, 2), 0.05), (x, y, top))
        parts.append(fitting.mapped(finish("metal", "vivid", "sign")))
    return merge(parts)
