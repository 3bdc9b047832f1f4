from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image
from red_policy import red_panorama

from nav_wam_ros.camera.recording import Recording
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import TICK


def flat(number, shape=(32, 64)):
    return np.full((*shape, 3), 4 * number, np.uint8)


def numbers(recording):
    return [round(frame.mean() / 4) for frame in recording]


def write_video(path, frames, times, rate=25, rotation=0):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=rate, options={"qp": "1"})
        stream.height, stream.width = frames[0].shape[:2]
        stream.set_display_rotation(rotation)
        for pixels, time in zip(frames, times, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame.pts, frame.time_base = round(time * rate), 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("name", ["a.mp4", "散步 é.MKV", "late_start.ts", "no_times.h264"])
def test_a_video_gives_the_frame_on_show_at_each_tick(tmp_path, name):
    start = 10 * name.startswith("late")
    path = write_video(tmp_path / name, [flat(n) for n in range(45)], start + np.arange(45) / 25)
    assert numbers(Recording(path)) == [int(tick * TICK * 25) for tick in range(7)]


def test_timestamps_rule_where_the_frame_rate_varies(tmp_path):
    path = write_video(tmp_path / "a.mkv", [flat(n) for n in range(5)], [0, 0.04, 0.08, 1.0, 1.4])
    assert numbers(Recording(path))[:6] == [0, 2, 2, 2, 3, 4]


def test_a_video_of_one_frame_a_tick_loses_and_repeats_none(tmp_path):
    frames = [flat(n) for n in range(20)]
    path = write_video(tmp_path / "a.mkv", frames, np.arange(20) * TICK, Fraction(7, 2))
    assert numbers(Recording(path)) == list(range(20))


@pytest.mark.parametrize("turns", [0, 1, 2, -1])
def test_a_video_is_turned_upright_and_shrunk(tmp_path, turns):
    stored = np.rot90(red_panorama(90, 512), -turns)
    (frame,) = Recording(write_video(tmp_path / "a.mp4", [stored], [0], rotation=90 * turns), 256)
    assert np.abs(frame.astype(int) - red_panorama(90)).mean() < 3


@pytest.mark.parametrize(
    "names",
    [
        ["f1.jpg", "F2.PNG", "f10.jpeg"],
        ["9.png", "010.png", "a.png"],
        ["1700000000.25.png", "1700000000.5.png", "1700000001.125.png"],
    ],
)
def test_a_folder_is_read_in_natural_order_without_stray_files(tmp_path, names):
    for number, name in enumerate(names):
        Image.fromarray(flat(number)).save(tmp_path / name)
    for stray in ("._f1.jpg", "Thumbs.db", "notes.txt"):
        (tmp_path / stray).write_text("stray")
    (tmp_path / "old.jpg").mkdir()
    recording = Recording(tmp_path)
    assert (recording.kind, recording.count) == ("folder", 3)
    assert numbers(recording) == numbers(recording) == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("gone.mp4", lambda path: None, "there is no"),
        ("empty", lambda path: path.mkdir(), "holds no images"),
        ("empty.mp4", lambda path: path.touch(), "cannot read"),
        ("page.mp4", lambda path: path.write_text("<html>"), "cannot read"),
        ("flat.mp4", lambda path: write_video(path, [flat(1, (48, 64))], [0]), "64x48.*2:1"),
    ],
)
def test_bad_input_is_refused_at_once_with_its_full_path(
    tmp_path, monkeypatch, name, make, message
):
    monkeypatch.chdir(tmp_path)
    make(tmp_path / name)
    with pytest.raises(NavWamError, match=message) as caught:
        Recording(name)
    assert str(caught.value).count(str(tmp_path / name)) == 1
