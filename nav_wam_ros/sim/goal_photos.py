"""The photos that an episode's goal is given as, and the camera that the robot then drives with."""

from pathlib import Path

from nav_wam_ros.camera.photos import encode_photo
from nav_wam_ros.core.projection import Pixels, Projection, unproject
from nav_wam_ros.sim.episode import Episode
from nav_wam_ros.sim.image_goal import ImageGoalEpisode
from nav_wam_ros.sim.render.camera import SimCamera
from nav_wam_ros.sim.taught_route import RouteEpisode

_PROJECTION = Projection(width=1024)


def open_camera(episode: Episode, assets: Path | None = None, width: int = 1024) -> SimCamera:
    """The robot's camera in an episode of any task. A route is repeated under other light."""
    camera = SimCamera(
        episode.world,
        len(episode.walks),
        episode.camera_height,
        episode.seed,
        episode.split,
        assets,
        width,
        episode.depot,
    )
    if isinstance(episode, RouteEpisode):
        camera.revisit(1)
    return camera


def goal_photo(episode: ImageGoalEpisode, camera: SimCamera) -> Pixels:
    """The goal, in the look of the episode's `camera`."""
    return camera.photo(episode.goal, episode.photo_height, episode.pinhole)


def route_photos(episode: RouteEpisode, assets: Path | None = None) -> tuple[bytes, ...]:
    """The keyframes, as `nav-wam record route` would have saved them on the day of teaching."""
    with SimCamera(
        episode.taught_world, 0, episode.camera_height, episode.seed, episode.split, assets
    ) as camera:
        strips = (camera.strip(pose, [], _PROJECTION) for pose in episode.keyframes)
        return tuple(encode_photo(unproject(strip)) for strip in strips)


def task_photos(
    episode: ImageGoalEpisode | RouteEpisode, assets: Path | None = None
) -> tuple[bytes, ...]:
    """The photos of the `PhotoTask` of either kind of episode."""
    if isinstance(episode, RouteEpisode):
        return route_photos(episode, assets)
    with open_camera(episode, assets) as camera:
        return (encode_photo(goal_photo(episode, camera)),)
