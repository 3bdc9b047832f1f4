"""Colours by name: those that words ask for, and those that pixels have."""

import re
from functools import cache

import numpy as np

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.projection import Pixels

# Each name's shades, as cloth in good light shows them.
_SHADES = {
    "black": ((26, 26, 28),),
    "white": ((235, 234, 230),),
    "grey": ((95, 96, 99), (150, 150, 152)),
    "navy": ((28, 38, 80),),
    "blue": ((40, 90, 185), (65, 95, 145)),
    "light blue": ((150, 188, 225),),
    "red": ((195, 30, 34), (130, 28, 38)),
    "green": ((50, 128, 65), (85, 100, 55)),
    "yellow": ((236, 200, 45),),
    "orange": ((236, 118, 30),),
    "pink": ((232, 115, 165), (238, 175, 190)),
    "purple": ((115, 60, 158),),
    "brown": ((106, 69, 42),),
    "beige": ((204, 184, 149),),
}
NAMES = tuple(_SHADES)
TONES = len(NAMES) + 3
"""The size of what `tones` gives for a pixel."""

_OTHER_WORDS = {
    "gray": "grey",
    "silver": "grey",
    "charcoal": "grey|black",
    "cream": "beige|white",
    "tan": "beige|brown",
    "khaki": "beige|green",
    "olive": "green",
    "maroon": "red",
    "burgundy": "red",
    "violet": "purple",
    "gold": "yellow",
    "navy blue": "navy",
    "dark blue": "navy",
    "pale blue": "light blue",
    "sky blue": "light blue",
    "dark grey": "grey|black",
    "light grey": "grey|white",
    "dark": "black|navy|brown",
}
_WORDS = {name: name for name in NAMES} | _OTHER_WORDS
_ANY = "|".join(sorted(_WORDS, key=len, reverse=True))
COLOUR_WORD = re.compile(
    rf"\b(?:dark |light |pale |bright )??({_ANY})\b(?! (?:{'|'.join(NAMES[6:])})\b)"
)
"""Its group is the colour. "Dark" is one only where no hue follows."""
_LEVELS = 32


def meant(word: str) -> Array:
    """1 for each of NAMES that a match of COLOUR_WORD can mean, and 0 for the others."""
    return np.isin(NAMES, _WORDS[word].split("|")).astype(np.float32)


def _coordinates(rgb: Array) -> Array:
    """Log brightness, red against green, and blue against yellow."""
    red, green, blue = np.moveaxis(rgb, -1, 0)
    total = red + green + blue
    opposed = (red - green) / (total + 40), (blue - (red + green) / 2) / (total + 40)
    return np.stack([np.log((total + 25) / 400), *opposed], axis=-1)


@cache
def _table() -> Array:
    levels = (np.arange(_LEVELS) + 0.5) * 256 / _LEVELS
    points = _coordinates(np.stack(np.meshgrid(*[levels] * 3, indexing="ij"), -1).reshape(-1, 3))
    columns = []
    for shades in _SHADES.values():
        lit = np.array([0.4, 0.55, 0.75, 1.0])[:, None, None] * np.array(shades)
        centres = _coordinates(lit.reshape(-1, 3))
        spread = 0.03 + 0.16 * np.hypot(centres[:, 1], centres[:, 2])
        offsets = (points[:, None] - centres) / np.stack([0 * spread + 0.22, spread, spread], 1)
        columns.append(((1 + (offsets**2).sum(-1) / 8) ** -5.5 / spread).mean(axis=1))
    likelihood = np.stack(columns, axis=1)
    shares = likelihood / likelihood.sum(axis=1, keepdims=True)
    return np.concatenate([shares, points * (1, 5, 5)], axis=1).astype(np.float32)


def tones(pixels: Pixels) -> Array:
    """For each pixel, the probability of each of NAMES, then its brightness and two of hue."""
    red, green, blue = np.moveaxis(pixels.astype(np.intp) * _LEVELS // 256, -1, 0)
    return np.asarray(_table().take((red * _LEVELS + green) * _LEVELS + blue, axis=0))
