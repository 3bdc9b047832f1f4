"""One episode of driving to a place, by photos or words, through the robot's own executor."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from nav_wam_ros.core.controller import STILL
from nav_wam_ros.evaluation.drivers import Driver
from nav_wam_ros.evaluation.episode import Trial, Watcher, robot_of
from nav_wam_ros.sim.guide import PlaceEpisode
from nav_wam_ros.sim.image_goal import ImageGoalEpisode
from nav_wam_ros.sim.place_score import PlaceResult, PlaceScore, ending_of

_SEARCHES = 11
"""Looks in a row from one spot that place nothing, after which the rest are taken to be alike."""

_REFUSAL_DISTANCE = 0.5


@dataclass(frozen=True)
class PlaceRecord(PlaceResult):
    """The verdict, and how many of the driver's `answers` held new `plans`.

    `aborted` is the executor's reason if it gave the goal up. Only an image goal has a `detour`.
    """

    seed: int
    detour: bool
    answers: int
    plans: int
    aborted: str | None

    @property
    def refused(self) -> bool:
        """Whether the goal was given up as not to be found, before the robot had gone far."""
        return self.outcome in ("not_found", "lost") and self.driven < _REFUSAL_DISTANCE


def run_place_episode(
    episode: PlaceEpisode, driver: Driver, told: Sequence[bytes] | str, watch: Watcher | None = None
) -> PlaceRecord:
    """Run until the robot collides, or its goal is over and it stands."""
    robot = robot_of(episode)
    task = robot.directions(told) if isinstance(told, str) else robot.photo_task(told)
    trial = Trial(episode, driver, task, watch, episode.duration, _SEARCHES)
    sim, goal, score = trial.sim, trial.goal, PlaceScore(episode)
    while not sim.collided and (goal.outcome is None or sim.velocity != STILL):
        trial.tick()
        score.update(sim)
    outcome = goal.outcome
    return PlaceRecord(
        **asdict(score.result(sim, ending_of(outcome.reason) if outcome else "aborted")),
        seed=episode.seed,
        detour=isinstance(episode, ImageGoalEpisode) and episode.detour,
        answers=trial.answers,
        plans=trial.plans,
        aborted=outcome.message if outcome and outcome.reason else None,
    )
