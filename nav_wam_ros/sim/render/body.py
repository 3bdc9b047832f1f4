"""Built-in people, lofted from measurements of someone 1.72 m tall."""

from dataclasses import replace

import numpy as np

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.sim.render import cloth, paint
from nav_wam_ros.sim.render.figure import (
    ARM,
    BONES,
    CHEST,
    FOOT,
    FOREARM,
    HEAD,
    HIPS,
    SHIN,
    SIDES,
    THIGH,
    Figure,
    Piece,
    chained,
    join,
)
from nav_wam_ros.sim.render.mesh import ellipsoid, loft, merge
from nav_wam_ros.sim.render.outfits import Outfit, dye
from nav_wam_ros.sim.render.paint import Rng

_SKIN = np.array([(244, 208, 186), (222, 174, 140), (180, 126, 90), (88, 56, 42)])
_HAIR = {(22, 19, 19): 6, (58, 40, 28): 4, (112, 76, 44): 2, (190, 155, 100): 1.5, (160,) * 3: 1}
_LOOSENESS = {"jacket": 0.018, "hoodie": 0.016, "long coat": 0.02, "long sleeves": 0.006}

# Rings of (z, x of the centre, half depth, half width), in metres.
_MAN = np.array([
    (0.86, 0, 0.115, 0.178), (0.95, -0.005, 0.12, 0.176), (1.07, 0.005, 0.108, 0.16),
    (1.2, 0.01, 0.115, 0.168), (1.31, 0.01, 0.12, 0.178), (1.4, -0.005, 0.092, 0.196),
    (1.445, -0.015, 0.068, 0.14), (1.48, -0.015, 0.052, 0.056),
])  # fmt: skip
_WOMAN = np.array([
    (0.86, -0.005, 0.118, 0.188), (0.95, -0.01, 0.118, 0.18), (1.08, 0.005, 0.088, 0.132),
    (1.2, 0.012, 0.102, 0.144), (1.28, 0.025, 0.122, 0.156), (1.4, -0.005, 0.078, 0.174),
    (1.44, -0.015, 0.058, 0.12), (1.47, -0.015, 0.046, 0.05),
])  # fmt: skip
_LEG = np.array([
    (0.06, -0.01, 0.034, 0.03), (0.16, -0.01, 0.036, 0.032), (0.35, -0.015, 0.058, 0.052),
    (0.45, 0, 0.052, 0.049), (0.53, 0.005, 0.06, 0.056), (0.7, 0.005, 0.079, 0.074),
    (0.83, 0, 0.088, 0.08), (0.97, -0.005, 0.055, 0.045),
])  # fmt: skip
_ARM = np.array([
    (0.69, 0.005, 0.008, 0.005), (0.73, 0.005, 0.036, 0.014), (0.8, 0.005, 0.042, 0.02),
    (0.85, 0, 0.025, 0.021), (0.87, 0, 0.028, 0.025), (1.04, 0, 0.041, 0.038),
    (1.13, -0.005, 0.04, 0.038), (1.27, 0, 0.05, 0.044), (1.35, 0, 0.055, 0.048),
    (1.395, 0, 0.036, 0.028), (1.41, 0, 0, 0),
])  # fmt: skip
_SKULL = np.array([
    (1.49, 0.05, 0.012, 0.012), (1.505, 0.035, 0.052, 0.04), (1.55, 0.015, 0.083, 0.062),
    (1.61, 0.003, 0.095, 0.074), (1.66, 0, 0.094, 0.074), (1.7, -0.003, 0.065, 0.052),
    (1.72, -0.005, 0, 0),
])  # fmt: skip
_SHOE = np.array([
    (0, 0.05, 0, 0), (0, 0.05, 0.125, 0.046), (0.035, 0.05, 0.128, 0.05),
    (0.065, 0.025, 0.09, 0.044), (0.1, -0.01, 0.045, 0.038),
])  # fmt: skip


def drape(rng: Rng, rgb: Array, joints: Array, waist: Array, hem: float) -> Piece:
    """A skirt or coat tails, from the ring `waist` down to the height `hem`, moved by the legs."""
    top, centre, depth, width = waist
    flare = rng.uniform(0, 0.05)
    rings = [
        (top + (hem - top) * drop, centre, depth + 1.3 * wider, width + 0.7 * wider)
        for drop, wider in ((1, 0.02 + flare), (0.6, 0.02 + flare * 0.6), (0.25, 0.02), (0, 0))
    ]
    mesh = loft(rings, 14)
    legs = 0.85 * ((joints[THIGH[0], 2] - mesh.vertices[:, 2]) / 0.2).clip(0, 1)
    left = (0.5 + mesh.vertices[:, 1] / 0.2).clip(0, 1)
    weights = np.zeros((len(legs), BONES))
    weights[:, [HIPS, *THIGH]] = np.column_stack([1 - legs, legs * left, legs * (1 - left)])
    return Piece(mesh.two_sided(), cloth.fabric(rng, rgb), weights)


def accessories(rng: Rng, outfit: Outfit, top: Array, figure: Figure) -> list[Piece]:
    """The hood, hat and backpack of `outfit`, fitted to `figure`. `top` is the hood's RGB."""
    vertices, weights = figure.body.mesh.vertices, figure.body.weights
    crown = vertices[:, 2].max()
    scalp = vertices[(vertices[:, 2] > crown - 0.1) & (weights[:, HEAD] > 0.5)]
    x, (depth, width) = (
        (scalp[:, 0].max() + scalp[:, 0].min()) / 2,
        np.ptp(scalp[:, :2], axis=0) / 2,
    )
    shoulders = figure.joints[ARM[0], 2]
    back = vertices[(np.abs(vertices[:, 2] - shoulders + 0.15) < 0.1), 0].min()
    pieces = []
    if outfit.cut.top == "hoodie":
        hood = ellipsoid((0.095, 0.125, 0.085), (back + 0.045, 0, shoulders + 0.07))
        pieces.append(chained(hood, cloth.fabric(rng, top * 0.92, 32), (0, CHEST)))
    if outfit.hat:
        dome = ((-0.09, 1.13), (-0.035, 1.08), (0.005, 0.7), (0.022, 0))
        hat = loft([(crown + z, x, depth * size, width * size) for z, size in dome])
        reach, radius = paint.pick(rng, [(0.08, 0.085), (0.08, 0.085), (0, 0.16), (0, 0.05)])
        brim = ellipsoid((radius * 1.1, radius, 0.01), (x + reach, 0, crown - 0.08), 10, 3)
        felt = cloth.fabric(rng, dye(rng, outfit.hat), 32)
        pieces.append(chained(merge([hat, brim]), felt, (0, HEAD)))
    if outfit.backpack:
        shape = ((-0.42, 0), (-0.41, 0.9), (-0.3, 1), (-0.12, 0.9), (-0.04, 0.6), (-0.02, 0))
        bag = loft([(shoulders + z, back - 0.04, 0.09 * size, 0.13 * size) for z, size in shape], 8)
        canvas = cloth.fabric(rng, dye(rng, outfit.backpack), 32)
        paint.patch(canvas, 0, 0.55, 1, 0.58, (20, 20, 20))
        pieces.append(chained(bag, canvas, (0, CHEST)))
    return pieces


def _head(rng: Rng, woman: bool, skin: Array) -> list[Piece]:
    colour = np.array(paint.pick_weighted(rng, _HAIR)) * rng.uniform(0.8, 1.2)
    face = cloth.face(rng, skin, colour, bearded=not woman and rng.random() < 0.25)
    neck = loft([(1.44, -0.015, 0.052, 0.052), (1.56, -0.005, 0.047, 0.045)], 8)
    ears = [ellipsoid((0.014, 0.008, 0.027), (-0.005, side * 0.075, 1.6), 4, 4) for side in SIDES]
    nose = ellipsoid((0.02, 0.015, 0.028), (0.096, 0, 1.59), 4, 4)
    bare = paint.mottled(rng, skin * 0.9, 8, 0.02)
    cap = [(1.62, -0.022, 0.095, 0.083), (1.675, -0.004, 0.1, 0.08), (1.715, -0.004, 0.074, 0.06)]
    if rng.random() < (0.75 if woman else 0.05):
        fall = [(rng.uniform(1.28, 1.48), -0.1, 0.04, 0.08), (1.52, -0.052, 0.08, 0.092)]
    else:
        fall = [(1.53, -0.03, 0.045, 0.045), (1.57, -0.03, 0.07, 0.066)]
    hair = [loft([*fall, *cap, (1.737, -0.005, 0, 0)], 12)]
    if woman and rng.random() < 0.25:
        hair.append(ellipsoid((0.04, 0.04, rng.uniform(0.04, 0.1)), (-0.125, 0, 1.63), 6, 5))
    return [
        chained(loft(_SKULL, 12), face, (0, HEAD)),
        chained(merge([neck, nose, *ears]), bare, (1.45, CHEST), (1.54, HEAD)),
        chained(merge(hair), cloth.hair(rng, colour), (1.4, CHEST), (1.54, HEAD)),
    ]


def built_in_figure(rng: Rng, outfit: Outfit) -> Figure:
    """A person of random build, skin and hair in `outfit`."""
    cut, woman = outfit.cut, outfit.cut.sex == "woman"
    tone = rng.uniform(0, len(_SKIN) - 1)
    skin = np.array([np.interp(tone, range(len(_SKIN)), channel) for channel in _SKIN.T])
    top = dye(rng, outfit.top)
    bottom = top if cut.top == "dress" else dye(rng, outfit.bottom)
    loose, quilted = _LOOSENESS.get(cut.top, 0.0), cut.top == "jacket" and rng.random() < 0.35
    trunk = (_WOMAN if woman else _MAN).copy()
    trunk[2:4, 1:] += rng.exponential(0.008) + loose / 2
    trunk[:, 2:] += loose
    skirted = cut.bottom in ("skirt", "dress")
    hem = rng.uniform(0.42, 0.6) if skirted or cut.top == "long coat" else None

    joints = np.zeros((BONES, 3))
    joints[[HIPS, CHEST, HEAD], 2] = 0.95, 1.08, 1.5
    shirt = cloth.torso(rng, top, cut.top, quilted, skin)
    pieces = [chained(loft(trunk[skirted:], 14), shirt, (0.98, HIPS), (1.22, CHEST))]
    pelvis = [(0.78, 0, 0.02, 0.02), (0.83, -0.005, 0.1, 0.15), (0.97, -0.005, 0.09, 0.14)]
    pieces.append(chained(loft(pelvis), cloth.fabric(rng, bottom, 32), (0, HIPS)))

    covered = 1.0 if cut.bottom == "trousers" else 0.95 - hem if hem else rng.uniform(0.36, 0.5)
    leg = _LEG.copy()
    if cut.bottom == "trousers":
        leg[:5, 2:] += (0.066 - leg[:5, 2:]) * rng.uniform(0.2, 0.9)
    trousers = cloth.limb(rng, bottom, covered, skin)
    if hem and not skirted:
        paint.patch(trousers, 0, 0, 1, 0.95 - hem, top)
    arm = _ARM * (1, 1, *[0.88 if woman else 1] * 2)
    arm[4:-1, 2:] += 0.003 + 0.6 * loose
    short = cut.top == "t-shirt" or (cut.top == "dress" and rng.random() < 0.7)
    sleeve = cloth.limb(rng, top, rng.uniform(0.22, 0.34) if short else 0.77, skin, quilted)
    shoe = paint.mottled(rng, dye(rng, paint.pick(rng, ["black", "white", "brown"])), 16, 0.1)
    paint.patch(shoe, 0, 0.8, 1, 1, paint.pick(rng, [30, 225]))
    for index, side in enumerate(SIDES):
        hip, shoulder = side * 0.088, side * (trunk[5, 3] - 0.006 - loose / 2)
        thigh, shin, foot, upper, fore = (b[index] for b in (THIGH, SHIN, FOOT, ARM, FOREARM))
        joints[[thigh, shin, foot], 1:] = (hip, 0.9), (hip, 0.49), (hip, 0.08)
        joints[[upper, fore], 1:] = (shoulder, 1.36), (shoulder + side * 0.014, 1.1)
        bones = ((0.44, shin), (0.54, thigh), (0.84, thigh), (0.97, HIPS))
        pieces.append(chained(loft(leg, 8).placed(y=hip), trousers, *bones))
        pieces.append(chained(loft(_SHOE, 8).placed(y=hip), shoe, (0, foot)))
        hanging = loft(arm, 8).placed(y=shoulder)
        hanging.vertices[:, 1] += side * (0.09 * (1.39 - hanging.vertices[:, 2]) - 0.012)
        pieces.append(chained(hanging, sleeve, (1.05, fore), (1.14, upper)))
    if hem:
        waist = trunk[1] - (0, 0, 0.003, 0.003) + (0.02, 0, 0, 0)
        pieces.append(drape(rng, bottom if skirted else top, joints, waist, hem))
    figure = Figure(join(pieces + _head(rng, woman, skin)), joints)
    return replace(figure, body=join([figure.body, *accessories(rng, outfit, top, figure)]))
