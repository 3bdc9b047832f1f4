"""One texture with the finishes of all furniture and decoration, so that each thing is one draw."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Protocol

import cv2
import numpy as np

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.sim.render import paint
from nav_wam_ros.sim.render.mesh import Rect
from nav_wam_ros.sim.render.outfits import COLOURS, dye
from nav_wam_ros.sim.render.paint import Rng, mottled, patch

_CELL, _GRID = 64, 8
_INSET = 2.5 / _CELL


def view(rng: Rng, backdrop: Pixels, size: int) -> Pixels:
    """A square part of a panorama, about its horizon."""
    height, width = backdrop.shape[:2]
    side = max(int(height * rng.uniform(0.25, 0.5)), 1)
    top, left = int(height * 0.52 - side * 0.6), rng.integers(width - side + 1)
    return paint.resized(backdrop[top : top + side, left : left + side], size, size)


def _framed(image: Pixels, rgb: Array, bars: int = 0) -> Pixels:
    for position in np.linspace(0, _CELL - 1, bars + 2).astype(int).tolist():
        cv2.line(image, (position, 0), (position, _CELL), rgb.tolist(), 2)
    return np.asarray(cv2.rectangle(image, (2, 2), (_CELL - 3, _CELL - 3), rgb.tolist(), 5))


def _sign(rng: Rng) -> Pixels:
    ground, ink = rng.permutation([paint.vivid(rng), paint.muted(rng, (0.85, 1))])
    image = mottled(rng, ground, _CELL, 0.03)
    for line in rng.choice([0.3, 0.55, 0.8], rng.integers(1, 4), replace=False):
        paint.lettering(rng, image, 0.12, line, 0.18, ink)
    return image


def _goods(rng: Rng) -> Pixels:
    image = mottled(rng, (30, 26, 24), _CELL, 0.2)
    edges = np.sort(rng.random(18))
    for left, right in pairwise(edges):
        cover = paint.pick(rng, [paint.vivid, paint.muted])(rng)
        patch(image, left, rng.uniform(0.05, 0.5), right, 1, cover)
        patch(image, left, 0.6, right, 0.6 + rng.uniform(0, 0.15), cover / 2 + 110)
    return image


def _panels(rng: Rng) -> Pixels:
    base = paint.pick(rng, [paint.timber, paint.muted])(rng)
    image = mottled(rng, base, _CELL, 0.05, 8)
    rows, columns = paint.pick(rng, [(1, 2), (4, 1), (3, 2), (1, 1), (2, 3)])
    for row, column in np.ndindex(rows, columns):
        patch(image, column / columns, 0, column / columns, 1, base * 0.4)
        patch(image, 0, row / rows, 1, row / rows, base * 0.4)
        x, y = (column + 0.7) / columns, (row + 0.5) / rows
        patch(image, x, y, x + 0.06, y + 0.03, 255 - base.mean())
    return image


def _rug(rng: Rng) -> Pixels:
    dyes = [paint.vivid(rng) * 0.7, paint.muted(rng), paint.muted(rng)]
    image = np.empty((_CELL, _CELL, 3), np.uint8)
    for inset in [0, *np.sort(rng.uniform(0.05, 0.45, rng.integers(5)))]:
        patch(image, inset, inset, 1 - inset, 1 - inset, paint.pick(rng, dyes))
    return paint.shaded(image, 1 + 0.12 * paint.noise(rng, _CELL, 0.5))


def _stop(rng: Rng) -> Pixels:
    image = mottled(rng, dye(rng, "red"), _CELL, 0.02)
    white = (245, 245, 245)
    return np.asarray(cv2.putText(image, "STOP", (7, 39), 0, 0.66, white, 2, cv2.LINE_AA))


def _keys(rng: Rng) -> Pixels:
    image = mottled(rng, dye(rng, "white"), _CELL, 0.02)
    image[:, ::3] //= 2
    image[: _CELL * 3 // 5, np.isin(np.arange(_CELL) // 2 % 12, (1, 3, 6, 8, 10))] = 15
    return image


class Finishes(Protocol):
    """What a shape asks for its finishes."""

    def __call__(self, *kinds: str) -> Rect:
        """Where a random finish of one of these kinds lies in the texture."""


class Swatches:
    """A few random finishes of each kind in one `texture`. Pictures are cut from `backdrop`.

    For `landmarks`, each named colour is a kind too.
    """

    def __init__(self, rng: Rng, backdrop: Callable[[], Pixels], landmarks: bool = False) -> None:
        def dyed(colour: str) -> Pixels:
            return mottled(rng, dye(rng, colour), _CELL, 0.04)

        def picture(bars: int) -> Pixels:
            return _framed(view(rng, backdrop(), _CELL), paint.muted(rng, (0.05, 1)), bars)

        painters: dict[str, tuple[int, Callable[[], Pixels]]] = {
            "wood": (5, lambda: mottled(rng, paint.timber(rng), _CELL, 0.1, 8)),
            "plain": (8, lambda: mottled(rng, paint.muted(rng, (0.15, 1)), _CELL, 0.05)),
            "vivid": (8, lambda: mottled(rng, paint.vivid(rng), _CELL, 0.06)),
            "metal": (3, lambda: mottled(rng, paint.muted(rng, (0.05, 0.4)), _CELL, 0.1, 4)),
            "stone": (3, lambda: mottled(rng, paint.muted(rng, (0.4, 0.9)), _CELL, 0.12)),
            "bark": (2, lambda: mottled(rng, paint.timber(rng) * 0.4 + 15, _CELL, 0.3, 5)),
            "leaves": (4, lambda: mottled(rng, paint.green(rng), _CELL, 0.4)),
            "lamp": (1, lambda: mottled(rng, (255, 250, 235), _CELL, 0.01)),
            "sign": (6, lambda: _sign(rng)),
            "goods": (4, lambda: _goods(rng)),
            "panels": (5, lambda: _panels(rng)),
            "rug": (3, lambda: _rug(rng)),
            "picture": (8, lambda: picture(0)),
            "window": (4, lambda: picture(int(rng.integers(1, 3)))),
        }
        if landmarks:
            painters |= {colour: (1, partial(dyed, colour)) for colour in COLOURS}
            painters |= {"stop": (1, partial(_stop, rng)), "keys": (1, partial(_keys, rng))}
        rows = math.ceil(sum(count for count, _ in painters.values()) / _GRID)
        self._rng = rng
        self._rects: dict[str, list[Rect]] = {kind: [] for kind in painters}
        self.texture = np.zeros((rows * _CELL, _GRID * _CELL, 3), np.uint8)
        cells = np.ndindex(rows, _GRID)
        side = 1 - 2 * _INSET
        for kind, (count, painter) in painters.items():
            for _, (row, column) in zip(range(count), cells, strict=False):
                self.texture[row * _CELL :, column * _CELL :][:_CELL, :_CELL] = painter()
                left, top = (column + _INSET) / _GRID, (row + _INSET) / rows
                self._rects[kind].append((left, top, side / _GRID, side / rows))

    def __call__(self, *kinds: str) -> Rect:
        """Where a random finish of one of these kinds lies in the texture."""
        return paint.pick(self._rng, self._rects[paint.pick(self._rng, kinds)])

    def painted(self, colour: str | None) -> Finishes:
        """The same, but with the named `colour`, if any, wherever a bright finish may be."""

        def finish(*kinds: str) -> Rect:
            return self(colour) if colour and "vivid" in kinds else self(*kinds)

        return finish
