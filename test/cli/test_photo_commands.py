"""`predict` and `eval` with photos as goals."""

import json
import math

import av
import numpy as np
import pytest
from hue_policy import HuePolicy, arc_clip, fake_model, hue_panorama
from PIL import Image

from nav_wam_ros.camera.photos import encode_photo
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.plan import PhotoTask, Task
from nav_wam_ros.core.reproject import cut
from nav_wam_ros.data.dataset import open_for_writing, write_clip
from nav_wam_ros.drawing.mp4 import Mp4Writer

ROUTE = {f"route/{number}.png": 70 * index for index, number in enumerate((1, 2, 10, 11))}


def facing(degrees, saturation=1.0):
    return hue_panorama(math.radians(degrees), saturation)


def frame(degrees, saturation=1.0):
    return cut(facing(degrees, saturation), 0.0, Pinhole(128, 96))


@pytest.fixture
def save(tmp_path):
    def save(name, pixels):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / name)
        return name

    return save


@pytest.fixture
def loaded(monkeypatch):
    """The policies that the command has loaded."""
    policies = []

    def load(*arguments, **options):
        policies.append(HuePolicy(*arguments, **options))
        return policies[-1]

    for command in ("predict", "eval_recorded"):
        monkeypatch.setattr(f"nav_wam_ros.cli.{command}.load_policy", load)
    return policies


@pytest.fixture
def document(nav_wam):
    def run(*argv):
        status, out, err = nav_wam(*argv, "--json")
        assert status == 0, err
        return json.loads(out)

    return run


def test_a_goal_gives_its_place_and_shows_in_the_picture(document, nav_wam, loaded, save, tmp_path):
    command = ("predict", save("here.png", facing(0)), "--goal", save("goal.jpg", frame(120)))
    report = document(*command, "--camera-height=0.5")
    (row,), (policy,) = report["frames"], loaded
    assert math.degrees(row["target"]["heading"]) == pytest.approx(120, abs=3)
    assert (repr(row["target"]["keyframe"]), row["arrived"], len(row["waypoints"])) == (
        "0",
        False,
        6,
    )
    assert (policy.model, policy.task.camera_height, policy.hfovs) == ("uninav-edge", 0.5, [None])
    assert report["goal"] == str(tmp_path / "goal.jpg")
    with Image.open(report["output"]) as picture:
        assert picture.getpixel((1840 + 275, 280)) == pytest.approx((0, 178, 0), abs=20)
    assert "° to the left (confidence 0.90)" in nav_wam(*command)[1]


def test_a_goal_of_another_place_is_not_found(nav_wam, loaded, save):
    goal = save("goal.jpg", frame(0, 0.3))
    out = nav_wam("predict", save("here.png", facing(0)), "--goal", goal, "--foresight")[1]
    assert out.startswith("Nothing in view matches the goal photo")
    assert len(loaded[0].hfovs) == 3


@pytest.mark.parametrize(
    ("view", "flags", "hfov"),
    [(frame, [], 90), (frame, ["--hfov=70"], 70), (facing, ["--hfov=70"], 70), (facing, [], None)],
)
def test_frames_are_ordinary_by_shape_or_by_hfov(document, loaded, save, view, flags, hfov):
    document("predict", save("a.png", view(0)), "--goal", save("goal.png", frame(9)), *flags)
    assert loaded[0].hfovs == [hfov]


def test_a_video_follows_a_route_with_foresight(document, loaded, save, tmp_path):
    for name, degrees in ROUTE.items():
        save(name, frame(degrees))
    with Mp4Writer(tmp_path / "drive.mp4") as video:
        for view in (frame(0), frame(0, 0.2), frame(140), frame(210)):
            video.write(view)
    rows = document("predict", "drive.mp4", "--route=route", "--foresight")["frames"]
    assert [row["target"] and row["target"]["keyframe"] for row in rows] == [0, None, 2, 3]
    assert [row["arrived"] for row in rows] == [False, False, False, True]
    assert loaded[0].foresees
    with av.open(tmp_path / "drive-plan.mp4") as container:
        assert (container.streams.video[0].frames, container.streams.video[0].height) == (4, 1120)


def test_a_person_is_followed_in_an_ordinary_frame(document, red_policy, save):
    view = np.full((96, 128, 3), 120, np.uint8)
    view[:, 28:36] = (255, 0, 0)
    report = document("predict", save("a.png", view), "--instruction=follow red", "--hfov=90")
    assert report["frames"][0]["target"]["bearing"] == pytest.approx(math.atan(0.5), abs=0.02)


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["predict", "a.png"], "--instruction --goal --route is required"),
        (["predict", "a.png", "--goal=a.png", "--route=route"], "not allowed"),
        (["predict", "a.png", "--goal=gone.jpg"], "/gone.jpg: cannot read"),
        (["predict", "a.png", "--goal="], "a folder, not an image"),
        (["predict", "a.png", "--route=a.png"], "there is no route"),
        (["predict", "a.png", "--goal=a.png", "--hfov=1.57"], "20 to 150 degrees"),
        (["predict", "a.png", "--instruction=follow", "--foresight"], "--goal or --route"),
        (["predict", "a.png", "--goal=a.png", "--model=unitrack-edge"], "such as uninav-edge"),
        (["predict", "a.png", "--goal=route/1.png", "-o=route/1.png", "--overwrite"], "the input"),
        (["predict", "a.png", "--route=route", "-o=route/2.png"], "part of the route"),
        (["eval", "replay", "route", "--model=unitrack-edge"], "follows people"),
        (["eval", "turns", "route"], "no two frames of one clip"),
        (["eval", "turns", "gone"], "no folder"),
        (["eval", "open-loop", "route"], "not a dataset"),
    ],
)
def test_bad_input_is_one_line_and_loads_no_model(refusal, loaded, save, argv, message):
    save("a.png", facing(0))
    save("route/1.png", frame(0))
    assert message in refusal(*argv)
    assert not loaded


def test_turns_are_right_for_a_policy_that_sees_the_bearing(document, nav_wam, loaded, save):
    for name, saturation in (("a_f000", 1.0), ("a_f160", 1.0), ("a_b_f000", 0.4)):
        save(f"clips/{name}.png", facing(0, saturation))
    report = document("eval", "turns", "clips", "--tries=12", "--others=3")
    assert (report["tries"], report["others"]) == (12, 3)
    assert report["turns_towards_rate"] == report["refused_rate"] == 1
    assert report["median_heading_error_deg"] < 2
    assert "heading error" in nav_wam("eval", "turns", "clips", "--tries=1", "--others=0")[1]


@pytest.mark.parametrize(("view", "hfov"), [(frame, 90), (facing, None)])
def test_a_replay_gives_the_keyframe_of_each_frame(document, nav_wam, loaded, save, view, hfov):
    for name, degrees in ROUTE.items():
        save(name, view(degrees))
    report = document("eval", "replay", "route")
    assert [row["keyframe"] for row in report["per_frame"]] == [0, 1, 2, 3]
    assert report["within_one_rate"] == 1 and report["never_goes_back"] and report["reaches_end"]
    assert loaded[0].hfovs == [hfov] * 4
    assert "each frame: 0 1 2 3\n" in nav_wam("eval", "replay", "route")[1]


def test_open_loop_scores_a_dataset_with_either_family(
    document, nav_wam, refusal, tmp_path, monkeypatch
):
    monkeypatch.setattr("nav_wam_ros.cli.eval_recorded.load_policy", HuePolicy)
    goal = PhotoTask((encode_photo(facing(0)),))
    for folder, task in (("goals", goal), ("people", Task("follow"))):
        open_for_writing(tmp_path / folder, {})
        for name in "abc":
            write_clip(arc_clip(task, 10), tmp_path / folder / f"{name}.npz")
    command = ("eval", "open-loop", "--workers=1")
    model = fake_model(tmp_path / "model", "uninav")
    report = document(*command, "goals", "--model", model, "--limit=2", "--pictures=seen")
    assert (report["clips"], report["samples"], report["foresight_samples"]) == (2, 4, 4)
    assert report["ate"] < 1e-6 and report["psnr"] > 35 and report["ssim"] > 0.9
    pictures = sorted(path.name for path in (tmp_path / "seen").iterdir())
    assert pictures == ["a-002.png", "a-003.png", "b-002.png", "b-003.png"]
    out = nav_wam(*command, "people")[1]
    assert out.startswith("6 samples") and "constant velocity" in out and "PSNR" not in out
    assert "--task follow" in refusal(*command, "goals", "--model=unitrack-edge")
    assert "foresight" in refusal(*command, "people", "--pictures=seen")
    assert "add --overwrite" in refusal(*command, "goals", "--pictures=seen")
