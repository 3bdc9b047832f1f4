"""The simulator's 360° camera."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import get_args

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.projection import Pixels, Projection, Strip
from nav_wam_ros.sim.render.assets import Assets
from nav_wam_ros.sim.render.culling import Culler
from nav_wam_ros.sim.render.furniture import robot_body
from nav_wam_ros.sim.render.lens import Face, Image, Lens, panorama_lens, pinhole_lens, strip_lens
from nav_wam_ros.sim.render.mesh import Mesh, mat
from nav_wam_ros.sim.render.people import make_people
from nav_wam_ros.sim.render.scenery import SHADOW_LEVEL, Scenery
from nav_wam_ros.sim.render.sensor import Sensor
from nav_wam_ros.sim.render.stage import Stage, Surface
from nav_wam_ros.sim.render.wording import describe
from nav_wam_ros.sim.world import FIRST_PERSON, FIRST_THING, PersonState, Split, World

_MAX_TILT = math.radians(0.8)
_MAX_PEOPLE = FIRST_THING - FIRST_PERSON


class SimCamera:
    """One look of a world and its `people`, seen from `camera_height` metres above the floor.

    `seed` and `split` decide the look; the people's do not depend on the world. `width` is the
    resolution that is rendered, in pixels round the horizon. A camera pose is (x, y, yaw) in the
    world frame. `instruction` describes person 0, who wears `outfits[0]`. Use a camera only in the
    thread that made it, and close it. `depot` is as in `Assets`.
    """

    def __init__(
        self,
        world: World,
        people: int,
        camera_height: float,
        seed: int,
        split: Split,
        assets: Path | None = None,
        width: int = 1024,
        depot: bool = False,
    ) -> None:
        if split not in get_args(Split):
            raise NavWamError(f"split must be one of {', '.join(get_args(Split))}, not {split!r}")
        if not 0 <= people <= _MAX_PEOPLE:
            raise NavWamError(f"people must be from 0 to {_MAX_PEOPLE}, not {people}")
        if not camera_height > 0:
            raise NavWamError(f"camera_height must be above 0, not {camera_height}")
        if seed < 0:
            raise NavWamError(f"seed must be 0 or more, not {seed}")
        self._width, self._height = Projection(width).width, camera_height
        files = Assets(assets, split, depot)
        streams = np.random.SeedSequence([seed, get_args(Split).index(split)]).spawn(5)
        cast, words, place, mount, faults = (np.random.default_rng(s) for s in streams)

        self._people = make_people(cast, people, files) if people else []
        self.outfits = tuple(person.outfit for person in self._people)
        self.instruction = describe(words, self.outfits, split) if people else ""
        self._sensor = Sensor(faults)
        self._tilt = Rotation.from_euler("xy", mount.uniform(-_MAX_TILT, _MAX_TILT, 2)).as_matrix()
        self._scenery = scenery = Scenery(place, world, files)
        self._seeds = (seed, get_args(Split).index(split))
        self._photo_sensor = Sensor(np.random.default_rng([*self._seeds, 0]))
        self._shadow = mat(0.85, 0.75, SHADOW_LEVEL)
        self._robot = (
            robot_body(mount, scenery.finish, camera_height) if mount.random() < 0.5 else None
        )

        moving = []
        for index, person in enumerate(self._people):
            body = person.figure.body
            moving.append(Surface(body.mesh, body.texture, FIRST_PERSON + index))
            moving.append(Surface(self._shadow, scenery.shadow))
        if self._robot is not None:
            moving.append(Surface(self._robot, scenery.finish.texture))
        surfaces = moving + scenery.surfaces
        self._states: list[PersonState | None] = [None] * people
        self._culler = Culler(world, [surface.mesh for surface in surfaces])
        self._stage = Stage(surfaces, len(moving), scenery.lighting)

    def strip(
        self, camera_pose: Array, people: Sequence[PersonState], projection: Projection
    ) -> Strip:
        """The cylindrical strip, with this look's sensor faults."""
        lens = strip_lens(projection, min(self._width, 2 * projection.width))
        image = lens.join(self._draw(self._stage.colours, lens, camera_pose, people))
        return Strip(self._sensor.capture(image), projection)

    def panorama(self, camera_pose: Array, people: Sequence[PersonState]) -> Pixels:
        """The same as `strip`, as an equirectangular image (width / 2, width, 3)."""
        lens = panorama_lens(self._width)
        image = lens.join(self._draw(self._stage.colours, lens, camera_pose, people))
        return self._sensor.capture(image)

    def labels(
        self, camera_pose: Array, people: Sequence[PersonState], projection: Projection
    ) -> Pixels:
        """What each pixel (height, width) of a strip shows, by the label values of `sim.world`."""
        lens = strip_lens(projection, projection.width)
        faces = self._draw(self._stage.labels, lens, camera_pose, people)
        return lens.join(faces, cv2.INTER_NEAREST)

    def distances(
        self, camera_pose: Array, people: Sequence[PersonState], projection: Projection
    ) -> Array:
        """The horizontal distance (m) of each pixel (height, width) of a strip."""
        lens = strip_lens(projection, projection.width)
        faces = self._draw(self._stage.depths, lens, camera_pose, people)
        return np.asarray(lens.join(faces, cv2.INTER_NEAREST) * lens.stretch)

    def photo(self, pose: Array, height: float, pinhole: Pinhole) -> Pixels:
        """What another camera takes from `height` metres above `pose`, with the robot away."""
        lens = pinhole_lens(pinhole)
        faces = self._shoot(self._stage.colours, lens, pose, height)
        return self._photo_sensor.capture(lens.join(faces))

    def photo_distances(self, pose: Array, height: float, pinhole: Pinhole) -> Array:
        """The horizontal distance (m) of each pixel of that `photo`."""
        lens = pinhole_lens(pinhole)
        faces = self._shoot(self._stage.depths, lens, pose, height)
        return np.asarray(lens.join(faces, cv2.INTER_NEAREST) * lens.stretch)

    def revisit(self, visit: int) -> None:
        """Come back under other light, with other sensors. Each `visit` from 1 has its own."""
        rng = np.random.default_rng([*self._seeds, visit])
        self._stage.light(self._scenery.light(rng, dim=rng.random() < 0.2))
        self._sensor, self._photo_sensor = Sensor(rng), Sensor(rng)

    def close(self) -> None:
        """Free the graphics memory."""
        self._stage.close()

    def __enter__(self) -> "SimCamera":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _move(self, index: int, mesh: Mesh) -> None:
        self._stage.move(index, mesh)
        self._culler.move(index, mesh)

    def _draw(
        self,
        draw: Callable[[Array, Array, Face, NDArray[np.bool_]], Image],
        lens: Lens,
        camera_pose: Array,
        people: Sequence[PersonState],
    ) -> list[Image]:
        if len(people) != len(self._people):
            raise NavWamError(f"the camera has {len(self._people)} people, not {len(people)}")
        x, y, yaw = camera_pose
        for index, (person, state) in enumerate(zip(self._people, people, strict=True)):
            if state != self._states[index]:
                self._states[index] = state
                self._move(2 * index, person.mesh(state))
                self._move(2 * index + 1, self._shadow.placed(state.x, state.y, 0, state.yaw))
        if self._robot is not None:
            self._move(2 * len(people), self._robot.placed(x, y, 0, yaw))
        eye = np.array([x, y, self._height])
        turn = Rotation.from_euler("z", yaw).as_matrix() @ self._tilt
        shown = self._culler.shown(np.array([x, y, yaw]), lens.faces)
        return [draw(eye, turn, face, mask) for face, mask in zip(lens.faces, shown, strict=True)]

    def _shoot(
        self,
        draw: Callable[[Array, Array, Face, NDArray[np.bool_]], Image],
        lens: Lens,
        pose: Array,
        height: float,
    ) -> list[Image]:
        (shown,) = self._culler.shown(pose, lens.faces)
        shown[: 2 * len(self._people) + (self._robot is not None)] = False
        turn = Rotation.from_euler("z", pose[2]).as_matrix()
        return [draw(np.array([pose[0], pose[1], height]), turn, lens.faces[0], shown)]
