"""The sizes and switches of UniTrackPLA. The defaults are the `edge` profile."""

from dataclasses import dataclass

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import HORIZONS, TICK
from nav_wam_ros.core.settings import setting
from nav_wam_ros.policies.encoder import EncoderConfig


@dataclass(frozen=True)
class UniTrackConfig(EncoderConfig):
    """Everything that a checkpoint holds beside its weights."""

    language: str = setting("HuggingFaceTB/SmolLM2-135M-Instruct", "The language model")
    language_layers: int = setting(6, "How many of its layers run", (1, 128))
    language_width: int = setting(576, "The size of its embeddings", (1, 16384))

    history: int = setting(3, "Past frames that the language model reads", (0, 31))
    view_tokens: int = setting(2, "Rows and columns of tokens for each present view", (2, 8))
    projector_width: int = setting(256, "Width of the projector's hidden layer", (8, 16384))
    azimuth_embedding: bool = setting(True, "Add each view's direction to its tokens")
    grounding_input: bool = setting(True, "Show the policy where the person or landmark is")
    time_embedding: bool = setting(True, "Start each frame with a token for its age and type")

    scene_width: int = setting(160, "Width of the range and distance head", (8, 2048))
    target_width: int = setting(64, "Width of the target head", (8, 2048))
    control_width: int = setting(64, "Width of the action head's convolutions", (8, 2048))
    state_width: int = setting(256, "Width of the action head's MLP", (8, 4096))
    waypoint_scale: float = setting(1.0, "Metres in one unit of the normalised chunk", (0.01, 10))
    waypoint_spacing: float = setting(TICK, "Seconds between waypoints", (TICK, TICK))

    directions: bool = setting(True, "It has learned to obey directions")

    match_threshold: float = setting(0.024, "The least score of a described person", (-1, 1))
    distance_margin: float = setting(0.15, "Metres added to the distance, to brake in", (0, 1))
    patience: int = setting(14, "Ticks that a hidden person is pursued for", (0, 35))

    wac_state: str = setting("azimuth", "WAC's visual state", choices=("azimuth", "mean"))
    wac_width: int = setting(64, "Width of WAC's transformer", (8, 2048))
    wac_layers: int = setting(2, "Its layers", (1, 24))
    wac_thresholds: tuple[float, ...] = (0.0,) * HORIZONS

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "wac_thresholds", tuple(self.wac_thresholds))
        if len(self.wac_thresholds) != HORIZONS:
            raise NavWamError(f"wac_thresholds needs {HORIZONS} values: {self.wac_thresholds}")
        if self.view_tokens % 2:
            raise NavWamError(f"view_tokens must be even, not {self.view_tokens}")
        if self.wac_width % 4:
            raise NavWamError(f"wac_width must be a multiple of 4, not {self.wac_width}")
