"""One simulated episode, through the robot's own executor and without ROS.

To watch a policy::

    with open_driver(episode, policy) as driver, Mp4Writer(path) as video:
        record = run_episode(episode, driver, Film(video).add)
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from nav_wam_ros.camera.photos import decode_photo
from nav_wam_ros.core.controller import STILL
from nav_wam_ros.core.errors import InstructionError
from nav_wam_ros.core.executor import Executor
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.lockstep import LockStep
from nav_wam_ros.core.plan import Answer, AnyTask, PhotoTask, Place
from nav_wam_ros.core.projection import Pixels, Strip
from nav_wam_ros.core.settings import ExecutorSettings
from nav_wam_ros.core.status import Reason
from nav_wam_ros.drawing import pen
from nav_wam_ros.drawing.annotation import Annotation
from nav_wam_ros.drawing.foresight import draw_foresight
from nav_wam_ros.drawing.mp4 import Mp4Writer
from nav_wam_ros.drawing.overlay import draw_overlay
from nav_wam_ros.drawing.top_down import draw_world
from nav_wam_ros.evaluation.conduct import Conduct
from nav_wam_ros.evaluation.drivers import PROJECTION, Driver
from nav_wam_ros.sim.episode import Episode
from nav_wam_ros.sim.follow import FollowEpisode, Sector
from nav_wam_ros.sim.guide import photo_poses
from nav_wam_ros.sim.score import FollowResult, FollowScore
from nav_wam_ros.sim.simulation import Simulation


@dataclass(frozen=True)
class EpisodeRecord(FollowResult):
    """The verdict, and how many of the driver's `answers` held new `plans`.

    `aborted` is the executor's reason if it gave the goal up, after which the robot stood still.
    `distance_error` is the last distance less the asked one. The rest is as in `Conduct`.
    """

    seed: int
    start_sector: Sector
    instruction: str
    answers: int
    plans: int
    aborted: str | None
    distance_error: float
    wrong_person: bool
    sudden_turns: int
    caught_turns: int


@dataclass(frozen=True)
class Moment:
    """The start of a tick. `strip` is the newest image, or None if the driver needs none.

    `foresight` (K, H, W, 3) is what the policy expects to see along its plan.
    """

    sim: Simulation
    strip: Strip | None
    annotation: Annotation
    foresight: Pixels | None = None


Watcher = Callable[[Moment], object]


def robot_of(episode: Episode) -> ExecutorSettings:
    """The settings of an episode's robot."""
    return ExecutorSettings(camera_height=episode.camera_height, max_speed=episode.max_speed)


class Trial:
    """`driver` pursues `task` in `sim`, as the executor's `goal`, for at most `timeout` seconds.

    An answer takes effect one tick after its image, however long it really takes. After so many
    `searches` in a row in which a standing robot finds nothing, that answer is repeated unasked.
    """

    def __init__(
        self,
        episode: Episode,
        driver: Driver,
        task: AnyTask,
        watch: Watcher | None,
        timeout: float = 0.0,
        searches: float = math.inf,
    ) -> None:
        self.sim = Simulation(episode)
        executor = Executor(robot_of(episode))
        self.goal, self._loop = executor.start(task, self.sim.time, timeout), LockStep(executor)
        self.answers = self.plans = 0
        self._driver, self._watch, self._searches = driver, watch, searches
        self._answer = Answer(None, None)
        self._strip: Strip | None = None
        self._misses = 0
        self.conduct = Conduct()
        try:
            driver.start(task)
        except InstructionError as error:
            executor.stop(Reason.INVALID_GOAL, str(error))

    def tick(self) -> None:
        """Run one tick, and show it to the watcher."""
        sim = self.sim
        command, request = self._loop.tick(sim.odometry, sim.time)
        annotation = Annotation.of_goal(self.goal, command.reason, sim.odometry)
        if request:
            if self._misses < self._searches:
                answer, self._strip = self._driver.answer(sim, request.horizon, command.velocity)
                self._answer = answer
                self.answers += 1
                self.plans += answer.plan is not None
                if isinstance(sim.episode, FollowEpisode):
                    self.conduct.update(sim, answer, self._driver.viewpoint(sim))
                missed = answer.target is None and sim.velocity == STILL
                self._misses = self._misses + 1 if missed else 0
            self._loop.hold(request, self._answer)
            annotation = replace(annotation, target=self._answer.target)
        if self._watch:
            self._watch(Moment(sim, self._strip, annotation))
        sim.step(command.velocity)


def run_episode(
    episode: FollowEpisode, driver: Driver, watch: Watcher | None = None
) -> EpisodeRecord:
    """Follow until the outcome is settled, showing each tick to `watch`."""
    task = robot_of(episode).task(driver.instruction, episode.distance)
    trial, score = Trial(episode, driver, task, watch), FollowScore()
    while not score.done:
        trial.tick()
        score.update(trial.sim)
    outcome, result, conduct = trial.goal.outcome, score.result(), trial.conduct
    if conduct.holds_another and result.outcome != "collision":
        result = replace(result, success=False, outcome="wrong_person")
    person = trial.sim.people[0]
    return EpisodeRecord(
        **asdict(result),
        distance_error=math.dist(trial.sim.pose[:2], (person.x, person.y)) - episode.distance,
        wrong_person=conduct.wrong_person,
        sudden_turns=conduct.turns,
        caught_turns=conduct.caught,
        seed=episode.seed,
        start_sector=episode.start_sector,
        instruction=driver.instruction,
        answers=trial.answers,
        plans=trial.plans,
        aborted=outcome.message if outcome else None,
    )


class Film:
    """Writes the moments of one episode to `video`: the overlay beside the view from above.

    Below them are the photo being driven to, which is one of `photos` or else of the task's, and
    any foresight.
    """

    def __init__(self, video: Mp4Writer, photos: Sequence[bytes] = ()) -> None:
        self._video, self._photos = video, photos
        self._robot: list[Array] = []
        self._people: list[Array] = []
        self._keyframe = 0

    def add(self, moment: Moment) -> None:
        """Draw and write one tick."""
        sim, annotation = moment.sim, moment.annotation
        self._robot.append(sim.pose)
        self._people.append(np.array([(person.x, person.y, person.yaw) for person in sim.people]))
        above = draw_world(
            sim.episode.world,
            self._robot,
            self._people,
            annotation,
            PROJECTION.height,
            photo_poses(sim.episode),
        )
        overlay = [draw_overlay(moment.strip, annotation)] if moment.strip else []
        frame = np.hstack([*overlay, above])
        task = annotation.task
        photos = self._photos or (task.photos if isinstance(task, PhotoTask) else ())
        if any(photos):
            frame = np.vstack([frame, self._goal_row(photos, moment, frame.shape[1])])
        self._video.write(frame)

    def _goal_row(self, photos: Sequence[bytes], moment: Moment, width: int) -> Pixels:
        if isinstance(place := moment.annotation.target, Place):
            self._keyframe = place.keyframe
        photo = decode_photo(photos[min(self._keyframe + 1, len(photos) - 1)])
        frames = np.empty((0, 1, 1, 3), np.uint8) if moment.foresight is None else moment.foresight
        picture = draw_foresight(photo, frames)[:, :width]
        row = np.full((len(picture), width, 3), pen.INK, np.uint8)
        row[:, : picture.shape[1]] = picture
        return row
