"""From a strip to frozen patch features.

The strip is encoded once, since the four views are crops of it. Its rows are first spaced evenly in
angle, which reaches further down to the floor for the same number of patches.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.projection import Pixels, Projection, Strip, sample_rows, shrink
from nav_wam_ros.core.settings import Settings, setting
from nav_wam_ros.policies.backbones import Dino, Siglip, upload
from nav_wam_ros.policies.lean_dino import LeanDino, open_dino
from nav_wam_ros.policies.runtime import Runtime

COLUMNS = 36
PATCH_DEGREES = 360 / COLUMNS
ZOOM = 2
"""Searches look so much closer at what is far away."""

_FAR = (20.0, -30.0)
"""The elevations between which people and things too small for the usual patches are."""
_LEAST_WIDTH = 512


@dataclass(frozen=True)
class BandConfig(Settings):
    """The frozen DINO encoder, and the band of the strip that it sees."""

    dino: str = setting("facebook/dinov2-small", "Hub id or folder of the DINO encoder")
    dino_layers: int = setting(10, "How many of its layers run", (1, 64))
    feature_width: int = setting(384, "The size of a patch's features", (1, 8192))
    top: float = setting(40.0, "Elevation of the top of the encoded band (degrees)", (10, 70))
    rows: int = setting(10, "Rows of 10° patches in that band", (2, 14))

    @property
    def far_rows(self) -> range:
        """Which of the band's rows of zoomed patches show what is far away."""
        first, last = (round((self.top - edge) * ZOOM / PATCH_DEGREES) for edge in _FAR)
        return range(max(first, 0), min(last, self.rows * ZOOM))

    def check_views(self, projection: Projection) -> None:
        """Refuse views that do not cover the band, or are coarser than it."""
        band_rows(projection, self.top, self.rows, COLUMNS)
        if projection.width < _LEAST_WIDTH:
            raise NavWamError(
                f"the model needs views of {_LEAST_WIDTH} pixels round, not {projection.width}"
            )


@dataclass(frozen=True)
class EncoderConfig(BandConfig):
    """The same, with SigLIP."""

    siglip: str = setting("google/siglip-base-patch16-224", "Hub id or folder of SigLIP")
    siglip_features: bool = setting(False, "Join SigLIP's features to DINO's on every tick")
    view_size: int = setting(
        0, "Encode four 180° views of this many pixels square, and not the band once", (0, 1024)
    )


def band_rows(projection: Projection, top: float, height: int, width: int) -> Array:
    """Where in a strip of `projection` the rows of a band lie, from 0 (top) to 1.

    The band has square pixels of 360° / `width`, and begins `top` degrees above the horizon.
    """
    bottom = top - height * 360 / width
    covered = [math.degrees(math.atan(slope)) for slope in (projection.bottom, projection.top)]
    if bottom < covered[0] - 0.5 or top > covered[1] + 0.5:
        raise NavWamError(
            f"the model needs elevations from {bottom:.0f}° to {top:.0f}°, "
            f"but the views cover {covered[0]:.0f}° to {covered[1]:.0f}°"
        )
    slopes = np.tan(np.radians(top - (np.arange(height) + 0.5) * 360 / width))
    return (projection.top - slopes) / (projection.top - projection.bottom)


def band(strip: Strip, top: float, height: int, width: int) -> Pixels:
    """The equirectangular band (height, width, 3) of `band_rows`."""
    rows = math.ceil(strip.projection.height * width / strip.projection.width)
    small = shrink(strip.pixels, width, rows)
    return sample_rows(small, band_rows(strip.projection, top, height, width) * rows)


def _views(strip: Strip, top: float, rows: int, side: int) -> Pixels:
    """The band as four overlapping views (4, side, side, 3), in the order of VIEWS."""
    pixels = band(strip, top, round(2 * side * rows / COLUMNS), 2 * side)
    return Strip(shrink(pixels, 2 * side, side), strip.projection).views()


def _ring(views: Tensor, rows: int) -> Tensor:
    """The features (4, H, W, C) of `_views` as (rows, COLUMNS, C). Overlaps are averaged."""
    halves = F.adaptive_avg_pool2d(views.permute(0, 3, 1, 2), (rows, COLUMNS // 2))
    quarter = COLUMNS // 4
    fronts = F.pad(halves, (quarter, quarter))
    turned = [view.roll(-index * quarter, -1) for index, view in enumerate(fronts)]
    return torch.stack(turned).sum(0).permute(1, 2, 0) / 2


class _Tower:
    """A backbone that gives a normalised feature for each patch of a band."""

    def __init__(
        self, features: Callable[[Tensor], Tensor], backbone: Dino | Siglip, runtime: Runtime
    ) -> None:
        self._features, self._patch, self._device = features, backbone.patch, runtime.device
        self._run = backbone.prepared(self._encode)
        # A search is too rare to be worth compiling for.
        self._zoomed = self._encode if runtime.replays else self._run

    def __call__(self, strip: Strip, top: float, rows: int, zoom: int, side: int) -> Tensor:
        patch = self._patch
        if side and zoom == 1:
            images = _views(strip, top, rows, side // patch * patch)
        else:
            images = band(strip, top, rows * patch, COLUMNS * zoom * patch)[None]
        encode = self._run if zoom == 1 else self._zoomed
        features: Tensor = encode(upload(images, self._device), rows)
        return features

    def _encode(self, images: Tensor, rows: int) -> Tensor:
        features = self._features(images)
        features = _ring(features, rows) if len(images) > 1 else features[0]
        return F.layer_norm(features, features.shape[-1:])


class Encoder:
    """DINO, and SigLIP beside it where the config asks. SigLIP loads when first used."""

    def __init__(self, config: EncoderConfig, runtime: Runtime) -> None:
        self._config, self._runtime = config, runtime
        dino = open_dino(config.dino, config.dino_layers, runtime)
        self._towers = [_Tower(dino, dino, runtime)]
        if config.siglip_features:
            self._towers.append(_Tower(self.siglip.patches, self.siglip, runtime))
        alone = runtime.device.type == "cpu" and not (config.siglip_features or config.view_size)
        self.in_parts = dino if alone and isinstance(dino, LeanDino) else None
        """DINO, if it gives all the features, and it pays to encode the band in parts."""

    @cached_property
    def siglip(self) -> Siglip:
        """The SigLIP model."""
        return Siglip(self._config.siglip, self._runtime)

    def __call__(self, strip: Strip) -> Tensor:
        """Features (rows, COLUMNS, C) of patches of 10°."""
        return self._encode(strip, 1, range(self._config.rows))

    def far(self, strip: Strip, shift: float) -> Tensor:
        """The zoomed `far_rows` of `strip`, `rolled` by `shift` so that its seam is elsewhere."""
        return self._encode(strip.rolled(shift), ZOOM, self._config.far_rows)

    def _encode(self, strip: Strip, zoom: int, part: range) -> Tensor:
        top, side = self._config.top - part.start * PATCH_DEGREES / zoom, self._config.view_size
        # The larger goes first, so that a GPU works on it while the other's pixels are prepared.
        parts = [tower(strip, top, len(part), zoom, side) for tower in reversed(self._towers)]
        features = torch.cat(parts[::-1], dim=-1)
        if features.shape[-1] != self._config.feature_width:
            raise NavWamError(
                f"feature_width is {self._config.feature_width}, "
                f"but the encoders give {features.shape[-1]}"
            )
        return features
