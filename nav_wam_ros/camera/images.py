"""Still images: image files, and JPEG for the wire. Pixels are uint8 RGB."""

import io
import os
import stat
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.projection import Pixels, check_panorama, shrink

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
HEIC_SUFFIXES = (".heic", ".heif", ".avif")

MAX_WIDTH = 12288
"""The widest panorama that is read. An X4's largest photo is 11904 pixels wide."""

MAX_MEGAPIXELS = 110
"""The largest image of any shape that is read. It admits the photos of 108 MP phones."""

WORKING_WIDTH = 2048
"""Wider panoramas are shrunk to this as they are read, unless the caller asks for more."""

EXPORT_HEIC = "HEIC and AVIF images cannot be read: export as JPEG"

Fit = Callable[[int, int], tuple[int, int]]
"""From an upright width and height to those that are wanted. It raises to refuse an image."""

_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "PPM")
_HEIC_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif", b"ftypmsf", b"ftypavi")
_QUARTER_TURNS = (5, 6, 7, 8)
"""The EXIF orientations that swap width and height."""


def check_size(width: int, height: int) -> None:
    """Refuse a panorama that is too large or not 2:1, before any memory is spent on it."""
    if width > MAX_WIDTH:
        raise NavWamError(f"the image is {width}x{height}; the limit is {MAX_WIDTH} pixels across")
    check_panorama(np.broadcast_to(np.zeros(3, np.uint8), (height, width, 3)))


def fit_panorama(max_width: int) -> Fit:
    """The `Fit` of a 2:1 image at most `max_width` across."""

    def fit(width: int, height: int) -> tuple[int, int]:
        check_size(width, height)
        return (max_width, max_width // 2) if width > max_width else (width, height)

    return fit


def read_panorama(path: Path, max_width: int = WORKING_WIDTH) -> Pixels:
    """The upright 2:1 image in a file, at most `max_width` across. Errors name the file."""
    with open_file(path) as file:
        return load_image(file, fit_panorama(max_width))


def decode_panorama(data: bytes, max_width: int = WORKING_WIDTH) -> Pixels:
    """As `read_panorama`, for the bytes of a JPEG or PNG file."""
    return load_image(io.BytesIO(data), fit_panorama(max_width))


@contextmanager
def open_file(path: Path) -> Iterator[BinaryIO]:
    """An ordinary file, never a pipe or device that could block. Errors in the block name it."""
    try:
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):
            kind = "a folder" if stat.S_ISDIR(mode) else "a pipe, socket or device"
            raise NavWamError(f"this is {kind}, not an image file")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise NavWamError(f"{real_path(path)}: cannot read the image: {error.strerror}") from error
    except NavWamError as error:
        raise NavWamError(f"{real_path(path)}: {error}") from error


def real_path(path: str | Path) -> Path:
    """The absolute path that a user means, with ~ and links followed as far as they lead."""
    try:
        return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111
    except ValueError as error:
        raise NavWamError(f"{path!r} is not a path: {error}") from error


@contextmanager
def open_image(file: BinaryIO) -> Iterator[Image.Image]:
    """An image that is not yet decoded. What goes wrong in the block becomes a NavWamError."""
    start = file.read(12)
    if not start:
        raise NavWamError("the image is empty (0 bytes)")
    if start[4:].startswith(_HEIC_BRANDS):
        raise NavWamError(EXPORT_HEIC)
    limit = f"the limit is {MAX_MEGAPIXELS} megapixels"
    try:
        with warnings.catch_warnings():
            # Pillow warns of large images, which are refused here, and of odd metadata.
            warnings.simplefilter("ignore")
            with Image.open(file, formats=_FORMATS) as image:
                if image.width * image.height > MAX_MEGAPIXELS * 1e6:
                    raise NavWamError(f"the image is {image.width}x{image.height}; {limit}")
                yield image
    except NavWamError:
        raise
    except UnidentifiedImageError as error:
        raise NavWamError(f"not an image of a known kind ({', '.join(IMAGE_SUFFIXES)})") from error
    except Image.DecompressionBombError as error:
        raise NavWamError(f"the image is too large; {limit}") from error
    except Exception as error:  # Pillow's decoders raise errors of many types on damaged files.
        reason = getattr(error, "strerror", None) or error
        raise NavWamError(f"cannot read the image: {reason}") from error


def load_image(file: BinaryIO, fit: Fit) -> Pixels:
    """The upright RGB pixels of an image file, at the size that `fit` asks for."""
    with open_image(file) as image:
        # Pillow turns a TIFF by itself.
        turned = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation)
        order = -1 if turned in _QUARTER_TURNS else 1
        size = fit(*image.size[::order])
        # A JPEG is decoded at a half, a quarter or an eighth of its size where that is enough.
        image.draft("RGB", size if order == 1 else size[::-1])
        ImageOps.exif_transpose(image, in_place=True)
        rgb = _rgb(image)
        # Shrinking before the copy into NumPy spares the memory of two full images.
        factor = rgb.width // size[0]
        pixels = np.array(rgb.reduce(factor) if factor > 1 else rgb)
    return pixels if pixels.shape[1::-1] == size else shrink(pixels, *size)


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image if image.mode == "RGB" else image.convert("RGB")


def encode_jpeg(pixels: Pixels, quality: int = 90) -> bytes:
    """An ordinary JPEG file of `pixels`."""
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def decode_jpeg(data: bytes) -> Pixels:
    """The pixels of a JPEG of any shape, at full size."""
    bgr = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) if len(data) else None
    if bgr is None:
        raise NavWamError(f"cannot decode {len(data)} bytes as a JPEG image")
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
