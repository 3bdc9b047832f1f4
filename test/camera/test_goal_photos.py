import io
import os
import struct
import zlib

import cv2
import numpy as np
import pytest
from hue_policy import hue_panorama
from PIL import ExifTags, Image

from nav_wam_ros.camera.photos import (
    decode_photo,
    encode_photo,
    is_panorama,
    read_encoded_photo,
    read_photo,
)
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.projection import Projection, project, unproject
from nav_wam_ros.core.reproject import cut

PHOTO = cv2.resize(np.random.default_rng(0).integers(0, 256, (3, 4, 3), np.uint8), (160, 120))
JPEG = encode_photo(PHOTO)


def assert_reads_as(path, expected, tolerance=3):
    for pixels in (
        read_photo(path),
        decode_photo(path.read_bytes()),
        decode_photo(read_encoded_photo(path)),
    ):
        assert (pixels.dtype, pixels.shape) == (np.uint8, expected.shape)
        assert np.abs(pixels.astype(int) - expected).mean() < tolerance


@pytest.mark.parametrize("kind", ["JPEG", "MPO", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation_is_undone(tmp_path, kind, orientation):
    flipped, turned = PHOTO[::-1], PHOTO.swapaxes(0, 1)
    stored = [PHOTO, PHOTO[:, ::-1], flipped[:, ::-1], flipped]
    stored += [turned, turned[::-1], turned[::-1, ::-1], turned[:, ::-1]]
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    more = {"save_all": True, "append_images": [Image.new("L", (40, 30))]} if kind == "MPO" else {}
    Image.fromarray(stored[orientation - 1]).save(tmp_path / "a.jpg", kind, exif=exif, **more)
    assert_reads_as(tmp_path / "a.jpg", PHOTO, 4)


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.jpg", "CMYK"), ("a.png", "RGBA"), ("a.png", "P"), ("目标 é", "RGB"), ("a.webp", "RGBA")],
)
def test_colour_modes_give_the_same_photo(tmp_path, name, mode):
    image = Image.fromarray(PHOTO).convert(mode, palette=Image.Palette.ADAPTIVE)
    if mode == "RGBA":
        image.putalpha(200)
    image.save(tmp_path / name, None if "." in name else "BMP", quality=95)
    assert_reads_as(tmp_path / name, PHOTO, 5)


def test_grey_and_16_bit_files_keep_their_brightness(tmp_path):
    grey = PHOTO[..., 0]
    Image.fromarray(grey).save(tmp_path / "grey.jpg")
    Image.fromarray(grey).convert("LA").save(tmp_path / "alpha.png")
    cv2.imwrite(str(tmp_path / "deep.png"), grey * np.uint16(257))
    for path in tmp_path.iterdir():
        assert_reads_as(path, np.dstack([grey] * 3))
    cv2.imwrite(str(tmp_path / "colour.png"), PHOTO[..., ::-1] * np.uint16(257))
    assert_reads_as(tmp_path / "colour.png", PHOTO)


@pytest.mark.parametrize(
    ("size", "shrunk"),
    [
        ((1600, 1200), (640, 480)),
        ((900, 1600), (360, 640)),
        ((2049, 1024), (1024, 512)),
        ((800, 400), (800, 400)),
        ((4000, 400), (640, 64)),
        ((85, 64), (85, 64)),
    ],
)
def test_files_and_arrays_are_shrunk_alike(tmp_path, size, shrunk):
    Image.fromarray(cv2.resize(PHOTO, size)).save(tmp_path / "a.jpg", quality=95)
    assert_reads_as(tmp_path / "a.jpg", cv2.resize(PHOTO, shrunk))
    assert decode_photo(encode_photo(cv2.resize(PHOTO, size))).shape[1::-1] == shrunk


def png_of_size(width, height):
    """A PNG that claims this size, and would fail in another way if it were decoded."""
    file = io.BytesIO()
    Image.new("RGB", (1, 1)).save(file, "PNG")
    data = file.getvalue()
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def writing(data):
    return lambda path: path.write_bytes(data)


def sparse(path):
    path.write_bytes(JPEG)
    os.truncate(path, 10**9)


@pytest.mark.parametrize("read", [read_photo, read_encoded_photo])
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.symlink_to(path), "symbolic links"),
        (lambda path: path.mkdir(), "a folder"),
        (os.mkfifo, "a pipe"),
        (sparse, "1000.0 MB; the limit is 100 MB"),
        (writing(b""), "empty"),
        (writing(b"<html>"), "not an image"),
        (writing(JPEG[: len(JPEG) * 2 // 3]), "truncated"),
        (writing(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic"), "export as JPEG"),
        (writing(png_of_size(12000, 10000)), "12000x10000; the limit is 110 megapixels"),
        (writing(png_of_size(16320, 12240)), "the limit is 110 megapixels"),
        (lambda path: Image.new("RGB", (40, 20)).save(path), "40x20, too small"),
        (lambda path: Image.new("RGB", (2000, 40)).save(path), "too narrow"),
    ],
)
def test_a_bad_file_is_refused_by_its_full_path(tmp_path, monkeypatch, read, make, message):
    monkeypatch.chdir(tmp_path)
    make(tmp_path / "goal.jpg")
    with pytest.raises(NavWamError, match=f"^{tmp_path / 'goal.jpg'}: .*{message}"):
        read("goal.jpg")


def test_a_path_may_start_at_home_but_may_not_hold_a_null(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "a.jpg").write_bytes(JPEG)
    assert read_encoded_photo("~/a.jpg") == JPEG
    with pytest.raises(NavWamError, match="not a path"):
        read_photo("a\0.jpg")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF"])
def test_damaged_bytes_give_a_photo_or_a_refusal(kind):
    file, rng = io.BytesIO(), np.random.default_rng(1)
    Image.fromarray(PHOTO).save(file, kind)
    refused = 0
    for _ in range(40):
        data = np.frombuffer(file.getvalue(), np.uint8).copy()
        data[rng.integers(200, size=3)] = rng.integers(256, size=3)
        try:
            assert decode_photo(data.tobytes()).shape[2] == 3
        except NavWamError:
            refused += 1
    assert refused


@pytest.mark.parametrize("array", [None, PHOTO / 255, PHOTO[..., 0], PHOTO[:0], "goal.jpg"])
def test_only_an_rgb_array_is_encoded(array):
    with pytest.raises(NavWamError, match=r"uint8 array|too small"):
        encode_photo(array)


@pytest.mark.parametrize("seed", range(6))
def test_a_panorama_is_told_from_a_wide_photo(seed):
    yaw = np.random.default_rng(seed).uniform(-3, 3)
    panorama = hue_panorama(yaw, width=512)
    door = panorama.copy()
    door[70:180, :40] = 20
    for image in (panorama, door, unproject(project(door, Projection(512)))):
        assert is_panorama(decode_photo(encode_photo(image)))
    wide = cut(panorama, 0.0, Pinhole(400, 200))
    assert not is_panorama(wide)
    assert not is_panorama(np.pad(wide[25:-25], ((25, 25), (0, 0), (0, 0))))
    assert not is_panorama(panorama[:200])
