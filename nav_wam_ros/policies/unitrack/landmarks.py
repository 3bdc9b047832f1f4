"""The landmark head: where the named thing is, and how far.

It reads maps of similarity, and no raw features: to the name by SigLIP, to the kinds of thing that
it was trained on, to a named colour, and to a memory of the thing.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.core.plan import Target
from nav_wam_ros.core.projection import Strip, column_bearings
from nav_wam_ros.policies.backbones import Siglip
from nav_wam_ros.policies.encoder import COLUMNS, ZOOM, BandConfig, band
from nav_wam_ros.policies.layers import RingBlock, mlp
from nav_wam_ros.policies.scene import Scene
from nav_wam_ros.policies.unitrack.colours import NAMES, tones

KINDS = 32
"""The kinds of thing that it can learn. Kind 0 is anything else, and kind 1 a doorway."""
AROUND = 2 * COLUMNS
BEARINGS = column_bearings(AROUND)

_MAPS, _COLUMN_CUES = 11, 17
_LONGEST_TEXT = 1536
_TILE, _TILE_TOP = 14, 45.0
_REACH = 3


class Pointing(NamedTuple):
    """`logits` (B, AROUND + 1) for each column and for "not in view", and the thing's `mask`."""

    logits: Tensor
    log_distance: Tensor
    mask: Tensor


class LandmarkHead(nn.Module):
    """`kinds` and `naming` put patches and names among KINDS. `pointer` finds the thing."""

    def __init__(self, features: int, rows: int) -> None:
        super().__init__()
        self.kinds = mlp(features, 320, 4 * KINDS)
        self.naming = nn.Linear(_LONGEST_TEXT, KINDS)
        self.pointer = Pointer(2 * rows)

    def kinds_in(self, features: Tensor) -> Tensor:
        """Logits (B, KINDS, 2 rows, 2 columns) of features (B, rows, columns, C)."""
        return F.pixel_shuffle(self.kinds(features).permute(0, 3, 1, 2), 2)

    def kinds_afar(self, features: Tensor, shift: float, config: BandConfig) -> Array:
        """As `Survey.kinds`, from the features of `Encoder.far`. The other rows are zero."""
        kinds = self.kinds_in(features[None])[0].softmax(0)
        kinds = F.max_pool2d(kinds.roll(-round(shift * kinds.shape[-1]), -1), ZOOM)
        rows = config.far_rows
        kinds = F.pad(kinds, (0, 0, rows.start, ZOOM * config.rows - rows.stop))
        return kinds.permute(1, 2, 0).cpu().numpy()

    def kinds_of(self, texts: Tensor) -> Tensor:
        """Logits (B, KINDS) of SigLIP's text embeddings, of whatever size."""
        logits: Tensor = self.naming(F.pad(8 * texts, (0, _LONGEST_TEXT - texts.shape[-1])))
        return logits


class Pointer(nn.Module):
    """Convolutions over the maps, and then round the robot."""

    def __init__(self, rows: int, depth: int = 16, width: int = 96) -> None:
        super().__init__()
        self.near, self.wide = nn.Conv2d(_MAPS, depth, 3), nn.Conv2d(depth, depth, 3)
        self.column = nn.Linear(rows * depth + _COLUMN_CUES, width)
        self.ring = nn.Sequential(*(RingBlock(width, reach) for reach in (1, 2, 4, 8, 1)))
        self.out = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3))
        self.mask = nn.Conv2d(depth, 1, 1)

    def forward(self, maps: Tensor, columns: Tensor) -> Pointing:
        """From a batch of `cues`."""
        padded = F.pad(F.pad(maps, (2, 2, 0, 0), "circular"), (0, 0, 2, 2))
        cells = F.gelu(self.wide(F.gelu(self.near(padded))))
        joined = torch.cat([cells.flatten(1, 2).transpose(1, 2), columns], dim=-1)
        score, log_distance, owned = self.out(self.ring(self.column(joined))).unbind(-1)
        mask = 2 * (self.mask(cells)[:, 0] + owned[:, None]) - 4
        return Pointing(
            F.pad(3 * score - 4, (0, 1)), (log_distance + columns[..., 0]) / 2 + 0.5, mask
        )

    def locate(self, cues: tuple[Array, Array]) -> tuple[Target, Array]:
        """The likeliest aim in one frame, whose confidence may be low, and the thing's mask."""
        pointing = self(*(torch.from_numpy(one)[None].to(self.mask.weight) for one in cues))
        likely = pointing.logits[0].softmax(-1)[:AROUND].cpu().numpy()
        offsets = np.arange(-_REACH, _REACH + 1)
        best = int((2 * likely + np.roll(likely, 1) + np.roll(likely, -1)).argmax())
        near = (best + offsets) % AROUND
        weights = likely[near] / max(confidence := float(likely[near].sum()), 1e-30)
        bearing = wrap_angle(float(BEARINGS[best] - weights @ offsets * math.tau / AROUND))
        distance = math.exp(weights @ pointing.log_distance[0].cpu().numpy()[near])
        beside = np.abs(wrap_angle(BEARINGS - bearing)) < math.atan(1.2 / distance)
        return Target(bearing, distance, confidence), pointing.mask[
            0
        ].sigmoid().cpu().numpy() * beside


def glance(siglip: Siglip, strip: Strip) -> Tensor:
    """Each patch of four square tiles through SigLIP's own pooling head, (_TILE, 4 _TILE, C)."""
    side = _TILE * siglip.patch
    tiles = np.stack(np.split(band(strip, _TILE_TOP, side, 4 * side), 4, axis=1))
    return siglip.pool_each(torch.cat(siglip.patches(tiles).unbind(), 1))


def _resized(image: Array, rows: int) -> Array:
    return np.asarray(cv2.resize(image, (AROUND, rows), interpolation=cv2.INTER_AREA))


@dataclass(frozen=True)
class Survey:
    """One frame: unit `features` for each patch, and the rest for each quarter of one."""

    features: Array
    kinds: Array
    colours: Array
    floor: Array
    log_range: Array
    camera_height: float
    top: float

    @classmethod
    def of(
        cls,
        strip: Strip,
        config: BandConfig,
        features: Tensor,
        kinds: Tensor,
        scene: Scene,
        height: float,
    ) -> "Survey":
        """From the features (rows, COLUMNS, C) of `strip`, and its `kinds` and scene as batches."""
        rows = 2 * config.rows
        names = tones(band(strip, config.top, 4 * rows, 4 * AROUND))[..., : len(NAMES)]
        return cls(
            F.normalize(features - features.mean((0, 1)), dim=-1).cpu().numpy(),
            kinds[0].softmax(0).permute(1, 2, 0).cpu().numpy(),
            _resized(np.ascontiguousarray(names), rows),
            _resized(scene.floor[0].sigmoid().cpu().numpy(), rows),
            scene.ranges[0].log().cpu().numpy().reshape(AROUND, -1),
            height,
            config.top,
        )

    def looks(self, mask: Array) -> Array:
        """The mean feature and colours of the cells in `mask`."""
        weights = mask.astype(np.float32) ** 2 + 1e-9
        patches = weights.reshape(len(self.features), 2, COLUMNS, 2).sum((1, 3))
        feature, colours = np.tensordot(patches, self.features), np.tensordot(weights, self.colours)
        return np.concatenate(
            [feature / (np.linalg.norm(feature) + 1e-12), colours / weights.sum()]
        )


@dataclass
class Query:
    """What is known of a landmark: its `kinds` (KINDS,), and any of the rest.

    `direction` is the bearing that its turn names, and `place` its expected bearing and distance.
    `similarity` is that of a `glance` to its name, and `afar` is the frame's `kinds_afar`. `looks`
    are as `Survey.looks` gives them.
    """

    kinds: Array
    colours: Array | None = None
    direction: float | None = None
    similarity: Array | None = None
    afar: Array | None = None
    looks: Array | None = None
    place: tuple[float, float] | None = None

    def cues(self, survey: Survey) -> tuple[Array, Array]:
        """Maps (_MAPS, rows, AROUND) and cues for each column (AROUND, _COLUMN_CUES)."""
        rows = len(survey.floor)
        maps = np.zeros((_MAPS, rows, AROUND), np.float32)
        named = survey.kinds[..., 1:] @ self.kinds[1:]
        maps[:4] = 2 * named, np.log1p(100 * named) / 2, 1 - survey.kinds[..., 0], survey.floor
        if self.colours is not None:
            maps[4] = 2 * np.sqrt(survey.colours @ self.colours) - 0.5
        if self.similarity is not None:
            elevations = survey.top - (np.arange(rows) + 0.5) * 360 / AROUND
            places = ((_TILE_TOP - elevations) / 90 * _TILE).astype(int)
            seen = _resized(self.similarity.take(places, axis=0, mode="clip"), rows)
            maps[5:7] = 15 * (seen + 0.03), (seen - seen.mean()) / (2 * seen.std() + 1e-6)
        if self.looks is not None:
            feature, colours = np.split(self.looks, [survey.features.shape[-1]])
            maps[7] = 2 * (survey.features @ feature).repeat(2, 0).repeat(2, 1)
            maps[8] = 2 * (np.sqrt(survey.colours) @ np.sqrt(colours)) ** 4
        if self.afar is not None:
            named = self.afar[..., 1:] @ self.kinds[1:]
            maps[9:] = 2 * named, np.log1p(100 * named) / 2

        columns = np.zeros((_COLUMN_CUES, AROUND), np.float32)
        columns[:3] = survey.log_range.mean(1), *(2 * np.exp(-survey.log_range.T))
        if self.direction is not None:
            off = wrap_angle(BEARINGS - self.direction)
            columns[3:5] = np.cos(off) - 1, 2 * np.exp(-((off / 0.9) ** 4)) - 2
        if self.place is not None:
            off = wrap_angle(BEARINGS - self.place[0]) / (0.1 + math.atan(0.3 / self.place[1]))
            gap = np.tanh(columns[0] - math.log(self.place[1]))
            columns[5:8] = 2 / (1 + off**2), np.exp(-(off**2) / 18), gap
            columns[8] = math.log(self.place[1])
        given = (self.colours, self.direction, self.similarity, self.afar, self.place)
        facts = [
            *(one is not None for one in given),
            *self.kinds[:2],
            math.log(survey.camera_height),
        ]
        columns[9:] = np.array(facts)[:, None]
        return maps, columns.T.copy()
