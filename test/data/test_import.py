"""`nav-wam import`, from each kind of recording."""

import json
import math
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from recordings import chord, circle, circling_bag, circling_gnm, clock_face, write_bag

from nav_wam_ros.camera.recording import Recording
from nav_wam_ros.camera.settings import CameraSettings
from nav_wam_ros.cli.main import main
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import TICK, PhotoTask
from nav_wam_ros.data import cutting, importer
from nav_wam_ros.data.dataset import clip_files, read_clip
from nav_wam_ros.data.episode import EpisodeWriter
from nav_wam_ros.data.settings import ImportSettings
from nav_wam_ros.drawing.mp4 import Mp4Writer

REAL = Path(__file__).parents[3] / "shared" / "real"
real = pytest.mark.skipif(not REAL.is_dir(), reason="the real recordings are not here")
STEPS = np.arange(1, 9)


@pytest.fixture
def load(tmp_path, capsys):
    """Imports, and gives the report of the first route and the clips."""

    def run(source, *options):
        assert main(["import", str(source), str(tmp_path / "data"), "--json", *options]) == 0
        routes = json.loads(capsys.readouterr().out)["routes"]
        return routes[0], [read_clip(file) for file in clip_files(tmp_path / "data")]

    return run


@pytest.fixture
def refusal(tmp_path, capsys):
    def run(source, *options):
        existed = (tmp_path / "data").exists()
        assert main(["import", str(source), str(tmp_path / "data"), *options]) == 1
        assert (tmp_path / "data").exists() == existed
        return capsys.readouterr().err.splitlines()[-1]

    return run


def shown_times(clip):
    row = round(clip.projection.height / 2.75)
    return np.array([clip.strip(i).pixels[row, 512, 0] / 10 for i in range(len(clip.frames))])


def check_circling(clip):
    """Each frame has the pose of its own time, and the waypoints that followed."""
    times = shown_times(clip)
    np.testing.assert_allclose(clip.poses, chord(times - times[0]), atol=0.11)
    np.testing.assert_allclose(clip.waypoints[3], chord(STEPS * TICK), atol=0.01)
    np.testing.assert_allclose(clip.commands[3], (0.8, 0.4), atol=0.01)
    assert np.abs(times - times[0] - np.arange(len(times)) * TICK).max() < 0.25
    assert not clip.is_simulated


@pytest.mark.parametrize(("name", "raw"), [("a.mcap", False), ("a.db3", True), ("a.bag", False)])
def test_bags_of_each_kind(tmp_path, load, name, raw):
    bag = circling_bag(tmp_path / name, raw=raw)
    report, (clip,) = load(bag, "--instruction", "follow the man", "--camera-height", "0.5")
    check_circling(clip)
    assert (report["frames"], report["with_waypoints"], report["dropped"]) == (21, 13, {})
    assert np.isnan(clip.waypoints[-1]).all()
    assert (clip.task.instruction, clip.task.camera_height) == ("follow the man", 0.5)
    assert clip.task.max_speed == pytest.approx(0.8, abs=0.02)
    assert Image.open(tmp_path / "data/contact-sheet.jpg").width > 1000
    assert len([*Recording(bag)]) == 21


def test_the_storage_file_of_a_bag_is_enough(tmp_path, load):
    (file,) = circling_bag(tmp_path / "walk.mcap").glob("*.mcap")
    check_circling(load(file)[1][0])


def test_stamps_from_two_clocks_are_passed_over(tmp_path, load):
    report, (clip,) = load(circling_bag(tmp_path / "a.bag", odometry_clock=-3600))
    check_circling(clip)
    assert "two clocks" in report["notes"][0]


def test_no_waypoint_crosses_a_gap_in_odometry(tmp_path, load):
    report, clips = load(circling_bag(tmp_path / "a.bag", 12, lambda time: 5 < time < 7))
    assert report["dropped"] == {"frames without odometry": 7}
    for clip in clips:
        check_circling(clip)
        assert np.isnan(clip.waypoints[-7:, -1]).all()


def test_a_gnm_folder_is_an_ordinary_camera_at_4_hz(tmp_path, load):
    circling_gnm(tmp_path / "set/day/one")
    report, (clip,) = load(tmp_path / "set", "--hfov", "60")
    check_circling(clip)
    assert report["route"] == "day/one"
    assert isinstance(clip.task, PhotoTask)
    lit = clip.strip(-1).pixels.max(axis=(0, 2)) > 25
    assert lit.mean() == pytest.approx(60 / 360, abs=0.01)


def test_waypoints_by_distance_lie_along_the_path(tmp_path, load):
    _, (clip,) = load(circling_gnm(tmp_path / "one"), "--spacing", "0.1")
    np.testing.assert_allclose(clip.waypoints[5], chord(STEPS * 0.1 / 0.8), atol=0.02)
    assert clip.task.max_speed == pytest.approx(0.35)


def test_missing_and_damaged_frames_are_counted(tmp_path, load):
    folder = circling_gnm(tmp_path / "one", 60)
    for index in (5, 20, 21, 22, 23):
        (folder / f"{index}.jpg").unlink()
    (folder / "40.jpg").write_bytes(b"")
    report, clips = load(folder)
    assert report["dropped"] == {"missing frames": 5, "unreadable frames": 1}
    assert "5.jpg" in report["notes"][0] and "40.jpg" in report["notes"][-1]
    assert len(clips) == 3


def test_a_video_has_no_odometry(tmp_path, load):
    with Mp4Writer(tmp_path / "walk.mp4") as video:
        for tick in range(60):
            video.write(clock_face(tick * TICK))
    report, clips = load(tmp_path / "walk.mp4")
    assert [len(clip.frames) for clip in clips] == [48, 12]
    assert report["with_waypoints"] == 0 and not clips[0].has_odometry


def test_dual_fisheye_frames_are_stitched_if_they_are_said_to_be(tmp_path, load, refusal):
    y, x = np.indices((128, 256))
    discs = (np.hypot(x % 128 - 63.5, y - 63.5) < 64)[..., None]
    frame = (discs * np.where(x[..., None] < 128, (0, 0, 200), (200, 0, 0))).astype(np.uint8)
    times = np.arange(12) * TICK
    bag = write_bag(
        tmp_path / "a.bag", [(t, frame) for t in times], [(t, circle(t)) for t in times]
    )
    assert "add --fisheye" in refusal(bag)
    ahead, behind = load(bag, "--fisheye")[1][0].strip(0).pixels[160, (512, 0)]
    assert ahead[0] > 150 and behind[2] > 150


def test_an_episode_opens_after_a_power_cut(tmp_path, load):
    writer = EpisodeWriter(tmp_path / "monday", "follow the woman")
    for time in np.arange(20) * TICK:
        writer.add(clock_face(time), time, circle(time), 0.3)
    with (tmp_path / "monday/frames.jsonl").open("ab") as log:
        log.write(b'{"image": "20.j\0\0\0')
    report, (clip,) = load(tmp_path / "monday")
    check_circling(clip)
    assert (report["frames"], report["dropped"]) == (20, {"torn lines of frames.jsonl": 1})
    assert (clip.task.instruction, clip.task.camera_height) == ("follow the woman", 0.3)


def test_a_table_cuts_routes_where_the_instruction_changes(tmp_path, load):
    table = tmp_path / "told.csv"
    table.write_text("route,start,end,instruction\na,0,4,follow him\na,0:08,1:00,follow her\n")
    table.write_text(table.read_text() + "a,01:15:00,,follow them\n")
    report, clips = load(circling_bag(tmp_path / "a.bag", 12), "--instructions", str(table))
    told = [getattr(clip.task, "instruction", None) for clip in clips]
    assert told == ["follow him", None, "follow her"]
    assert "line 4 of the table covers none" in report["notes"][-1]
    assert shown_times(clips[2])[0] == pytest.approx(8.0, abs=0.3)


def test_bags_that_cannot_be_used_say_why(tmp_path, load, refusal):
    two = circling_bag(tmp_path / "two.bag", topics=("/left", "/right"))
    assert "several image topics: /left, /right; choose with --image-topic" in refusal(two)
    assert "no image on up, but on /left" in refusal(two, "--image-topic", "up")
    assert "is no bag, episode" in refusal(Path(__file__))
    blind = circling_bag(tmp_path / "blind.bag", lost=lambda time: True)
    assert "has no odometry" in refusal(blind)
    for name in ("cut.bag", "cut.mcap", "cut.db3"):
        bag = circling_bag(tmp_path / name)
        (file,) = bag.glob(f"*{bag.suffix}") if bag.is_dir() else [bag]
        file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
        assert "is cut off or damaged" in refusal(bag)
        with pytest.raises(NavWamError, match="cut off"):
            Recording(bag)
    check_circling(load(two, "--image-topic", "right")[1][0])
    assert load(blind, "--video-only", "--overwrite")[0]["with_waypoints"] == 0


def test_a_pickle_with_code_is_not_run_and_spoils_no_other_route(tmp_path, load, refusal):
    class Payload:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    folder = circling_gnm(tmp_path / "set/a")
    (folder / "traj_data.pkl").write_bytes(pickle.dumps({"position": Payload(), "yaw": 0}))
    assert "NumPy data and nothing else" in refusal(folder)
    circling_gnm(tmp_path / "set/b")
    report, clips = load(tmp_path / "set")
    assert "was not run" in report["error"] and [clip.route for clip in clips] == ["b"]
    assert not (tmp_path / "ran").exists()


@real
def test_real_files_get_clear_messages(refusal):
    assert "has no odometry" in refusal(REAL / "aruco_images.bag")
    message = refusal(REAL / "gnm_poses")
    assert " poses, over " in message and "frames are missing" in message


@real
def test_real_gnm_poses_give_waypoints_that_lead_ahead(tmp_path, load):
    for poses in REAL.glob("gnm_poses/*/traj_data.pkl"):
        folder = circling_gnm(tmp_path / "set" / poses.parent.name, 60)
        (folder / poses.name).write_bytes(poses.read_bytes())
    _, clips = load(tmp_path / "set")
    assert len({clip.route for clip in clips}) == 2
    x, y, _ = np.nanmedian(np.concatenate([clip.waypoints[:, 0] for clip in clips]), axis=0)
    assert 0.1 < x < 0.7 and abs(math.atan2(y, x)) < 0.2


def test_memory_does_not_grow_with_the_recording(tmp_path, monkeypatch):
    class InTurn(cutting.ThreadPoolExecutor):
        """The peak would otherwise depend on how the threads happen to overlap."""

        def submit(self, *work):
            future = super().submit(*work)
            future.result()
            return future

    monkeypatch.setattr(cutting, "ThreadPoolExecutor", InTurn)
    peaks = []
    for seconds in (3, 20, 200):
        folder = circling_gnm(tmp_path / str(len(peaks)), 4 * seconds, (32, 48))
        job = importer.Importer(folder, folder / "data", ImportSettings(), CameraSettings())
        tracemalloc.start()
        job.run(lambda frames: None)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    # The first import fills caches. Keeping the frames would take 6 MB more.
    assert peaks[2] < peaks[1] + 2e6


def test_a_dataset_is_replaced_only_when_asked_and_only_by_a_whole_one(tmp_path, load, refusal):
    first, second = circling_gnm(tmp_path / "first"), circling_gnm(tmp_path / "second")
    load(first)
    (tmp_path / "data/notes.txt").write_text("mine")
    assert "add --overwrite" in refusal(second)
    (tmp_path / "broken.bag").write_text("no bag")
    refusal(tmp_path / "broken.bag", "--overwrite")
    assert read_clip(*clip_files(tmp_path / "data")).route == "first"
    assert [clip.route for clip in load(second, "--overwrite")[1]] == ["second"]
    assert (tmp_path / "data/notes.txt").read_text() == "mine"
    (tmp_path / "data/dataset.json").unlink()
    assert "is not a dataset" in refusal(second, "--overwrite")


@pytest.mark.parametrize("fatal", ["write_clip", "write_index"])
def test_an_interrupted_import_resumes(tmp_path, load, monkeypatch, fatal):
    for name in "ab":
        circling_gnm(tmp_path / "set" / name)
    real_write, written = importer.write_clip, []

    def write(clip, path):
        real_write(clip, path)
        written.append(clip.route)

    def interrupt(first, *rest):
        if getattr(first, "route", "") != "a":
            raise KeyboardInterrupt
        write(first, *rest)

    monkeypatch.setattr(importer, "write_clip", write)
    with monkeypatch.context() as patch:
        patch.setattr(importer, fatal, interrupt)
        assert main(["import", str(tmp_path / "set"), str(tmp_path / "data")]) == 130
    with pytest.raises(NavWamError, match="not a dataset"):
        clip_files(tmp_path / "data")
    assert [clip.route for clip in load(tmp_path / "set")[1]] == written == ["a", "b"]


def test_datasets_of_version_1_open_and_later_ones_are_refused(tmp_path, load):
    load(circling_gnm(tmp_path / "one"))
    index = tmp_path / "data/dataset.json"
    index.write_text('{"format": "nav-wam-dataset", "version": 1, "source": {}}')
    assert len(clip_files(tmp_path / "data")) == 1
    index.write_text('{"format": "nav-wam-dataset", "version": 4, "source": {}}')
    with pytest.raises(NavWamError, match="upgrade nav_wam_ros"):
        clip_files(tmp_path / "data")
