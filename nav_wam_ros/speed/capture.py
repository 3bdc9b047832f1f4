"""From an X4's frame to four views: our time and aliasing, beside the usual way's."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import py360convert

from nav_wam_ros.camera.images import decode_jpeg, decode_panorama, encode_jpeg, read_panorama
from nav_wam_ros.camera.settings import CameraSettings
from nav_wam_ros.camera.viewfinder import LIVE, Viewfinder
from nav_wam_ros.core.projection import Pixels, Projection
from nav_wam_ros.speed.timing import Row, Stopwatch, row

_WIDTH, _HEIGHT, _VIEW = 2880, 1440, 384
_SQUARE_VIEWS = Projection(2 * _VIEW, math.pi / 2, -math.pi / 2)
_FRAME_BYTES = 216_000
"""The size of a frame in webcam mode."""

_FINE_PERIODS = (2.25, 2.5, 3.0, 3.75)
"""In pixels of the frame: too fine for the middle of any of the views."""

Convert = Callable[[bytes], Pixels]


def time_capture(image: Path | None, repeats: int) -> list[Row]:
    """The views at 384 px, and at the size that the capture node sends.

    `aliasing` is the share of the contrast of too fine stripes that is left in the views.
    """
    pixels = cv2.resize(read_panorama(image, _WIDTH), (_WIDTH, _HEIGHT)) if image else _scene()
    frame = _as_the_camera_sends(np.asarray(pixels))
    usual, usual_fisheye = _perspectives, partial(_perspectives, maps=_equidistant_maps())
    rows = []
    for suffix, projection in (("", _SQUARE_VIEWS), ("_live", LIVE)):
        for name, baseline in (("capture", usual), ("fisheye", usual_fisheye)):
            viewfinder = Viewfinder(CameraSettings(fisheye=name == "fisheye"), projection)
            pair = partial(_views, viewfinder), baseline
            left = dict(zip(("aliasing", "baseline_aliasing"), map(_aliasing, pair), strict=True))
            watch = Stopwatch()
            for _ in range(repeats):
                for side, convert in zip(("ours", "usual"), pair, strict=True):
                    with watch.lap(side):
                        convert(frame)
            rows.append(row(name + suffix, *watch.seconds.values(), **left))
    return rows


def _views(viewfinder: Viewfinder, frame: bytes) -> Pixels:
    return viewfinder(decode_panorama(frame, viewfinder.projection.width)).views()


def _perspectives(frame: bytes, maps: tuple[Pixels, Pixels] | None = None) -> Pixels:
    """A full decode, for a dual fisheye a full panorama through stored maps, and py360convert."""
    pixels = decode_jpeg(frame)
    panorama = np.asarray(cv2.remap(pixels, *maps, cv2.INTER_LINEAR)) if maps else pixels
    return np.stack(
        [py360convert.e2p(panorama, 90, turn, 0, (_VIEW, _VIEW)) for turn in (0, -90, 180, 90)]
    )


def _equidistant_maps() -> tuple[Pixels, Pixels]:
    bearing, elevation = np.meshgrid(
        np.linspace(math.pi, -math.pi, _WIDTH), np.linspace(math.pi / 2, -math.pi / 2, _HEIGHT)
    )
    ahead, left = np.cos(elevation) * (np.cos(bearing), np.sin(bearing))
    way = np.exp(1j * np.arctan2(-np.sin(elevation), -left * np.sign(ahead)))
    place = way * np.arccos(np.abs(ahead)) / math.pi * 0.94 * _HEIGHT + (1 + 1j) * _HEIGHT / 2
    x, y = (place.real + _HEIGHT * (ahead > 0)).astype(np.float32), place.imag.astype(np.float32)
    return x, y


def _aliasing(convert: Convert) -> float:
    """Over upright and level stripes, in the middle ninth of each view."""
    left = []
    for period in _FINE_PERIODS:
        for steps in np.indices((_HEIGHT, _WIDTH), sparse=True):
            stripes = (128 + 100 * np.sin(math.tau * steps / period)).astype(np.uint8)
            frame = np.broadcast_to(stripes[..., None], (_HEIGHT, _WIDTH, 3)).copy()
            views = convert(encode_jpeg(frame, 98))
            _, rows, columns, _ = views.shape
            middle = views[:, rows // 3 : -rows // 3, columns // 3 : -columns // 3]
            left.append(middle.std() / stripes.std())
    return float(np.mean(left))


def _scene() -> Pixels:
    """Noise with the spectrum of photographs: as much contrast in each octave as in the next."""
    rng, total = np.random.default_rng(0), np.full((_HEIGHT, _WIDTH, 3), 128, np.float32)
    for cell in (2, 4, 8, 16, 32, 64, 128, 256):
        noise = rng.normal(0, 10, (_HEIGHT // cell, _WIDTH // cell, 1)) * np.ones(3)
        noise += rng.normal(0, cell / 16, noise.shape)
        total += cv2.resize(noise.astype(np.float32), (_WIDTH, _HEIGHT))
    return total.clip(0, 255).astype(np.uint8)


def _as_the_camera_sends(pixels: Pixels) -> bytes:
    frames = (encode_jpeg(pixels, quality) for quality in range(5, 100, 2))
    return min(frames, key=lambda frame: abs(len(frame) - _FRAME_BYTES))
