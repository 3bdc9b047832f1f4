"""Record stills along routes with landmarks, with the expert's labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from nav_wam_ros.core.geometry import Array, compose, relative
from nav_wam_ros.core.projection import Projection
from nav_wam_ros.data.dataset import Thing, write_clip
from nav_wam_ros.data.ticks import Tick, film
from nav_wam_ros.sim.goal_photos import open_camera
from nav_wam_ros.sim.leg_practice import LegPractice

STILLS = 7

_FRAMES = Projection(width=1024)


def record_stills(folder: Path, assets: Path | None, seed: int) -> None:
    """Write the clip of episode `seed`, if missing: the start of each leg, and other ticks."""
    if (path := folder / f"{seed:09}-0.npz").exists():
        return
    practice = LegPractice(seed, turn_share=0.0)
    rng, episode, marks = practice.rng, practice.episode, practice.marks
    ticks, legs, origins, arrivals, veer = [], [], [], [], 0.0
    while not practice.done:
        ticks.append(Tick.of(practice, practice.label()))
        legs.append(marks.index(practice.mark))
        origins.append(practice.came_from)
        arrivals.append(practice.arrived())
        veer = 0.7 * veer + rng.normal(0.0, 0.05)
        practice.step(compose(np.array([0.0, 0.0, veer]), ticks[-1].waypoints))
    if len(ticks) < STILLS:
        return
    begins = np.diff(legs, prepend=-1) != 0
    speeds = np.array([tick.command.linear for tick in ticks])
    # Ticks on the spot look alike, so most of the others are drawn from those under way.
    chosen = np.sort((rng.random(len(ticks)) + begins + 0.3 * (speeds > 0.1)).argsort()[-STILLS:])

    def aims(index: int) -> Array:
        camera = ticks[index].camera
        points = [
            (*mark.aim(camera, origins[index] if column == legs[index] else camera), 0.0)
            for column, mark in enumerate(marks)
        ]
        x, y, _ = relative(camera, np.array(points)).T
        return np.stack([np.arctan2(y, x), np.hypot(x, y)], axis=1)

    with open_camera(episode, assets, _FRAMES.width) as camera:
        clip = film(
            camera, [ticks[index] for index in chosen], f"legs-{seed}", practice.task, _FRAMES
        )
    labelled = replace(
        clip,
        things=tuple(Thing(mark.index, mark.kind, mark.colour) for mark in marks),
        aims=np.array([aims(index) for index in chosen], np.float32),
        legs=np.array([legs, arrivals]).T[chosen],
    )
    write_clip(labelled, path)
