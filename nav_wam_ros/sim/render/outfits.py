"""What people wear, in named colours."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.sim.render.paint import Rng, pick, pick_weighted

Sex = Literal["man", "woman"]

# Name: two RGB shades that bound it, and how common it is above and below the waist.
_COLOURS = {
    "black": ((14, 14, 16), (36, 35, 38), 17, 30),
    "white": ((226, 224, 218), (250, 250, 252), 11, 7),
    "grey": ((95, 96, 100), (165, 165, 166), 10, 13),
    "navy": ((22, 30, 66), (36, 50, 100), 9, 12),
    "blue": ((30, 75, 185), (60, 110, 185), 7, 14),
    "light blue": ((130, 175, 220), (170, 205, 238), 6, 5),
    "red": ((165, 22, 30), (222, 40, 38), 8, 2),
    "green": ((35, 100, 55), (65, 155, 75), 6, 3),
    "yellow": ((228, 185, 25), (246, 220, 65), 5, 1),
    "orange": ((226, 100, 20), (248, 138, 40), 4, 1),
    "pink": ((232, 105, 160), (242, 175, 195), 5, 1.5),
    "purple": ((90, 40, 135), (140, 80, 180), 3, 1),
    "brown": ((82, 52, 32), (130, 86, 52), 4, 4),
    "beige": ((190, 168, 130), (218, 200, 168), 4, 7),
}
COLOURS = tuple(_COLOURS)
_CONFUSABLE = (
    {"black", "navy"},
    {"navy", "blue"},
    {"blue", "light blue"},
    {"white", "beige"},
    {"red", "orange"},
    {"orange", "yellow"},
)
_TOPS = {"t-shirt": 4, "long sleeves": 4, "jacket": 5, "hoodie": 3, "long coat": 2}


@dataclass(frozen=True)
class Cut:
    """Who wears which garments. A dress is both `top` and `bottom`; `sex` may be unknown."""

    sex: Sex | None
    top: str
    bottom: str


@dataclass(frozen=True)
class Outfit:
    """A cut in named colours. `hat` and `backpack` are colours too, or None."""

    cut: Cut
    top: str
    bottom: str
    hat: str | None = None
    backpack: str | None = None


def alike(first: str, second: str) -> bool:
    """Whether words could not safely tell these colours apart."""
    return first == second or {first, second} in _CONFUSABLE


def dye(rng: Rng, name: str) -> Array:
    """A random RGB shade of the named colour."""
    dark, light = np.array(_COLOURS[name][:2])
    return np.asarray(dark + rng.random() * (light - dark) + rng.normal(0, 1, 3)).clip(0, 255)


def random_cut(rng: Rng) -> Cut:
    """The garments of a built-in person."""
    sex: Sex = "man" if rng.random() < 0.5 else "woman"
    if sex == "woman" and rng.random() < 0.2:
        return Cut(sex, "dress", "dress")
    top = pick_weighted(rng, _TOPS)
    bottom = pick_weighted(rng, {"trousers": 6, "shorts": 1, "skirt": 2 * (sex == "woman")})
    return Cut(sex, top, "trousers" if top == "long coat" else bottom)


def _colour(rng: Rng, below: bool = False) -> str:
    return pick_weighted(rng, {name: row[3] if below else row[2] for name, row in _COLOURS.items()})


def _outfit(rng: Rng, cut: Cut) -> Outfit:
    top = _colour(rng)
    bottom = top if cut.top == "dress" else _colour(rng, below=True)
    hat, backpack = (_colour(rng) if rng.random() < 0.14 else None for _ in range(2))
    return Outfit(cut, top, bottom, hat, backpack)


def dress_people(rng: Rng, cuts: Sequence[Cut]) -> list[Outfit]:
    """An outfit for each cut. Nobody looks like the first, but one shares a colour with them.

    That one is never in a dress.
    """
    target = _outfit(rng, cuts[0])
    separates = [index for index, cut in enumerate(cuts) if index and cut.top != "dress"]
    double = pick(rng, separates) if separates else None
    shares_top = rng.random() < 0.45
    outfits = [target]
    while len(outfits) < len(cuts):
        other = _outfit(rng, cuts[len(outfits)])
        if len(outfits) == double:
            top, bottom = (target.top, other.bottom) if shares_top else (other.top, target.bottom)
            other = replace(other, top=top, bottom=bottom)
        if not (alike(other.top, target.top) and alike(other.bottom, target.bottom)):
            outfits.append(other)
    return outfits
