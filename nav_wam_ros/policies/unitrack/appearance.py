"""The memory of the person being followed, and how well each direction matches it.

Every cue is a similarity or a position, never a raw feature, so the head that reads them works the
same on the street as in the simulator.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.core.projection import Strip, column_bearings
from nav_wam_ros.policies.encoder import band
from nav_wam_ros.policies.rays import RAYS
from nav_wam_ros.policies.scene import CELLS, Scene
from nav_wam_ros.policies.unitrack.clothes import LIKENESSES, Clothes
from nav_wam_ros.policies.unitrack.colours import tones
from nav_wam_ros.policies.unitrack.recogniser import Looks

CUES = 16 + 2 * LIKENESSES + 7

_BEARINGS = column_bearings(RAYS)
_LEVELS = (6, 12, 12)
"""Colour bins: brightness, red against green, blue against yellow."""
_LONGEST_GAP = 6
"""Ticks. After so many, the person may have walked anywhere near."""
_FIRST_SHARE, _RATE = 0.3, 0.35
_LASTING_RATE = 0.04
_PLAIN = 3.5
_ASIDE = np.array([-0.07, 0.0, 0.07])


def _resized(image: Array, shape: tuple[int, ...]) -> Array:
    return np.asarray(cv2.resize(image, (shape[1], shape[0]), interpolation=cv2.INTER_AREA))


def _by_ray(mask: Array) -> Array:
    return np.asarray(mask.sum(axis=0).reshape(RAYS, -1).sum(axis=1) + 1e-9)


def _histogram(colours: NDArray[np.intp], weights: Array) -> Array:
    counts = np.bincount(colours.ravel(), weights.ravel(), math.prod(_LEVELS)).reshape(_LEVELS)
    for axis, spill in enumerate((0.4, 0.25, 0.25)):
        near = np.eye(_LEVELS[axis], k=1) + np.eye(_LEVELS[axis], k=-1)
        counts = counts + spill * np.moveaxis(np.tensordot(near, counts, (1, axis)), 0, axis)
    return counts.ravel() / max(counts.sum(), 1e-9)


@dataclass(frozen=True)
class Sight:
    """One frame: unit `features` per patch, `person` per cell, `colours` per quarter cell.

    `garments` has two probabilities per cell, and `clothes` are those on each ray. `look` gives the
    looks of people at any bearings and distances. The cells begin `top` degrees above the horizon.
    """

    features: Array
    person: Array
    colours: NDArray[np.intp]
    background: Array
    presence: Array
    log_distance: Array
    garments: Array
    clothes: Clothes
    look: Callable[[Array, Array], Looks]
    top: float
    camera_height: float

    @classmethod
    def of(
        cls,
        strip: Strip,
        top: float,
        camera_height: float,
        features: Tensor,
        scene: Scene,
        garments: Tensor,
        look: Callable[[Array, Array], Looks],
    ) -> "Sight":
        """From the features (rows, COLUMNS, C) of `strip`, its scene as a batch, and its logits."""
        centred = features - features.mean((0, 1))
        unit = centred / centred.norm(dim=-1, keepdim=True).clamp(min=1e-6)
        person, presence = scene.person[0].sigmoid(), scene.presence[0].sigmoid()

        # The colours come before anything is read back, while a GPU is still at work.
        pixels = band(strip, top, 2 * len(person), 2 * RAYS)
        red, green, blue = np.moveaxis(pixels.astype(np.float32), -1, 0)
        total = red + green + blue
        opposed = np.tanh(np.stack([red - green, blue - (red + green) / 2]) * 5 / (total + 60))
        shares = np.stack([np.sqrt(total / 765), *(opposed / 2 + 0.5)])
        bins = (shares * np.reshape(_LEVELS, (3, 1, 1))).astype(np.intp)
        colours = np.ravel_multi_index(tuple(bins), _LEVELS, mode="clip")
        background, shades = _histogram(colours, np.ones(colours.shape)), tones(pixels)

        worn = garments.sigmoid().cpu().numpy()
        sums = Clothes.by_column(shades, worn).sums
        # Each ray has its own two columns, and half of those beside them.
        sums = sums[::2] + sums[1::2] + (np.roll(sums, 1, 0)[::2] + np.roll(sums, -1, 0)[1::2]) / 2
        return cls(
            unit.cpu().numpy(),
            person.cpu().numpy(),
            colours,
            background,
            presence.cpu().numpy(),
            scene.log_distance[0].cpu().numpy(),
            worn,
            Clothes(sums),
            look,
            top,
            camera_height,
        )

    def looks_at(self, bearing: float, distance: float) -> Looks:
        """Those of one person, as the mean of a few portraits."""
        looks = self.look(bearing + np.arctan(_ASIDE / distance), np.full(len(_ASIDE), distance))
        return Looks(looks.traits.mean(0), looks.colours.mean(0))

    def shows_whole(self, bearing: float, distance: float) -> bool:
        """Whether the person at that place is near, and in view from shins to shoulders."""
        elevations = np.radians(self.top - (np.arange(len(self.person)) + 0.5) * 360 / RAYS)
        heights = self.camera_height + distance * np.tan(elevations)
        rays = np.abs(wrap_angle(_BEARINGS - bearing)) < math.atan(0.25 / distance) + 0.025
        shown = self.person[(heights > 0.2) & (heights < 1.5)][:, rays].max(axis=1) > 0.5
        return distance < _PLAIN and bool(shown.sum() > 0.8 * len(shown))

    def distance_of(self, mask: Array) -> float:
        """Metres to the person in `mask`, which has a whole number of columns for each ray."""
        weights = _by_ray(mask) * (self.presence + 1e-3)
        return math.exp(weights @ self.log_distance / weights.sum())

    def presence_of(self, mask: Array) -> float:
        """The probability that there is a person in `mask`."""
        return float(np.average(self.presence, weights=_by_ray(mask)))

    def mask(self, bearing: float, distance: float) -> Array:
        """The cells of a person at `bearing` and `distance`."""
        reach = math.atan(0.22 / distance) + 0.01
        return self.person**2 * np.exp(-((wrap_angle(_BEARINGS - bearing) / reach) ** 4))


class Expectation(NamedTuple):
    """A person was at the bearing `last`, `unseen` ticks ago.

    They are at `bearing` and `distance` if the robot has driven its plans since.
    """

    last: float
    bearing: float
    distance: float
    unseen: int

    @property
    def stride(self) -> float:
        """The angle by which they may have walked aside."""
        return (
            math.atan(0.3 * (1 + min(self.unseen, _LONGEST_GAP)) / max(self.distance, 0.5)) + 0.05
        )


class Appearance:
    """A person's colours and features: partly as first seen, and partly as seen of late."""

    def __init__(self, sight: Sight, mask: Array) -> None:
        """`mask` weighs the person's part of the band, at the size of the cells or twice that."""
        self._first = self._recent = self._describe(sight, mask)
        self.clothes = self._fresh = self._worn(sight, mask)
        """What they wear. This memory changes slowly, so that a mistake does not spoil it."""

    @staticmethod
    def _worn(sight: Sight, mask: Array) -> Clothes:
        rays = _by_ray(mask)
        return sight.clothes.within((rays / rays.max()) ** 2)

    @staticmethod
    def _describe(sight: Sight, mask: Array) -> list[Array]:
        mask = mask.astype(np.float32) + 1e-9
        patches = _resized(mask, sight.features.shape)
        feature = np.tensordot(patches, sight.features, 2)
        rows = _resized(mask, sight.person.shape).sum(axis=1)
        colours = _histogram(sight.colours, _resized(mask, sight.colours.shape))
        return [colours, feature / (np.linalg.norm(feature) + 1e-12), rows / rows.sum()]

    def update(self, sight: Sight, bearing: float, distance: float) -> None:
        """Learn from a sighting, by less where little of a person was seen."""
        mask = sight.mask(bearing, distance)
        rate = _RATE * min(float(mask.sum()) / 8, 1.0)
        new = self._describe(sight, mask)
        self._recent = [
            old + rate * (now - old) for old, now in zip(self._recent, new, strict=True)
        ]
        worn = self._worn(sight, mask)
        self._fresh = self._fresh.blended(worn, _RATE)
        self.clothes = self.clothes.blended(worn, _LASTING_RATE)

    def cues(self, sight: Sight, expected: Expectation | None) -> Array:
        """Cues (RAYS, CUES). Without `expected`, the person is lost and may be anywhere."""
        colours, feature, _ = (
            recent + _FIRST_SHARE * (first - recent)
            for first, recent in zip(self._first, self._recent, strict=True)
        )
        ratio = (colours / (colours + sight.background + 1e-4)).astype(np.float32)
        colour = _resized(ratio[sight.colours] ** 2, sight.person.shape)
        likeness = (sight.features @ feature).repeat(CELLS, 0).repeat(CELLS, 1)
        rows, person = self._recent[2], sight.person
        own = person / (person.sum(axis=0) + 0.5)
        usual = float(colours @ ratio**2)

        last, bearing, distance, unseen = expected or Expectation(0.0, 0.0, 3.0, _LONGEST_GAP)
        offsets = [
            wrap_angle(_BEARINGS - one) / expected.stride if expected else np.full(RAYS, np.inf)
            for one in (last, bearing)
        ]
        amounts = np.log1p(sight.clothes.amount).T / 2
        facts = (min(unseen, _LONGEST_GAP) / 6, min(distance, 10) / 5, usual)
        more = (*np.tanh(self.clothes.amount / 2), min(unseen, 20) / 10, expected is None)
        cues = [
            person.max(axis=0),
            rows @ person,
            sight.presence,
            2 * (rows @ colour),
            (own * colour).sum(axis=0) / (usual + 0.05),
            colour[: 3 * len(colour) // 4].max(axis=0),
            2 * (rows @ likeness),
            2 * (own * likeness).sum(axis=0),
            np.tanh(2 * (sight.log_distance - math.log(max(distance, 0.3)))),
            *(1 / (1 + offset**2) for offset in offsets),
            *(np.exp(-(offset**2) / 18) for offset in offsets),
            *(np.full(RAYS, value) for value in facts),
            *sight.clothes.likeness(self.clothes).T,
            *sight.clothes.likeness(self._fresh).T,
            *amounts,
            sight.log_distance - 1,
            *(np.full(RAYS, value) for value in more),
        ]
        return np.stack(cues, axis=1).astype(np.float32)
