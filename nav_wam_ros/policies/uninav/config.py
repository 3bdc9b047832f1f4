"""The sizes and switches of UniNav. The defaults are the `edge` profile."""

from dataclasses import dataclass

from nav_wam_ros.core.settings import setting
from nav_wam_ros.policies.uninav.eye import EyeConfig
from nav_wam_ros.policies.uninav.world_action.config import WorldActionConfig


@dataclass(frozen=True)
class UniNavConfig(EyeConfig, WorldActionConfig):
    """Everything that a checkpoint holds beside its weights."""

    least_familiarity: float = setting(0.75, "Below this logit a photo is refused", (-20, 20))
    least_support: float = setting(0.06, "Share of patches that must match a pose", (0, 1))
    least_overlay: float = setting(0.38, "Share of detail that must line up to arrive", (0, 1))
    search_metres: float = setting(20.0, "How far to drive in search of a photo", (0, 100))
