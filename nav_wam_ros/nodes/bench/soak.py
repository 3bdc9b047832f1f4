"""Two robots on one server, for many goals: their memory, and whose plans they get.

Each previews a camera that stands still, with the same person on another side. So an answer that
was meant for the other robot, or was made with its memory, points the wrong way.
"""

import itertools
import math
import statistics
import time
from collections import defaultdict

from tqdm import tqdm

from nav_wam_ros.camera.images import encode_jpeg
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import wrap_angle
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.nodes.actions import PHOTO
from nav_wam_ros.nodes.bench.program import PATIENT, up
from nav_wam_ros.nodes.bench.stand import Robot, Stand
from nav_wam_ros.nodes.bench.tripod import film_from_tripod
from nav_wam_ros.nodes.messages import jpeg_message

BEARINGS = {"left": 1.2, "right": -1.2}

_ROBOT = ("source:=topic", "inference:=remote", "preview:=true")

_PHOTO_EVERY = 5
"""Every so many goals begin with a photo, so that both models are in use."""


class _Tripod(Robot):
    """`round_trips` has one entry for each answer seen, and `wrong` those that point elsewhere."""

    def __init__(self, stand: Stand, name: str) -> None:
        super().__init__(stand, f"{name}/")
        self.name, self.on_status = name, self._note
        self.round_trips: dict[float, None] = {}
        self.wrong: set[float] = set()
        footage = film_from_tripod(BEARINGS[name])
        self._frames, self._instruction = (
            [*map(encode_jpeg, footage.panoramas)],
            footage.instruction,
        )
        film = itertools.cycle(self._frames)
        stand.node.create_timer(TICK, lambda: self.show(next(film)))
        mounting = (f"namespace:={name}", f"camera_height:={footage.camera_height}")
        self.graph = stand.start(*up("follow_person", *_ROBOT, *PATIENT, *mounting))

    def begin(self, number: int) -> None:
        """Pre-empt the last goal."""
        if number % _PHOTO_EVERY == 0:
            result = self.send_goal(PHOTO, image=jpeg_message(self._frames[0])).get_result_async()
            self._stand.until("the photo to be reached", result.done)
        self.send_goal(instruction=self._instruction)

    def _note(self) -> None:
        target = self.status.target
        if target.found and not target.is_place:
            self.round_trips[self.status.round_trip] = None
            if abs(wrap_angle(target.bearing - BEARINGS[self.name])) > math.pi / 4:
                self.wrong.add(self.status.round_trip)


def run(goals: int, minutes: int, model: str) -> list[dict[str, object]]:
    """A row for each robot. Times and memory of the last fifth stand beside those of the second."""
    with Stand() as stand:
        server = stand.start(*up("inference_server", f"model:={model}"))
        robots = [_Tripod(stand, name) for name in BEARINGS]
        stand.until("the server", lambda: "the model is ready" in server.output, 1800.0)
        memory: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
        began = time.monotonic()
        for goal in tqdm(range(goals), unit="goal", disable=None):
            number, turn = divmod(goal, len(robots))
            robots[turn].begin(number)
            stand.pause(began + 60 * minutes * (goal + 1) / goals - time.monotonic())
            for robot in robots:
                memory[robot.name, "inference"].append(server.megabytes("inference"))
                for node in ("executor", "capture", "display"):
                    memory[robot.name, node].append(robot.graph.megabytes(node))
    rows: list[dict[str, object]] = []
    for robot in robots:
        if not robot.round_trips:
            raise NavWamError(f"the policy never found the person of the {robot.name} robot")
        early, late = _fifths([1e3 * seconds for seconds in robot.round_trips])
        row = {"name": f"soak_{robot.name}", "median_ms": late, "baseline_ms": early}
        row |= {"answers": len(robot.round_trips), "foreign": len(robot.wrong)}
        sizes = {
            f"{node}_mb": _fifths(memory[name, node]) for name, node in memory if name == robot.name
        }
        rows.append(row | sizes)
    return rows


def _fifths(values: list[float]) -> list[float]:
    """The medians of the second fifth, when all is loaded, and of the last."""
    fifth = max(len(values) // 5, 1)
    return [
        round(statistics.median(part), 1)
        for part in (values[-4 * fifth :][:fifth], values[-fifth:])
    ]
