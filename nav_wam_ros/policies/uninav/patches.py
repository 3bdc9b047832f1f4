"""Frozen features of the patches of a strip or a photo."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.projection import Pixels, Strip, shrink
from nav_wam_ros.core.settings import setting
from nav_wam_ros.policies.backbones import upload
from nav_wam_ros.policies.encoder import COLUMNS, BandConfig, band
from nav_wam_ros.policies.lean_dino import open_dino
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.scene import CELLS

COLOURS = 3 * CELLS**2


@dataclass(frozen=True)
class PatchConfig(BandConfig):
    """What is encoded."""

    dino_tap: int = setting(5, "An earlier layer, which knows more of texture", (0, 64))
    photo_patches: int = setting(110, "About how many patches a photo is cut into", (12, 2000))

    @property
    def patch_width(self) -> int:
        """A patch has the last layer's features, then the tapped layer's, then its colours."""
        return 2 * self.feature_width + COLOURS


class PatchEncoder:
    """Gives features (rows, columns, `patch_width`)."""

    def __init__(self, config: PatchConfig, runtime: Runtime) -> None:
        self._config = config
        self._dino = open_dino(config.dino, config.dino_layers, runtime, config.dino_tap)
        self._each_tick, self._device = self._dino.prepared(self._layers), runtime.device

    def strip(self, strip: Strip, zoom: int = 1) -> Tensor:
        """The band, in patches of 10° / `zoom`."""
        size, config = self._dino.patch * zoom, self._config
        image = band(strip, config.top, config.rows * size, COLUMNS * size)
        return self._encode(image, self._each_tick if zoom == 1 else self._layers)

    def photo(self, photo: Pixels) -> Tensor:
        """A whole photo of any shape."""
        count, aspect = self._config.photo_patches, photo.shape[1] / photo.shape[0]
        columns, rows = (round(math.sqrt(count * shape)) for shape in (aspect, 1 / aspect))
        image = shrink(photo, columns * self._dino.patch, rows * self._dino.patch)
        return self._encode(image, self._layers)

    def _layers(self, image: Tensor) -> Tensor:
        layers = self._dino(image[None])[0].unflatten(-1, (2, -1))
        return F.layer_norm(layers, layers.shape[-1:])

    def _encode(self, image: Pixels, run: Callable[[Tensor], Tensor]) -> Tensor:
        layers = run(upload(image, self._device))
        rows, columns, _, width = layers.shape
        if width != self._config.feature_width:
            raise NavWamError(
                f"feature_width is {self._config.feature_width}, but the encoder gives {width}"
            )
        cells = cv2.resize(image, (columns * CELLS, rows * CELLS), interpolation=cv2.INTER_AREA)
        # Logarithms turn exposure and white balance into offsets.
        levels = torch.from_numpy(np.log((cells + np.float32(12)) / 100)).to(layers)
        colours = F.pixel_unshuffle(levels.permute(2, 0, 1), CELLS).permute(1, 2, 0)
        return torch.cat([layers.flatten(2), colours], dim=-1)
