"""What the executor says about itself: its state, why it stands, and how a goal ended."""

from dataclasses import dataclass
from enum import Enum, IntEnum

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import AnyTask, PhotoTask


class State(Enum):
    """A goal is STARTING until the policy's first answer, then DRIVING or STOPPED."""

    IDLE = "idle"
    STARTING = "starting"
    DRIVING = "driving"
    STOPPED = "stopped"


class Reason(IntEnum):
    """Why the robot stands or a goal ended. The values are the actions' error codes.

    PERSON_TOO_NEAR and SEARCHING, which is the wait for a search's answer, never end a goal.
    """

    NONE = 0
    INVALID_GOAL = 1
    CANCELLED = 2
    PREEMPTED = 3
    EMERGENCY_STOP = 4
    SHUTDOWN = 5
    SOURCE_ENDED = 6
    SECOND_SERVER = 7
    TIMEOUT = 8
    MANUAL_DRIVING = 9
    CAMERA_STALE = 10
    ODOMETRY_STALE = 11
    CAMERA_FROZEN = 12
    CAMERA_JUNK = 13
    ODOMETRY_JUMP = 14
    CLOCK_FROZEN = 15
    SCAN_STALE = 16
    WRONG_COMMAND_TYPE = 17
    INFERENCE_UNAVAILABLE = 20
    INFERENCE_FAILED = 21
    PLAN_LATE = 22
    PLAN_INVALID = 23
    INFERENCE_MISMATCH = 24
    PERSON_NOT_FOUND = 30
    PERSON_LOST = 31
    PERSON_TOO_NEAR = 32
    SEARCHING = 33
    PERSON_AMBIGUOUS = 34
    GOAL_NOT_FOUND = 40
    GOAL_LOST = 41
    LANDMARK_NOT_FOUND = 42
    DEADMAN_RELEASED = 50
    OBSTACLE = 51
    NO_PROGRESS = 52
    ENDLESS_TURNING = 53

    @property
    def text(self) -> str:
        """The reason in words."""
        return _TEXTS[self]


_TEXTS = {
    Reason.NONE: "",
    Reason.INVALID_GOAL: "the goal is not valid",
    Reason.CANCELLED: "the goal was cancelled",
    Reason.PREEMPTED: "a new goal took over",
    Reason.EMERGENCY_STOP: "the emergency stop is pressed",
    Reason.SHUTDOWN: "the executor is shutting down",
    Reason.SOURCE_ENDED: "the source has ended",
    Reason.SECOND_SERVER: "another graph serves this action: stop it, or use another namespace",
    Reason.TIMEOUT: "the robot did not arrive in time",
    Reason.MANUAL_DRIVING: "someone is driving by hand",
    Reason.CAMERA_STALE: "no image is arriving from the camera",
    Reason.ODOMETRY_STALE: "no valid odometry is arriving",
    Reason.CAMERA_FROZEN: "the camera repeats one picture",
    Reason.CAMERA_JUNK: "the camera's picture is blank or only noise",
    Reason.ODOMETRY_JUMP: "the odometry has jumped",
    Reason.CLOCK_FROZEN: "the ROS clock stands still",
    Reason.SCAN_STALE: "no valid scan is arriving",
    Reason.WRONG_COMMAND_TYPE: (
        "the base takes the other of Twist and TwistStamped: change enable_stamped_cmd_vel"
    ),
    Reason.INFERENCE_UNAVAILABLE: "the inference node is not ready or cannot be reached",
    Reason.INFERENCE_FAILED: "the inference node failed",
    Reason.PLAN_LATE: "no fresh plan has arrived",
    Reason.PLAN_INVALID: "the plan is not finite or not complete",
    Reason.INFERENCE_MISMATCH: "the robot and the inference node do not agree",
    Reason.PERSON_NOT_FOUND: "nobody who fits the instruction has been found",
    Reason.PERSON_LOST: "the person is lost",
    Reason.PERSON_TOO_NEAR: "the person is too near",
    Reason.SEARCHING: "looking for the person or place",
    Reason.PERSON_AMBIGUOUS: "two people fit the instruction equally",
    Reason.LANDMARK_NOT_FOUND: "the next landmark is not in view",
    Reason.GOAL_NOT_FOUND: "nothing in view matches the photo or route",
    Reason.GOAL_LOST: "the view no longer matches the photo or route",
    Reason.DEADMAN_RELEASED: "the deadman is not held",
    Reason.OBSTACLE: "the scan shows something in the way",
    Reason.NO_PROGRESS: "the robot is told to move, but gets nowhere",
    Reason.ENDLESS_TURNING: "the robot keeps turning, and gets nowhere",
}

DOUBTS = {
    "ambiguous": Reason.PERSON_AMBIGUOUS,
    "looking": Reason.SEARCHING,
    "unseen": Reason.LANDMARK_NOT_FOUND,
}
"""The reason for each kind of `Doubt`."""

FALLING_BEHIND = "the robot is falling behind its person"


def describe(task: AnyTask) -> str:
    """A task in a few words."""
    if not isinstance(task, PhotoTask):
        return task.instruction
    count = len(task.photos)
    return "drive to the photo" if count == 1 else f"repeat a route of {count} keyframes"


@dataclass(frozen=True)
class Outcome:
    """How a goal ended. Reason.NONE is success."""

    reason: Reason
    message: str


class GoalRefusedError(NavWamError):
    """A goal that was not started. The running one, if any, goes on."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason
