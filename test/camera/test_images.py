import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image
from red_policy import red_panorama

from nav_wam_ros.camera.images import decode_jpeg, decode_panorama, encode_jpeg, read_panorama
from nav_wam_ros.core.errors import NavWamError

PANORAMA = red_panorama(90)
PANORAMA[:16] = 250
GREY = PANORAMA[..., 1]


def assert_alike(image, expected):
    assert image.dtype == np.uint8
    assert image.shape == expected.shape
    assert np.abs(image.astype(int) - expected).mean() < 1


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("a.JPG", "RGB"),
        ("a.jpg", "CMYK"),
        ("全景 é.png", "RGBA"),
        ("a.webp", "RGB"),
        ("a.bmp", "RGB"),
        ("a.tif", "RGB"),
    ],
)
def test_colour_files_give_rgb(tmp_path, name, mode):
    Image.fromarray(PANORAMA).convert(mode).save(tmp_path / name, quality=98)
    assert_alike(read_panorama(tmp_path / name), PANORAMA)


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
@pytest.mark.parametrize("grey", [False, True])
def test_grey_and_16_bit_files_keep_their_brightness(tmp_path, suffix, depth, grey):
    stored = (GREY if grey else PANORAMA[..., ::-1]).astype(depth) * (np.iinfo(depth).max // 255)
    cv2.imwrite(str(tmp_path / f"a{suffix}"), stored)
    expected = np.dstack([GREY] * 3) if grey else PANORAMA
    assert_alike(read_panorama(tmp_path / f"a{suffix}"), expected)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, -1)])
def test_exif_rotation_is_applied(tmp_path, suffix, orientation, turns):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(np.rot90(PANORAMA, turns)).save(tmp_path / f"a{suffix}", exif=exif, quality=98)
    assert_alike(read_panorama(tmp_path / f"a{suffix}"), PANORAMA)


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_a_large_panorama_is_shrunk(tmp_path, suffix):
    Image.fromarray(red_panorama(90, 1501)).save(tmp_path / f"a{suffix}")
    assert_alike(read_panorama(tmp_path / f"a{suffix}", 256), red_panorama(90))


@pytest.mark.parametrize(
    ("size", "message"),
    [((4000, 3000), "4000x3000.*2:1"), ((12800, 6400), "limit"), ((20000, 10000), "limit")],
)
def test_a_wrong_size_is_refused(tmp_path, size, message):
    Image.new("1", size).save(tmp_path / "a.png")
    with pytest.raises(NavWamError, match=message):
        read_panorama(tmp_path / "a.png")


@pytest.mark.parametrize("data", [None, b"", b"<html>", encode_jpeg(PANORAMA)[:900]])
def test_a_missing_or_broken_file_is_named_in_full(tmp_path, monkeypatch, data):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "a.jpg"
    if data is not None:
        path.write_bytes(data)
    with pytest.raises(NavWamError, match=f"^{path}: "):
        read_panorama(path.relative_to(tmp_path))


def test_jpeg_round_trips_in_rgb():
    assert_alike(decode_jpeg(encode_jpeg(PANORAMA[:100])), PANORAMA[:100])
    assert_alike(decode_panorama(encode_jpeg(PANORAMA)), PANORAMA)


@pytest.mark.parametrize("data", [b"", b"not a picture"])
def test_bytes_that_are_no_jpeg_are_refused(data):
    with pytest.raises(NavWamError, match="JPEG"):
        decode_jpeg(data)
