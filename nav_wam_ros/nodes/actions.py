"""What differs between the actions: how a goal becomes a task, and what the feedback says."""

import array
import math
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event
from typing import Any

from nav_wam_ros.action import FollowPerson, ImageGoalNav, InstructionNav
from nav_wam_ros.camera.photos import decode_photo, encode_photo, read_encoded_photo
from nav_wam_ros.camera.route import route_files
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.executor import Goal
from nav_wam_ros.core.plan import AnyTask, PhotoTask, Place
from nav_wam_ros.core.settings import ExecutorSettings
from nav_wam_ros.nodes.messages import target_message


@dataclass(frozen=True)
class Action:
    """An action of the type `kind`, whose goals give their seconds in the field `time_field`.

    `task` reads a goal. If that is `slow` it runs on another thread, and may give up once its
    event is set. `progress` gives the action's own fields of the feedback, from no goal until then.
    """

    name: str
    kind: Any
    time_field: str
    task: Callable[[Any, ExecutorSettings, Event], AnyTask]
    progress: Callable[[Goal | None], dict[str, object]]
    slow: bool = False


def _person_task(goal: FollowPerson.Goal, settings: ExecutorSettings, _: Event) -> AnyTask:
    return settings.task(goal.instruction, goal.distance)


def _target_progress(goal: Goal | None) -> dict[str, object]:
    return {"target": target_message(goal.gate.target if goal else None)}


def _person_progress(goal: Goal | None) -> dict[str, object]:
    return _target_progress(goal) | {"falling_behind": bool(goal and goal.lag.behind)}


def _directions_task(goal: InstructionNav.Goal, settings: ExecutorSettings, _: Event) -> AnyTask:
    return settings.directions(goal.instruction)


def _photo_task(goal: ImageGoalNav.Goal, settings: ExecutorSettings, abandoned: Event) -> AnyTask:
    # The action server keeps a goal for as long as its result, so the image is taken out of it.
    data, goal.image.data = goal.image.data.tobytes(), array.array("B")
    fields = {"image_path": goal.image_path, "image": data, "route_path": goal.route_path}
    given = [name for name, value in fields.items() if value]
    if len(given) != 1:
        raise NavWamError(
            "give exactly one of image_path, image and route_path, "
            f"not {' and '.join(given) or 'none'}"
        )
    if data:
        return settings.photo_task([encode_photo(decode_photo(data))])
    paths = route_files(goal.route_path) if goal.route_path else [goal.image_path]
    return settings.photo_task([read_encoded_photo(one) for one in paths if not abandoned.is_set()])


def _photo_progress(goal: Goal | None) -> dict[str, object]:
    gate = goal.gate if goal else None
    place = gate.target if gate else None
    if not isinstance(place, Place):
        place = Place(math.nan, math.nan, 0.0, math.nan)
    return {
        "distance": float(place.distance),
        "bearing": float(place.bearing),
        "heading": float(place.heading),
        "keyframe": int(place.keyframe),
        "keyframes": len(gate.task.photos) if gate and isinstance(gate.task, PhotoTask) else 0,
    }


FOLLOW = Action("follow_person", FollowPerson, "max_duration", _person_task, _person_progress)
PHOTO = Action("image_goal_nav", ImageGoalNav, "timeout", _photo_task, _photo_progress, slow=True)
DIRECTIONS = Action(
    "instruction_nav", InstructionNav, "timeout", _directions_task, _target_progress
)
ACTIONS = (FOLLOW, PHOTO, DIRECTIONS)
