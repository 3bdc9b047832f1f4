"""Textures of floors, walls, buildings and the sky, drawn or taken from an asset folder."""

import cv2
import numpy as np

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.sim.render import paint
from nav_wam_ros.sim.render.assets import Assets
from nav_wam_ros.sim.render.paint import Rng, mottled, noise, shaded

_SIZE = 256

Finish = tuple[Pixels, float]
"""A seamless texture, and the metres after which it repeats."""


def _blocks(rng: Rng, base: Array, rows: int, columns: int, stagger: float) -> Pixels:
    """Tiles, bricks or planks, each course shifted by `stagger` of a block."""
    row, down = np.divmod(np.arange(_SIZE)[:, None] * rows, _SIZE)
    shift = (row * stagger * _SIZE).astype(int)
    column, across = np.divmod(np.arange(_SIZE) * columns + shift, _SIZE)
    tones = rng.normal(1, rng.uniform(0.02, 0.13), (rows, columns))
    if not stagger and rng.random() < 0.2:
        tones[np.indices(tones.shape).sum(axis=0) % 2 == 0] *= rng.uniform(0.3, 0.8)
    grain = noise(rng, _SIZE, 1.0, 0.1 if rows > 3 * columns else 1.0)
    shade = tones[row, column % columns] + rng.uniform(0.02, 0.1) * grain
    joint = rng.integers(1, 3)
    shade[(down < joint * rows) | (across < joint * columns)] *= paint.pick(rng, [0.5, 0.7, 1.3])
    return shaded(base, shade)


def _finish(rng: Rng, kind: str, assets: Assets, base: Array) -> Finish:
    photo = assets.texture(rng) if kind == "photo" else None
    if photo is not None:
        grey = photo.mean(axis=2)
        return shaded(base, grey / max(grey.mean(), 1)), rng.uniform(1, 3)
    if kind == "tiles":
        count = paint.pick(rng, [4, 6, 8, 12])
        return _blocks(rng, base, count, count, 0), rng.uniform(1.5, 3)
    if kind == "planks":
        return _blocks(rng, paint.timber(rng), 16, 2, 0.375), rng.uniform(1.6, 3)
    if kind == "brick":
        clay = paint.colour(rng, (0.3, 0.7), (0.4, 0.75), (0.01, 0.09))
        return _blocks(rng, paint.pick(rng, [clay, base]), 18, 7, 0.5), rng.uniform(1.4, 2.6)
    if kind == "paving":
        return _blocks(rng, base, 8, paint.pick(rng, [4, 6]), 0.5), rng.uniform(1.5, 4)
    if kind == "grass":
        blend = (0.25 + 0.2 * noise(rng, _SIZE, 1.5)).clip(0, 1)[..., None]
        sward = paint.green(rng) * (1 - blend) + paint.timber(rng) * 0.7 * blend
        return shaded(sward, 1 + 0.2 * noise(rng, _SIZE, 0.5)), rng.uniform(2, 5)
    if kind == "plaster":
        return mottled(rng, base, 64, rng.uniform(0.005, 0.03)), rng.uniform(2, 4)
    if kind == "carpet":
        dye = paint.pick(rng, [base, paint.vivid(rng) * 0.6])
        return shaded(dye, 1 + rng.uniform(0.04, 0.15) * noise(rng, _SIZE, 0.5)), rng.uniform(1, 3)
    stains, grit = noise(rng, _SIZE, 1.5), noise(rng, _SIZE, 0.3)
    concrete = 1 + rng.uniform(0.02, 0.14) * stains + rng.uniform(0.02, 0.14) * grit
    return shaded(base, concrete), rng.uniform(2, 6)


def _chequered(rng: Rng) -> Pixels:
    """Black and white squares, with a band of hazard stripes."""
    down, across = np.indices((_SIZE, _SIZE))
    white = (down // 64 + across // 64) % 2
    image = shaded(np.full(3, 255.0), 0.08 + 0.8 * white + 0.03 * noise(rng, _SIZE, 1.0))
    image[:32] = shaded(np.array([240.0, 205.0, 25.0]), 0.1 + 0.9 * ((down + across) // 32 % 2))[
        :32
    ]
    return image


def _corrugated(rng: Rng) -> Pixels:
    """Ribbed sheet metal."""
    ribs = np.sin(np.arange(_SIZE) * np.pi / 16)
    return shaded(
        np.array([150.0, 165.0, 180.0]), 0.7 + 0.45 * ribs + 0.06 * noise(rng, _SIZE, 1.5)
    )


def floor(rng: Rng, assets: Assets, indoors: bool) -> Finish:
    """A floor, or the ground."""
    if assets.depot:
        return _chequered(rng), 1.6
    if indoors:
        kinds = {"tiles": 3, "planks": 3, "carpet": 2, "concrete": 2, "plaster": 1, "photo": 2}
    else:
        kinds = {"paving": 3, "brick": 2, "grass": 2, "concrete": 4, "tiles": 1, "photo": 3}
    return _finish(rng, paint.pick_weighted(rng, kinds), assets, paint.muted(rng, (0.25, 0.85)))


def wall(rng: Rng, assets: Assets, indoors: bool) -> Finish:
    """A wall."""
    if assets.depot:
        return _corrugated(rng), 1.2
    kinds = {"plaster": 9 if indoors else 2, "brick": 2, "tiles": 1, "planks": 1, "concrete": 1}
    base = paint.vivid(rng) if rng.random() < 0.08 else paint.muted(rng, (0.55, 0.98))
    return _finish(rng, paint.pick_weighted(rng, kinds | {"photo": 2}), assets, base)


def ceiling(rng: Rng, assets: Assets) -> Finish:
    """A ceiling."""
    kind = paint.pick_weighted(rng, {"plaster": 6, "tiles": 3, "planks": 1, "concrete": 1})
    return _finish(rng, kind, assets, paint.colour(rng, (0, 0.1), (0.7, 1), (0.05, 0.15)))


def facade(rng: Rng, night: bool) -> Finish:
    """Four storeys of a building."""
    image = mottled(rng, paint.muted(rng, (0.15, 0.5) if night else (0.4, 0.95)), 128, 0.06)
    width, height, bays = rng.uniform(0.35, 0.85), rng.uniform(0.1, 0.18), rng.integers(4, 8)
    frame = paint.muted(rng)
    for storey, bay in np.ndindex(4, bays):
        lit = night and rng.random() < 0.45
        glass = paint.colour(
            rng, (0.1, 0.5), *(((0.8, 1), (0.08, 0.15)) if lit else ((0.08, 0.4), (0.5, 0.65)))
        )
        left, top, right = (bay + 0.1) / bays, storey / 4 + 0.04, (bay + 0.1 + width) / bays
        paint.patch(image, left - 0.008, top - 0.008, right + 0.008, top + height + 0.015, frame)
        paint.patch(image, left, top, right, top + height, glass)
        if storey == 3 and rng.random() < 0.5:
            paint.patch(image, left, 0.75, left + 1 / bays, 0.8, paint.vivid(rng))
    return image, rng.uniform(10, 13)


def sky(rng: Rng, night: bool) -> Pixels:
    """An equirectangular sky with clouds, over hills, trees and a town."""
    zenith = paint.colour(rng, (0.05, 0.7), (0.03, 0.3) if night else (0.7, 1), (0.56, 0.63))
    haze = zenith * 0.5 + (30 if night else 120)
    lowness = np.linspace(0, 2, _SIZE).clip(0, 1)[:, None, None] ** 2
    cloud = (0.4 * noise(rng, _SIZE, 1.5, 0.3) + rng.uniform(-0.5, 0.5)).clip(0, 1)[..., None]
    clear = zenith + (haze - zenith) * lowness
    square = (clear + (haze.max() - clear) * cloud).clip(0, 255).astype(np.uint8)
    image = np.asarray(cv2.resize(square, (2 * _SIZE, _SIZE)))
    light = 0.3 if night else 1.0
    for left in rng.random(rng.integers(0, 50)):
        roof, tone = 0.5 - rng.uniform(0.01, 0.1), (paint.muted(rng) * light + haze) / 2
        paint.patch(image, left, roof, left + rng.uniform(0.01, 0.04), 0.5, tone)
    rough = noise(rng, _SIZE, 1.0).repeat(2, axis=1)
    land = np.arange(_SIZE)[:, None] > _SIZE * (0.485 + rng.uniform(0.003, 0.02) * rough[0])
    image[land] = shaded(paint.green(rng) * light, 1 + 0.25 * rough)[land]
    return image


def shadow(strength: float) -> Pixels:
    """RGBA black that fades out towards the edges, from the opacity `strength` in the middle."""
    offsets = np.abs(np.linspace(-1, 1, 32)) ** 3
    core = ((1 - np.cbrt(offsets[:, None] + offsets)) * 1.8).clip(0, 1)
    return shaded((0, 0, 0, 255 * strength), core * core * (3 - 2 * core))
