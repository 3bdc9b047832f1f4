"""How a person walks and stands."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from nav_wam_ros.core.geometry import Array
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
)
from nav_wam_ros.sim.render.paint import Rng, pick_weighted

_ROLL, _PITCH, _YAW = range(3)
"""A positive pitch swings a hanging limb backwards."""

# An arm's habit: its angles (rad) of spread, shoulder pitch, inward twist and elbow bend.
_HABITS = {
    "hanging": (0.03, 0.03, 0.1, 0.2),
    "in a pocket": (0.16, 0.3, 0.6, 0.85),
    "holding a phone": (0.03, -0.15, 0.45, 1.75),
    "folded": (0.05, -0.35, 1.2, 1.6),
    "on the hip": (0.6, 0.35, 1.2, 1.4),
    "pointing": (0.3, -0.7, 0.0, 0.7),
}
_STANDING = dict(zip(_HABITS, (8, 3, 3, 2, 1, 0.5), strict=True))
_WALKING = dict(zip(_HABITS, (10, 1.5, 1.5), strict=False))


class Gait:
    """One person's way of moving."""

    def __init__(self, rng: Rng) -> None:
        self._stride = rng.uniform(1.1, 1.4)
        self._phase = rng.uniform(0, math.tau)
        self._standing = self._posture(rng, _STANDING)[0]
        self._walking, free = self._posture(rng, _WALKING)
        self._arm_swing = np.where(free, rng.uniform(0.2, 0.45), 0.04)
        resting = rng.integers(2)
        self._standing[THIGH, _ROLL] += np.multiply(SIDES, rng.uniform(-0.02, 0.07))
        self._standing[THIGH, _YAW] += np.multiply(SIDES, rng.uniform(0, 0.3))
        bend = rng.uniform(0, 0.3)
        self._standing[[THIGH[resting], SHIN[resting]], _PITCH] += (-0.8 * bend, bend)
        self._standing[HEAD, _YAW] += rng.normal(0, 0.35)

    @staticmethod
    def _posture(rng: Rng, habits: dict[str, float]) -> tuple[Array, list[bool]]:
        """Angles (BONES, 3), and whether each arm hangs free."""
        angles = np.zeros((BONES, 3))
        names = [pick_weighted(rng, habits) for _ in SIDES]
        if rng.random() < 0.5:
            names[1] = names[0]
        for side, arm, forearm, name in zip(SIDES, ARM, FOREARM, names, strict=True):
            spread, pitch, twist, elbow = _HABITS[name] + rng.normal(0, (0.02, 0.05, 0.08, 0.08))
            angles[arm] = side * spread, pitch, -side * twist
            angles[forearm, _PITCH] = -elbow
        angles[CHEST, _PITCH] = rng.normal(0.03, 0.04)
        angles[HEAD, _PITCH] = rng.normal(0.3 if "holding a phone" in names else 0.03, 0.07)
        return angles, [name == "hanging" for name in names]

    def turns(self, speed: float, walked: float) -> Array:
        """Each bone's rotation (BONES, 3, 3) at `speed` (m/s), after `walked` metres."""
        moving = min(abs(speed) / 0.4, 1.0)
        vigour = moving * min(0.65 + 0.35 * abs(speed), 1.3)
        angles = self._standing + moving * (self._walking - self._standing)
        phase = self._phase + math.tau * walked / self._stride + np.array([0, math.pi])
        ahead, swinging = np.sin(phase), np.maximum(np.cos(phase + 0.45), 0) ** 2
        angles[THIGH, _PITCH] -= vigour * (0.37 * ahead + 0.08 + 0.15 * swinging)
        angles[SHIN, _PITCH] += vigour * (0.1 + 0.95 * swinging)
        angles[FOOT, _PITCH] += vigour * 0.1 * ahead
        angles[ARM, _PITCH] += vigour * self._arm_swing * ahead
        angles[FOREARM, _PITCH] += vigour * self._arm_swing * 0.5 * (ahead - 1)
        angles[[HIPS, CHEST, HEAD], _YAW] += vigour * ahead[0] * np.array([-0.07, 0.14, -0.07])
        return np.asarray(Rotation.from_euler("XYZ", angles).as_matrix())
