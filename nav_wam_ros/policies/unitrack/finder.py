"""Pick the described person, at high resolution and from pretrained signals.

The probe for people proposes figures. SigLIP compares a close crop of each with the words, and the
colours of their clothes are compared with those that the words name.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch

from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.core.projection import Pixels, Strip, bearing_column, shrink
from nav_wam_ros.policies.encoder import COLUMNS, ZOOM, Encoder, band
from nav_wam_ros.policies.scene import CELLS
from nav_wam_ros.policies.unitrack.appearance import Sight
from nav_wam_ros.policies.unitrack.clothes import Clothes
from nav_wam_ros.policies.unitrack.colours import NAMES, tones
from nav_wam_ros.policies.unitrack.description import description, means_nearest, worn_colours
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.policies.unitrack.proposals import Figure, propose
from nav_wam_ros.policies.unitrack.recogniser import Looks

_AROUND = COLUMNS * ZOOM * CELLS
_CROPS, _LEAST_CELLS = 6, 8.0
_CROP_ROWS, _CROP_COLUMNS = 14, 8
_BEST_PATCHES = 12
_COLOUR_WEIGHTS = (0.012, 0.008)
_SIZE_WEIGHT, _NAMED_WEIGHT = 0.01, 0.01
_TIE, _LOOKALIKE_TIE = 0.005, 0.03


@dataclass(frozen=True)
class Candidate:
    """Someone in view. The `score` is on the scale of SigLIP's cosine similarities."""

    figure: Figure
    clothes: Clothes
    distance: float
    score: float

    def ties_with(self, other: "Candidate", caution: float) -> bool:
        """Whether `other` is another person, and fits as well. `caution` widens what counts."""
        apart = abs(wrap_angle(self.figure.bearing - other.figure.bearing)) * _AROUND / math.tau
        tie = _LOOKALIKE_TIE if self.clothes.overlap(other.clothes) >= 0.9 else _TIE
        distinct = apart > 1.5 * (self.figure.reach + other.figure.reach)
        return distinct and self.score - other.score < tie * caution


class Finder:
    """Searches single frames for one description, or for the `nearest` person if there is none."""

    def __init__(self, encoder: Encoder, network: UniTrackNetwork, instruction: str) -> None:
        self._encoder, self._network, self._siglip = encoder, network, encoder.siglip
        self._top = network.config.top
        self.nearest = means_nearest(instruction)
        self._text = self._siglip.texts(["a person" if self.nearest else description(instruction)])[
            0
        ]
        self._worn = worn_colours(instruction)

    def find(self, strip: Strip, sight: Sight, turn: int = 0) -> list[Candidate]:
        """The likeliest people, best first. Each `turn` cuts the panorama somewhere else."""
        person, *garments = self._maps(strip, sight, turn)
        colours = tones(band(strip, self._top, 2 * len(person), 2 * _AROUND))
        rough = []
        for figure in propose(person):
            if (cells := float(figure.mask.sum())) >= _LEAST_CELLS:
                by_column = Clothes.by_column(colours, np.stack(garments) * (figure.mask > 0))
                clothes = Clothes(by_column.sums.sum(axis=0))
                size = _SIZE_WEIGHT * math.log(min(cells, 300) / 100)
                distance = sight.distance_of(figure.mask)
                fit = self._colour_fit(clothes, sight.looks_at(figure.bearing, distance))
                rough.append(Candidate(figure, clothes, distance, size + fit))
        found = [
            replace(one, score=one.score + self._look(strip, one.figure))
            for one in sorted(rough, key=lambda candidate: -candidate.score)[:_CROPS]
        ]
        return sorted(found, key=lambda candidate: -candidate.score)

    def _maps(self, strip: Strip, sight: Sight, turn: int) -> Array:
        """The probabilities (3, rows, _AROUND) of a person and of the two garments."""
        maps = np.stack(
            [cv2.resize(one, None, fx=ZOOM, fy=ZOOM) for one in (sight.person, *sight.garments)]
        )
        # The encoder cuts whoever is on the seam in two, so this look has its seam elsewhere.
        shift = (0.5 + turn * 0.143) % 1
        rows, features = self._network.config.far_rows, self._encoder.far(strip, shift)[None]
        logits = torch.cat(
            [self._network.scene.people(features), self._network.garments(features)[0]]
        )
        zoomed = np.roll(logits.sigmoid().cpu().numpy(), -round(shift * _AROUND), axis=2)
        # Zoom shows who is far away, but breaks up who is near.
        far = maps[:, rows.start * CELLS : rows.stop * CELLS]
        np.maximum(far, zoomed, out=far)
        return maps.astype(np.float32)

    def _colour_fit(self, clothes: Clothes, looks: Looks) -> float:
        """How much more of each named colour there is than chance would have it, in logs."""
        count = len(NAMES)
        shares = (count * clothes.sums[:, :count] + 0.5) / (clothes.amount[:, None] + 0.5)
        named = count * looks.colours.softmax(-1).numpy()
        return sum(
            _COLOUR_WEIGHTS[part] * math.log(shares[part] @ names / names.sum() + 0.15)
            + _NAMED_WEIGHT * math.log(0.85 * named[part] @ names / names.sum() + 0.15)
            for part, names in self._worn
        )

    def _look(self, strip: Strip, figure: Figure) -> float:
        """The similarity to the words of a close crop's middle, and of its best patches."""
        (patches,) = self._siglip.patches(self._crop(strip, figure)[None])
        middle = self._siglip.pool(patches[None, :, 2:-2].flatten(1, 2))[0] @ self._text
        each = self._siglip.pool_each(patches[:, 1:-1].flatten(0, 1)) @ self._text
        return float(middle + each.topk(_BEST_PATCHES).values.mean()) / 2

    def _crop(self, strip: Strip, figure: Figure) -> Pixels:
        cell, around = 360 / _AROUND, strip.projection.width
        degrees = max((figure.bottom - figure.top) * cell * 1.15, 16.0)
        middle = self._top - (figure.top + figure.bottom) / 2 * cell
        top = min(middle + degrees / 2, self._top)
        degrees = top - max(middle - degrees / 2, self._top - len(figure.mask) * cell)
        height = math.floor(degrees * around / 360)
        # Whoever fills the band is cut off by it, and is wider than the height suggests.
        width = round(height * _CROP_COLUMNS / _CROP_ROWS * (1.25 if degrees > 70 else 1.0))
        columns = round(bearing_column(figure.bearing, around) - width / 2) + np.arange(width)
        crop = band(strip, top, height, around).take(columns, axis=1, mode="wrap")
        return shrink(crop, _CROP_COLUMNS * self._siglip.patch, _CROP_ROWS * self._siglip.patch)
