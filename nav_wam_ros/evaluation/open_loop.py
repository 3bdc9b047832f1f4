"""Plans against what was really driven, on recorded clips. The plans move nothing.

A sample is a frame with two before it and a chunk's worth after it. A clip that is too short for
that gives one sample, scored on the waypoints that it has room for.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Protocol, cast

import numpy as np
from PIL import Image

from nav_wam_ros.camera.photos import encode_photo
from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array, relative
from nav_wam_ros.core.plan import TICK, AnyTask, Foreseer, PhotoTask, TickPolicy
from nav_wam_ros.core.projection import Pixels, unproject
from nav_wam_ros.data.dataset import Clip, read_clip
from nav_wam_ros.evaluation import foresight
from nav_wam_ros.evaluation.metrics import ate, constant_velocity, rpe
from nav_wam_ros.evaluation.workers import map_unordered
from nav_wam_ros.policies.locate import Family

PAST = 3
"""Frames that a sample has seen, the present one included."""

LEAST_FRAMES = PAST + 2


class DrivenPolicy(TickPolicy, Protocol):
    """A policy that can be told how the robot really moved."""

    def drove(self, velocity: Velocity, /) -> None:
        """The command that begins on the coming tick, in the place of its own plan's."""


@dataclass(frozen=True)
class Sample:
    """The errors (m) of one plan and of constant velocity, over this many `waypoints`."""

    waypoints: int
    has_target: bool
    ate: float
    rpe: float
    constant_ate: float
    constant_rpe: float
    likeness: Array | None


def task_of(clip: Clip, family: Family) -> AnyTask:
    """What a model of `family` is asked. Where a clip has no photo, its last frame is the goal."""
    if clip.things:
        raise NavWamError(f"clip {clip.route} holds stills: use nav-wam eval instruction")
    if family == "unitrack":
        return clip.following
    if isinstance(clip.task, PhotoTask):
        return clip.task
    photo = encode_photo(unproject(clip.strip(-1)))
    return PhotoTask((photo,), clip.task.camera_height, clip.task.max_speed)


def score_clip(
    policy: DrivenPolicy,
    clip: Clip,
    task: AnyTask,
    show: Callable[[int, Pixels], None] | None = None,
) -> list[Sample]:
    """Every sample of `clip`. `show` gets each one's frame number and picture of its foresight."""
    poses, samples = clip.poses.astype(float), []
    if len(poses) < LEAST_FRAMES or not clip.has_odometry:
        return []
    panorama = cache(lambda index: unproject(clip.strip(index)))
    policy.start(task)
    count = 0
    for now in range(len(poses)):
        if now + count == len(poses):
            break
        policy.drove(Velocity(*clip.commands[now].tolist()))
        plan = policy.tick(clip.strip(now), 0).plan
        assert plan is not None
        count = min(len(plan.waypoints), len(poses) - PAST)
        if now < PAST - 1:
            continue
        future, waypoints = range(now + 1, now + 1 + count), plan.waypoints[:count]
        truth = relative(poses[now], poses[future])
        constant = constant_velocity(poses[now - 1], poses[now], count)
        if not clip.is_simulated:
            # A recording's frames lie only near the ticks, and these do not depend on that.
            truth, (speed, turn) = clip.waypoints[now, :count], clip.commands[now - 1] * TICK
            step = np.array([speed * np.cos(turn / 2), speed * np.sin(turn / 2), turn])
            constant = constant_velocity(np.zeros(3), step, count)
            if np.isnan(truth).any():
                continue
        likeness = None
        if plan.target and isinstance(policy, Foreseer) and (work := policy.foresight()):
            frames = work()[:count]
            truths = foresight.forward_views([panorama(index) for index in future], frames)
            likeness = foresight.score_foresight(frames, truths, panorama(now), waypoints[:, 2])
            if show:
                show(now, foresight.draw_comparison(truths, frames))
        errors = (error(guess, truth) for guess in (waypoints, constant) for error in (ate, rpe))
        own_ate, own_rpe, constant_ate, constant_rpe = errors
        has_target = plan.target is not None
        samples.append(
            Sample(count, has_target, own_ate, own_rpe, constant_ate, constant_rpe, likeness)
        )
    return samples


@dataclass(frozen=True)
class OpenLoop:
    """A `model` of `family`, and how to `load` it on `device`. `pictures` is a folder to fill."""

    load: Callable[[str, str], object]
    model: str
    family: Family
    device: str = "auto"
    pictures: Path | None = None

    def run(self, clips: Sequence[Path], workers: int) -> Iterator[tuple[str, list[Sample]]]:
        """The name and samples of each clip, in any order."""
        if self.pictures:
            self.pictures.mkdir(parents=True, exist_ok=True)
        yield from map_unordered(partial(_score_file, self), clips, workers)


@cache
def _policy(setup: OpenLoop) -> DrivenPolicy:
    return cast(DrivenPolicy, setup.load(setup.model, setup.device))


def _score_file(setup: OpenLoop, path: Path) -> tuple[str, list[Sample]]:
    def save(now: int, picture: Pixels) -> None:
        assert setup.pictures
        Image.fromarray(picture).save(setup.pictures / f"{path.stem}-{now:03}.png")

    clip = read_clip(path)
    task = task_of(clip, setup.family)
    return path.stem, score_clip(_policy(setup), clip, task, save if setup.pictures else None)
