"""Still images: panorama files, and JPEG for the wire. Pixels are uint8 RGB."""

import io
import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.projection import Pixels, check_panorama, shrink

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")

MAX_WIDTH = 12288
"""The widest panorama that is read. An X4's largest photo is 11904 pixels wide."""

WORKING_WIDTH = 2048
"""Wider panoramas are shrunk to this as they are read, unless the caller asks for more."""

_QUARTER_TURNS = (5, 6, 7, 8)
"""The EXIF orientations that swap width and height."""


def check_size(width: int, height: int) -> None:
    """Refuse a panorama that is too large or not 2:1, before any memory is spent on it."""
    if width > MAX_WIDTH:
        raise NavWamError(f"the image is {width}x{height}; the limit is {MAX_WIDTH} pixels across")
    check_panorama(np.broadcast_to(np.zeros(3, np.uint8), (height, width, 3)))


def read_panorama(path: Path, max_width: int = WORKING_WIDTH) -> Pixels:
    """The upright 2:1 image in a file, at most `max_width` across. Errors name the file."""
    try:
        return _load_panorama(path, max_width)
    except NavWamError as error:
        raise NavWamError(f"{path.resolve()}: {error}") from error


def decode_panorama(data: bytes, max_width: int = WORKING_WIDTH) -> Pixels:
    """As `read_panorama`, for the bytes of a JPEG or PNG file."""
    return _load_panorama(io.BytesIO(data), max_width)


def _load_panorama(file: Path | io.BytesIO, max_width: int) -> Pixels:
    try:
        with warnings.catch_warnings():
            # Pillow warns of large images, which check_size refuses, and of odd metadata.
            warnings.simplefilter("ignore")
            with Image.open(file) as image:
                pixels = _upright_rgb(image, max_width)
    except UnidentifiedImageError as error:
        raise NavWamError(f"not an image of a known kind ({', '.join(IMAGE_SUFFIXES)})") from error
    except Image.DecompressionBombError as error:
        raise NavWamError(f"the image is too large; the limit is {MAX_WIDTH} across") from error
    except (OSError, SyntaxError) as error:
        reason = getattr(error, "strerror", None) or error
        raise NavWamError(f"cannot read the image: {reason}") from error
    return shrink(pixels, max_width, max_width // 2) if pixels.shape[1] > max_width else pixels


def _upright_rgb(image: Image.Image, max_width: int) -> Pixels:
    width, height = image.size
    # Reading a PNG's EXIF decodes it, so the longer side is checked first.
    if max(width, height) > MAX_WIDTH:
        check_size(width, height)
    # Pillow turns a TIFF by itself.
    turned = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation)
    check_size(*((height, width) if turned in _QUARTER_TURNS else (width, height)))
    # A JPEG is decoded at a half, a quarter or an eighth of its size where that is enough.
    scale = min(1.0, max_width / max(width, height))
    image.draft("RGB", (round(width * scale), round(height * scale)))
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode != "RGB":
        image = image.convert("RGB")
    # Shrinking before the copy into NumPy spares the memory of two full images.
    factor = image.width // max_width
    return np.array(image.reduce(factor) if factor > 1 else image)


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
