"""All the trained parts of UniTrackPLA. The frozen backbones are not among them."""

import math
from functools import partial
from typing import ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nav_wam_ros.core.plan import WAYPOINTS
from nav_wam_ros.core.projection import Strip
from nav_wam_ros.policies.layers import bearings
from nav_wam_ros.policies.locate import Family
from nav_wam_ros.policies.scene import Scene, SceneHead
from nav_wam_ros.policies.unitrack.appearance import Sight
from nav_wam_ros.policies.unitrack.clothes import GarmentProbe
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.control import ActionHead, Situation
from nav_wam_ros.policies.unitrack.landmarks import LandmarkHead, Survey
from nav_wam_ros.policies.unitrack.panoramic import PanoramicEncoding
from nav_wam_ros.policies.unitrack.reader import Reader
from nav_wam_ros.policies.unitrack.recogniser import Recogniser
from nav_wam_ros.policies.unitrack.tracker import TargetHead
from nav_wam_ros.policies.wac import Wac

_SECTORS, _RINGS = 24, 12


class UniTrackNetwork(nn.Module):
    """The heads, the encoding and WAC, with the config that sized them."""

    family: ClassVar[Family] = "unitrack"

    def __init__(self, config: UniTrackConfig) -> None:
        super().__init__()
        self.config = config
        self.scene = SceneHead(config.feature_width, config.rows, config.scene_width)
        self.garments = GarmentProbe(config.feature_width)
        self.recogniser = Recogniser()
        self.target = TargetHead(config.target_width)
        if config.directions:
            self.reader = Reader(config.language_width)
            self.landmarks = LandmarkHead(config.feature_width, config.rows)
        self.encoding = PanoramicEncoding(config)
        self.action = ActionHead(
            config.control_width, config.state_width, config.language_width, config.grounding_input
        )
        state = config.feature_width if config.wac_state == "mean" else 2 * _SECTORS + _RINGS
        self.wac = Wac(config.state_width, state, config.wac_width, config.wac_layers, WAYPOINTS)

    def sight(self, strip: Strip, features: Tensor, scene: Scene, camera_height: float) -> Sight:
        """What finding a person needs of one frame, whose `scene` is a batch of one."""
        garments = self.garments(features[None])[0]
        look = partial(self.recogniser.at, strip, camera_height=camera_height)
        return Sight.of(strip, self.config.top, camera_height, features, scene, garments, look)

    def survey(self, strip: Strip, features: Tensor, scene: Scene, camera_height: float) -> Survey:
        """The same for finding a landmark."""
        kinds = self.landmarks.kinds_in(features[None])
        return Survey.of(strip, self.config, features, kinds, scene, camera_height)

    def visual_state(self, situation: Situation, pooled: Tensor | None) -> Tensor:
        """WAC's unit state (B, Z). Only the paper's `mean` state needs the `pooled` frames.

        The `azimuth` state has the nearness of things in each sector, and the person's bearing and
        distance as bumps, so that it moves when the robot turns or the person does.
        """
        if self.config.wac_state == "mean":
            assert pooled is not None
            return F.normalize(pooled[..., : self.config.feature_width].mean((1, 2)), dim=-1)
        nearest = torch.minimum(situation.ranges, situation.people).clamp(min=0.4)
        x, y = situation.target.unbind(-1)
        off = bearings(_SECTORS, x) - torch.atan2(y, x)[:, None]
        rings = torch.linspace(math.log(0.6), math.log(5.0), _RINGS, device=x.device)
        gap = situation.target.norm(dim=-1).clamp(min=0.5).log()[:, None] - rings
        parts = [
            F.adaptive_avg_pool1d(nearest**-2, _SECTORS),
            (14 * (off.cos() - 1)).exp(),
            (-((gap / 0.3) ** 2)).exp(),
        ]
        return torch.cat([F.normalize(part, dim=-1) for part in parts], dim=-1) / math.sqrt(3)
