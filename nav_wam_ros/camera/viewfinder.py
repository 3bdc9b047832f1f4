"""From the frames of a camera, however it is mounted, to the robot's views."""

import math

import cv2
import numpy as np

from nav_wam_ros.camera.body import BodyMask
from nav_wam_ros.camera.lens import NOMINAL, Calibration, read_calibration
from nav_wam_ros.camera.settings import CameraSettings
from nav_wam_ros.camera.stitch import Stitcher, check_stitched
from nav_wam_ros.core.projection import Pixels, Projection, Strip, project
from nav_wam_ros.core.reproject import paste

LIVE = Projection(width=1440)
"""An exact half or quarter of an X4's frames, at which a JPEG decodes several times faster."""


class Viewfinder:
    """The files that `settings` name are read, and refused, on construction."""

    def __init__(self, settings: CameraSettings, projection: Projection = LIVE) -> None:
        self.settings, self.projection = settings, projection
        self._mask = BodyMask(settings.body_mask, projection) if settings.body_mask else None
        self._filed = read_calibration(settings.calibration) if settings.calibration else None
        self._stitcher: Stitcher | None = None
        self._lenses = self._filed or NOMINAL

    def calibrate(self, own: Calibration | None) -> str:
        """Use the camera's `own` lenses, else the file's, else nominal ones, and say which."""
        if (lenses := own or self._filed or NOMINAL) != self._lenses:
            self._lenses, self._stitcher = lenses, None
        return "camera" if own else "file" if self._filed else "nominal"

    def __call__(self, frame: Pixels) -> Strip:
        """The views in a frame of a topic or a recording, which is as the settings say."""
        return self.fisheye(frame) if self.settings.fisheye else self.panorama(frame)

    def panorama(self, frame: Pixels, lag: float = 0.0) -> Strip:
        """The views in a stitched frame whose heading trails the camera's by `lag` (rad)."""
        check_stitched(frame)
        return self._mounted(project(self._upright(frame), self.projection).pixels, lag)

    def pinhole(self, frame: Pixels, hfov: float) -> Strip:
        """The views of an ordinary camera that spans `hfov` (rad). The rest is black."""
        return self._mounted(paste(self._upright(frame), hfov, self.projection).pixels, 0.0)

    def fisheye(self, frame: Pixels) -> Strip:
        """The views in a dual fisheye."""
        self._stitcher = self._stitcher or Stitcher(self._lenses, self.settings, self.projection)
        return self._mounted(self._stitcher(frame), 0.0)

    def _upright(self, frame: Pixels) -> Pixels:
        return np.asarray(cv2.flip(frame, -1), np.uint8) if self.settings.upside_down else frame

    def _mounted(self, pixels: Pixels, lag: float) -> Strip:
        turn = (lag - math.radians(self.settings.camera_yaw)) / math.tau
        if columns := round(turn * self.projection.width):
            pixels = np.roll(pixels, columns, axis=1)
        return Strip(self._mask(pixels) if self._mask else pixels, self.projection)
