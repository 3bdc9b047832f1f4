import json
import math

import av
import pytest
from PIL import Image
from red_policy import red_panorama

from nav_wam_ros.core.plan import Task
from nav_wam_ros.drawing.mp4 import Mp4Writer

WORDS = "--instruction=follow the red bar"


def test_a_photo_gives_a_picture_and_one_json_document(nav_wam, red_policy, photo):
    settings = ("--camera-height=1.6", "--distance=2")
    status, out, _ = nav_wam("predict", photo("a.png", 90), WORDS, *settings, "--json")
    document = json.loads(out)
    (frame,) = document["frames"]
    assert status == 0
    assert frame["target"]["bearing"] == pytest.approx(math.pi / 2, abs=0.02)
    assert [len(row) for row in frame["waypoints"]] == [3] * 8
    assert red_policy.task == Task("follow the red bar", 2.0, 1.6)
    with Image.open(document["output"]) as picture:
        assert picture.size == (1280 + 560, 560)


def test_a_photo_with_nobody_gets_three_steps_and_says_so(nav_wam, red_policy, photo):
    assert nav_wam("predict", photo("a.png", None), WORDS)[1].startswith("Nobody")
    assert len(red_policy.horizons) == 3


@pytest.mark.parametrize("source", ["walk", "walk.mp4"])
def test_footage_gives_a_video_and_a_row_for_each_frame(
    nav_wam, red_policy, photo, tmp_path, source
):
    with Mp4Writer(tmp_path / "walk.mp4") as video:
        for number, bearing in ((8, -45), (9, None), (10, 135)):
            photo(f"walk/{number}.png", bearing)
            video.write(red_panorama(bearing))
    document = json.loads(nav_wam("predict", source, WORDS, "--json")[1])
    targets = [frame["target"] for frame in document["frames"]]
    assert [one and round(math.degrees(one["bearing"])) for one in targets] == [-45, None, 135]
    with av.open(tmp_path / "walk-plan.mp4") as container:
        assert container.streams.video[0].frames == 3


def test_no_file_is_replaced_unless_asked(nav_wam, refusal, red_policy, photo, tmp_path):
    command, kept = ("predict", photo("a.png", -30), WORDS), tmp_path / "a-plan.jpg"
    kept.write_text("mine")
    out = nav_wam(*command)[1]
    assert "30° to the right" in out
    assert out.endswith(f"Saved {tmp_path / 'a-plan-2.jpg'}\n")
    assert "--overwrite" in refusal(*command, "-o", kept.name)
    assert "is the input" in refusal(*command, "-o", "a.png", "--overwrite")
    assert kept.read_text() == "mine"
    assert nav_wam(*command, "-o", kept.name, "--overwrite")[0] == 0
    assert kept.read_bytes().startswith(b"\xff\xd8")


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["a.png", "--instruction= "], "instruction is empty"),
        (["a.png", WORDS, "--camera-height=160"], "camera_height must be"),
        (["a.png", WORDS, "--model=gone"], "no model 'gone'"),
        (["a.png", WORDS, "--output=a.mp4"], ".jpg"),
        (["square.png", WORDS], "2:1"),
        (["gone.png", WORDS], "there is no photo"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(refusal, photo, tmp_path, argv, message):
    photo("a.png", 0)
    Image.new("RGB", (64, 64)).save("square.png")
    assert message in refusal("predict", *argv)
    assert len(list(tmp_path.iterdir())) == 2
