"""How long and how hard the follower is trained, and the options that all training has."""

from dataclasses import dataclass

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.settings import Settings, setting

_RATES = (0.0, 1.0)


def steps(default: int, of: str) -> int:
    """A setting that counts steps of training."""
    return setting(default, f"Steps of {of}", (1, 10**7))


def rate(default: float, of: str) -> float:
    """A setting for a peak learning rate."""
    return setting(default, f"Peak learning rate of {of}", _RATES)


def micro_batch(default: int) -> int:
    """The setting for the size of one pass."""
    return setting(default, "Samples in one pass of the language model or of Wan", (1, 1024))


def wac_pass(default: float) -> float:
    """The setting that WAC's thresholds are calibrated to."""
    return setting(default, "Share of held-out checks that WAC lets pass", (0.0, 1.0))


@dataclass(frozen=True)
class Recipe(Settings):
    """What every kind of training has."""

    seed: int = setting(0, "Seed of the weights, the batches and the DAgger episodes", (0, 10**6))
    micro_batch: int = micro_batch(4)
    batch_size: int = setting(
        0, "Samples in a step of each process: a multiple of micro_batch, or 0 for one", (0, 10**5)
    )
    epochs: float = setting(
        0.0, "Above 0, sets the steps through the language model or Wan", (0.0, 1000.0)
    )
    precision: str = setting(
        "auto", "Of the large networks: auto, bf16 or fp32", choices=("auto", "bf16", "fp32")
    )
    checkpointing: bool = setting(False, "Save memory in them by computing activations twice")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.batch_size % self.micro_batch:
            raise NavWamError(
                f"batch_size must be a multiple of micro_batch ({self.micro_batch}), "
                f"not {self.batch_size}: change either"
            )

    @property
    def passes(self) -> int:
        """How many passes each process accumulates in a step."""
        return self.batch_size // self.micro_batch or 1


@dataclass(frozen=True)
class FollowerRecipe(Recipe):
    """From random weights. The defaults made the shipped model."""

    micro_batch: int = micro_batch(3)
    dagger_rounds: int = setting(8, "Rounds of driving and learning", (1, 100))
    dagger_episodes: int = setting(280, "Unrendered episodes in a round", (1, 10**5))
    dagger_steps: int = steps(2200, "the action head in a round")
    scene_steps: int = steps(5000, "the scene head")
    tracking_steps: int = steps(4000, "the target head")
    recogniser_steps: int = steps(5600, "the recogniser, with a new line-up for every sixteen")
    landmark_steps: int = steps(6000, "each part of the landmark head")
    reading_steps: int = steps(3000, "the reader, which gets four sentences for each")
    policy_steps: int = steps(1600, "the whole policy, through the language model")
    learning_rate: float = rate(1e-3, "the encoding, or of what UniNav adds to Wan")
    action_learning_rate: float = rate(4e-4, "the action head, in those steps")
    wac_learning_rate: float = rate(2e-3, "WAC")
    wac_pass: float = wac_pass(0.75)


@dataclass(frozen=True)
class FollowerTuning(Recipe):
    """From trained weights."""

    micro_batch: int = micro_batch(6)
    replay_episodes: int = setting(150, "Unrendered episodes that are replayed", (1, 10**5))
    rendered_episodes: int = setting(
        40, "Episodes that are rendered for a camera lower or higher than it knows", (0, 10**5)
    )
    scene_steps: int = steps(500, "the scene head")
    tracking_steps: int = steps(300, "the target head")
    policy_steps: int = steps(400, "the whole policy, through the language model")
    learning_rate: float = rate(3e-4, "the encoding, or of what UniNav adds to Wan")
    action_learning_rate: float = rate(3e-4, "the action head, in those steps")
    wac_learning_rate: float = rate(1e-3, "WAC")
    wac_pass: float = wac_pass(0.75)
