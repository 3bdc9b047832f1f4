import sys
from dataclasses import replace
from importlib.machinery import ModuleSpec
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hue_policy import HuePolicy, arc, arc_clip, hue_panorama, look
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from nav_wam_ros.camera.photos import decode_photo, encode_photo, is_panorama
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import relative, wrap_angle
from nav_wam_ros.core.plan import PhotoTask, Task
from nav_wam_ros.evaluation.foresight import BLURS, summarise
from nav_wam_ros.evaluation.metrics import ate, load_lpips, psnr, rpe, ssim
from nav_wam_ros.evaluation.open_loop import score_clip, task_of
from nav_wam_ros.evaluation.open_loop_report import OpenLoopReport

GOAL = PhotoTask((encode_photo(hue_panorama()),))


@pytest.fixture(autouse=True)
def without_lpips(monkeypatch):
    monkeypatch.setattr("nav_wam_ros.evaluation.foresight.load_lpips", lambda: None)


def scored(clip):
    return OpenLoopReport({"a": score_clip(HuePolicy(), clip, clip.task)}).document()


def test_a_scaled_and_a_shifted_line_give_the_known_errors():
    truth = np.outer(np.arange(1, 9), (1.0, 0.0, 0.0))
    assert (ate(1.1 * truth, truth), rpe(1.1 * truth, truth)) == pytest.approx((0.504975, 0.1))
    shifted = truth + np.array([0.0, 0.5, 2.0])
    assert (ate(shifted, truth), rpe(shifted, truth)) == pytest.approx((0.5, 0.0))


@pytest.mark.parametrize("seed", range(5))
def test_psnr_and_ssim_are_those_of_scikit_image(seed):
    rng = np.random.default_rng(seed)
    truth = cv2.resize(rng.integers(0, 256, (9, 12, 3), np.uint8), rng.integers(20, 90, 2).tolist())
    image = (truth * rng.uniform(0.5, 1) + rng.normal(0, 4 + 8 * seed, truth.shape)).clip(0, 255)
    image = image.astype(np.uint8)
    wang = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False}
    expected = structural_similarity(image, truth, channel_axis=2, **wang)
    assert ssim(image, truth) == pytest.approx(expected, abs=1e-6)
    assert psnr(image, truth) == pytest.approx(peak_signal_noise_ratio(truth, image), abs=1e-4)
    assert (psnr(truth, truth), ssim(truth, truth)) == pytest.approx((60, 1))


def test_lpips_is_used_if_it_loads_and_keeps_off_stdout(monkeypatch, capsys):
    def network(net, verbose):
        print("Downloading")
        return lambda first, second: np.abs(first - second).mean()

    def offline(net, verbose):
        raise OSError("no network")

    package = SimpleNamespace(
        __spec__=ModuleSpec("lpips", None), LPIPS=network, im2tensor=np.float32
    )
    monkeypatch.setitem(sys.modules, "lpips", package)
    assert load_lpips.__wrapped__()(np.zeros(3, np.uint8), np.full(3, 2, np.uint8)) == 2
    package.LPIPS = offline
    assert load_lpips.__wrapped__() is None
    out, err = capsys.readouterr()
    assert not out and "no network" in err


@pytest.mark.parametrize(("ticks", "samples", "waypoints"), [(12, 4, 6), (9, 1, 6), (8, 1, 5)])
def test_a_steady_drive_is_foreseen_exactly(ticks, samples, waypoints):
    report = scored(arc_clip(GOAL, ticks))
    assert (report["samples"], report["waypoints"]) == (samples, waypoints)
    errors = (report["ate"], report["rpe"], *report["constant_velocity"].values())
    assert errors == pytest.approx((0, 0, 0, 0), abs=1e-9)
    baselines = report["foresight_baselines"]
    assert report["psnr"] == baselines["turned"]["psnr"] > 35 > 20 > baselines["repeated"]["psnr"]
    assert report["psnr_gain"] <= 0 and report["lpips"] is None


def test_the_policy_is_told_each_ticks_command_and_scored_on_what_was_driven():
    clip = arc_clip(GOAL, 10)
    clip.commands[3] = (1.0, 0.7)
    first, second = score_clip(HuePolicy(), clip, GOAL)
    assert first.ate == pytest.approx(0, abs=1e-9)
    assert second.ate == pytest.approx(ate(arc((1.0, 0.7), 6), arc((0.5, 0.7), 6)))


def test_constant_velocity_knows_only_the_past():
    clip = arc_clip(GOAL, 9)
    clip.poses[:2] = clip.poses[2]
    standing = ate(np.zeros((6, 3)), relative(clip.poses[2], clip.poses[3:]))
    assert scored(clip)["constant_velocity"]["ate"] == pytest.approx(standing)


def test_a_sample_with_no_target_counts_with_zero_waypoints():
    report = scored(arc_clip(PhotoTask((encode_photo(hue_panorama(saturation=0.3)),)), 10))
    assert report["ate"] == pytest.approx(ate(np.zeros((6, 3)), arc((0.5, 0.7), 6)))
    assert (report["no_target_rate"], report["foresight_samples"], report["psnr"]) == (1, 0, None)


def test_the_goal_is_the_clips_photo_or_else_its_last_frame():
    clip = arc_clip(Task("follow", camera_height=0.6), 5)
    task = task_of(clip, "uninav")
    photo = decode_photo(*task.photos)
    assert is_panorama(photo) and task.camera_height == 0.6
    assert wrap_angle(look(photo)[0] - clip.poses[-1, 2]) == pytest.approx(0, abs=0.05)
    assert task_of(clip, "unitrack") == clip.task
    assert task_of(replace(clip, task=GOAL), "uninav") == GOAL


def test_clips_too_short_for_a_sample_are_an_error():
    with pytest.raises(NavWamError, match="5 frames"):
        scored(arc_clip(GOAL, 4))


def test_a_blurred_baseline_has_the_one_blur_that_is_best_overall():
    samples = np.full((2, 1 + 2 * len(BLURS), 3), 10.0)
    samples[0, 2, 0], samples[:, 3, 0], samples[:, -1, :2] = 15, 14, (12, 0.5)
    summary = summarise(list(samples))
    assert (summary["blurred"]["sigma"], summary["blurred"]["psnr"]) == (BLURS[2], 14)
    assert summary["turned_and_blurred"] == {"psnr": 12, "ssim": 0.5, "lpips": 10, "sigma": 0.16}
