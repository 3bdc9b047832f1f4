import pytest
from scipy.stats import binomtest

from nav_wam_ros.evaluation.rates import Rate


@pytest.mark.parametrize(("count", "total"), [(0, 1), (0, 30), (7, 9), (35, 50), (100, 100)])
def test_the_interval_is_scipys_wilson_interval(count, total):
    rate = Rate.of_trials([True] * count + [False] * (total - count))
    assert rate.value == count / total
    assert rate.interval == pytest.approx(binomtest(count, total).proportion_ci(method="wilson"))


def test_no_trials_give_no_figure():
    assert Rate.of_trials([]).fields("found") == {"found": None, "found_interval": None}


def test_ticks_are_pooled_but_only_episodes_count_as_evidence():
    rate = Rate.of_ticks([300, 0] * 10, [300, 100] * 10)
    assert rate.value == 0.75
    assert rate.interval[0] < 0.62 and rate.interval[1] > 0.85
