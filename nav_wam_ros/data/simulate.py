"""Record training clips of following in the simulator, with the expert's labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from nav_wam_ros.core.geometry import compose, wrap_angle
from nav_wam_ros.core.projection import Projection
from nav_wam_ros.data.dataset import write_clip
from nav_wam_ros.data.ticks import Tick, film
from nav_wam_ros.sim.practice import Practice
from nav_wam_ros.sim.render.camera import SimCamera

CLIPS_PER_EPISODE = 4
CLIP_TICKS = 10

_FRAMES = Projection(width=640)
_CROSSING = 0.6
"""Someone crosses if their angle (rad) from the target, and a tenth of their distance, is less."""


def _drive(practice: Practice) -> list[Tick]:
    """Follow the expert's plans unsteadily, so that the clips show how to recover too."""
    rng = practice.rng
    unsteadiness, veer, pace = rng.uniform(0.0, 1.0), 0.0, 0.0
    ticks: list[Tick] = []
    while not practice.score.done:
        waypoints = practice.label()
        ticks.append(Tick.of(practice, waypoints))
        veer = 0.7 * veer + rng.normal(0.0, 0.1 * unsteadiness)
        pace = 0.9 * pace + rng.normal(0.0, 0.12 * unsteadiness)
        speed = np.exp(min(pace, 0.15))
        practice.step(compose(np.array([0.0, 0.0, veer]), waypoints * (speed, speed, 1.0)))
    return ticks


def _starts(rng: np.random.Generator, ticks: list[Tick]) -> list[int]:
    """Where the clips begin: one in each part of the drive, at a crossing if it has one."""
    bearings, distances = np.array([tick.people for tick in ticks]).T
    apart = np.abs(wrap_angle(bearings[1:] - bearings[0])) + 0.1 * distances[1:]
    apart = apart.min(axis=0, initial=np.inf)
    starts = []
    for part in np.array_split(np.arange(len(ticks)), CLIPS_PER_EPISODE):
        closest = part[apart[part].argmin()]
        start = closest - rng.integers(3, 7) if apart[closest] < _CROSSING else rng.choice(part)
        starts.append(int(np.clip(start, 0, len(ticks) - CLIP_TICKS)))
    # The start matters more than its share of the time: only there is the person often behind.
    starts[0] *= rng.random() < 0.5
    return starts


def record_episode(folder: Path, assets: Path | None, episode: int, **fixed: float) -> None:
    """Write those clips of `episode` that are missing. Each has a look of its own.

    What is `fixed` goes to `Practice`.
    """
    paths = [folder / f"{episode:09}-{index}.npz" for index in range(CLIPS_PER_EPISODE)]
    if all(path.exists() for path in paths):
        return
    practice = Practice(episode, crowd_share=0.65, **fixed)
    ticks = _drive(practice)
    if len(ticks) < CLIP_TICKS:
        return
    starts = _starts(practice.rng, ticks)
    world, task = practice.sim.episode.world, practice.task

    for index, (path, start) in enumerate(zip(paths, starts, strict=True)):
        if path.exists():
            continue
        part = ticks[start : start + CLIP_TICKS]
        look, count = episode * CLIPS_PER_EPISODE + index, len(part[0].states)
        with SimCamera(
            world, count, task.camera_height, look, "train", assets, _FRAMES.width
        ) as camera:
            told = replace(task, instruction=camera.instruction)
            write_clip(film(camera, part, str(episode), told, _FRAMES), path)
