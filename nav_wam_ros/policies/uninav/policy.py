"""UniNav as users and the inference node call it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from nav_wam_ros.camera.photos import decode_photo, encode_photo, is_panorama
from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import wrap_angle
from nav_wam_ros.core.pictures import BLANK
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.plan import Answer, AnyTask, PhotoTask, Place, Plan
from nav_wam_ros.core.projection import Pixels, Projection, Strip, project, unproject
from nav_wam_ros.core.reproject import cut, paste
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.uninav.approach import Approach
from nav_wam_ros.policies.uninav.eye import Eye
from nav_wam_ros.policies.uninav.itinerary import Itinerary
from nav_wam_ros.policies.uninav.network import UniNavNetwork
from nav_wam_ros.policies.uninav.odometer import Odometer
from nav_wam_ros.policies.uninav.patches import PatchEncoder
from nav_wam_ros.policies.uninav.view import Photo
from nav_wam_ros.policies.uninav.world_action.pilot import Pilot, warm_up

_PROJECTION = Projection(width=1024)


@dataclass
class _Journey:
    """What one task has built up."""

    task: PhotoTask
    guide: Approach | Itinerary
    pilot: Pilot
    odometer: Odometer
    foresight: Callable[[], Pixels] | None = None


class UniNavPolicy:
    """Drives to where a photo was taken, or along a route. Frames come one tick (1/3.5 s) apart.

    `reset` and `step` plan from every image, and with `foresight` picture each plan too. `start`
    and `tick` are the same with the WAC gate. With `trust_chunks`, the gate never objects.
    """

    def __init__(self, network: UniNavNetwork, runtime: Runtime, foresight: bool = False) -> None:
        self.config = network.config
        self.runtime, self.trust_chunks = runtime, False
        self._network, self._foresees = network.to(runtime.device).eval(), foresight
        self._eye = Eye(self.config, network.eye, PatchEncoder(self.config, runtime))
        self._running: _Journey | None = None
        network.world_action.prepare(runtime)
        runtime.prepare(scene=network.eye.scene, depth=network.eye.depth)
        if runtime.prepares:
            blank = np.zeros((_PROJECTION.height, _PROJECTION.width, 3), np.uint8)
            with torch.inference_mode():
                self._eye.view(Strip(blank, _PROJECTION), 1.0)
            warm_up(network.world_action)

    def reset(
        self,
        goal_image: Pixels | None = None,
        *,
        route: Sequence[Pixels] | None = None,
        camera_height: float = PhotoTask.camera_height,
        max_speed: float = PhotoTask.max_speed,
    ) -> None:
        """Forget the past, and make for one uint8 RGB image or along several. Metres and m/s."""
        if (goal_image is None) == (route is None):
            raise NavWamError("give either goal_image or route")
        images = [goal_image] if route is None else route
        photos = tuple(encode_photo(image) for image in images if image is not None)
        self.start(PhotoTask(photos, camera_height, max_speed))

    def step(self, panorama: Pixels, hfov: float | None = None) -> Plan:
        """The plan for a 2:1 uint8 RGB panorama, or for an ordinary frame `hfov` degrees wide."""
        if hfov is None:
            strip = project(panorama, _PROJECTION)
        else:
            strip = paste(panorama, math.radians(hfov), _PROJECTION)
        plan = self.tick(strip, 0).plan
        assert plan is not None
        work = self.foresight() if self._foresees else None
        return replace(plan, foresight=work()) if work else plan

    def check_views(self, projection: Projection) -> None:
        """Refuse views that it cannot work with."""
        self.config.check_views(projection)

    @torch.inference_mode()
    def start(self, task: AnyTask) -> None:
        """Forget the past and take up `task`."""
        if not isinstance(task, PhotoTask):
            raise NavWamError("this model drives to photos: words need one such as unitrack-edge")

        def photo(index: int) -> Photo:
            return self._eye.photo(decode_photo(task.photos[index]), task.camera_height)

        guide = (
            Approach(self._eye, photo(0), self.config)
            if len(task.photos) == 1
            else Itinerary(self._eye, photo, len(task.photos), self.config)
        )
        pilot = Pilot(self._network.world_action, task.max_speed)
        self._running = _Journey(task, guide, pilot, Odometer(self._eye))

    def drove(self, command: Velocity) -> None:
        """Before a tick: `command` begins on it, whatever was planned. For replaying recordings."""
        self._journey.pilot.motion.impose(command)

    @torch.inference_mode()
    def tick(self, strip: Strip, horizon: int) -> Answer:
        """Check the running chunk against an image `horizon` ticks later; replan if it fails."""
        journey = self._journey
        pilot, height = journey.pilot, journey.task.camera_height
        pilot.advance()
        view = self._eye.view(strip, height)
        guide, step = journey.guide, journey.odometer.step(view, pilot.motion.pose)
        agrees = partial(pilot.would_agree, view.ranges, view.people, horizon=horizon)
        aim = (
            guide.look(view, step, agrees)
            if isinstance(guide, Approach)
            else guide.look(view, step)
        )
        if aim is None or view.grey.std() < BLANK:
            pilot.halt()
            journey.foresight = None
            return Answer(Plan(np.zeros((self.config.waypoints, 3)), None, False), None)

        x, y, heading = aim.pose.tolist()
        place = Place(
            math.atan2(y, x), math.hypot(x, y), aim.confidence, wrap_angle(heading), aim.keyframe
        )
        pictures = self._pictures(strip, aim.keyframe + 1) if self.config.wan else None
        waypoints, arrived, gap, threshold = pilot.steer(
            view.ranges, view.people, aim.pose, not aim.final, horizon, self.trust_chunks, pictures
        )
        if waypoints is None:
            return Answer(None, place, gap, threshold)
        journey.foresight = pilot.foresight(strip, view.around.log_distance.exp(), height)
        return Answer(Plan(waypoints, place, arrived and aim.sure), place, gap, threshold)

    def foresight(self) -> Callable[[], Pixels] | None:
        """The work of picturing the newest plan, as `core.plan.Foreseer` describes it."""
        return self._running.foresight if self._running else None

    def _pictures(self, strip: Strip, keyframe: int) -> tuple[Pixels, Pixels]:
        """The view ahead and the goal's, from which the `paper` profile plans."""
        photos = self._journey.task.photos
        ahead = Pinhole(self.config.frame_width, self.config.frame_height)
        goal = decode_photo(photos[min(keyframe, len(photos) - 1)])
        return cut(unproject(strip), 0.0, ahead), cut(goal, 0.0, ahead) if is_panorama(
            goal
        ) else goal

    @property
    def _journey(self) -> _Journey:
        if self._running is None:
            raise NavWamError("the policy has no goal: call reset(goal_image=...) first")
        return self._running
