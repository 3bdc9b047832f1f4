"""The sizes and switches of the world-action model. The defaults are the `edge` profile."""

from dataclasses import dataclass

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import HORIZONS, WAYPOINTS
from nav_wam_ros.core.settings import Settings, setting

FRAME_MULTIPLE = 32
"""Pixels on a side of one video token in the `edge` codec; two tokens in Wan's."""


@dataclass(frozen=True)
class WorldActionConfig(Settings):
    """Everything that the world-action model needs beside its weights."""

    variant: str = setting("fast", "Whether plans ignore video tokens", choices=("fast", "full"))
    wan: str = setting("", "Hub id or folder of Wan, whose VAE then codes every frame")
    geometry: str = setting("", "Hub id or folder of Depth Anything 3, for the camera tokens")
    camera_width: int = setting(3, "Their width: twice that model's, or 3 for poses", (3, 8192))
    history: int = setting(3, "Frames that it is shown, the present one included", (2, 16))
    waypoints: int = setting(6, "Waypoints in a chunk, one a tick", (HORIZONS + 1, WAYPOINTS))
    waypoint_scale: float = setting(1.0, "Metres in one unit of the normalised chunk", (0.01, 10))
    sampling_steps: int = setting(2, "Euler steps from noise to a plan", (1, 50))
    temperature: float = setting(0.0, "Scale of the noise that sampling starts from", (0.0, 1.0))

    wan_layers: int = setting(3, "Blocks of the transformer", (1, 64))
    wan_heads: int = setting(4, "Its attention heads", (1, 64))
    wan_head_width: int = setting(16, "The width of each", (6, 256))
    wan_ffn_width: int = setting(128, "Width of its feed-forward layers", (8, 32768))
    wan_text_width: int = setting(8, "Width of its constant text embedding", (1, 8192))
    wan_time_width: int = setting(32, "Width of its embedding of the noise level", (2, 1024))
    registers: int = setting(2, "Register tokens; the first says whether it has arrived", (1, 64))

    control_width: int = setting(64, "Width of the convolutions over ranges", (8, 2048))
    state_width: int = setting(256, "Width of the state that they are gathered into", (8, 4096))

    frame_width: int = setting(128, "Width of a foreseen frame (pixels)", (32, 1024))
    frame_height: int = setting(96, "Its height", (32, 1024))
    latent_channels: int = setting(4, "Channels of the video latents", (1, 64))
    codec_width: int = setting(32, "Width of the codec's convolutions", (4, 512))

    wac_width: int = setting(64, "Width of WAC's transformer", (8, 2048))
    wac_layers: int = setting(2, "Its layers", (1, 24))
    wac_thresholds: tuple[float, ...] = (0.0,) * HORIZONS

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "wac_thresholds", tuple(self.wac_thresholds))
        if len(self.wac_thresholds) != HORIZONS:
            raise NavWamError(f"wac_thresholds needs {HORIZONS} values: {self.wac_thresholds}")
        if bool(self.geometry) != (self.camera_width > 3) or (self.geometry and not self.wan):
            raise NavWamError("geometry needs wan, and goes with a camera_width above 3")
        for name, multiple in (
            ("wac_width", 4),
            ("wan_head_width", 2),
            ("wan_time_width", 2),
            ("frame_width", FRAME_MULTIPLE),
            ("frame_height", FRAME_MULTIPLE),
        ):
            if (value := getattr(self, name)) % multiple:
                raise NavWamError(f"{name} must be a multiple of {multiple}, not {value}")

    @property
    def token_width(self) -> int:
        """The width of the transformer."""
        return self.wan_heads * self.wan_head_width
