"""Anti-aliased shapes and text at fractional pixel positions, drawn in place."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.drawing.annotation import Colour

WHITE: Colour = (255, 255, 255)
INK: Colour = (20, 24, 30)

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_SHIFT = 4


def _fixed_point(points: ArrayLike) -> NDArray[np.int32]:
    return np.asarray(np.round(np.clip(points, -1e4, 1e4) * (1 << _SHIFT)), np.int32)


def line(image: Pixels, points: ArrayLike, colour: Colour, thickness: float) -> None:
    """Join `points` (N, 2), which are x and y."""
    width = max(1, round(thickness))
    cv2.polylines(image, [_fixed_point(points)], False, colour, width, cv2.LINE_AA, _SHIFT)


def polygon(image: Pixels, points: ArrayLike, colour: Colour) -> None:
    """Fill the polygon with the corners `points` (N, 2)."""
    cv2.fillPoly(image, [_fixed_point(points)], colour, cv2.LINE_AA, _SHIFT)


def circle(
    image: Pixels, centre: ArrayLike, radius: float, colour: Colour, thickness: int = cv2.FILLED
) -> None:
    """A disc, or a ring of `thickness`."""
    point, size = _fixed_point(centre).tolist(), int(_fixed_point(radius))
    cv2.circle(image, point, size, colour, thickness, cv2.LINE_AA, _SHIFT)


def text_width(words: str, size: float) -> int:
    """The width in pixels of `words` with capitals about `size` pixels high."""
    return cv2.getTextSize(words, _FONT, size / 21, 1)[0][0]


def text(image: Pixels, words: str, x: float, y: float, size: float, colour: Colour) -> None:
    """Write `words` from `x` rightwards, centred on the row `y`."""
    origin = (round(x), round(y + size / 2))
    cv2.putText(image, words, origin, _FONT, size / 21, colour, 1, cv2.LINE_AA)


def label(image: Pixels, words: str, x: float, y: float, size: float, colour: Colour) -> None:
    """Write `words` on a plate of `colour` centred on (x, y), moved sideways to stay in view."""
    half = text_width(words, size) / 2
    reach = half + size / 2
    x = min(max(x, reach), image.shape[1] - reach)
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [reach, size] + [x, y]
    polygon(image, corners, colour)
    text(image, words, x - half, y, size, INK if sum(colour) > 380 else WHITE)


def shorten(words: str, size: float, width: float) -> str:
    """`words` on one line of printable characters, cut to fit `width` pixels."""
    words = kept = " ".join("".join(c if c.isprintable() else " " for c in words).split())
    while kept and text_width(words, size) > width:
        kept = kept[: -1 - len(kept) // 20]
        words = kept + "..."
    return words
