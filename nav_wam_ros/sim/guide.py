"""Which of an episode's photos to drive to, known from the true pose."""

import math

import numpy as np

from nav_wam_ros.core.geometry import Array, relative, wrap_angle
from nav_wam_ros.core.plan import Place
from nav_wam_ros.sim.episode import Episode
from nav_wam_ros.sim.image_goal import ImageGoalEpisode
from nav_wam_ros.sim.instruction import InstructionEpisode
from nav_wam_ros.sim.taught_route import RouteEpisode

PlaceEpisode = ImageGoalEpisode | RouteEpisode | InstructionEpisode

_LEAD = 0.7  # m; a keyframe that is nearer counts as passed


def photo_poses(episode: Episode) -> Array:
    """Where an episode's photos were taken or its legs end (K, 3), in order. Following has none."""
    if isinstance(episode, InstructionEpisode):
        return np.array([stage.end for stage in episode.stages])
    if isinstance(episode, RouteEpisode):
        return episode.keyframes
    return episode.goal[None] if isinstance(episode, ImageGoalEpisode) else np.empty((0, 3))


class Guide:
    """The robot is at keyframe `at`, and drives to the pose `goal`: through it, if `passing`.

    With `shortcut`, only the last photo counts.
    """

    def __init__(self, episode: PlaceEpisode, shortcut: bool = False) -> None:
        self._poses = photo_poses(episode)[-1 if shortcut else 0 :]
        self.at = self._next = 0
        self.update(episode.start)

    @property
    def goal(self) -> Array:
        """A pose in the world frame."""
        return np.asarray(self._poses[self._next])

    @property
    def passing(self) -> bool:
        """Whether there are more photos after `goal`."""
        return self._next < len(self._poses) - 1

    def update(self, pose: Array) -> None:
        """Move on, as the robot is now at `pose`. It never goes back."""
        gaps = np.hypot(*(self._poses[:, :2] - pose[:2]).T)
        self.at += int(gaps[self.at : self._next + 2].argmin())
        while self.passing and (self._next <= self.at or gaps[self._next] < _LEAD):
            self._next += 1

    def place(self, pose: Array) -> Place:
        """`goal`, as a policy that never errs would report it from `pose`."""
        x, y, yaw = relative(pose, self.goal).tolist()
        return Place(math.atan2(y, x), math.hypot(x, y), 1.0, wrap_angle(yaw), self.at)
