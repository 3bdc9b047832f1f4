"""The demo's video, made in the simulator node."""

from collections import deque

from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.evaluation.episode import Film, Moment
from nav_wam_ros.msg import Sight
from nav_wam_ros.nodes import messages
from nav_wam_ros.sim.episode import Episode
from nav_wam_ros.sim.simulation import Simulation


class Replay:
    """Films the episode. An image's answer comes a tick later, so this replays the commands."""

    def __init__(self, episode: Episode, film: Film) -> None:
        self.steps: deque[tuple[int, Velocity]] = deque()
        self._sim, self._film = Simulation(episode), film
        self._foresight: Pixels | None = None

    def add(self, sight: Sight) -> None:
        """Write the frame of one answered image, with the newest foresight."""
        if annotation := messages.read_annotation(sight):
            tick = round(messages.seconds(sight.views.image.header.stamp) / TICK)
            while self.steps and self.steps[0][0] < tick:
                self._sim.step(self.steps.popleft()[1])
            if sight.foresight.count:
                self._foresight = messages.read_foresight(sight.foresight)
            strip = messages.read_views(sight.views)
            self._film.add(Moment(self._sim, strip, annotation, self._foresight))
