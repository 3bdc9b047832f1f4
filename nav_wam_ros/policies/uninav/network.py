"""All of UniNav's trained weights."""

from typing import ClassVar

from torch import nn

from nav_wam_ros.policies.locate import Family
from nav_wam_ros.policies.uninav.config import UniNavConfig
from nav_wam_ros.policies.uninav.eye import EyeHeads
from nav_wam_ros.policies.uninav.world_action.network import WorldAction


class UniNavNetwork(nn.Module):
    """The heads that perceive, and the world-action model that drives."""

    family: ClassVar[Family] = "uninav"

    def __init__(self, config: UniNavConfig) -> None:
        super().__init__()
        self.config = config
        self.eye = EyeHeads(config)
        self.world_action = WorldAction(config)
