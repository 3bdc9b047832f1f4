"""The simulator's labels of a clip, at the size of the scene head's output."""

import numpy as np

from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.data.dataset import Clip
from nav_wam_ros.policies.encoder import BandConfig, band_rows
from nav_wam_ros.policies.rays import RAYS
from nav_wam_ros.policies.scene import CELLS
from nav_wam_ros.sim.directions import NAMES
from nav_wam_ros.sim.world import FIRST_PERSON, FIRST_THING

KINDS = tuple(NAMES)
UPPER, LOWER, FIRST_KIND = 1, 2, 3

_GARMENT_HEIGHTS = {UPPER: (1.0, 1.42), LOWER: (0.45, 0.85)}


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


def band_classes(clip: Clip, labels: Pixels, config: BandConfig) -> Pixels:
    """What each pixel of `labels` is: 0, UPPER or LOWER for clothes, or FIRST_KIND + a kind."""
    table = np.zeros(256, np.uint8)
    for thing in clip.things:
        table[FIRST_THING + thing.number] = FIRST_KIND + KINDS.index(thing.kind)
    classes: Pixels = table[labels]
    slopes = np.tan(np.radians(config.top - (np.arange(labels.shape[1]) + 0.5) * 180 / RAYS))
    for person, distances in enumerate(clip.people[..., 1].T):
        heights = (clip.task.camera_height + distances[:, None] * slopes)[..., None]
        for value, (low, high) in _GARMENT_HEIGHTS.items():
            classes[(labels == FIRST_PERSON + person) & (low < heights) & (heights < high)] = value
    return classes
