"""Goal photos, from any camera: upright uint8 RGB, and small enough to send and to encode."""

import io
import os
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags

from nav_wam_ros.camera.images import encode_jpeg, load_image, open_file, open_image, real_path
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.projection import Pixels, check_pixels, is_two_to_one, shrink

PHOTO_SIDE = 640
"""An ordinary photo is shrunk to this many pixels along its longer side."""

PANORAMA_WIDTH = 1024
"""A 2:1 image is shrunk to this width."""

MIN_SIDE = 32
MAX_MEGABYTES = 100

_MAX_KEPT_BYTES = 400_000
"""A longer JPEG of a goal's size holds more than its pixels, such as a phone's motion clip."""


def fit_photo(width: int, height: int) -> tuple[int, int]:
    """The width and height to which a photo is shrunk. Tiny ones are refused."""
    if min(width, height) < MIN_SIDE:
        raise NavWamError(
            f"the image is {width}x{height}, too small: each side needs {MIN_SIDE} pixels"
        )
    if is_two_to_one(width, height):
        return (PANORAMA_WIDTH, PANORAMA_WIDTH // 2) if width > PANORAMA_WIDTH else (width, height)
    scale = min(1.0, PHOTO_SIDE / max(width, height))
    if min(width, height) * scale < MIN_SIDE:
        limit = PHOTO_SIDE // MIN_SIDE
        raise NavWamError(f"the image is {width}x{height}, too narrow: the limit is {limit}:1")
    return round(width * scale), round(height * scale)


def read_photo(path: str | Path) -> Pixels:
    """The photo in a file, at the size of `fit_photo`. Errors name the resolved path."""
    with open_file(real_path(path)) as file:
        _check_length(file)
        return load_image(file, fit_photo)


def decode_photo(data: bytes) -> Pixels:
    """As `read_photo`, for the bytes of a file."""
    file = io.BytesIO(data)
    _check_length(file)
    return load_image(file, fit_photo)


def encode_photo(pixels: Pixels) -> bytes:
    """A uint8 RGB array as one of the photos of a `PhotoTask`."""
    check_pixels(pixels, "goal photo")
    return encode_jpeg(shrink(pixels, *fit_photo(pixels.shape[1], pixels.shape[0])))


def read_encoded_photo(path: str | Path) -> bytes:
    """A file as one of the photos of a `PhotoTask`. One that already is such is only checked."""
    with open_file(real_path(path)) as file:
        if _check_length(file) <= _MAX_KEPT_BYTES and _is_encoded_photo(file):
            file.seek(0)
            return file.read()
        file.seek(0)
        return encode_photo(load_image(file, fit_photo))


def _is_encoded_photo(file: BinaryIO) -> bool:
    with open_image(file) as image:
        if (image.format, image.mode) != ("JPEG", "RGB") or fit_photo(*image.size) != image.size:
            return False
        # Decoding at an eighth of the size is enough to find a file that is cut short.
        image.draft("L", (1, 1))
        image.load()
        return bool(image.getexif().get(ExifTags.Base.Orientation, 1) == 1)


def _check_length(file: BinaryIO) -> int:
    length = file.seek(0, os.SEEK_END)
    file.seek(0)
    if length > MAX_MEGABYTES * 1e6:
        raise NavWamError(
            f"the image is too large: it has {length / 1e6:.1f} MB; the limit is {MAX_MEGABYTES} MB"
        )
    return length


def is_panorama(pixels: Pixels) -> bool:
    """Whether an image shows all round: it is 2:1, and its left and right edges join.

    A door frame may stand right on the seam, but it reaches neither straight up nor straight down.
    So it is enough that the edges join there.
    """
    if not is_two_to_one(pixels.shape[1], pixels.shape[0]):
        return False
    image = shrink(pixels, 256, 128).astype(np.float32)
    # The step in colour from each column to the one before it. The first is over the seam.
    steps = np.abs(image - np.roll(image, 1, axis=1)).mean(axis=2)
    seam, inner = steps[:, 0], steps[:, 1:]
    if seam.mean() <= 1.4 * inner.mean():
        return True
    contrast = np.abs(image - np.roll(image, 128, axis=1)).mean() + 1
    return bool(
        all(seam[rows].mean() < 5 * (inner[rows].mean() + 0.5) for rows in np.s_[:12, -12:])
        and seam[np.r_[:8, -8:0]].mean() < 0.2 * contrast
        and seam.mean() < 2.5 * inner.mean(axis=0).max()
    )
