"""One episode of following, through the robot's own executor and without ROS.

To watch a policy::

    with open_driver(episode, policy) as driver, Mp4Writer(path) as video:
        record = run_episode(episode, driver, Film(video).add)
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

import numpy as np

from nav_wam_ros.core.executor import Executor
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.lockstep import LockStep
from nav_wam_ros.core.projection import Strip
from nav_wam_ros.core.settings import ExecutorSettings
from nav_wam_ros.drawing.annotation import Annotation
from nav_wam_ros.drawing.mp4 import Mp4Writer
from nav_wam_ros.drawing.overlay import draw_overlay
from nav_wam_ros.drawing.top_down import draw_world
from nav_wam_ros.evaluation.drivers import PROJECTION, Driver
from nav_wam_ros.sim.follow import FollowEpisode, Sector
from nav_wam_ros.sim.score import FollowResult, FollowScore
from nav_wam_ros.sim.simulation import Simulation


@dataclass(frozen=True)
class EpisodeRecord(FollowResult):
    """The verdict, and how many of the driver's `answers` held new `plans`.

    `aborted` is the executor's reason if it gave the goal up, after which the robot stood still.
    """

    seed: int
    start_sector: Sector
    instruction: str
    answers: int
    plans: int
    aborted: str | None


@dataclass(frozen=True)
class Moment:
    """The start of a tick. `strip` is the newest image, or None if the driver needs none."""

    sim: Simulation
    strip: Strip | None
    annotation: Annotation


def run_episode(
    episode: FollowEpisode, driver: Driver, watch: Callable[[Moment], object] | None = None
) -> EpisodeRecord:
    """Run until the outcome is settled, showing each tick to `watch`.

    An answer takes effect one tick after its image, however long it really takes.
    """
    sim, score = Simulation(episode), FollowScore()
    settings = ExecutorSettings(camera_height=episode.camera_height, max_speed=episode.max_speed)
    task = settings.task(driver.instruction, episode.distance)
    executor = Executor(settings)
    goal, loop = executor.start(task, sim.time), LockStep(executor)
    driver.start(task)
    answers = plans = 0
    strip = None
    while not score.done:
        command, request = loop.tick(sim.odometry, sim.time)
        annotation = Annotation.of_goal(goal, command.reason, sim.odometry)
        if request:
            answer, strip = driver.answer(sim, request.horizon, command.velocity)
            loop.hold(request, answer)
            annotation = replace(annotation, target=answer.target)
            answers, plans = answers + 1, plans + (answer.plan is not None)
        if watch:
            watch(Moment(sim, strip, annotation))
        sim.step(command.velocity)
        score.update(sim)
    return EpisodeRecord(
        **asdict(score.result()),
        seed=episode.seed,
        start_sector=episode.start_sector,
        instruction=driver.instruction,
        answers=answers,
        plans=plans,
        aborted=goal.outcome.message if goal.outcome else None,
    )


class Film:
    """Writes the moments of one episode to `video`: the overlay beside the view from above."""

    def __init__(self, video: Mp4Writer) -> None:
        self._video = video
        self._robot: list[Array] = []
        self._people: list[Array] = []

    def add(self, moment: Moment) -> None:
        """Draw and write one tick."""
        sim, annotation = moment.sim, moment.annotation
        self._robot.append(sim.pose)
        self._people.append(np.array([(person.x, person.y, person.yaw) for person in sim.people]))
        above = draw_world(
            sim.episode.world, self._robot, self._people, annotation, PROJECTION.height
        )
        overlay = [draw_overlay(moment.strip, annotation)] if moment.strip else []
        self._video.write(np.hstack([*overlay, above]))
