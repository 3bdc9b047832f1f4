"""The X4's two fisheye lenses, in Mei's unified model, as the factory calibrates them."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nav_wam_ros.camera.images import real_path
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array

_PER_LENS = 19
_TOKENS = 2 * _PER_LENS + 2
_WINDOW = 5632 / 6000
"""Video shows the middle square of each half of the calibration's canvas, of this height."""

_LONGEST_FILE = 10_000


@dataclass(frozen=True)
class Lens:
    """`focal` and `centre` are in sides of the square half of a frame that the lens fills."""

    xi: float
    focal: tuple[float, float]
    centre: tuple[float, float]
    radial: tuple[float, float, float]
    tangential: tuple[float, float]

    def places(self, rays: Array) -> Array:
        """Where unit `rays` (..., 3), right, down and along the axis, fall: (..., 2) in 0 to 1."""
        x, y = np.moveaxis(rays[..., :2] / (rays[..., 2:] + self.xi), -1, 0)
        (k1, k2, k3), (p1, p2), r2 = self.radial, self.tangential, x * x + y * y
        gain = 1 + r2 * (k1 + r2 * (k2 + r2 * k3)) + 2 * (p1 * y + p2 * x)
        distorted = np.stack([x * gain + p2 * r2, y * gain + p1 * r2], axis=-1)
        return np.asarray(distorted * self.focal + self.centre)

    def radius(self, angle: float) -> float:
        """How far from the centre a ray falls that is `angle` (rad) off the axis."""
        across, down = self.places(np.array([math.sin(angle), 0.0, math.cos(angle)]))
        return math.dist((across, down), self.centre)


Calibration = tuple[Lens, Lens]
"""The lenses of the left and the right half."""

NOMINAL: Calibration = 2 * (
    Lens(1.94817, (0.8201, 0.8201), (0.5, 0.5), (0.39, 1.284, -3.974), (0, 0)),
)
"""The mean of one real X4's lenses, centred. Units differ by about 0.7%."""


def parse_calibration(text: str) -> Calibration:
    """The lenses in a factory string: 40 numbers joined by underscores, the first of them 2."""
    try:
        numbers = [float(token) for token in re.sub(r"""[\s"']""", "", text).split("_")]
    except ValueError:
        numbers = []
    if len(numbers) != _TOKENS or numbers[0] != 2:
        raise NavWamError(
            f"a calibration is {_TOKENS} numbers joined by underscores, starting 2_, "
            f"not {text.strip()[:40]!r}"
        )
    return _lens(numbers[1:][:_PER_LENS], 0.25), _lens(numbers[1 + _PER_LENS : -1], 0.75)


def _lens(numbers: list[float], middle: float) -> Lens:
    """The rotations, each within half a degree of the design, are left out: no sign is known."""
    xi, fx, fy, cx, cy, *_, k1, k2, k3, p1, p2, width, height, _ = numbers
    side = _WINDOW * height
    if np.isfinite(numbers).all() and side > 0 and xi > 0:
        centre = (0.5 + (cx - middle * width) / side, 0.5 + (cy - height / 2) / side)
        lens = Lens(xi, (fx / side, fy / side), centre, (k1, k2, k3), (p1, p2))
        round_enough = abs(fx - fy) < 0.05 * fx and math.dist(centre, (0.5, 0.5)) < 0.03
        if round_enough and 0.4 < lens.radius(math.pi / 2) < 0.5:
            return lens
    raise NavWamError("the calibration does not describe a fisheye that fills its half of a frame")


def read_calibration(path: str | Path) -> Calibration:
    """The lenses in a text file that holds a factory string."""
    file = real_path(path)
    if not file.is_file() or file.stat().st_size > _LONGEST_FILE:
        raise NavWamError(f"calibration: {file} is not a text file of under {_LONGEST_FILE} bytes")
    try:
        # The string is ASCII, so this drops the byte-order marks and padding of any Unicode form.
        return parse_calibration(file.read_text("ascii", "ignore").replace("\0", ""))
    except NavWamError as error:
        raise NavWamError(f"{file}: {error}") from error
