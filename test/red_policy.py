"""A stand-in for a trained policy, which follows the reddest thing, and panoramas to match."""

import math

import numpy as np

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import HORIZONS, WAYPOINTS, Answer, Plan, Target, Task
from nav_wam_ros.core.projection import Projection, bearing_column, column_bearings, project


def red_panorama(bearing_deg=None, width=256):
    """A grey panorama with a red bar at the bearing, if there is one."""
    image = np.full((width // 2, width, 3), 120, np.uint8)
    if bearing_deg is not None:
        centre = round(bearing_column(math.radians(bearing_deg), width))
        columns = np.arange(centre - width // 64, centre + width // 64) % width
        image[width // 6 : width // 3, columns] = (255, 0, 0)
    return image


def flickering(image, count):
    """`image` with a grey corner that changes with `count`, as a real camera's noise does."""
    image = image.copy()
    image[-16:, :16] = 60 + 9 * (count % 15)
    return image


class RedPolicy:
    """Turns to face whatever is `redness` redder than green. Its WAC agrees for one tick."""

    def __init__(self, redness=150):
        self.redness = redness
        self.trust_chunks = False
        self.task = None
        self.horizons = []

    def check_views(self, projection):
        if projection.top < 0.5:
            raise NavWamError("the views are too low")

    def start(self, task):
        self.task, self.horizons = task, []

    def reset(self, **settings):
        self.start(Task(**settings))

    def step(self, panorama):
        return self.tick(project(panorama, Projection(256)), 0).plan

    def tick(self, strip, horizon):
        self.horizons.append(horizon)
        excess = strip.pixels[..., 0].astype(int) - strip.pixels[..., 1]
        weights = np.maximum(excess - self.redness, 0).sum(axis=0)
        waypoints = np.zeros((WAYPOINTS, 3))
        if not weights.any():
            return Answer(Plan(waypoints, None, False), None)
        bearing = float(np.angle(weights @ np.exp(1j * column_bearings(len(weights)))))
        target = Target(bearing, 2.0, 0.9)
        if 0 < horizon < (HORIZONS if self.trust_chunks else 2):
            return Answer(None, target)
        waypoints[:, 2] = np.linspace(0, bearing, WAYPOINTS + 1)[1:]
        return Answer(Plan(waypoints, target, False), target)


def load_red_policy(model, device, runtime):
    """In the place of `load_policy`."""
    return RedPolicy()
