"""How long each stage of the world-action model's training runs."""

from dataclasses import dataclass

from nav_wam_ros.core.settings import Settings, setting

_STEPS = (1, 10**7)


@dataclass(frozen=True)
class WorldActionRecipe(Settings):
    """The defaults made the shipped model."""

    seed: int = setting(0, "Seed of the weights, the batches and the DAgger episodes", (0, 10**6))
    round_episodes: int = setting(700, "Unrendered episodes in a round of DAgger", (1, 10**5))
    tokenizer_rounds: int = setting(5, "Rounds that train the tokenizer alone", (1, 100))
    tokenizer_steps: int = setting(1200, "Steps in each", _STEPS)
    flow_rounds: int = setting(3, "Rounds that train the transformer too", (1, 100))
    flow_steps: int = setting(1500, "Steps in each", _STEPS)
    codec_steps: int = setting(1200, "Steps of the video codec", _STEPS)
    video_steps: int = setting(1200, "Steps of the transformer on video and driving", _STEPS)
    wac_steps: int = setting(1000, "Steps of the WAC head", _STEPS)
    wac_pass: float = setting(0.5, "Share of checks that WAC lets pass", (0.0, 1.0))
