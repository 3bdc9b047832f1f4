"""How long each stage of training runs. The defaults made the shipped model."""

from dataclasses import dataclass

from nav_wam_ros.core.settings import Settings, setting

_STEPS = (1, 10**7)


@dataclass(frozen=True)
class Recipe(Settings):
    """The options of `nav-wam train`."""

    seed: int = setting(0, "Seed of the weights, the batches and the DAgger episodes", (0, 10**6))
    dagger_rounds: int = setting(7, "Rounds of driving and learning", (1, 100))
    dagger_episodes: int = setting(200, "Unrendered episodes in a round", (1, 10**5))
    dagger_steps: int = setting(1500, "Steps of the action head in a round", _STEPS)
    scene_steps: int = setting(4000, "Steps of the scene head", _STEPS)
    tracking_steps: int = setting(2500, "Steps of the target head", _STEPS)
    policy_steps: int = setting(1200, "Steps through the language model, with WAC", _STEPS)
    wac_pass: float = setting(0.35, "Share of validation ticks that WAC lets pass", (0.0, 1.0))
