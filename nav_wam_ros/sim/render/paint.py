"""Random choices, colours and noise for textures. Colours are RGB from 0 to 255."""

import colorsys
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import ArrayLike

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.projection import Pixels

Rng = np.random.Generator
Item = TypeVar("Item")


def pick(rng: Rng, items: Sequence[Item]) -> Item:
    """One of `items`, all equally likely."""
    return items[int(rng.integers(len(items)))]


def pick_weighted(rng: Rng, weights: Mapping[Item, float]) -> Item:
    """One of the keys, in proportion to its value."""
    totals = np.cumsum(list(weights.values()))
    return list(weights)[int(np.searchsorted(totals, rng.uniform(0, totals[-1])))]


def colour(
    rng: Rng,
    saturation: tuple[float, float],
    value: tuple[float, float],
    hue: tuple[float, float] = (0, 1),
) -> Array:
    """A colour from these ranges, all of which lie within 0 to 1."""
    rgb = colorsys.hsv_to_rgb(rng.uniform(*hue), rng.uniform(*saturation), rng.uniform(*value))
    return np.array([255 * channel for channel in rgb])


def vivid(rng: Rng) -> Array:
    """The colour of a sign or a toy."""
    hue = pick(rng, [(0, 0.02), (0.06, 0.16), (0.55, 0.66), (0, 1)])
    return colour(rng, (0.6, 0.95), (0.5, 0.95), hue)


def muted(rng: Rng, value: tuple[float, float] = (0.2, 0.9)) -> Array:
    """The colour of a building material: mostly grey or earthen."""
    saturation, hue = pick(
        rng, [((0, 0.1), (0, 1)), ((0.08, 0.5), (0.02, 0.13)), ((0, 0.3), (0, 1))]
    )
    return colour(rng, saturation, value, hue)


def timber(rng: Rng) -> Array:
    """The colour of wood."""
    return colour(rng, (0.3, 0.7), (0.25, 0.85), (0.04, 0.11))


def green(rng: Rng) -> Array:
    """The colour of leaves."""
    return colour(rng, (0.35, 0.72), (0.22, 0.58), (0.15, 0.33))


@lru_cache(maxsize=64)
def _spectrum(size: int, smoothness: float, stretch: float) -> Array:
    frequency = np.hypot(np.fft.fftfreq(size)[:, None] * stretch, np.fft.rfftfreq(size))
    frequency[0, 0] = np.inf
    return np.asarray(frequency**-smoothness, np.float32)


def noise(rng: Rng, size: int, smoothness: float = 1.0, stretch: float = 1.0) -> Array:
    """Seamless (size, size) noise of unit deviation, with streaks `stretch` times taller."""
    spectrum = _spectrum(size, smoothness, stretch)
    draws = rng.standard_normal((*spectrum.shape, 2), np.float32).view(np.complex64)[..., 0]
    field = np.fft.irfft2(draws * spectrum)
    return np.asarray(field / field.std())


def shaded(base: ArrayLike, shade: Array) -> Pixels:
    """The colour or image `base` times the brightness `shade` (height, width)."""
    product = np.asarray(base, np.float32) * shade[..., None].astype(np.float32)
    return np.asarray(product.clip(0, 255).astype(np.uint8))


def mottled(rng: Rng, base: ArrayLike, size: int, amount: float, stretch: float = 1.0) -> Pixels:
    """A square of one colour whose brightness varies by the fraction `amount`."""
    return shaded(base, 1 + amount * noise(rng, size, 1.0, stretch))


def patch(image: Pixels, left: float, top: float, right: float, low: float, rgb: ArrayLike) -> None:
    """Paint a rectangle of at least one pixel, with its edges as fractions of the image."""
    height, width = image.shape[:2]
    row, column = max(round(top * height), 0), max(round(left * width), 0)
    rows = slice(row, max(round(low * height), row + 1))
    image[rows, column : max(round(right * width), column + 1)] = np.clip(rgb, 0, 255)


def lettering(rng: Rng, image: Pixels, x: float, y: float, height: float, rgb: Array) -> None:
    """Write a few random capitals from (x, y). All three lengths are fractions of the image."""
    size = len(image)
    text = "".join(chr(code) for code in rng.integers(65, 91, rng.integers(3, 6)))
    origin, font = (round(x * size), round(y * size)), cv2.FONT_HERSHEY_SIMPLEX
    cv2.putText(image, text, origin, font, height * size / 24, rgb.tolist(), 1, cv2.LINE_AA)


def resized(image: Pixels, width: int, height: int) -> Pixels:
    """`image` at another size."""
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA))
