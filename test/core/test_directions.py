"""The executor with directions, with doubts, and with a person who gets away."""

import pytest
from executor_rig import AHEAD, NOBODY, Rig

from nav_wam_ros.core.controller import STILL
from nav_wam_ros.core.plan import Answer, Directions, Doubt, Landmark, Leg, Plan, Target
from nav_wam_ros.core.status import Reason

SOFA = Landmark(0.0, 0.7, 0.9, "sofa", 1, 2)


def answering(target=None, arrived=False, doubt=None):
    plan = Plan(AHEAD * (target is not None and not arrived), target, arrived, doubt=doubt)
    return lambda horizon: Answer(plan, target)


def obeying(timeout=0.0):
    rig = Rig()
    rig.goal = rig.executor.start(Directions("pass the plant and stop at the sofa"), 0.0, timeout)
    rig.policy = answering(SOFA)
    return rig.run(2.0)


def test_it_drives_nearer_to_a_landmark_than_to_a_person_and_ends_on_arrival():
    rig = obeying()
    rig.policy = answering(SOFA, arrived=True)
    assert rig.time_to_stop() < 0.5
    assert (rig.goal.outcome.reason, rig.goal.outcome.message) == (
        Reason.NONE,
        "arrived at the sofa",
    )


def test_directions_that_take_too_long_are_no_success():
    assert obeying(timeout=5.0).run(4.0).goal.outcome.reason is Reason.TIMEOUT


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        (answering(doubt=Doubt.unseen(Leg("sofa", "left"))), "no sofa is in view to the left"),
        (lambda horizon: NOBODY, "the next landmark is not in view"),
    ],
)
def test_a_missing_landmark_stops_the_robot_and_is_named(policy, words):
    rig = obeying()
    rig.policy = policy
    assert rig.time_to_stop() < 0.5
    assert rig.time_until(lambda: rig.goal.outcome) == pytest.approx(20, abs=0.5)
    assert (rig.goal.outcome.reason, rig.goal.outcome.message) == (Reason.LANDMARK_NOT_FOUND, words)


def test_with_two_who_fit_it_holds_still_and_says_where_they_are():
    rig = Rig()
    rig.policy = answering(doubt=Doubt.between(-0.5, 1.0))
    rig.run(3.0)
    assert (rig.command.velocity, rig.command.reason) == (STILL, Reason.PERSON_AMBIGUOUS)
    rig.time_until(lambda: rig.goal.outcome)
    assert "57 degrees left and 29 degrees right" in rig.goal.outcome.message
    assert not rig.pose.any()


@pytest.mark.parametrize(("pace", "behind"), [(0.3, True), (0.0, True), (-0.3, False)])
def test_it_is_falling_behind_only_while_a_far_person_gets_no_nearer(pace, behind):
    rig = Rig()
    rig.policy = lambda horizon: answering(Target(0.0, 5.0 + pace * rig.now, 0.9))(horizon)
    assert not rig.run(1.5).goal.lag.behind
    assert rig.run(1.5).goal.lag.behind == behind
    rig.policy = answering(Target(0.0, 2.0, 0.9))
    assert not rig.run(0.6).goal.lag.behind
