"""Simulated clips at the height of the user's camera, which recordings have no labels for.

Distances are judged from that height, so a scene head that never saw it misjudges them.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nav_wam_ros.data.dataset import open_for_writing
from nav_wam_ros.sim.rehearsal import TRAINED_HEIGHTS
from nav_wam_ros.training.catalogue import Entry, list_clips
from nav_wam_ros.training.recipe import FollowerTuning
from nav_wam_ros.training.trainer import Trainer

_FIRST_EPISODE = 5 * 10**6
_NEAR = 0.9
"""Metres. Someone this near is partly out of view, and that is when their distance matters most."""


def render_at_new_heights(
    heights: Sequence[float], recipe: FollowerTuning, assets: Path | None, trainer: Trainer
) -> list[Entry]:
    """Clips for those `heights` that training from scratch never has, if any.

    One episode in four has a usual height, so that those are not forgotten.
    """
    low, high = TRAINED_HEIGHTS
    heights = [height for height in heights if not low <= height <= high]
    if not (heights and recipe.rendered_episodes):
        return []
    # Imported here, as all other tuning needs no renderer.
    from nav_wam_ros.data.simulate import record_episode

    folder = trainer.work / "rendered"

    def render(index: int) -> None:
        rng = np.random.default_rng(index)
        height = float(np.clip(rng.choice(heights) * rng.uniform(0.9, 1.1), 0.2, 2.0))
        episode = (recipe.seed + 1) * 10**7 + _FIRST_EPISODE + index
        kinds = ({"camera_height": height}, {"camera_height": height, "gap": _NEAR})
        record_episode(folder, assets, episode, **(*kinds, kinds[0], {})[index % 4])

    if trainer.team.leads:
        open_for_writing(folder, {})
    trainer.team.meet()
    trainer.team.share("rendering", range(recipe.rendered_episodes), render)
    return list_clips([folder])
