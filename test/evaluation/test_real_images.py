from pathlib import Path

import numpy as np
import pytest
from hue_policy import hue_panorama

from nav_wam_ros.evaluation.replay import Fix, ReplayReport, recrop, relight
from nav_wam_ros.evaluation.turns import draw_tries, turns_towards


@pytest.mark.parametrize(
    ("bearing", "turn", "right"),
    [
        (90, 30, True),
        (90, -30, False),
        (90, 0, False),
        (155, -60, False),
        (170, -60, True),
        (170, 0, False),
        (10, 0, True),
        (10, -2, True),
        (10, -20, False),
        (20, -2, False),
    ],
)
def test_a_turn_is_judged_by_its_sign(bearing, turn, right):
    assert turns_towards(bearing, turn) == turns_towards(-bearing, -turn) == right


@pytest.mark.parametrize("seed", range(3))
def test_tries_go_all_round_and_never_show_the_goals_own_frame(seed):
    sizes = {"a": 3, "b": 2, "c": 1}
    clips = [[Path(name, str(frame)) for frame in range(size)] for name, size in sizes.items()]
    tries = draw_tries(clips, 24, 6, seed)
    assert tries == draw_tries(clips, 24, 6, seed) != draw_tries(clips, 24, 6, seed + 1)
    assert [one.same_place for one in tries] == [True] * 24 + [False] * 6
    for one in tries:
        assert one.goal != one.view and (one.goal.parent == one.view.parent) == one.same_place
    counts, _ = np.histogram([one.bearing for one in tries[:24]], 8, (-np.pi, np.pi))
    assert counts.tolist() == [3] * 8
    assert len(draw_tries(clips[:1], 4, 6, seed)) == 4


@pytest.mark.parametrize("change", [relight, recrop])
def test_a_replayed_image_is_changed_by_its_seed(change):
    image = hue_panorama()
    first, again = (change(image, np.random.default_rng(0)) for _ in range(2))
    assert np.array_equal(first, again) and (first.shape, first.dtype) == (image.shape, np.uint8)
    assert np.abs(first.astype(int) - image).mean() > 5


@pytest.mark.parametrize(
    ("keyframes", "figures"),
    [
        ([0, 1, 2, 3], (1, 1, 1, True, True)),
        ([0, None, 0, 0], (0.75, 0.25, 0.5, True, False)),
        ([2, None, 1, 3], (0.75, 0.5, 0.75, False, True)),
        ([None] * 4, (0, 0, 0, True, False)),
    ],
)
def test_a_replay_counts_lost_frames_as_wrong(keyframes, figures):
    report = ReplayReport([Fix(index, one, None, False) for index, one in enumerate(keyframes)])
    rates = (rate.value for rate in report.rates().values())
    assert (*rates, *report.verdicts().values()) == figures
