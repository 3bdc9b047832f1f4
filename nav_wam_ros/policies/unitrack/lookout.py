"""What a tick sees. While all is quiet at the sides, a check encodes only what lies ahead."""

import math
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.core.geometry import Array, relative
from nav_wam_ros.core.projection import Strip, column_bearings
from nav_wam_ros.policies.encoder import COLUMNS, Encoder, band
from nav_wam_ros.policies.lean_dino import Encoded, LeanDino, Memory
from nav_wam_ros.policies.rays import MAX_RANGE, RAYS, carried
from nav_wam_ros.policies.scene import Scene
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork

_AHEAD = 12
"""Columns of patches, which make 120°."""
_FIRST = (COLUMNS - _AHEAD) // 2
_BEARINGS = column_bearings(RAYS)
_ASIDE = torch.from_numpy(np.abs(_BEARINGS) > math.pi * _AHEAD / COLUMNS)
_WELL_AHEAD = torch.from_numpy(np.abs(_BEARINGS) < math.radians(45))


class Seen(NamedTuple):
    """The `features` (rows, COLUMNS, C) of a frame, and its `scene` as a batch of one."""

    features: Tensor
    scene: Scene

    @property
    def is_quiet(self) -> bool:
        """Whether there is someone in range, and nobody but well ahead."""
        people = self.scene.people[0] < MAX_RANGE
        return bool(people.any() and not people[~_WELL_AHEAD].any())


class _Sides(NamedTuple):
    """All but the columns ahead, as last encoded. `ranges` (RAYS,) were seen from `pose`."""

    features: Tensor
    memory: Memory
    ranges: Array
    pose: Array


class Lookout:
    """That of one task. Only on a CPU does it pay to encode a frame in parts."""

    def __init__(self, encoder: Encoder, network: UniTrackNetwork, camera_height: float) -> None:
        self._encoder, self._network, self._height = encoder, network, camera_height
        self._sides: _Sides | None = None
        self._pose: Array = np.zeros(3)
        self._unfinished: tuple[LeanDino, Encoded, Tensor] | None = None

    def look(self, strip: Strip, pose: Array, checking: bool) -> Seen:
        """`strip` from the reckoned `pose`. When `checking`, the sides may be as they last were."""
        dino, sides, config = self._encoder.in_parts, self._sides, self._network.config
        self._pose, self._unfinished = pose, None
        if dino is None:
            return self._see(self._encoder(strip))
        image = band(strip, config.top, config.rows * dino.patch, COLUMNS * dino.patch)
        first, patches = dino.embed(image[None])[0].tensor_split([1])
        # By columns, and from those ahead on.
        patches = patches.unflatten(0, (-1, COLUMNS)).transpose(0, 1).roll(-_FIRST, 0)
        tokens, ahead = torch.cat([first, patches.flatten(0, 1)]), 1 + _AHEAD * config.rows
        if not (checking and sides):
            features, memory = dino.encode(tokens)
            rest = Encoded(features[ahead:], [layer[ahead:] for layer in memory])
            return self._all_round(features[:ahead], rest)

        fresh = dino.encode(tokens[:ahead], sides.memory)
        self._unfinished = dino, fresh, tokens[ahead:]
        features, scene = self._see(self._grid(fresh.features, sides.features))
        ranges = torch.from_numpy(carried(sides.ranges, relative(sides.pose, pose))).float()
        scene = scene._replace(log_range=torch.where(_ASIDE, ranges.log(), scene.log_range))
        seen = Seen(features, scene)
        return seen if seen.is_quiet else self.finish() or seen

    def finish(self) -> Seen | None:
        """Encode what the last `look` left out, if anything."""
        if self._unfinished is None:
            return None
        (dino, ahead, rest), self._unfinished = self._unfinished, None
        return self._all_round(ahead.features, dino.encode(rest, ahead.memory))

    def _all_round(self, ahead: Tensor, rest: Encoded) -> Seen:
        seen = self._see(self._grid(ahead, rest.features))
        ranges = seen.scene.log_range[0].exp().numpy()
        self._sides = _Sides(*rest, ranges, self._pose) if seen.is_quiet else None
        return seen

    def _grid(self, ahead: Tensor, rest: Tensor) -> Tensor:
        columns = torch.cat([ahead[1:], rest]).unflatten(0, (COLUMNS, -1)).roll(_FIRST, 0)
        return F.layer_norm(columns.transpose(0, 1), columns.shape[-1:])

    def _see(self, features: Tensor) -> Seen:
        height = features.new_full((1,), self._height)
        return Seen(features, self._network.scene(features[None], height))
