"""People from rigged files, with their clothes dyed in named colours."""

import re
import struct
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.sim.render import cloth
from nav_wam_ros.sim.render.body import accessories, drape
from nav_wam_ros.sim.render.figure import (
    ARM,
    BONES,
    FOREARM,
    HEAD,
    SIDES,
    THIGH,
    Figure,
    Piece,
    join,
)
from nav_wam_ros.sim.render.garments import Mask, find_garments
from nav_wam_ros.sim.render.gltf import read_figure
from nav_wam_ros.sim.render.outfits import Cut, Outfit, Sex, dye
from nav_wam_ros.sim.render.paint import Rng, pick_weighted

_BULK = {"jacket": 0.013, "hoodie": 0.012, "long coat": 0.012}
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
        if self.cut.top != "long sleeves":
            return self.cut
        coat = 1.5 * (self.cut.bottom == "trousers")
        tops = {"long sleeves": 3, "jacket": 4, "hoodie": 2, "long coat": coat}
        return replace(self.cut, top=pick_weighted(rng, tops))

    def dressed(self, rng: Rng, outfit: Outfit) -> Figure:
        """The figure in `outfit`, with the folds and seams of its own texture."""
        body, joints = self.figure.body, self.figure.joints
        texture, top = body.texture.copy(), dye(rng, outfit.top)
        bottom = top if outfit.cut.top == "dress" else dye(rng, outfit.bottom)
        for mask, rgb in ((self.top, top), (self.bottom, bottom)):
            if not mask.any():
                continue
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
        if outfit.cut.top == "long coat" != self.cut.top:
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
    # The collarbones sink as the arms come down.
    mesh.vertices[:, 2] -= 0.025 * figure.body.weights[:, [*ARM, *FOREARM]].sum(axis=1)
    joints[[*ARM, *FOREARM], 2] -= 0.025
    floor = mesh.vertices[:, 2].min()
    return Figure(replace(figure.body, mesh=mesh.placed(z=-floor)), joints - (0, 0, floor))


@lru_cache(maxsize=64)
def load_avatar(path: Path) -> Avatar:
    """The avatar in a .glb file. A lone F or M in its name, as in Asian_F_1.glb, gives its sex."""
    words = re.split(r"[\W_]", path.stem)
    sex: Sex | None = "woman" if "F" in words else "man" if "M" in words else None
    try:
        figure = _arms_down(read_figure(path))
        return Avatar(figure, *find_garments(figure, sex))
    except (OSError, ValueError, LookupError, TypeError, AttributeError, struct.error) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise NavWamError(f"the avatar {path} is not a usable rigged .glb file: {cause}") from error
