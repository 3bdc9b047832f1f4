"""Textures for lofted parts of people. The middle column faces forward."""

import cv2
import numpy as np

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.sim.render import paint
from nav_wam_ros.sim.render.paint import Rng, noise, patch, shaded

_SIZE = 64


def fabric(rng: Rng, rgb: Array, size: int = _SIZE, quilted: bool = False) -> Pixels:
    """Creased cloth. Creases catch the light even on black."""
    creases = np.abs(noise(rng, size, 1.8, paint.pick(rng, [0.4, 2.5]))).clip(0, 1.2) - 0.65
    shade = rng.uniform(0.08, 0.2) * creases + 0.025 * noise(rng, size, 0.5)
    if quilted:
        shade += 0.25 * (np.abs(np.sin(np.linspace(0, 7 * np.pi, size)))[:, None] - 0.65)
    return np.asarray((rgb + (rgb * 0.85 + 22) * shade[..., None]).clip(0, 255).astype(np.uint8))


def torso(rng: Rng, rgb: Array, garment: str, quilted: bool, skin: Array) -> Pixels:
    """A top from its hem up to the neck, with a fastening, pockets or a print."""
    image, seam = fabric(rng, rgb, quilted=quilted), rgb * 0.6
    if garment in ("jacket", "long coat"):
        opening = paint.pick(rng, [0.004, 0.004, rng.uniform(0.015, 0.04)])
        patch(image, 0.5 - opening, 0, 0.5 + opening, 1, paint.muted(rng, (0.1, 0.95)))
        for left in (0.36, 0.57):
            patch(image, left, 0.72, left + 0.07, 0.74, seam)
    elif garment == "hoodie":
        patch(image, 0.41, 0.68, 0.59, 0.88, rgb * 0.85)
        for string in (0.47, 0.52):
            patch(image, string, 0.08, string, 0.33, rgb * 0.3 + 150)
    else:
        neckline = rng.integers(4, (8, 10)).tolist()
        cv2.ellipse(image, (_SIZE // 2, 0), neckline, 0, 0, 360, skin.tolist(), -1, cv2.LINE_AA)
    if garment in ("t-shirt", "hoodie", "long sleeves") and rng.random() < 0.3:
        paint.lettering(rng, image, 0.41, 0.42, 0.08, 255 - rgb)
    patch(image, 0, 0.97, 1, 1, rgb * 0.75)
    return image


def limb(rng: Rng, rgb: Array, covered: float, skin: Array, quilted: bool = False) -> Pixels:
    """An arm or leg, clothed from the top for the fraction `covered` of its length."""
    image = fabric(rng, rgb, quilted=quilted)
    if covered < 1:
        patch(image, 0, covered - 0.02, 1, covered, rgb * 0.7)
        patch(image, 0, covered, 1, 1, skin)
    return image


def hair(rng: Rng, rgb: Array) -> Pixels:
    """Strands."""
    return paint.mottled(rng, rgb, _SIZE, 0.22, 10)


def face(rng: Rng, skin: Array, hair_colour: Array, bearded: bool) -> Pixels:
    """A head from the crown down to the chin."""
    image = paint.mottled(rng, skin, 2 * _SIZE, 0.025)

    def oval(x: int, y: int, width: int, height: int, rgb: Array) -> None:
        cv2.ellipse(
            image, (_SIZE + x, y), (width, height), 0, 0, 360, rgb.tolist(), -1, cv2.LINE_AA
        )

    if bearded:
        oval(0, 122, 26, 30, (skin + 2 * hair_colour) / 3)
    for x in (-9, 9):
        oval(x, 62, 6, 7, skin * 0.78)
        oval(x, 63, 4, 2, skin * 0.3 + 140)
        oval(x, 63, 2, 3, np.array([35.0, 26, 22]))
        oval(x, 52, 6, 1, hair_colour * 0.8)
    oval(0, 86, 4, 2, skin * 0.65)
    oval(0, 100, 7, 3, skin * (0.8, 0.52, 0.55))
    if rng.random() < 0.08:
        oval(0, 102, 20, 24, np.array([190.0, 215, 232]))
    return shaded(image, np.linspace(1.03, 0.9, 2 * _SIZE)[:, None])
