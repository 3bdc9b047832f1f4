"""The shapes of landmarks found indoors. Each has its length along x, and its front at -y."""

import numpy as np

from nav_wam_ros.sim.render.mesh import Mesh, Rect, box, ellipsoid, lathe, sheet, tube
from nav_wam_ros.sim.render.paint import Rng, pick
from nav_wam_ros.sim.render.swatches import Finishes
from nav_wam_ros.sim.world import Box, Round


def _face(item: Box, left: float, right: float, low: float, high: float, look: Rect) -> Mesh:
    """A panel on the front, with its edges as shares of the length and the height."""
    corner = ((left - 0.5) * item.length, -item.width / 2 - 0.006, low * item.height)
    across, up = ((right - left) * item.length, 0, 0), (0, 0, (high - low) * item.height)
    return sheet(corner, across, up).mapped(look)


def _case(item: Box, look: Rect) -> Mesh:
    return box((item.length, item.width, item.height)).mapped(look)


def fridge(rng: Rng, finish: Finishes, item: Box) -> list[Mesh]:
    split, dark = pick(rng, [0.36, 0.68]), finish("black")
    x, y = pick(rng, [-0.38, 0.38]) * item.length, -item.width / 2 - 0.03
    parts = [_case(item, finish("white", "white", "grey"))]
    parts += [_face(item, 0, 1, low, low + 0.014, dark) for low in (0.02, split)]
    for ends in ((split - 0.2, split - 0.03), (split + 0.04, split + 0.22)):
        low, high = ((x, y, share * item.height) for share in ends)
        parts.append(tube(low, high, 0.018).mapped(finish("metal")))
    for left, low in rng.uniform((0.25, 0.72), (0.65, 0.9), (rng.integers(4), 2)):
        parts.append(_face(item, left, left + 0.1, low, low + 0.04, finish("vivid")))
    return parts


def washing_machine(rng: Rng, finish: Finishes, item: Box) -> list[Mesh]:
    y, level = -item.width / 2, 0.45 * item.height
    return [
        _case(item, finish("white")),
        tube((0, y, level), (0, y - 0.02, level), 0.38 * item.length, 16).mapped(finish("grey")),
        tube((0, y, level), (0, y - 0.03, level), 0.28 * item.length, 16).mapped(finish("black")),
        _face(item, 0, 1, 0.8, 0.812, finish("grey")),
        _face(item, 0.66, 0.92, 0.86, 0.94, finish("black")),
        tube((0, y, 2 * level), (0, y - 0.03, 2 * level), 0.04).mapped(finish("grey")),
    ]


def vending_machine(rng: Rng, finish: Finishes, item: Box) -> list[Mesh]:
    rows = np.linspace(0.3, 0.82, 5)
    return [
        _case(item, finish("vivid")),
        *(_face(item, 0.06, 0.7, low, low + 0.125, finish("goods")) for low in rows),
        _face(item, 0.1, 0.66, 0.08, 0.2, finish("black")),
        _face(item, 0.77, 0.94, 0.45, 0.62, finish("grey")),
        _face(item, 0.77, 0.94, 0.66, 0.74, finish("black")),
    ]


def television(rng: Rng, finish: Finishes, item: Box) -> list[Mesh]:
    """A flat screen on a low stand."""
    level, wide, dark = 0.45, 0.95 * item.length, finish("black")
    high, low = item.height - level - 0.08, level + 0.08
    screen = sheet((0.03 - wide / 2, -0.03, low + 0.03), (wide - 0.06, 0, 0), (0, 0, high - 0.06))
    return [
        box((item.length, item.width, level)).mapped(finish("panels")),
        box((0.4, 0.2, 0.02), (0, 0, level)).mapped(dark),
        box((0.08, 0.04, 0.1), (0, 0, level)).mapped(dark),
        box((wide, 0.05, high), (0, 0, low)).mapped(dark),
        screen.mapped(finish("picture", "black")),
    ]


def piano(rng: Rng, finish: Finishes, item: Box) -> list[Mesh]:
    length, width, look = item.length, item.width, finish("black", "black", "brown")
    front = -width / 2
    keys = sheet((0.06 - length / 2, front - 0.004, 0.69), (length - 0.12, 0, 0), (0, 0.2, 0.12))
    parts = [
        box((length, 0.55 * width, item.height), (0, 0.225 * width, 0)).mapped(look),
        box((length, 0.5 * width, 0.09), (0, -0.25 * width, 0.6)).mapped(look),
        keys.mapped(finish("keys")),
        sheet((-0.2, -0.1 * width, 0.9), (0.4, 0, 0), (0, 0.02, 0.26)).mapped(finish("white")),
    ]
    for x in (0.03 - length / 2, length / 2 - 0.03):
        parts.append(box((0.06, 0.08, 0.6), (x, front + 0.04, 0)).mapped(look))
        parts.append(box((0.06, 0.5 * width, 0.14), (x, front / 2, 0.68)).mapped(look))
    return parts + [
        box((0.04, 0.1, 0.02), (x, -0.06, 0.04)).mapped(finish("yellow")) for x in (-0.1, 0, 0.1)
    ]


def bed(rng: Rng, finish: Finishes, item: Box) -> list[Mesh]:
    """Its head is at the end of its length."""
    length, width, linen, frame = item.length, item.width, finish("white"), finish("brown", "beige")
    pillows = [(0.35 * length, side * width / 4, 0.6) for side in (-1, 1)]
    return [
        box((length, width - 0.04, 0.28)).mapped(frame),
        box((0.07, width, item.height), (length / 2 - 0.035, 0, 0)).mapped(frame),
        box((length - 0.1, width - 0.06, 0.24), (0, 0, 0.28)).mapped(linen),
        box((0.66 * length, width, 0.34), (-0.15 * length, 0, 0.22)).mapped(finish("vivid")),
        *(ellipsoid((0.2, 0.22 * width, 0.12), at).mapped(linen) for at in pillows),
    ]


def floor_lamp(rng: Rng, finish: Finishes, item: Round) -> list[Mesh]:
    radius, rim = item.radius, item.height - 0.36
    stand = lathe([(0, 0.85 * radius), (0.04, 0.8 * radius), (0.06, 0.02), (rim + 0.05, 0.02)])
    shade = lathe([(rim, 1.15 * radius), (item.height, rng.uniform(0.55, 0.9) * radius)], 12)
    return [stand.mapped(finish("metal")), shade.two_sided().mapped(finish("lamp", "beige"))]


def ladder(rng: Rng, finish: Finishes, item: Box) -> list[Mesh]:
    """A stepladder."""
    half, look, parts = item.length / 2, finish("grey", "yellow", "beige"), []
    for y in (-item.width / 2, item.width / 2):
        parts += [tube((x, y, 0), (0.75 * x, 0, item.height), 0.03, 4) for x in (-half, half)]
        for share in np.linspace(0.16, 0.98, 6):
            x, at = half * (1 - share / 4), (y * (1 - share), share * item.height)
            parts.append(tube((-x, *at), (x, *at), 0.028, 4))
    return [part.mapped(look) for part in parts]
