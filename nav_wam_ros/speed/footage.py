"""A simulated walk through a crowd, as a camera would have filmed it."""

from typing import NamedTuple

from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.evaluation.drivers import open_driver
from nav_wam_ros.evaluation.episode import Moment, run_episode
from nav_wam_ros.sim.follow import follow_episode
from nav_wam_ros.sim.goal_photos import open_camera


class Footage(NamedTuple):
    """One panorama a tick, from a robot that follows whoever the `instruction` describes."""

    panoramas: list[Pixels]
    instruction: str
    camera_height: float


def film_walk(ticks: int) -> Footage:
    """At most the first `ticks` of the expert's drive."""
    episode, panoramas = follow_episode(0, "test", "crowd"), list[Pixels]()
    with open_driver(episode, "expert") as driver, open_camera(episode) as camera:

        def film(moment: Moment) -> None:
            if len(panoramas) < ticks:
                panoramas.append(camera.panorama(moment.sim.pose, moment.sim.people))

        run_episode(episode, driver, film)
        return Footage(panoramas, camera.instruction, episode.camera_height)
