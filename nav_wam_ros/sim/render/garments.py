"""Finds the top and the trousers in an avatar's texture."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.sim.render.figure import (
    ARM,
    CHEST,
    FOOT,
    FOREARM,
    HEAD,
    HIPS,
    SHIN,
    THIGH,
    Figure,
    Piece,
)
from nav_wam_ros.sim.render.outfits import Cut, Sex

Mask = NDArray[np.bool_]

_DISTINCT = 9.0
"""The distance in Lab, with lightness halved, beyond which two materials can be told apart."""


def _texels(body: Piece) -> tuple[Array, NDArray[np.integer]]:
    """Each texel's height on the body, and its bone. Unused texels copy the nearest triangle."""
    owners = np.full(body.texture.shape[:2], -1, np.int32)
    corners = (body.mesh.uv * owners.shape[::-1] - 0.5)[body.mesh.faces]
    for index, triangle in enumerate((corners * 16).astype(np.int32)):
        cv2.fillConvexPoly(owners, triangle, (index,), shift=4)
    nearest = distance_transform_edt(owners < 0, return_distances=False, return_indices=True)
    owners = owners[tuple(np.asarray(nearest))]
    heights = body.mesh.vertices[body.mesh.faces, 2]
    planes = np.linalg.pinv(np.dstack([corners, np.ones_like(heights)])) @ heights[..., None]
    across, down, offset = planes[owners, :, 0].transpose(2, 0, 1)
    rows, columns = np.indices(owners.shape)
    z = across * columns + down * rows + offset
    z = z.clip(heights.min(axis=1)[owners], heights.max(axis=1)[owners])
    return z, body.weights[body.mesh.faces].sum(axis=1).argmax(axis=1)[owners]


def _hem(z: Array, region: Mask, covered: Mask) -> float:
    """The height that best divides `region` into `covered` texels above and others below."""
    order = np.argsort(z[region])
    return float(z[region][order][np.cumsum(covered[region][order] - 0.5).argmin()])


def find_garments(figure: Figure, sex: Sex | None) -> tuple[Cut, Mask, Mask]:
    """What a figure with its arms down wears, and the texels of its top and of its bottom."""
    body, mesh = figure.body, figure.body.mesh
    z, bone = _texels(body)
    lab = cv2.cvtColor(body.texture, cv2.COLOR_RGB2LAB) * np.array([0.5, 1, 1], np.float32)
    hip, knee, ankle, shoulder, elbow = (
        figure.joints[pair[0], 2] for pair in (THIGH, SHIN, FOOT, ARM, FOREARM)
    )
    wrist = elbow - (shoulder - elbow)
    arm, head = np.isin(bone, ARM + FOREARM), bone == HEAD
    hand = arm & (z < wrist)
    chest = np.isin(bone, (HIPS, CHEST)) & (z > hip + 0.2) & (z < shoulder - 0.12)
    thigh = np.isin(bone, THIGH) & (z > knee + 0.15) & (z < hip - 0.08)
    shin = ~arm & (z > ankle + 0.04) & (z < knee + 0.2)
    if not all(region.any() for region in (hand, chest, thigh, shin)):
        raise ValueError("it is not shaped like a standing person, in metres")

    def unlike(region: Mask) -> Array:
        return np.asarray(np.linalg.norm(lab - np.median(lab[region], axis=0), axis=2))

    from_skin, from_top, from_bottom = unlike(hand), unlike(chest), unlike(thigh)
    cuff = _hem(z, arm & ~hand, from_top < from_skin)
    turn_up = _hem(z, shin, from_bottom < from_skin)
    waist = hip - 0.05
    if np.median(from_top[thigh]) > _DISTINCT:
        waist = _hem(z, ~arm & (z > hip - 0.12) & (z < hip + 0.2), from_top < from_bottom)
    top = "t-shirt" if cuff > elbow - 0.05 else "long sleeves"
    bottom = "shorts" if turn_up > knee - 0.12 else "trousers"

    # Only a dress or a coat spans the gap between the thighs.
    y, low = mesh.vertices[mesh.faces, 1], mesh.vertices[mesh.faces, 2].min(axis=1)
    tails = low[(y.min(axis=1) < -0.01) & (y.max(axis=1) > 0.01)].min(initial=hip)
    if tails < hip - 0.22:
        waist = tails - 0.02
        top, bottom = ("dress", "dress") if top == "t-shirt" else ("long coat", "trousers")
        turn_up = waist if top == "dress" else ankle + 0.04

    neckline = ~arm & (z > shoulder - 0.12) & (from_skin < from_top)
    # Cuffs are not level, so just below them the colour decides.
    sleeve = (z > cuff) | ((z > cuff - 0.12) & (2 * from_top < from_skin))
    leg = (z > turn_up) | ((z > max(turn_up - 0.08, ankle)) & (2 * from_bottom < from_skin))
    upper = np.where(arm, sleeve, (z > waist) & ~head & ~neckline)
    return Cut(sex, top, bottom), upper, ~arm & (z <= waist) & leg
