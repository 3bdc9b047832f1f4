"""Whether a camera's picture shows anything, and whether it is a new one."""

import zlib
from dataclasses import dataclass

import cv2
import numpy as np

from nav_wam_ros.core.projection import Pixels, shrink

BLANK = 2.0
"""With less spread in its grey levels, as behind a lens cap, a picture shows nothing."""

_LEAST_LIKENESS = 0.4
"""The correlation of neighbouring cells of a thumbnail: near 0 in noise, and near 1 in a scene."""


@dataclass(frozen=True)
class Picture:
    """What the executor needs to know of a live camera's frame."""

    checksum: int
    junk: bool

    @classmethod
    def of(cls, frame: Pixels) -> "Picture":
        """Judge a frame as the camera gave it, before anything turns or masks it."""
        return cls(zlib.crc32(np.ascontiguousarray(frame).data), is_junk(frame))


def is_junk(image: Pixels) -> bool:
    """Whether `image` is all of one colour, or only noise."""
    small = shrink(image, 128, 64).astype(np.float32)
    cells = np.asarray(cv2.resize(small, (64, 32), interpolation=cv2.INTER_AREA))
    cells -= cells.mean(axis=(0, 1))
    spread = float(np.square(cells).mean())
    likeness = max((cells[1:] * cells[:-1]).mean(), (cells[:, 1:] * cells[:, :-1]).mean())
    return spread < BLANK**2 or bool(likeness < _LEAST_LIKENESS * spread)
