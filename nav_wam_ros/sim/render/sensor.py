"""The faults of a real camera."""

import cv2
import numpy as np

from nav_wam_ros.core.projection import Pixels


class Sensor:
    """One camera's exposure, white balance, blur, noise and JPEG loss."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        warmth, tint = rng.normal(0.01, 0.04), rng.normal(0, 0.015)
        self._gain = rng.uniform(0.85, 1.25) * np.exp([warmth, tint, -warmth])
        self._gamma = rng.uniform(0.85, 1.2)
        self._haze = rng.uniform(0, 0.25) ** 2
        self._blur = rng.uniform(0.35, 0.75)
        self._noise = rng.uniform(0.7, 2.2) ** 2
        self._quality = int(rng.integers(50, 96))
        self._grain = np.zeros(0, np.int8)

    def capture(self, image: Pixels) -> Pixels:
        """`image`, which wraps sideways, as recorded. Exposure, blur and noise vary by frame."""
        rng = self._rng
        levels = (
            np.linspace(0, 1, 256)[:, None] * self._gain * rng.normal(1, 0.015)
        ) ** self._gamma
        curve = (255 * (self._haze + (1 - self._haze) * levels)).clip(0, 255).astype(np.uint8)
        shake = rng.exponential(0.12)
        wrapped = cv2.copyMakeBorder(image, 0, 0, 2, 2, cv2.BORDER_WRAP)
        blurred = cv2.GaussianBlur(wrapped, (5, 3), self._blur + shake, sigmaY=self._blur)[:, 2:-2]
        exposed = cv2.LUT(blurred, curve[None])
        if len(self._grain) < image.size + 4096:
            # Drawing noise is slower than rendering, so frames take it from one store.
            draws = rng.standard_normal(65521, np.float32) * self._noise
            self._grain = np.resize(draws.round().astype(np.int8), image.size + 4096)
        grain = self._grain[rng.integers(4096) :][: image.size].reshape(image.shape)
        noisy = cv2.add(exposed, grain, dtype=cv2.CV_8U)
        quality = (cv2.IMWRITE_JPEG_QUALITY, self._quality)
        _, encoded = cv2.imencode(".jpg", cv2.cvtColor(noisy, cv2.COLOR_RGB2BGR), quality)
        decoded = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
        return np.asarray(cv2.cvtColor(decoded, cv2.COLOR_BGR2RGB))
