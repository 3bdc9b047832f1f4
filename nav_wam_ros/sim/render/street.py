"""The shapes of landmarks found outdoors. Each is about the origin, with its length along x."""

import math
from itertools import pairwise

import numpy as np

from nav_wam_ros.sim.render.mesh import Mesh, box, ellipsoid, lathe, merge, sheet, tube
from nav_wam_ros.sim.render.paint import Rng
from nav_wam_ros.sim.render.swatches import Finishes
from nav_wam_ros.sim.world import Box, Round


def _tapered(length: float, width: float, low: float, high: float, top: float) -> Mesh:
    """A box whose upper face has the share `top` of its length."""
    mesh = box((length, width, high - low), (0, 0, low))
    mesh.vertices[mesh.vertices[:, 2] > low + 1e-6, :2] *= (top, 0.9)
    return mesh


def car(rng: Rng, finish: Finishes, item: Box) -> list[Mesh]:
    length, width, waist, paint = item.length, item.width, 0.6 * item.height, finish("vivid")
    cabin = [
        _tapered(0.62 * length, 0.96 * width, waist, item.height - 0.05, 0.6).mapped(
            finish("black")
        ),
        box((0.39 * length, 0.89 * width, 0.06), (0, 0, item.height - 0.06)).mapped(paint),
        _tapered(0.09, 0.98 * width, waist, item.height - 0.05, 1).mapped(paint),
    ]
    parts = [
        box((length, width - 0.04, 0.36), (0, 0, 0.22)).mapped(paint),
        _tapered(length, width - 0.04, 0.58, waist, 0.93).mapped(paint),
        merge(cabin).placed(-0.06 * length),
        box((length + 0.02, 0.4 * width, 0.14), (0, 0, 0.38)).mapped(finish("black")),
    ]
    for end, side in np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)]):
        x, y = 0.31 * length * end, side * width / 2
        parts.append(tube((x, 0.75 * y, 0.32), (x, y, 0.32), 0.32, 14).mapped(finish("black")))
        parts.append(tube((x, y, 0.32), (x, 1.01 * y, 0.32), 0.18).mapped(finish("white")))
        light = box((0.1, 0.3, 0.14), (end * (length / 2 - 0.04), 0.68 * y, 0.52))
        parts.append(light.mapped(finish("lamp" if end > 0 else "red")))
    return parts


def bicycle(rng: Rng, finish: Finishes, item: Box) -> list[Mesh]:
    radius, dark = 0.34, finish("black")
    axle, top = item.length / 2 - radius, item.height
    back, front, crank = (-axle, 0, radius), (axle, 0, radius), (-0.1, 0, 0.28)
    seat, head = (-0.25, 0, top - 0.22), (axle - 0.16, 0, top - 0.18)
    bars = ((back, crank), (back, seat), (crank, seat), (crank, head), (seat, head), (head, front))
    angles = np.linspace(0, math.tau, 15)
    rim = radius * np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)])
    wheel = merge([tube(a, b, 0.028, 4) for a, b in pairwise(rim)]).mapped(dark)
    spokes = merge([tube(-point, point, 0.005, 3) for point in rim[:7]]).mapped(finish("grey"))
    grip = (axle - 0.2, item.width / 2, top)
    return [
        merge([tube(a, b, 0.028, 4) for a, b in bars]).mapped(finish("vivid")),
        *(part.placed(*hub) for part in (wheel, spokes) for hub in (back, front)),
        tube(head, (grip[0], 0, top), 0.02, 4).mapped(dark),
        tube(grip, (grip[0], -grip[1], top), 0.02, 4).mapped(dark),
        ellipsoid((0.15, 0.08, 0.04), (-0.28, 0, top - 0.12)).mapped(dark),
    ]


def traffic_cone(rng: Rng, finish: Finishes, item: Round) -> list[Mesh]:
    parts = [box((1.45 * item.radius, 1.45 * item.radius, 0.04)).mapped(finish("black", "orange"))]
    for index, shares in enumerate(pairwise((0, 0.3, 0.45, 0.6, 0.75, 1))):
        rings = [(share * item.height, item.radius * (0.7 - 0.6 * share)) for share in shares]
        parts.append(lathe(rings).mapped(finish("white" if index % 2 else "orange")))
    return parts


def fire_hydrant(rng: Rng, finish: Finishes, item: Round) -> list[Mesh]:
    outline = [(0, 0.8), (0.06, 0.8), (0.07, 0.52), (0.7, 0.52), (0.71, 0.75), (0.76, 0.75)]
    outline += [(0.77, 0.55), (0.87, 0.42), (0.93, 0.14), (1, 0.12), (1, 0)]
    reach, level = item.radius, 0.56 * item.height
    parts = [
        lathe([(z * item.height, r * reach) for z, r in outline]),
        tube((-reach, 0, level), (reach, 0, level), 0.06),
        tube((0, 0, level - 0.06), (0, -0.85 * reach, level - 0.06), 0.08),
    ]
    return [merge(parts).mapped(finish("red", "red", "yellow"))]


def barrel(rng: Rng, finish: Finishes, item: Round) -> list[Mesh]:
    def ring(share: float, scale: float = 0.96) -> tuple[float, float]:
        return share * item.height, scale * item.radius * (1 - 0.8 * (share - 0.5) ** 2)

    staves = lathe([*map(ring, np.linspace(0, 1, 7).tolist()), (item.height, 0)], 12)
    hoops = [lathe([ring(low, 1), ring(low + 0.05, 1)], 12) for low in (0.04, 0.28, 0.67, 0.91)]
    return [staves.mapped(finish("wood")), merge(hoops).mapped(finish("black"))]


def stop_sign(rng: Rng, finish: Finishes, item: Round) -> list[Mesh]:
    """It reads the same from both sides."""
    radius, angles = 0.42, (np.arange(8) + 0.5) * math.tau / 8
    across, up = np.cos(angles), np.sin(angles)
    plate = Mesh(
        np.column_stack([radius * across, 0 * up - 0.04, item.height + radius * (up - 1)]),
        sheet((0, 0, 0), (1, 0, 0), (0, 0, 1)).normals[[0] * 8],
        0.5 + np.column_stack([across, -up]) / 2,
        np.array([(0, corner, corner + 1) for corner in range(1, 7)]),
    ).mapped(finish("stop"))
    post = lathe([(0, item.radius), (0.15, item.radius), (0.16, 0.035), (item.height - 0.1, 0.035)])
    return [plate, plate.placed(yaw=math.pi), post.mapped(finish("grey"))]
