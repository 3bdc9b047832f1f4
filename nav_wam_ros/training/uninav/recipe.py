"""How long and how hard UniNav is trained."""

from dataclasses import dataclass

from nav_wam_ros.core.settings import setting
from nav_wam_ros.training.recipe import Recipe, rate, steps, wac_pass

_OWN, _WAN = "the encoding, or of what UniNav adds to Wan", "a pretrained Wan"


@dataclass(frozen=True)
class UniNavRecipe(Recipe):
    """From random weights. The defaults made the shipped model."""

    scene_from: str = setting("unitrack-edge", "The follower whose scene head is taken over")
    surveys: int = setting(
        1400, "Places that are rendered, in 3 panoramas and 5 photos", (3, 10**6)
    )
    depth_steps: int = steps(1000, "the depth head")
    layout_steps: int = steps(2000, "the layout head")
    matching_steps: int = steps(3800, "the matcher and the judge")
    round_episodes: int = setting(700, "Unrendered episodes in a round of DAgger", (1, 10**5))
    tokenizer_rounds: int = setting(5, "Rounds that train the tokenizer alone", (1, 100))
    tokenizer_steps: int = steps(1200, "the tokenizer in a round")
    flow_rounds: int = setting(3, "Rounds that train the transformer too", (1, 100))
    flow_steps: int = steps(1500, "the transformer on driving, in a round")
    codec_steps: int = steps(1200, "the video codec")
    video_steps: int = steps(1200, "the transformer on video and driving")
    wac_steps: int = steps(1000, "the WAC head")
    learning_rate: float = rate(1.5e-3, _OWN)
    wan_learning_rate: float = rate(5e-6, _WAN)
    wac_pass: float = wac_pass(0.5)


@dataclass(frozen=True)
class UniNavTuning(Recipe):
    """From trained weights."""

    replay_episodes: int = setting(400, "Unrendered episodes that are replayed", (1, 10**5))
    flow_steps: int = steps(500, "the transformer on driving, in a round")
    video_steps: int = steps(200, "the transformer on video and driving")
    wac_steps: int = steps(200, "the WAC head")
    learning_rate: float = rate(3e-4, _OWN)
    wan_learning_rate: float = rate(5e-6, _WAN)
    wac_pass: float = wac_pass(0.5)
