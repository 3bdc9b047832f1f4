"""Record training clips of following in the simulator, with the expert's labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from nav_wam_ros.core.geometry import compose
from nav_wam_ros.core.projection import Projection
from nav_wam_ros.data.dataset import write_clip
from nav_wam_ros.data.ticks import Tick, film
from nav_wam_ros.sim.practice import Practice
from nav_wam_ros.sim.render.camera import SimCamera

CLIPS_PER_EPISODE = 4
CLIP_TICKS = 8

_FRAMES = Projection(width=640)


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


def record_episode(folder: Path, assets: Path | None, episode: int, **fixed: float) -> None:
    """Write those clips of `episode` that are missing. Each has a look of its own.

    What is `fixed` goes to `Practice`.
    """
    paths = [folder / f"{episode:09}-{index}.npz" for index in range(CLIPS_PER_EPISODE)]
    if all(path.exists() for path in paths):
        return
    practice = Practice(episode, crowd_share=0.5, **fixed)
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
            told = replace(task, instruction=camera.instruction)
            write_clip(film(camera, part, str(episode), told, _FRAMES), path)
