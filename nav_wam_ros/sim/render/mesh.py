"""Textured triangle meshes in metres, z up, and the few shapes that everything is made of."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

from nav_wam_ros.core.geometry import Array

Rect = tuple[float, float, float, float]
"""Part of a texture: left, top, width and height, as fractions of it."""


@dataclass(frozen=True)
class Mesh:
    """Vertices and normals (V, 3), uv (V, 2) with v downwards, anticlockwise faces (F, 3)."""

    vertices: Array
    normals: Array
    uv: Array
    faces: NDArray[np.integer]

    def placed(self, x: float = 0, y: float = 0, z: float = 0, yaw: float = 0) -> "Mesh":
        """Turned by `yaw` about the origin, then shifted."""
        cos, sin = math.cos(yaw), math.sin(yaw)
        turn = np.array([[cos, sin, 0.0], [-sin, cos, 0.0], [0.0, 0.0, 1.0]])
        return Mesh(self.vertices @ turn + (x, y, z), self.normals @ turn, self.uv, self.faces)

    def mapped(self, rect: Rect) -> "Mesh":
        """With the unit square of its uv squeezed into `rect`."""
        return Mesh(self.vertices, self.normals, self.uv * rect[2:] + rect[:2], self.faces)

    def two_sided(self) -> "Mesh":
        """Visible from behind too, and lit there as in front."""
        return replace(self, faces=np.vstack([self.faces, self.faces[:, ::-1]]))


def merge(meshes: Sequence[Mesh]) -> Mesh:
    """One mesh that holds all of `meshes`, in order."""
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes[:-1]])
    return Mesh(
        np.concatenate([mesh.vertices for mesh in meshes]),
        np.concatenate([mesh.normals for mesh in meshes]),
        np.concatenate([mesh.uv for mesh in meshes]),
        np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=True)]),
    )


def unit(vectors: Array) -> Array:
    """`vectors` (..., 3) scaled to length one; zero stays zero."""
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12))


def _grid_faces(rows: int, columns: int) -> NDArray[np.integer]:
    corners = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    return np.reshape(corners + np.array([0, 1, columns + 1, 0, columns + 1, columns]), (-1, 3))


def sheet(corner: ArrayLike, right: ArrayLike, up: ArrayLike, tile: float | None = None) -> Mesh:
    """The rectangle from `corner` along `right` and `up`, facing right x up.

    With `tile`, the texture repeats every `tile` metres, and the rectangle is subdivided so that
    lamps, which light vertices, make pools on it.
    """
    edges = np.array([right, up], dtype=float)
    size = np.linalg.norm(edges, axis=1)
    columns, rows = (2, 2) if tile is None else np.clip(size / 1.3, 0, 20).astype(int) + 2
    steps = np.mgrid[:rows, :columns][::-1].reshape(2, -1).T / (columns - 1, rows - 1)
    (ax, ay, az), (bx, by, bz) = edges
    normal = unit(np.array([[ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx]]))
    uv = steps * (1, -1) + (0, 1) if tile is None else steps * size * (1, -1) / tile
    vertices = steps @ edges + np.asarray(corner)
    return Mesh(vertices, normal.repeat(len(steps), axis=0), uv, _grid_faces(rows, columns))


def mat(length: float, width: float, z: float, tile: float | None = None) -> Mesh:
    """A level rectangle about the z axis, facing up."""
    return sheet((-length / 2, -width / 2, z), (length, 0, 0), (0, width, 0), tile)


def tiled_box(length: float, width: float, height: float, tile: float | None) -> Mesh:
    """The sides and top of a box that stands on the origin, with its length along x."""
    x, y, up = length / 2, width / 2, (0, 0, height)
    return merge(
        [
            sheet((-x, -y, 0), (length, 0, 0), up, tile),
            sheet((x, -y, 0), (0, width, 0), up, tile),
            sheet((x, y, 0), (-length, 0, 0), up, tile),
            sheet((-x, y, 0), (0, -width, 0), up, tile),
            mat(length, width, height, tile),
        ]
    )


_CUBE = merge([tiled_box(1, 1, 1, None), sheet((-0.5, 0.5, 0), (1, 0, 0), (0, -1, 0))])


def box(size: ArrayLike, base: ArrayLike = (0, 0, 0)) -> Mesh:
    """A closed box of `size` with the middle of its underside at `base`."""
    vertices = _CUBE.vertices * np.asarray(size) + np.asarray(base)
    return Mesh(vertices, _CUBE.normals, _CUBE.uv, _CUBE.faces)


def loft(rings: ArrayLike, sides: int = 10) -> Mesh:
    """A smooth tube through level ellipses (z, x of the centre, x radius, y radius), lowest first.

    u runs round from the back, with 0.5 facing +x. v is in proportion to z.
    """
    z, centre, depth, width = np.asarray(rings, dtype=float).T[..., None]
    u = np.linspace(0, 1, sides + 1)
    cos, sin = -np.cos(u * math.tau), -np.sin(u * math.tau)
    points = np.stack([centre + depth * cos, width * sin, z + 0 * u], axis=-1)
    around = np.stack([-(depth + 1e-6) * sin, (width + 1e-6) * cos, 0 * z * u], axis=-1)
    normals = unit(np.cross(around, np.gradient(points, axis=0)))
    uv = np.stack([u + 0 * z, (z.max() - z) / np.ptp(z) + 0 * u], axis=-1)
    faces = _grid_faces(len(z), sides + 1)
    return Mesh(points.reshape(-1, 3), normals.reshape(-1, 3), uv.reshape(-1, 2), faces)


def lathe(profile: Sequence[tuple[float, float]], sides: int = 10) -> Mesh:
    """A solid of revolution through (z, radius), lowest first."""
    return loft([(z, 0, radius, radius) for z, radius in profile], sides)


def tube(start: ArrayLike, end: ArrayLike, radius: float, sides: int = 10) -> Mesh:
    """A closed cylinder between two points."""
    along = np.subtract(end, start)
    length = float(np.linalg.norm(along))
    mesh = lathe([(0, 0), (0, radius), (length, radius), (length, 0)], sides)
    turn = Rotation.align_vectors([along], [(0, 0, 1)])[0].as_matrix().T
    return Mesh(mesh.vertices @ turn + np.asarray(start), mesh.normals @ turn, mesh.uv, mesh.faces)


def ellipsoid(radii: ArrayLike, centre: ArrayLike, sides: int = 8, rows: int = 6) -> Mesh:
    """An ellipsoid with its axes along x, y and z."""
    depth, width, height = np.asarray(radii)
    angles = np.linspace(0, math.pi, rows)
    sin = np.sin(angles)
    rings = np.column_stack([-height * np.cos(angles), 0 * sin, depth * sin, width * sin])
    return loft(rings, sides).placed(*np.asarray(centre))
