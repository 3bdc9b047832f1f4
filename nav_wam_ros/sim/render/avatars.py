"""People from rigged files, with their clothes dyed in named colours."""

import re
import struct
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt
from scipy.spatial.transform import Rotation

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.sim.render import cloth
from nav_wam_ros.sim.render.body import accessories, drape
from nav_wam_ros.sim.render.figure import (
    ARM,
    BONES,
    CHEST,
    FOOT,
    FOREARM,
    HEAD,
    HIPS,
    SHIN,
    SIDES,
    THIGH,
    Figure,
    Piece,
    join,
)
from nav_wam_ros.sim.render.gltf import read_figure
from nav_wam_ros.sim.render.outfits import Cut, Outfit, Sex, dye
from nav_wam_ros.sim.render.paint import Rng, pick_weighted

Mask = NDArray[np.bool_]

_BULK = {"jacket": 0.016, "hoodie": 0.014, "long coat": 0.016}
"""Metres by which a garment stands off the body."""


@dataclass(frozen=True)
class Avatar:
    """A figure with its arms down, the `cut` that it came in, and the texels of its garments."""

    figure: Figure
    cut: Cut
    top: Mask
    bottom: Mask

    def random_cut(self, rng: Rng) -> Cut:
        """Its own cut, or one that can be put on over it."""
        if self.cut.top == "t-shirt":
            return self.cut
        coat = 1.5 * (self.cut.bottom == "trousers")
        tops = {"long sleeves": 3, "jacket": 4, "hoodie": 2, "long coat": coat}
        return replace(self.cut, top=pick_weighted(rng, tops))

    def dressed(self, rng: Rng, outfit: Outfit) -> Figure:
        """The figure in `outfit`, with the folds and seams of its own texture."""
        body, joints = self.figure.body, self.figure.joints
        texture, top = body.texture.copy(), dye(rng, outfit.top)
        for mask, rgb in ((self.top, top), (self.bottom, dye(rng, outfit.bottom))):
            grey = texture[mask].mean(axis=1, keepdims=True) + 20
            shade = (grey / np.median(grey)).clip(0.55, 1.4)
            creased = cloth.fabric(rng, rgb, 128)[tuple(np.mod(mask.nonzero(), 128))]
            texture[mask] = (creased * shade).clip(0, 255)
        rise = (body.mesh.vertices[:, 2] - joints[THIGH[0], 2]) / 0.05
        wrist = (body.mesh.vertices[:, 2] - joints[FOREARM[0], 2] + 0.24) / 0.05
        # Taken from the rig, not the texture, so that vertices doubled at a seam move together.
        padding = (1 - body.weights[:, HEAD]) * np.minimum(rise, wrist).clip(0, 1)
        padding = padding[:, None] * _BULK.get(outfit.cut.top, 0.0)
        mesh = replace(body.mesh, vertices=body.mesh.vertices + padding * body.mesh.normals)
        figure = Figure(Piece(mesh, texture, body.weights), joints)
        pieces = [figure.body, *accessories(rng, outfit, top, figure)]
        if outfit.cut.top == "long coat":
            level = joints[THIGH[0], 2] + 0.1
            trunk = body.weights[:, [*ARM, *FOREARM]].sum(axis=1) < 0.1
            x, y = mesh.vertices[trunk & (np.abs(mesh.vertices[:, 2] - level) < 0.07), :2].T
            waist = np.array([level, (x.max() + x.min()) / 2, np.ptp(x) / 2, np.ptp(y) / 2])
            pieces.append(drape(rng, top, joints, waist, rng.uniform(0.45, 0.62)))
        return Figure(join(pieces), joints)


def _arms_down(figure: Figure) -> Figure:
    turns = np.tile(np.eye(3), (BONES, 1, 1))
    for side, arm, forearm in zip(SIDES, ARM, FOREARM, strict=True):
        along = figure.joints[forearm] - figure.joints[arm]
        turns[arm] = Rotation.align_vectors([(0, 0.13 * side, -1)], [along])[0].as_matrix()
    mesh, joints = figure.posed(turns)
    floor = mesh.vertices[:, 2].min()
    return Figure(replace(figure.body, mesh=mesh.placed(z=-floor)), joints - (0, 0, floor))


def _texel_faces(body: Piece) -> NDArray[np.integer]:
    """The triangle that each texel lies in, or nearest to."""
    owners = np.full(body.texture.shape[:2], -1, np.int32)
    corners = ((body.mesh.uv * owners.shape[::-1] - 0.5) * 16).astype(np.int32)[body.mesh.faces]
    for index, triangle in enumerate(corners):
        cv2.fillConvexPoly(owners, triangle, (index,), shift=4)
    nearest = distance_transform_edt(owners < 0, return_distances=False, return_indices=True)
    return np.asarray(owners[tuple(nearest)])


def _find_garments(figure: Figure, sex: Sex | None) -> Avatar:
    """Tell top, trousers and skin apart: by place on the body, and near their edges by colour."""
    body, joints = figure.body, figure.joints
    owners = _texel_faces(body)
    z = body.mesh.vertices[body.mesh.faces, 2].mean(axis=1)[owners]
    bone = body.weights[body.mesh.faces].sum(axis=1).argmax(axis=1)[owners]
    lab = cv2.cvtColor(body.texture, cv2.COLOR_RGB2LAB) * np.array([0.5, 1, 1], np.float32)
    hip, knee, ankle, shoulder, elbow = (joints[b[0], 2] for b in (THIGH, SHIN, FOOT, ARM, FOREARM))
    arm, forearm = np.isin(bone, ARM + FOREARM), np.isin(bone, FOREARM)
    hand = forearm & (z < elbow - 1.05 * (shoulder - elbow))
    chest = np.isin(bone, (HIPS, CHEST)) & (z > hip + 0.2) & (z < shoulder - 0.12)
    thigh = np.isin(bone, THIGH) & (z > knee + 0.2) & (z < hip - 0.08)
    if not (hand.any() and chest.any() and thigh.any()):
        raise ValueError("it is not shaped like a standing person, in metres")

    def unlike(region: Mask) -> Array:
        return np.asarray(np.linalg.norm(lab - np.median(lab[region], axis=0), axis=2))

    from_skin, from_top, from_bottom = unlike(hand), unlike(chest), unlike(thigh)
    upper = arm | (z > hip + 0.04)
    if np.median(from_top[thigh]) > 12:
        upper = np.where(~arm & (z > hip - 0.1) & (z < hip + 0.2), from_top < from_bottom, upper)
    may_be_bare = arm | (z > shoulder - 0.12) | (z < knee + 0.2)
    bare = may_be_bare & (from_skin < np.where(upper, from_top, from_bottom).clip(None, 24))
    neck = (z > shoulder + 0.06) & (from_top > 15)
    clothed = ~(bare | hand | neck | (bone == HEAD) | (z < ankle + 0.03))
    clothed = cv2.medianBlur(clothed.astype(np.uint8), 3) > 0
    top = "t-shirt" if clothed[forearm & ~hand].mean() < 0.4 else "long sleeves"
    bottom = "shorts" if clothed[np.isin(bone, SHIN)].mean() < 0.4 else "trousers"
    return Avatar(figure, Cut(sex, top, bottom), clothed & upper, clothed & ~upper)


@lru_cache(maxsize=64)
def load_avatar(path: Path) -> Avatar:
    """The avatar in a .glb file. A lone F or M in its name, as in Asian_F_1.glb, gives its sex."""
    words = re.split(r"[\W_]", path.stem)
    sex: Sex | None = "woman" if "F" in words else "man" if "M" in words else None
    try:
        return _find_garments(_arms_down(read_figure(path)), sex)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, struct.error) as error:
        cause = " ".join(str(error).split())
        raise NavWamError(f"the avatar {path} is not a usable rigged .glb file: {cause}") from error
