"""From a map of where people are to single figures."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from nav_wam_ros.core.geometry import Array, wrap_angle

_LEAST = 0.35
_EDGE = 0.35
"""The outline of a figure is where the probability falls to this share of that at its middle."""
_SLIMNESS = 0.2
"""Half of a figure's width over its height."""
_MOST = 16


@dataclass(frozen=True)
class Figure:
    """Someone in a band of square cells, who has the weights `mask` over all of it.

    They span the rows from `top` to `bottom`, and `reach` columns to either side of `column`.
    """

    mask: Array
    column: float
    reach: float
    top: int
    bottom: int

    @property
    def bearing(self) -> float:
        """Radians, left positive."""
        return float(wrap_angle(math.pi - (self.column + 0.5) * math.tau / self.mask.shape[1]))


def propose(person: Array) -> list[Figure]:
    """The figures in a band of probabilities, largest first."""
    around = person.shape[1]
    left = np.asarray(cv2.blur(np.pad(person, ((0, 0), (1, 1)), "wrap"), (3, 3)))[:, 1:-1]
    offsets = np.arange(around) - around // 2
    figures: list[Figure] = []
    while len(figures) < _MOST and left.max() >= _LEAST:
        sure = np.where(left >= _LEAST, left, 0.0)
        column = int(sure.sum(axis=0).argmax())
        shift, row = around // 2 - column, int(left[:, column].argmax())
        centred = np.roll(left, shift, axis=1)
        _, parts = cv2.connectedComponents((centred >= _EDGE * left[row, column]).astype(np.uint8))
        body = parts == parts[row, around // 2]
        # People side by side join into one shape, so it is cut to the width that its height allows.
        middle, height = 0.0, float(body[:, np.abs(offsets) <= 1].any(axis=1).sum())
        reach = max(_SLIMNESS * height, 2.5)
        for _ in range(3):
            weights = (body * centred).sum(axis=0) * (np.abs(offsets - middle) <= reach)
            middle = float(weights @ offsets / weights.sum())
        own = body & (np.abs(offsets - middle) <= reach)
        rows = np.flatnonzero(
            own[:, np.abs(offsets - middle) <= 0.6 * reach].any(axis=1)
            | (np.arange(len(own)) == row)
        )
        mask = np.roll(own, -shift, axis=1) * person
        figures.append(Figure(mask, (column + middle) % around, reach, rows[0], rows[-1] + 1))
        left[np.roll(body & (np.abs(offsets - middle) <= 1.25 * reach), -shift, axis=1)] = 0.0
        left[row, column] = 0.0
    return sorted(figures, key=lambda figure: -float(figure.mask.sum()))
