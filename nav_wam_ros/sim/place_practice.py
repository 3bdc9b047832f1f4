"""Training episodes of driving to a photo and along routes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from nav_wam_ros.core.geometry import Array, relative, wrap_angle
from nav_wam_ros.sim.driver import PlaceExpert, has_reached
from nav_wam_ros.sim.episode import CAMERA_HEIGHTS, draw_faults
from nav_wam_ros.sim.guide import Guide, PlaceEpisode
from nav_wam_ros.sim.image_goal import ImageGoalEpisode, image_goal_episode
from nav_wam_ros.sim.place_score import PlaceOutcome, judge
from nav_wam_ros.sim.rehearsal import Rehearsal, vary_robot
from nav_wam_ros.sim.routes import resample, roadmap_of
from nav_wam_ros.sim.taught_route import RouteEpisode, route_episode, stretch_of
from nav_wam_ros.sim.walks import Walk, cross, pace
from nav_wam_ros.sim.world import World

SEEDS_PER_WORLD = 20
"""Seeds in a row share a world, which takes far longer to make than an episode does."""

_STRETCHES = (4.0, 14.0)
_LINGER = 5  # ticks at the goal before an episode ends by itself


@lru_cache(maxsize=4)
def _route(index: int) -> RouteEpisode:
    return route_episode(index, "train")


class PlacePractice(Rehearsal):
    """One episode of the train split. Each tick until `done`: read the labels, then `step`.

    It is an image goal or, for `route_share` of the seeds, a stretch of a route. `people_share` of
    them have people who stand about or cross the way. The robot's settings are in `episode`.
    """

    def __init__(self, seed: int, route_share: float = 0.3, people_share: float = 0.2) -> None:
        rng = np.random.default_rng([seed, 2])
        route = _route(seed // SEEDS_PER_WORLD)
        episode: ImageGoalEpisode | RouteEpisode
        if rng.random() < route_share:
            episode = replace(
                stretch_of(rng, route, rng.uniform(*_STRETCHES)),
                seed=seed,
                camera_height=rng.uniform(*CAMERA_HEIGHTS),
                **draw_faults(rng, seed),
            )
        else:
            episode = image_goal_episode(seed, "train", route.world)
        if rng.random() < people_share:
            episode = replace(episode, walks=_passers_by(rng, episode))
        episode = vary_robot(rng, episode, slow_share=0.4)
        self.episode = replace(episode, duration=episode.duration / min(episode.max_speed, 1.0))
        super().__init__(rng, self.episode)
        self.outcome: PlaceOutcome | None = None
        self.undisturbed = self.prompt and not episode.walks and episode.max_speed == 1.5
        """Whether the robot and the world are as the benchmark has them."""
        self._guide, self._expert = Guide(episode), PlaceExpert(episode)
        self._lingered = 0

    @property
    def done(self) -> bool:
        """Whether there is an `outcome`."""
        return self.outcome is not None

    @property
    def passing(self) -> bool:
        """Whether the goal is a keyframe to drive through, not a place to stop at."""
        return self._guide.passing

    def goal(self) -> Array:
        """The true pose (x, y, yaw) of the photo to drive to, from the camera; yaw is wrapped."""
        x, y, yaw = relative(self.sim.camera_pose, self._guide.goal).tolist()
        return np.array([x, y, wrap_angle(yaw)])

    def label(self) -> Array:
        """The expert's waypoints (6, 3)."""
        return self._expert.plan(self.sim, self.command, self._guide.goal, self.passing)

    def arrived(self) -> bool:
        """Whether the robot should say that it is there."""
        return not self.passing and has_reached(self.sim, self._guide.goal)

    def step(self, waypoints: Array | None, *, keep: bool = False) -> None:
        """As `Rehearsal.step`. A collision, the time limit or a rest at the goal ends it."""
        super().step(waypoints, keep=keep)
        self._guide.update(self.sim.pose)
        self._lingered = self._lingered + 1 if self.arrived() else 0
        if self._lingered >= _LINGER:
            self.stop()
        elif self.sim.finished and not self.done:
            self.outcome = judge(self.episode, self.sim, "timeout")

    def stop(self) -> None:
        """End the episode as a policy does that says it has arrived."""
        self.outcome = self.outcome or judge(self.episode, self.sim, "arrived")


def _passers_by(rng: np.random.Generator, episode: PlaceEpisode) -> tuple[Walk, ...]:
    start, goal = episode.start, episode.goal
    if isinstance(episode, RouteEpisode):
        way, taken = episode.taught[:, :2], episode.keyframes
    else:
        way = roadmap_of(episode.world).route((start[0], start[1]), (goal[0], goal[1]))
        taken = np.empty((0, 3))
    return passers_by(rng, episode.world, way, [start, goal], taken)


def passers_by(
    rng: np.random.Generator,
    world: World,
    way: Array,
    stops: Sequence[Array],
    keyframes: Iterable[Array] = (),
) -> tuple[Walk, ...]:
    """Up to three people who stand near the robot's `way`, or cross it at about its time.

    Nobody starts or ends at its `stops`, or stands at its `keyframes`.
    """
    roadmap = roadmap_of(world)
    ends, taken = ([(pose[0], pose[1]) for pose in poses] for poses in (stops, keyframes))
    way = resample(way, 0.1)
    walks: list[Walk] = []
    for _ in range(rng.integers(1, 4)):
        if len(way) > 20 and rng.random() < 0.5:
            robot = pace(rng, way, 1.0, 0)
            walk = cross(rng, roadmap, robot, rng.uniform(0.3, 0.9) * robot.duration, ends)
            walks += [walk] if walk else []
            continue
        for x, y in (way[rng.integers(len(way), size=12)] + rng.normal(0, 0.7, (12, 2))).tolist():
            others = [*ends, *taken, *(walk.samples[0][:2] for walk in walks)]
            if roadmap.floor.clearance(x, y) > 0.5 and all(
                math.dist((x, y), point) > 0.9 for point in others
            ):
                walks.append(Walk(((x, y, 0.0),), rng.uniform(-math.pi, math.pi)))
                break
    return tuple(walks)
