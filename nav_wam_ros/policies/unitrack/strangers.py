"""Everyone who is known not to be the followed person: their looks, and where they should be.

Places are complex numbers: metres ahead of the robot, and to its left.
"""

import cmath
import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.policies.unitrack.recogniser import sameness

LOOKS_WEIGHT = 0.5
"""Of `sameness` against `nearness`. The errors of one person's portraits are much alike."""

_BENEFIT = 1.0
"""What is added to a stranger's claim, so that a tie goes to them."""
_LEAST_CLAIM = -3.0
_LONGEST_GAP, _TOP_STRIDE, _STRIDE_KEPT = 14, 0.35, 0.85
_FRESH = 3
"""Someone seen so many times is remembered, and someone seen within so many ticks is about."""
_REMEMBERED = 24


def nearness(places: Array, expected: complex, unseen: int) -> Array:
    """The log density of `places` for someone `expected` somewhere, and `unseen` for some ticks."""
    distance = max(abs(expected), 0.3)
    off = (places - expected) * cmath.rect(1.0, -cmath.phase(expected))
    walked = 0.15 * (1 + min(unseen, _LONGEST_GAP))
    # Distances are judged worse than bearings.
    along, across = walked + 0.1 * distance, walked + 0.04 * distance
    squared = (off.real / along) ** 2 + (off.imag / across) ** 2
    return np.asarray(-3 * np.log1p(squared / 4) - math.log(math.tau * along * across))


@dataclass
class _Stranger:
    traits: Tensor
    place: complex
    stride: complex = 0j
    unseen: int = 0
    sightings: int = 1

    def sight(self, place: complex, traits: Tensor) -> None:
        self.sightings += 1
        self.traits = self.traits.lerp(traits, max(1 / self.sightings, 0.15))
        stride = (self.stride + 0.4 * (place - self.place) / self.unseen) * (self.unseen <= _FRESH)
        self.stride = stride * _TOP_STRIDE / max(abs(stride), _TOP_STRIDE)
        self.place, self.unseen = place, 0


class Strangers:
    """Call `advance` and then `notice` on each tick."""

    def __init__(self) -> None:
        self._known: list[_Stranger] = []
        self._pose: Array = np.zeros(3)

    @property
    def places(self) -> Array:
        """Where those who were seen on the last tick should be now."""
        return np.array([one.place for one in self._known if one.unseen <= 1], complex)

    def advance(self, pose: Array) -> None:
        """Let them walk on for a tick, at the end of which the robot is at `pose`."""
        x, y, yaw = (pose - self._pose).tolist()
        moved, turn = complex(x, y) * cmath.rect(1.0, -self._pose[2]), cmath.rect(1.0, -yaw)
        self._pose = pose
        for one in self._known:
            one.place = (one.place + one.stride - moved) * turn
            one.stride *= turn * (_STRIDE_KEPT if one.unseen else 1.0)
            one.unseen += 1

    def claims(self, places: Array, traits: Tensor) -> Array:
        """How well (strangers, N), in logs, each explains people with `traits` at `places`."""
        if not self._known:
            return np.zeros((0, len(places)))
        same = sameness(traits, torch.stack([one.traits for one in self._known])[:, None]).numpy()
        near = [nearness(places, one.place, one.unseen - 1) for one in self._known]
        return np.asarray(LOOKS_WEIGHT * same + near + _BENEFIT)

    def notice(self, places: Array, traits: Tensor, contested: Array) -> None:
        """Take in the people in view. One is a stranger only by a claim above its `contested`.

        Where that is minus infinity, they are a new stranger if no known one claims them.
        """
        claims = self.claims(places, traits)
        claims[claims <= np.maximum(contested, _LEAST_CLAIM)] = -np.inf
        new = np.isneginf(contested)
        while claims.max(initial=-np.inf) > -np.inf:
            who, which = np.unravel_index(claims.argmax(), claims.shape)
            self._known[who].sight(places[which], traits[which])
            claims[who], claims[:, which], new[which] = -np.inf, -np.inf, False
        known = self._known + [_Stranger(traits[i], places[i]) for i in np.flatnonzero(new)]
        known = [one for one in known if one.sightings >= _FRESH or one.unseen < _FRESH]
        self._known = sorted(known, key=lambda one: one.unseen / one.sightings)[:_REMEMBERED]
