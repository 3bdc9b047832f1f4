"""Frozen features of clips, encoded once and kept in the user's cache."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from nav_wam_ros.core.files import cache_folder, replacing
from nav_wam_ros.data.dataset import Clip, read_clip
from nav_wam_ros.policies.encoder import Encoder, EncoderConfig, band_rows
from nav_wam_ros.policies.rays import RAYS
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.scene import CELLS
from nav_wam_ros.sim.world import FIRST_PERSON

_ENCODING_VERSION = 1
"""Raise this when a change to the encoder changes its features."""


@dataclass(frozen=True)
class Encoded:
    """A clip, the file of its features, and its `labels` (T, H, W) at twice the cells' size."""

    clip: Clip
    file: Path
    labels: NDArray[np.uint8]

    def features(self, frames: int | slice = slice(None)) -> Tensor:
        """The features of `frames`, read from disk."""
        return torch.from_numpy(np.array(np.load(self.file, mmap_mode="r")[frames])).float()

    def sees(self, frame: int, person: int) -> bool:
        """Whether enough of `person` shows to tell where they are."""
        return int(np.count_nonzero(self.labels[frame] == FIRST_PERSON + person)) >= 8


class FeatureCache:
    """Entries are named by what they were made from, so none can be stale."""

    def __init__(self, config: EncoderConfig, runtime: Runtime) -> None:
        self._config, self._runtime = config, runtime
        siglip = config.siglip if config.siglip_features else None
        recipe = (
            _ENCODING_VERSION,
            config.dino,
            config.dino_layers,
            siglip,
            config.top,
            config.rows,
        )
        self._recipe = repr(recipe).encode()

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self._config, self._runtime)

    def load(self, path: Path) -> Encoded:
        """The clip at `path`, encoded now if it was not before."""
        clip = read_clip(path)
        digest = hashlib.sha256(b"".join((self._recipe, *clip.frames))).hexdigest()
        file = cache_folder("features") / f"{digest}.npy"
        if not file.exists():
            frames = [self._encoder(clip.strip(index)) for index in range(len(clip.frames))]
            with replacing(file) as temporary:
                np.save(temporary, torch.stack(frames).half().cpu().numpy())

        _, height, width = clip.labels.shape
        config = self._config
        rows = band_rows(clip.projection, config.top, 2 * CELLS * config.rows, 2 * RAYS) * height
        columns = (np.arange(2 * RAYS) + 0.5) * width / (2 * RAYS)
        labels = clip.labels.take(rows.astype(int), 1, mode="clip").take(columns.astype(int), 2)
        return Encoded(clip, file, labels)
