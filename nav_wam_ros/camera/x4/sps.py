"""Taking the promise of reordered frames out of an H.264 sequence parameter set.

FFmpeg holds back as many frames as the set declares, even with its low-delay flag. The fields are
those of ITU-T H.264, 7.3.2.1.1 and E.1.1.
"""

import re

_PROFILES_WITH_CHROMA = (44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244)


class _Reader:
    def __init__(self, bits: str) -> None:
        self.bits, self.at = bits, 0

    def fixed(self, count: int = 1) -> int:
        self.at += count
        return int(self.bits[self.at - count : self.at], 2)

    def golomb(self, times: int = 1) -> int:
        """The last of so many Exp-Golomb numbers."""
        value = 0
        for _ in range(times):
            value = self.fixed(2 * (self.bits.index("1", self.at) - self.at) + 1) - 1
        return value


def without_reordering(unit: bytes) -> bytes:
    """The NAL `unit` with max_num_reorder_frames at zero. A cut-off one raises ValueError."""
    reader = _Reader("".join(f"{byte:08b}" for byte in unit.replace(b"\0\0\3", b"\0\0")))
    if not (_reach_vui(reader) and _reach_restrictions(reader)):
        return unit
    reader.fixed()
    reader.golomb(4)
    before = reader.bits[: reader.at]
    reader.golomb()
    bits = (before + "1" + reader.bits[reader.at :]).rstrip("0")
    bits += "0" * (-len(bits) % 8)
    payload = int(bits, 2).to_bytes(len(bits) // 8, "big")
    return re.sub(rb"\0\0(?=[\0-\3])", b"\0\0\3", payload)


def _reach_vui(reader: _Reader) -> bool:
    profile = reader.fixed(32) >> 16 & 0xFF
    reader.golomb()
    if profile in _PROFILES_WITH_CHROMA:
        full_chroma = reader.golomb() == 3
        reader.at += full_chroma
        reader.golomb(2)
        reader.fixed()
        for index in range(reader.fixed() * (12 if full_chroma else 8)):
            if reader.fixed():
                _skip_scaling_list(reader, 16 if index < 6 else 64)
    picture_order = reader.golomb(2)
    if picture_order == 0:
        reader.golomb()
    elif picture_order == 1:
        reader.fixed()
        reader.golomb(reader.golomb(3))
    reader.golomb()
    reader.fixed()
    reader.golomb(2)
    reader.fixed(1 if reader.fixed() else 2)
    reader.golomb(4 * reader.fixed())
    return bool(reader.fixed())


def _skip_scaling_list(reader: _Reader, size: int) -> None:
    scale = 8
    for _ in range(size):
        code = reader.golomb()
        if not (scale := (scale + ((code + 1) // 2 if code % 2 else -code // 2)) % 256):
            return


def _reach_restrictions(reader: _Reader) -> bool:
    if reader.fixed() and reader.fixed(8) == 255:  # aspect ratio
        reader.fixed(32)
    if reader.fixed():  # overscan
        reader.fixed()
    if reader.fixed() and reader.fixed(5) & 1:  # signal type
        reader.fixed(24)
    reader.golomb(2 * reader.fixed())  # chroma location
    if reader.fixed():  # timing
        reader.fixed(65)
    if any([_skip_buffering(reader), _skip_buffering(reader)]):
        reader.fixed()
    return bool(reader.fixed(2) & 1)


def _skip_buffering(reader: _Reader) -> bool:
    if not reader.fixed():
        return False
    count = reader.golomb() + 1
    reader.fixed(8)
    for _ in range(count):
        reader.golomb(2)
        reader.fixed()
    reader.fixed(20)
    return True
