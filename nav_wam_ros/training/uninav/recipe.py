"""How long each stage of UniNav's training runs."""

from dataclasses import dataclass

from nav_wam_ros.core.settings import setting
from nav_wam_ros.training.uninav.schedule import WorldActionRecipe

_STEPS = (1, 10**7)


@dataclass(frozen=True)
class UniNavRecipe(WorldActionRecipe):
    """The options of `nav-wam train` for photos. The defaults made the shipped model."""

    scene_from: str = setting("unitrack-edge", "The follower whose scene head is taken over")
    surveys: int = setting(
        1400, "Places that are rendered, in 3 panoramas and 5 photos", (3, 10**6)
    )
    depth_steps: int = setting(1000, "Steps of the depth head", _STEPS)
    layout_steps: int = setting(2000, "Steps of the layout head", _STEPS)
    matching_steps: int = setting(3800, "Steps of the matcher and the judge", _STEPS)
