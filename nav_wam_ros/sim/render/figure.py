"""A skinned human figure in its own frame: x forward, y left, z up, standing with arms down."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.sim.render.mesh import Mesh, merge

HIPS, CHEST, HEAD = 0, 1, 2
THIGH, SHIN, FOOT, ARM, FOREARM = (3, 4), (5, 6), (7, 8), (9, 10), (11, 12)
"""Bones as (left, right)."""

SIDES = (1, -1)
"""The sign of y on the left and on the right."""

PARENTS = (-1, HIPS, CHEST, HIPS, HIPS, *THIGH, *SHIN, CHEST, CHEST, *ARM)
BONES = len(PARENTS)


@dataclass(frozen=True)
class Piece:
    """A mesh, its texture, and the share (V, BONES) that each bone has in each vertex."""

    mesh: Mesh
    texture: Pixels
    weights: Array


def chained(mesh: Mesh, texture: Pixels, *chain: tuple[float, int]) -> Piece:
    """A piece whose vertices blend between the (height, bone) pairs of `chain`, lowest first."""
    heights, bones = np.array(chain).T
    shares = [np.interp(mesh.vertices[:, 2], heights, bones == bone) for bone in range(BONES)]
    return Piece(mesh, texture, np.column_stack(shares))


def join(pieces: Sequence[Piece]) -> Piece:
    """One piece, with the textures side by side."""
    border = 4
    height = max(len(piece.texture) for piece in pieces)
    width = sum(piece.texture.shape[1] + 2 * border for piece in pieces)
    meshes, tiles, left = [], [], border
    for piece in pieces:
        rows, columns = piece.texture.shape[:2]
        total = height + 2 * border
        meshes.append(
            piece.mesh.mapped((left / width, border / total, columns / width, rows / total))
        )
        margins = (border, height - rows + border, border, border)
        tiles.append(cv2.copyMakeBorder(piece.texture, *margins, cv2.BORDER_REPLICATE))
        left += columns + 2 * border
    return Piece(merge(meshes), np.hstack(tiles), np.vstack([piece.weights for piece in pieces]))


@dataclass(frozen=True)
class Figure:
    """A body, and the joints (BONES, 3) about which its bones turn."""

    body: Piece
    joints: Array

    def posed(self, turns: Array) -> tuple[Mesh, Array]:
        """The mesh and joints when each bone is turned (BONES, 3, 3) relative to its parent."""
        turns, joints = turns.copy(), self.joints.copy()
        for bone, parent in enumerate(PARENTS[1:], start=1):
            joints[bone] = joints[parent] + turns[parent] @ (
                self.joints[bone] - self.joints[parent]
            )
            turns[bone] = turns[parent] @ turns[bone]
        shifts = joints - np.einsum("bij,bj->bi", turns, self.joints)
        mesh, weights = self.body.mesh, self.body.weights
        blended = (weights @ turns.reshape(BONES, 9)).reshape(-1, 3, 3)
        vertices = np.einsum("vij,vj->vi", blended, mesh.vertices) + weights @ shifts
        normals = np.einsum("vij,vj->vi", blended, mesh.normals)
        return Mesh(vertices, normals, mesh.uv, mesh.faces), joints
