"""Videos that browsers and ordinary players open: H.264 in MP4, one frame a tick."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from nav_wam_ros.core.plan import TICK
from nav_wam_ros.core.projection import Pixels


class Mp4Writer:
    """A context manager. The file appears with the first frame, and plays even after an error."""

    def __init__(self, path: Path) -> None:
        self.frames = 0
        self._container = av.open(
            str(path.absolute()), "w", format="mp4", options={"movflags": "+faststart"}
        )
        self._stream = self._container.add_stream(
            "libx264",
            rate=Fraction(1 / TICK).limit_denominator(1000),
            options={"crf": "22", "preset": "veryfast"},
        )
        self._stream.pix_fmt = "yuv420p"

    def write(self, pixels: Pixels) -> None:
        """Add a frame. An odd row or column, which H.264 cannot hold, is cut off."""
        height, width = (side // 2 * 2 for side in pixels.shape[:2])
        if not self.frames:
            self._stream.height, self._stream.width = height, width
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels[:height, :width]), "rgb24")
        self._container.mux(self._stream.encode(frame))
        self.frames += 1

    def close(self) -> None:
        """Finish the file."""
        with self._container:
            if self.frames:
                self._container.mux(self._stream.encode())

    def __enter__(self) -> "Mp4Writer":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
