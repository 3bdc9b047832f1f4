"""Between panoramas and the frames of ordinary cameras. Angles are in radians, left positive."""

import math
from functools import lru_cache

import cv2
import numpy as np

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.projection import (
    Pixels,
    Projection,
    Strip,
    check_panorama,
    check_pixels,
    shrink,
)


def cut(panorama: Pixels, bearing: float, pinhole: Pinhole) -> Pixels:
    """What `pinhole` sees from where a 2:1 panorama was taken, when it faces `bearing`."""
    check_panorama(panorama)
    # Detail that the photo cannot hold would alias.
    height = min(len(panorama), math.ceil(1.25 * math.pi * pinhole.focal))
    panorama = shrink(panorama, 2 * height, height)
    x, y, z = np.moveaxis(pinhole.rays().astype(np.float32), -1, 0)
    columns = (0.5 - (np.arctan2(y, x) + bearing) / math.tau) % 1.0 * 2 * height - 0.5
    rows = ((0.5 - np.arctan2(z, np.hypot(x, y)) / math.pi) * height - 0.5).clip(0, height - 1)
    maps = columns.astype(np.float32), rows.astype(np.float32)
    return np.asarray(cv2.remap(panorama, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP))


def paste(frame: Pixels, hfov: float, projection: Projection) -> Strip:
    """The strip of a level camera's frame that looks ahead and spans `hfov`; black outside it."""
    check_pixels(frame, "frame")
    if not frame.size:
        raise NavWamError(f"the frame is empty: its shape is {frame.shape}")
    pinhole = Pinhole(frame.shape[1], frame.shape[0], hfov)
    # Detail that the strip cannot hold would alias.
    scale = min(1.0, 1.25 * projection.width / math.tau / pinhole.focal)
    size = (max(1, round(side * scale)) for side in (pinhole.width, pinhole.height))
    frame = shrink(frame, *size)
    x, y, inside = _paste_maps(pinhole, projection)
    maps = x * frame.shape[1] - 0.5, y * frame.shape[0] - 0.5
    pixels = cv2.remap(frame, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return Strip(np.asarray(pixels * inside, np.uint8), projection)


@lru_cache(maxsize=4)
def _paste_maps(pinhole: Pinhole, projection: Projection) -> tuple[Array, Array, Pixels]:
    """Where each pixel of the strip lies in the frame, from 0 to 1, and whether it is inside."""
    places = pinhole.pixels(projection.rays()) / (pinhole.width, pinhole.height)
    inside = ((places >= 0) & (places <= 1)).all(axis=-1, keepdims=True)
    x, y = np.moveaxis(places.clip(0, 1), -1, 0).astype(np.float32, order="C")
    return x, y, np.asarray(inside, np.uint8)
