"""How the camera is mounted, and what its frames are."""

from dataclasses import dataclass

from nav_wam_ros.core.settings import Settings, setting

_TURN = (-180.0, 180.0)


@dataclass(frozen=True)
class CameraSettings(Settings):
    """They apply to every source but the simulator. `camera_height` is the executor's."""

    camera_yaw: float = setting(
        0.0, "Where the camera's front points, left of the robot's (degrees)", (-360.0, 360.0)
    )
    upside_down: bool = setting(False, "The camera's picture is upside down")
    body_mask: str = setting("", "A 2:1 image, black where the camera sees the robot itself")
    fisheye: bool = setting(False, "The topic or recording holds dual fisheye frames")
    calibration: str = setting("", "A file with the lenses' factory string, if the SDK gives none")
    front_lens: str = setting(
        "right", "The half of a dual fisheye that looks ahead", choices=("right", "left")
    )
    left_lens_turn: float = setting(0.0, "The left half arrives turned clockwise (degrees)", _TURN)
    right_lens_turn: float = setting(0.0, "The same for the right half", _TURN)


@dataclass(frozen=True)
class X4Settings(Settings):
    """How far an X4's pictures trail the robot."""

    camera_delay: float = setting(0.1, "From exposure to arrival over USB (s)", (0.0, 0.4))
    heading_lag: float = setting(
        0.15, "Time constant of the webcam stabiliser's turning (s); 0 for none", (0.0, 2.0)
    )
    heading_slack: float = setting(
        5.0, "The last degrees of a turn, which it makes up slowly", (0.0, 30.0)
    )
    heading_creep: float = setting(1.7, "Time constant of those (s)", (0.1, 30.0))
