"""Dual fisheye frames of known scenes. The lenses are inverted here, apart from the product."""

import math

import av
import cv2
import numpy as np

LENSES = [
    [1.94817, 4623.31, 4622.28, 4005.91, 3011.09, 0.360, 0.315, 90.224, 0, 0, 0],
    [1.94817, 4615.10, 4615.49, 12009.11, 2982.29, -0.492, 0.369, 89.702, 0, 0, -0.03],
]
LENSES[0] += [0.395701, 1.259550, -3.941799, -0.001817, 0.000483, 16000, 6000, 71]
LENSES[1] += [0.384332, 1.308460, -4.005959, 0.001276, 0.000298, 16000, 6000, 71]
FACTORY = "_".join(map(str, [2, *LENSES[0], *LENSES[1], 197632]))
"""The calibration of one real X4."""


def _rays(lens, index, side):
    """Right, down and along the axis, for each pixel of a half."""
    xi, fx, fy, cx, cy, *_, k1, k2, k3, p1, p2, _, _, _ = lens
    u, v = np.meshgrid(*2 * [((np.arange(side) + 0.5) / side - 0.5) * 5632])
    seen = (u + 4000 + 8000 * index - cx) / fx + 1j * (v + 3000 - cy) / fy
    lit = np.abs(seen) < 0.622
    ideal = seen = seen * lit
    for _ in range(12):
        x, y, r2 = ideal.real, ideal.imag, np.abs(ideal) ** 2
        shift = (
            2 * p1 * x * y + p2 * (r2 + 2 * x * x) + 1j * (p1 * (r2 + 2 * y * y) + 2 * p2 * x * y)
        )
        ideal = (seen - shift) / (1 + k1 * r2 + k2 * r2**2 + k3 * r2**3)
    r2 = np.abs(ideal) ** 2
    scale = (xi + np.sqrt((1 + (1 - xi * xi) * r2).clip(0))) / (1 + r2)
    return scale * ideal.real, scale * ideal.imag, scale - xi, lit


def dual_fisheye(panorama, side=720):
    """What the X4 of FACTORY sees of `panorama`, with its right half looking ahead."""
    halves, (height, width) = [], panorama.shape[:2]
    for index, lens in enumerate(LENSES):
        right, down, along, lit = _rays(lens, index, side)
        across = (np.arctan2(right, along) / math.tau + 0.5 * index) % 1 * width - 0.5
        rows = ((np.arcsin(down.clip(-1, 1)) / math.pi + 0.5) * height - 0.5).clip(0, height - 1)
        maps = across.astype(np.float32), rows.astype(np.float32)
        half = cv2.remap(panorama, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        halves.append(half * lit[..., None])
    return np.hstack(halves)


def encode(frames, codec="h264", options=""):
    """A packet for each frame. Only the first is a keyframe, and its SPS declares reordering."""
    name = {"h264": "x264", "hevc": "x265"}[codec]
    encoder = av.CodecContext.create(f"lib{name}", "w")
    encoder.height, encoder.width = frames[0].shape[:2]
    encoder.pix_fmt, encoder.framerate = "yuv420p", 30
    settings = f"bframes={3 if codec == 'h264' else 0}:scenecut=0:log-level=-1{options}"
    encoder.options = {"preset": "superfast", f"{name}-params": settings}
    packets, kinds = [], av.video.frame.PictureType
    for index, pixels in enumerate(frames):
        frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
        frame.pts, frame.pict_type = index, kinds.P if index else kinds.I
        packets += encoder.encode(frame)
    return [bytes(packet) for packet in packets + encoder.encode(None)]
