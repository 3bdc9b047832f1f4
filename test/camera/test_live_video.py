import math

import av
import numpy as np
import pytest
from fisheye_rig import encode
from hypothesis import given, settings
from hypothesis import strategies as st

from nav_wam_ros.camera.settings import X4Settings
from nav_wam_ros.camera.x4.decoder import LiveDecoder
from nav_wam_ros.camera.x4.stabiliser import Stabiliser

LEVELS = range(20, 200, 20)
FRAMES = [np.full((72, 144, 3), level, np.uint8) for level in LEVELS]


def levels(decoder, packets):
    """The grey level that each packet brings out, or None."""
    frames = (decoder.decode(packet, 0.0) for packet in packets)
    return [
        round(one[0][0].to_ndarray(format="rgb24").mean(), -1) if one else None for one in frames
    ]


@pytest.mark.parametrize(
    "options",
    [
        "",
        ":cqm=jvt:sar=7/5:overscan=show:chromaloc=2:colorprim=bt709",
        ":nal-hrd=vbr:vbv-maxrate=900:vbv-bufsize=900:fake-interlaced=1",
        ":cabac=0:8x8dct=0",
    ],
)
def test_declared_reordering_costs_no_delay(options):
    packets = encode(FRAMES, options=options)
    plain = av.CodecContext.create("h264", "r")
    assert not plain.decode(av.Packet(packets[0]))
    assert levels(LiveDecoder("h264"), packets) == [*LEVELS]


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_nothing_is_shown_until_a_keyframe(codec):
    packets, decoder = encode(FRAMES, codec), LiveDecoder(codec)
    assert levels(decoder, packets[6:] + packets[:2]) == [None, None, None, 20, 40]
    decoder.waiting = True
    assert levels(decoder, packets[4:6] + packets[:1]) == [None, None, 20]


def test_parameters_may_come_once_and_in_packets_of_their_own():
    first, *rest = encode(FRAMES)
    units = [b"\0\0\1" + unit for unit in first.split(b"\0\0\1")[1:]]
    stream = [units[-1], *units, *rest[:2], units[-1]]
    assert [level for level in levels(LiveDecoder("h264"), stream) if level] == [20, 40, 60, 20]


PACKETS = encode(FRAMES)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.integers(0, 40), st.binary(max_size=12), st.booleans())
def test_the_decoder_recovers_from_any_damage(at, junk, cut):
    decoder = LiveDecoder("h264")
    decoder.decode(PACKETS[0][:at] + junk + PACKETS[0][at:] * (not cut), 0.0)
    assert levels(decoder, PACKETS * 3)[-len(LEVELS) :] == [*LEVELS]


def after_a_quick_turn(rate=50, start=3.0, **options):
    """A turn of 90° to the left, over the seam of the yaw, that ends at the time 1."""
    stabiliser = Stabiliser(X4Settings(**options))
    for time in np.arange(0, 1.001, 1 / rate):
        stabiliser.add(math.remainder(start + math.pi / 2 * time, math.tau), time)
    return stabiliser


@pytest.mark.parametrize("rate", [10, 50, 200])
def test_the_stabiliser_catches_up_as_the_camera_was_seen_to(rate):
    stabiliser = after_a_quick_turn(rate)
    assert 12 < math.degrees(stabiliser.lag(1.0)) < 20
    assert 3 < math.degrees(stabiliser.lag(1.5)) < 8
    for time in np.arange(1, 6, 1 / rate):
        stabiliser.add(3.0 + math.pi / 2, time)
    assert 0 < math.degrees(stabiliser.lag(6.0)) < 0.5


def test_bad_odometry_is_no_turn():
    stabiliser = Stabiliser(X4Settings())
    for time, yaw in enumerate([1.0, 1.0, math.nan, 1.0, -2.0, -2.0]):
        stabiliser.add(yaw, time / 50)
    stabiliser.add(0.0, 5.0)
    assert stabiliser.lag(0.1) == stabiliser.lag(5.0) == 0
    assert after_a_quick_turn(heading_lag=0.0).lag(1.0) == 0
