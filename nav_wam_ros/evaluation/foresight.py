"""Foresight against the views that really came, beside guesses that need no network."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.core.reproject import cut
from nav_wam_ros.evaluation.metrics import load_lpips, psnr, ssim

BLURS = (0.0, 0.01, 0.02, 0.04, 0.08, 0.16)
"""The sigmas that the baselines try, as shares of the width."""

Likeness = dict[str, float | None]
"""Mean `psnr`, `ssim` and `lpips`; for a blurred baseline, also its best `sigma`."""


def forward_views(panoramas: Sequence[Pixels], like: Pixels) -> list[Pixels]:
    """The 90 degrees ahead in each panorama, at the size of the frames `like` (K, H, W, 3)."""
    return [cut(panorama, 0.0, _lens(like)) for panorama in panoramas]


def _lens(frames: Pixels) -> Pinhole:
    return Pinhole(frames.shape[2], frames.shape[1], math.pi / 2)


def score_foresight(frames: Pixels, truths: Sequence[Pixels], now: Pixels, yaws: Array) -> Array:
    """PSNR, SSIM and LPIPS (or NaN), as (1 + 2 x len(BLURS), 3), for one sample.

    The rows are `frames`, then the view ahead in the panorama `now` at each blur, then the views
    of that panorama along the planned `yaws` at each blur.
    """
    lens, lpips = _lens(frames), load_lpips()
    guesses = [list(frames)]
    for views in (
        [cut(now, 0.0, lens)] * len(yaws),
        [cut(now, yaw, lens) for yaw in yaws.tolist()],
    ):
        guesses += [[_blurred(view, blur) for view in views] for blur in BLURS]
    scores = [
        [
            (psnr(view, truth), ssim(view, truth), lpips(view, truth) if lpips else math.nan)
            for view, truth in zip(guess, truths, strict=True)
        ]
        for guess in guesses
    ]
    return np.asarray(np.mean(scores, axis=1))


def _blurred(view: Pixels, share: float) -> Pixels:
    return np.asarray(cv2.GaussianBlur(view, (0, 0), share * view.shape[1])) if share else view


def summarise(samples: Sequence[Array]) -> dict[str, Likeness]:
    """The means of `score_foresight`, by name. A blurred baseline has the blur of best PSNR."""
    means = np.mean(samples, axis=0)
    summary = {"foresight": _named(means[0])}
    names = (("repeated", "blurred"), ("turned", "turned_and_blurred"))
    for (sharp, blurred), rows in zip(names, np.split(means[1:], 2), strict=True):
        best = 1 + int(rows[1:, 0].argmax())
        summary |= {sharp: _named(rows[0]), blurred: _named(rows[best]) | {"sigma": BLURS[best]}}
    return summary


def _named(scores: Array) -> Likeness:
    pairs = zip(("psnr", "ssim", "lpips"), scores.tolist(), strict=True)
    return {name: None if math.isnan(value) else value for name, value in pairs}


def draw_comparison(truths: Sequence[Pixels], frames: Pixels) -> Pixels:
    """The true views in a row, above the foreseen ones."""
    rows = [
        np.hstack([np.pad(view, ((1, 1), (1, 1), (0, 0))) for view in views])
        for views in (truths, list(frames))
    ]
    scale = math.ceil(192 / frames.shape[2])
    return np.asarray(cv2.resize(np.vstack(rows), None, None, scale, scale, cv2.INTER_CUBIC))
