"""Which surfaces a face can see, judged on the floor plan."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.sim.render.lens import Face
from nav_wam_ros.sim.render.mesh import Mesh
from nav_wam_ros.sim.world import World

_RAYS = 240
_BEARINGS = np.arange(_RAYS) * math.tau / _RAYS
_FACE_REACH = math.radians(45 + 6)
"""Half a face's field of view, with room for the camera's tilt and the gaps between rays."""


class Culler:
    """Keeps a circle round each mesh, and tests it against rays that stop at full-height walls."""

    def __init__(self, world: World, meshes: Sequence[Mesh]) -> None:
        walls = [
            (box.x, box.y, box.length * math.cos(box.yaw), box.length * math.sin(box.yaw))
            for box in world.boxes
            if box.kind == "wall" and world.ceiling is not None and box.height >= world.ceiling
        ]
        self._walls = np.array(walls).reshape(-1, 4)
        self._circles = np.zeros((len(meshes), 3))
        for index, mesh in enumerate(meshes):
            self.move(index, mesh)

    def move(self, index: int, mesh: Mesh) -> None:
        """Note that mesh `index` is now `mesh`."""
        x, y = mesh.vertices[:, 0], mesh.vertices[:, 1]
        west, east, south, north = x.min(), x.max(), y.min(), y.max()
        radius = math.hypot(east - west, north - south) / 2
        self._circles[index] = (west + east) / 2, (south + north) / 2, radius

    def shown(self, pose: Array, faces: Sequence[Face]) -> list[NDArray[np.bool_]]:
        """For each face of a camera at `pose` (x, y, yaw), whether each mesh may be in it."""
        rays = np.stack([np.cos(_BEARINGS + pose[2]), np.sin(_BEARINGS + pose[2])])
        offsets = self._circles[:, :2] - pose[:2]
        distance = np.linalg.norm(offsets, axis=1, keepdims=True)
        radius = self._circles[:, 2:] + distance * math.tau / _RAYS
        tangent = np.sqrt(np.maximum(distance**2 - radius**2, 0))
        crossed = (offsets @ rays >= tangent) | (distance <= radius)
        reached = crossed & (self._ranges(pose[:2], rays) > distance - radius)
        return [reached[:, _rays_within(face)].any(axis=1) for face in faces]

    def _ranges(self, origin: Array, rays: Array) -> Array:
        """How far each ray (2, N), or the freer of its neighbours, gets before a wall's axis."""
        x, y = (self._walls[:, :2] - origin).T[..., None]
        along_x, along_y = self._walls[:, 2:].T[..., None]
        with np.errstate(divide="ignore", invalid="ignore"):
            crossing = rays[0] * along_y - rays[1] * along_x
            ranges = (x * along_y - y * along_x) / crossing
            hit = (ranges > 0) & (np.abs((x * rays[1] - y * rays[0]) / crossing) <= 0.5)
        nearest = np.min(ranges, axis=0, where=hit, initial=np.inf)
        return np.asarray(np.maximum.reduce([np.roll(nearest, step) for step in (-1, 0, 1)]))


def _rays_within(face: Face) -> NDArray[np.bool_]:
    x, y, z = face.forward
    quarter = not z and face.up == (0, 0, 1) and face.side < 1.1
    return np.abs(wrap_angle(_BEARINGS - math.atan2(y, x))) <= (_FACE_REACH if quarter else math.pi)
