import numpy as np
import pytest

from nav_wam_ros.policies.uninav.fix import Fix
from nav_wam_ros.policies.uninav.opinion import SecondOpinion
from nav_wam_ros.policies.uninav.sighting import Sighting


class Judge:
    """In the place of a `Search`: its best place is `gap` metres to the left."""

    def __init__(self, gap):
        self.gap, self.doubts = gap, 0

    def best(self):
        return np.array([0.0, self.gap, 0.0])

    def doubt(self):
        self.doubts += 1


def reach(overlay, gap):
    fix, judge = Fix(None, 0.38), Judge(gap)
    opinion = SecondOpinion(fix, judge)
    fix.hold(Sighting(np.zeros(7), 0.0, 0.1, overlay))
    opinion.review()
    return fix, judge, opinion


@pytest.mark.parametrize(
    ("overlay", "gap", "stops", "doubts"),
    [(0.8, 1.5, True, 0), (0.55, 0.3, True, 0), (0.55, 1.5, False, 0), (0.39, 0.3, False, 1)],
)
def test_only_a_disputed_or_weak_fit_is_set_aside(overlay, gap, stops, doubts):
    fix, judge, _ = reach(overlay, gap)
    assert (fix.held is not None, judge.doubts) == (stops, doubts)


@pytest.mark.parametrize(("second", "distance"), [(0.5, 3.0), (0.6, 0.0)])
def test_the_better_of_two_fits_is_kept(second, distance):
    fix, judge, opinion = reach(0.55, 1.5)
    opinion.move(np.array([3.0, 0.0, 0.0]))
    judge.gap = 0.0
    fix.hold(Sighting(np.zeros(7), 0.0, 0.1, second))
    opinion.review()
    assert fix.held.distance == pytest.approx(distance)


def test_the_way_back_is_remembered_for_longer_than_a_fix():
    fix, _, opinion = reach(0.55, 1.5)
    opinion.move(np.array([-6.0, 0.0, 0.0]))
    opinion.give_up()
    for _ in range(20):
        fix.move(step := np.array([0.25, 0.0, 0.0]))
        opinion.move(step)
        opinion.review()
    assert fix.held.distance == pytest.approx(1.0)
