"""The simulator's labels of a clip, at the size of the scene head's output."""

import numpy as np

from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.data.dataset import Clip
from nav_wam_ros.policies.encoder import BandConfig, band_rows
from nav_wam_ros.policies.rays import RAYS
from nav_wam_ros.policies.scene import CELLS
from nav_wam_ros.sim.world import FIRST_PERSON


def band_labels(clip: Clip, config: BandConfig) -> Pixels:
    """The labels (T, H, W) of the encoded band, at twice the cells' size."""
    _, height, width = clip.labels.shape
    rows = band_rows(clip.projection, config.top, 2 * CELLS * config.rows, 2 * RAYS) * height
    columns = (np.arange(2 * RAYS) + 0.5) * width / (2 * RAYS)
    band: Pixels = clip.labels.take(rows.astype(int), 1, mode="clip")
    return band[..., columns.astype(int)]


def shows(labels: Pixels, person: int) -> bool:
    """Whether one frame's `labels` have enough of `person` to tell where they are."""
    return int(np.count_nonzero(labels == FIRST_PERSON + person)) >= 8
