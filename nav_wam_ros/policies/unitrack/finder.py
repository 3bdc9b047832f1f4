"""Pick the described person, at high resolution and from pretrained signals.

Each SigLIP patch goes through SigLIP's own pooling head and is compared with the words. At the best
place where the scene head can outline a person, SigLIP then takes a second, closer look.
"""

import math
import re
from dataclasses import dataclass

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.core.projection import Pixels, Strip, bearing_column, column_bearings, shrink
from nav_wam_ros.policies.encoder import COLUMNS, PATCH_DEGREES, Encoder, band
from nav_wam_ros.policies.scene import CELLS, SceneHead

_TILE = 14
"""Patches along the side of each of four square tiles of 90°."""
_TILE_TOP = 45.0
_PLACES = 4
_LEAST_PERSON = 0.4
_SHOULDERS = 12.0
"""Degrees from the place that fits within which the outline decides the bearing."""
_ZOOM, _ZOOMED_COLUMNS = 2, 10
_MIDDLE = slice(3, 11)
"""The columns of patches that are pooled in the second look, which is one more tile."""
_AROUND = COLUMNS * _ZOOM * CELLS
_CELL_DEGREES = 360 / _AROUND


@dataclass(frozen=True)
class Candidate:
    """Someone who may fit the words. Their `mask` covers the band at twice the cells' size.

    `glance` and `second_look` are cosine similarities to the words.
    """

    bearing: float
    mask: Array
    glance: float
    second_look: float

    @property
    def score(self) -> float:
        """How well the person fits, on the scale of the similarities."""
        return (self.glance + self.second_look) / 2


def description(instruction: str) -> str:
    """The words from the first article on, which leaves out "follow" and its like."""
    words = " ".join(instruction.lower().split())
    article = re.search(r"\b(the|that|this|an?)\b", words)
    return words[article.start() :] if article else words


class Finder:
    """Searches single frames for one description."""

    def __init__(self, encoder: Encoder, scene: SceneHead, top: float, instruction: str) -> None:
        self._encoder, self._scene, self._top = encoder, scene, top
        self._siglip = encoder.siglip
        self._text = self._siglip.texts([description(instruction)])[0]

    def find(self, strip: Strip, people: Array, turn: int = 0) -> Candidate | None:
        """The person who fits best, however badly, or None if the likeliest places hold nobody.

        `people` has the scene head's probability for each cell, without zoom. Each `turn` puts the
        edges of the tiles somewhere else.
        """
        people = np.asarray(cv2.resize(people, None, fx=_ZOOM, fy=_ZOOM))
        similarity = self._glance(strip, 5 * turn % _TILE)
        for place in range(_PLACES):
            if place == _PLACES - 1:
                # Scenery can outscore anyone, as a hedge does for "green", so only people count.
                similarity[~self._peopled(people, similarity)] = -1.0
            row, column = divmod(int(similarity.argmax()), similarity.shape[1])
            bearing = float(column_bearings(4 * _TILE)[column])
            mask = self._outline(strip, people, bearing, _TILE_TOP - (row + 1) * 90 / _TILE)
            if mask is not None:
                offsets = wrap_angle(column_bearings(_AROUND) - bearing)
                weights = mask.sum(axis=0) * np.exp(-((np.degrees(offsets) / _SHOULDERS) ** 2))
                bearing = wrap_angle(bearing + float(weights @ offsets / weights.sum()))
                second_look = self._second_look(strip, mask, bearing)
                return Candidate(bearing, mask, float(similarity[row, column]), second_look)
            similarity[:, torch.arange(column - 1, column + 2) % (4 * _TILE)] = -1.0
        return None

    def _peopled(self, people: Array, similarity: Tensor) -> Tensor:
        """Which places of `similarity` have some of a person in them."""
        elevations = _TILE_TOP - (np.arange(len(similarity)) + 1) * 90 / _TILE
        rows = people.take(((self._top - elevations) / _CELL_DEGREES).astype(int), 0, mode="clip")
        likeliest = F.adaptive_max_pool1d(torch.from_numpy(rows), similarity.shape[1])
        return (likeliest >= _LEAST_PERSON).to(similarity.device)

    def _glance(self, strip: Strip, shift: int) -> Tensor:
        """Patch-text similarity (rows - 1, columns), each averaged with the patch below it."""
        side = _TILE * self._siglip.patch
        pixels = np.roll(band(strip, _TILE_TOP, side, 4 * side), shift * self._siglip.patch, axis=1)
        patches = torch.cat(self._siglip.patches(np.stack(np.split(pixels, 4, axis=1))).unbind(), 1)
        alone = self._siglip.pool(patches.flatten(0, 1)[:, None])
        similarity = (alone @ self._text).view(1, _TILE, -1).roll(-shift, 2)
        return F.avg_pool2d(similarity, (2, 1), 1)[0]

    def _outline(
        self, strip: Strip, people: Array, bearing: float, elevation: float
    ) -> Array | None:
        """The mask of whoever is at that place, if anyone is."""
        first = round(bearing_column(bearing, COLUMNS * _ZOOM)) - _ZOOMED_COLUMNS // 2
        features = self._encoder(strip, _ZOOM, range(first, first + _ZOOMED_COLUMNS))
        zoomed = self._scene.people(features[None])[0].sigmoid().cpu().numpy()
        columns = (first * CELLS + np.arange(zoomed.shape[1])) % _AROUND
        # Zoom shows who is far away, but breaks up who is near.
        person = np.maximum(zoomed, people[:, columns])

        across = np.degrees(wrap_angle(column_bearings(_AROUND)[columns] - bearing))
        down = self._top - (np.arange(len(person)) + 0.5) * _CELL_DEGREES - elevation
        near = np.exp(-((across / PATCH_DEGREES) ** 2) - (down[:, None] / PATCH_DEGREES / 1.5) ** 2)
        smooth = cv2.blur(person, (3, 3))
        seed = np.unravel_index((smooth * near).argmax(), person.shape)
        if smooth[seed] < _LEAST_PERSON:
            return None
        _, parts = cv2.connectedComponents((smooth >= 0.35 * smooth[seed]).astype(np.uint8))
        body = parts == parts[seed]
        # People side by side join into one shape, so it is cut to the width that its height allows.
        reach = max(0.22 * body.any(axis=1).sum() * _CELL_DEGREES, 3.0)
        body &= np.abs(across - across[seed[1]]) <= reach

        mask = np.zeros((len(person), _AROUND), np.float32)
        mask[:, columns] = body * (person + zoomed + 1e-6)
        return mask

    def _second_look(self, strip: Strip, mask: Array, bearing: float) -> float:
        """The similarity of a close crop round `mask` to the words."""
        rows = np.flatnonzero(mask.any(axis=1))
        degrees = max((rows[-1] - rows[0] + 1) * _CELL_DEGREES * 1.2, 16.0)
        middle = self._top - (rows[0] + rows[-1] + 1) / 2 * _CELL_DEGREES
        lowest = self._top - len(mask) * _CELL_DEGREES
        top, bottom = min(middle + degrees / 2, _TILE_TOP), max(middle - degrees / 2, lowest)
        patches = self._siglip.patches(self._crop(strip, bearing, top, bottom)[None])
        return float(self._siglip.pool(patches[:, :, _MIDDLE].flatten(1, 2))[0] @ self._text)

    def _crop(self, strip: Strip, bearing: float, top: float, bottom: float) -> Pixels:
        around = strip.projection.width
        side = math.floor((top - bottom) * around / 360)
        columns = round(bearing_column(bearing, around) - side / 2) + np.arange(side)
        crop = band(strip, top, side, around).take(columns, axis=1, mode="wrap")
        return shrink(crop, _TILE * self._siglip.patch, _TILE * self._siglip.patch)
