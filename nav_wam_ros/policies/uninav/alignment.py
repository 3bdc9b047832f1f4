"""Sharp matches: lay the photo over the view as a camera says, and measure what is left over.

Patches match to a few degrees. To tell a step forward from a longer lens takes a few tenths of one.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.core.projection import Pixels, shrink
from nav_wam_ros.policies.encoder import PATCH_DEGREES
from nav_wam_ros.policies.uninav.resection import FOCAL, Matches, localise
from nav_wam_ros.policies.uninav.view import GREY_WIDTH, Photo, View, band_angles, grid_shares

_PIXEL = math.tau / GREY_WIDTH
_WINDOW = 11
_MOST = 250
_LEAST_CELLS = 40
_FLOW_AREA = 0.15**2
"""How far the flow roams, in image coordinates."""


class Alignment(NamedTuple):
    """`matches`, and the `share` of the photo's detail that each stands for."""

    matches: Matches
    share: Array


def _mean(image: Array) -> Array:
    return np.asarray(cv2.blur(image, (_WINDOW, _WINDOW)))


def _detail(grey: Pixels | Array) -> Array:
    """What is left of an image without its light: local contrast, from -1 to 1 or so."""
    levels = np.log(cv2.GaussianBlur(grey.astype(np.float32), (3, 3), 0.7) + np.float32(10))
    detail = levels - cv2.GaussianBlur(levels, (0, 0), 3)
    return np.asarray(detail / np.sqrt(_mean(detail**2) + np.float32(0.012**2)))


def _bytes(detail: Array) -> Pixels:
    return np.asarray((128 + 45 * detail).clip(0, 255).astype(np.uint8))


def _pixels(photo: Photo, view: View, seen: Array) -> Array:
    """Image coordinates (..., 2) as shares of `photo.grey`, from the left and from the top."""
    if photo.frame.panorama:
        config = view.config
        span = np.radians((360, config.rows * PATCH_DEGREES), dtype=seen.dtype)
        return np.asarray((np.radians((180, config.top), dtype=seen.dtype) - seen) / span)
    return np.asarray(
        0.5 - seen / np.array([photo.frame.width, photo.frame.height], seen.dtype) / 2
    )


def _within(shares: Array) -> NDArray[np.bool_]:
    inside = np.abs(shares - 0.5) < 0.5
    return np.asarray(inside[..., 0] & inside[..., 1])


def detail_of(grey: Pixels, rows: int, columns: int) -> Array:
    """How much there is to line up in each patch of an image, from 0 to 1."""
    small = shrink(grey, columns * 16, rows * 16)
    rich = (_mean(_detail(small) ** 2) > 0.7).astype(np.float32)
    return np.asarray(cv2.resize(rich, (columns, rows), interpolation=cv2.INTER_AREA))


def align(photo: Photo, view: View, camera: Array) -> Alignment | None:
    """Matches wherever the two look alike, or None if `camera` sees too little of the view."""
    rows, columns = view.log_distance.shape
    cells = grid_shares(rows, columns).reshape(-1, 2)
    bearing, elevation = band_angles(cells, view.config).T
    rays = np.stack([np.cos(bearing), np.sin(bearing), np.tan(elevation)], axis=-1)
    smooth = cv2.GaussianBlur(view.log_distance, (5, 5), 1.0)
    local = localise(camera[None], rays * np.exp(smooth).reshape(-1, 1)).reshape(rows, columns, 3)
    local = (local / np.linalg.norm(local, axis=-1, keepdims=True)).astype(np.float32)
    log_focal = np.array(camera[FOCAL], np.float32)
    inside = _within(_pixels(photo, view, photo.frame.image(local, log_focal)))
    if inside.sum() < _LEAST_CELLS:
        return None

    # The work is done on the columns that the photo covers, which may cross the seam.
    middle = np.angle(np.exp(1j * bearing[inside.ravel()]).sum())
    reach = np.abs(wrap_angle(bearing[inside.ravel()] - middle)).max() / math.tau * columns
    count = min(2 * round(reach) + 6, columns)
    first = round((0.5 - middle / math.tau) * columns) - count // 2
    size = GREY_WIDTH // columns
    here = view.grey.take(np.arange(count * size) + first * size, axis=1, mode="wrap")
    window = local.take(np.arange(count) + first, axis=1, mode="wrap")
    directions = cv2.resize(window, here.shape[::-1], interpolation=cv2.INTER_LINEAR)
    shares = _pixels(photo, view, photo.frame.image(directions, log_focal))
    covered = _within(shares)
    there = _laid_over(photo, shares, covered)

    flow, likeness, contrast, tensor = _flow(here, there)
    covered &= cv2.erode(((here > 2) & (there > 2) & covered).view(np.uint8), np.ones((7, 7))) > 0
    stride = max(6, math.ceil(math.sqrt(covered.sum() / _MOST / 2)))
    row, column = np.mgrid[3 : len(here) : stride, 3 : here.shape[1] : stride].reshape(2, -1)
    to = (np.stack([column, row], axis=-1) + flow[row, column]).astype(np.float32)
    landed = cv2.remap(covered.view(np.uint8), to[None], None, cv2.INTER_NEAREST)[0] > 0
    kept = covered[row, column] & landed & (contrast[row, column] > 0.6)
    row, column, to = row[kept], column[kept], to[kept]
    alike = likeness[row, column] > 0.55
    if not alike.any():
        return None
    seen = photo.frame.image(cv2.remap(directions, to[None], None, cv2.INTER_LINEAR)[0], log_focal)
    share = _shares(photo, seen)[alike]
    row, column, seen = row[alike], column[alike], seen[alike]

    # Along an edge a match could lie anywhere, and only across it does it count.
    strengths, ways = np.linalg.eigh(tensor[row, column][:, [[0, 1], [1, 2]]])
    spread = ways * _PIXEL * np.minimum(0.16 / np.sqrt(strengths.clip(1e-4)), 10)[:, None]
    where = np.stack([(column + first * size + 0.5) / GREY_WIDTH, (row + 0.5) / len(here)], axis=-1)
    chance = np.interp(likeness[row, column], (0.5, 0.85), (0.0, 1.0))
    blur, area = np.outer((0.003, _FLOW_AREA), np.ones(len(seen)))
    return Alignment(Matches(*view.lift(where, spread), seen, blur, chance, area), share)


def _shares(photo: Photo, seen: Array) -> Array:
    """Each patch of the photo parts its `worth` among the points that were `seen` in it."""
    patch = ((photo.places**2).sum(-1) - 2 * seen @ photo.places.T).argmin(1)
    return np.asarray(photo.worth[patch] / np.bincount(patch)[patch])


def _laid_over(photo: Photo, shares: Array, covered: NDArray[np.bool_]) -> Pixels:
    """The photo sampled at `shares`, first shrunk to the size that it has there."""
    grey = photo.grey
    steps = np.abs(np.diff(shares[::4, :, 0], axis=1))[covered[::4, 1:]]
    scale = float(np.median(steps)) * grey.shape[1] if len(steps) else 1.0
    if scale > 1.3:
        size = tuple(max(round(side / scale * 1.2), 8) for side in grey.shape[::-1])
        grey = np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA))
    places = (shares.clip(0, 1) * grey.shape[::-1] - 0.5).astype(np.float32)
    return np.asarray(cv2.remap(grey, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))


def _flow(here: Pixels, there: Pixels) -> tuple[Array, Array, Array, Array]:
    """For each pixel: the way to its match, their correlation, contrast and structure tensor."""
    first, second = _detail(here), _detail(there)
    tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    tracker.setFinestScale(0)
    tracker.setCoarsestScale(2)
    tracker.setPatchSize(12)
    tracker.setPatchStride(6)
    flow: Array = np.asarray(tracker.calc(_bytes(first), _bytes(second), np.empty(0, np.float32)))
    grid = np.indices(here.shape, np.float32)[::-1].transpose(1, 2, 0)
    second = np.asarray(cv2.remap(second, grid + flow, None, cv2.INTER_LINEAR))
    energies = _mean(first**2) + 0.05, _mean(second**2) + 0.05
    likeness = _mean(first * second) / np.sqrt(energies[0] * energies[1])
    (ax, ay), (bx, by) = (
        [cv2.Sobel(image, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1))]
        for image in (first, second)
    )
    tensor = _mean(np.stack([ax * bx, (ax * by + ay * bx) / 2, ay * by], axis=-1))
    return flow, likeness, np.maximum(*energies), tensor
