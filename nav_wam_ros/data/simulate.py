"""Record training clips in the simulator, with the expert's labels."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nav_wam_ros.camera.images import encode_jpeg
from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.geometry import Array, compose
from nav_wam_ros.core.projection import Projection
from nav_wam_ros.data.dataset import Clip, write_clip
from nav_wam_ros.sim.practice import Practice
from nav_wam_ros.sim.render.camera import SimCamera
from nav_wam_ros.sim.world import PersonState

CLIPS_PER_EPISODE = 4
CLIP_TICKS = 8

_FRAMES, _LABELS = Projection(width=640), Projection(width=288)
_RAYS = 144


class _Tick(NamedTuple):
    camera: Array
    states: list[PersonState]
    pose: Array
    command: Velocity
    waypoints: Array
    ranges: Array
    people: Array


def _drive(practice: Practice) -> list[_Tick]:
    """Follow the expert's plans unsteadily, so that the clips show how to recover too."""
    sim, rng = practice.sim, practice.rng
    unsteadiness, veer, pace = rng.uniform(0.0, 1.0), 0.0, 0.0
    ticks: list[_Tick] = []
    while not practice.score.done:
        waypoints = practice.label()
        ticks.append(
            _Tick(
                sim.camera_pose,
                sim.people,
                sim.pose,
                practice.command,
                waypoints,
                sim.ranges(_RAYS),
                practice.people(),
            )
        )
        veer = 0.7 * veer + rng.normal(0.0, 0.1 * unsteadiness)
        pace = 0.9 * pace + rng.normal(0.0, 0.12 * unsteadiness)
        speed = np.exp(min(pace, 0.15))
        practice.step(compose(np.array([0.0, 0.0, veer]), waypoints * (speed, speed, 1.0)))
    return ticks


def record_episode(folder: Path, assets: Path | None, episode: int) -> None:
    """Write those clips of `episode` that are missing. Each has a look of its own."""
    paths = [folder / f"{episode:09}-{index}.npz" for index in range(CLIPS_PER_EPISODE)]
    if all(path.exists() for path in paths):
        return
    practice = Practice(episode, crowd_share=0.5)
    ticks = _drive(practice)
    if len(ticks) < CLIP_TICKS:
        return
    last = len(ticks) - CLIP_TICKS
    starts = (np.arange(CLIPS_PER_EPISODE) + practice.rng.random()) / CLIPS_PER_EPISODE * last
    # The start matters more than its share of the time: only there is the person often behind.
    starts[0] *= practice.rng.random() < 0.6
    world, task = practice.sim.episode.world, practice.task

    for index, (path, start) in enumerate(zip(paths, starts.astype(int), strict=True)):
        if path.exists():
            continue
        part = ticks[start : start + CLIP_TICKS]
        look, count = episode * CLIPS_PER_EPISODE + index, len(part[0].states)
        with SimCamera(
            world, count, task.camera_height, look, "train", assets, _FRAMES.width
        ) as camera:
            strips = [camera.strip(tick.camera, tick.states, _FRAMES) for tick in part]
            labels = [camera.labels(tick.camera, tick.states, _LABELS) for tick in part]
        columns = zip(*(tick[2:] for tick in part), strict=True)
        poses, commands, waypoints, ranges, people = (np.array(c, np.float32) for c in columns)
        clip = Clip(
            str(episode),
            replace(task, instruction=camera.instruction),
            _FRAMES,
            tuple(encode_jpeg(strip.pixels) for strip in strips),
            poses,
            commands,
            waypoints,
            ranges,
            people,
            np.stack(labels),
        )
        write_clip(clip, path)
