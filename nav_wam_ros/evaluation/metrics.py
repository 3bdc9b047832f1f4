"""Errors of waypoints, in metres, and the likeness of uint8 RGB images."""

import contextlib
import importlib
import math
import sys
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec

import cv2
import numpy as np

from nav_wam_ros.core.geometry import Array, compose, relative, wrap_angle
from nav_wam_ros.core.projection import Pixels

MAX_PSNR = 60.0
"""Equal images score this, not infinity, so that one of them cannot decide a mean."""

_WINDOW, _SIGMA = 11, 1.5


def ate(waypoints: Array, truth: Array) -> float:
    """The RMS of the position errors of waypoints (K, 2 or more), with no alignment."""
    return math.sqrt(np.square(waypoints[:, :2] - truth[:, :2]).sum(axis=1).mean())


def rpe(waypoints: Array, truth: Array) -> float:
    """The same for the K - 1 steps from each waypoint to the next."""
    return ate(np.diff(waypoints, axis=0), np.diff(truth, axis=0))


def constant_velocity(before: Array, now: Array, count: int) -> Array:
    """Waypoints (count, 3) from the pose `now` that repeat the last step, with its turn."""
    step = relative(before, now)
    step[2] = wrap_angle(float(step[2]))
    poses = [step]
    while len(poses) < count:
        poses.append(compose(poses[-1], step))
    return np.array(poses)


def psnr(image: Pixels, truth: Pixels) -> float:
    """The peak signal-to-noise ratio in dB."""
    error = float(np.square(image.astype(np.float32) - truth).mean())
    return min(10 * math.log10(255**2 / error), MAX_PSNR) if error else MAX_PSNR


def ssim(image: Pixels, truth: Pixels) -> float:
    """Wang et al.'s structural similarity with an 11-pixel Gaussian window, over the channels."""

    def mean(values: Array) -> Array:
        edge = _WINDOW // 2
        blurred = cv2.GaussianBlur(values, (_WINDOW, _WINDOW), _SIGMA)
        return np.asarray(blurred[edge:-edge, edge:-edge], np.float64)

    x, y = image / 255.0, truth / 255.0
    mean_x, mean_y = mean(x), mean(y)
    product, squares = mean_x * mean_y, mean_x**2 + mean_y**2
    brightness = (2 * product + 0.01**2) / (squares + 0.01**2)
    structure = (2 * (mean(x * y) - product) + 0.03**2) / (mean(x * x + y * y) - squares + 0.03**2)
    return float((brightness * structure).mean())


@cache
def load_lpips() -> Callable[[Pixels, Pixels], float] | None:
    """LPIPS on AlexNet, or None without the `lpips` package or the weights that it downloads."""
    if find_spec("lpips") is None:
        return None
    try:
        with contextlib.redirect_stdout(sys.stderr):
            lpips = importlib.import_module("lpips")
            network = lpips.LPIPS(net="alex", verbose=False)
    except (ImportError, OSError) as error:
        print(f"LPIPS is left out, as it does not load: {error}", file=sys.stderr)
        return None
    return lambda image, truth: network(lpips.im2tensor(image), lpips.im2tensor(truth)).item()
