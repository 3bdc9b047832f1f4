"""A live H.264 or H.265 stream, decoded with no frame held back and no damaged one shown."""

import re
from typing import cast

import av

from nav_wam_ros.camera.x4.sps import without_reordering

_START = b"\0\0\1"
_STARTS = re.compile(_START)
_H264_SPS = 7

_PICTURES = {"h264": range(1, 6), "hevc": range(32)}
_KEYFRAMES = {"h264": range(5, 6), "hevc": range(16, 22)}
_PARAMETERS = {"h264": range(7, 9), "hevc": range(32, 35)}
"""The types of NAL unit."""


def _open(codec: str) -> av.VideoCodecContext:
    context = cast(av.VideoCodecContext, av.CodecContext.create(codec, "r"))
    # Each thread that works on whole frames adds a frame of delay.
    context.thread_type = "SLICE"
    return context


class LiveDecoder:
    """Takes whole frames in Annex B form. It is `waiting` until a keyframe can be decoded."""

    def __init__(self, codec: str) -> None:
        self._codec = codec
        self._context = _open(codec)
        self._parameters: dict[int, bytes] = {}
        self.waiting = True

    def decode(self, data: bytes, time: float) -> list[tuple[av.VideoFrame, float]]:
        """The frames that `data` completes, each with the `time` (s) of its own packet."""
        pictures, keyframe = [], False
        try:
            for unit in filter(None, _STARTS.split(data)[1:]):
                kind = unit[0] & 0x1F if self._codec == "h264" else unit[0] >> 1 & 0x3F
                if kind in _PARAMETERS[self._codec]:
                    self._parameters[kind] = without_reordering(unit) if kind == _H264_SPS else unit
                elif kind in _PICTURES[self._codec]:
                    pictures.append(unit)
                    keyframe |= kind in _KEYFRAMES[self._codec]
            if not pictures or (self.waiting and not keyframe):
                return []
            # A decoder that has met damage may hold frames back for good.
            if keyframe and (
                self.waiting or (self._codec == "h264" and self._context.has_b_frames)
            ):
                self._context = _open(self._codec)
            parameters = [unit for _, unit in sorted(self._parameters.items()) if keyframe]
            packet = av.Packet(_START.join([b"", *parameters, *pictures]))
            packet.pts = round(time * 1e6)
            frames = self._context.decode(packet)
        except (av.FFmpegError, ValueError):
            self.waiting = True
            return []
        self.waiting = any(frame.is_corrupt for frame in frames)
        return [] if self.waiting else [(frame, (frame.pts or 0) / 1e6) for frame in frames]
