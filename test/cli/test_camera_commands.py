import json
import math

import pytest
from fisheye_rig import FACTORY, dual_fisheye
from PIL import Image
from red_policy import load_red_policy, red_panorama

from nav_wam_ros.cli.main import main
from nav_wam_ros.doctor import models


def test_predict_stitches_a_dual_fisheye_and_never_misreads_one(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("nav_wam_ros.cli.predict.load_policy", load_red_policy)
    Image.fromarray(dual_fisheye(red_panorama(-100, 1024), 400)).save("raw.png")
    (tmp_path / "lens.txt").write_text(FACTORY)
    command = ["predict", "raw.png", "--instruction", "follow the red one", "--json"]
    assert main(command) == 1 and "--fisheye" in capsys.readouterr().err
    for more in ([], ["lens.txt"]):
        assert main([*command, "--fisheye", *more]) == 0
        target = json.loads(capsys.readouterr().out)["frames"][0]["target"]
        assert math.degrees(target["bearing"]) == pytest.approx(-100, abs=1)
    assert main([*command, "--fisheye", "raw.png"]) == 1
    assert "raw.png" in capsys.readouterr().err


def test_bench_capture_is_no_more_aliased_than_its_baseline(capsys):
    pytest.importorskip("py360convert")
    assert main(["bench", "capture", "--repeats", "1", "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)
    assert [row["name"] for row in rows] == ["capture", "fisheye", "capture_live", "fisheye_live"]
    for row in rows:
        assert row["median_ms"] > 0 and row["baseline_ms"] > 0
        assert 0 < row["aliasing"] < row["baseline_aliasing"]
    assert main(["bench", "teleport"]) == 1 and "choose from capture" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ("camera_jaw:=3", "did you mean camera_yaw?"),
        ("source:=sim", "nav-wam demo"),
        ("body_mask:=absent.png", "absent.png"),
        ("calibration:=absent.txt", "absent.txt"),
    ],
)
def test_the_doctor_refuses_bad_arguments_before_any_check(capsys, argument, words):
    assert main(["doctor", argument]) == 1
    printed = capsys.readouterr()
    assert words in printed.err and not printed.out


def test_the_doctor_on_models_and_gpus(monkeypatch):
    pytest.importorskip("torch")
    assert "no model 'absent'" in models.check_model("absent").detail
    monkeypatch.setattr(models, "is_downloaded", lambda _: False)
    waiting = models.check_model("unitrack-edge")
    assert waiting.status == "warning" and "dinov2-small" in waiting.detail
    monkeypatch.setattr("nav_wam_ros.policies.runtime.gpu_name", lambda: None)
    assert [models.check_gpu(device).status for device in ("cuda", "cpu")] == ["failed", "ok"]
