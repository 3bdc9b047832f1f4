"""Several requests on their way at once, and answers that come late, twice, or out of order."""

import math

import numpy as np
import pytest
from executor_rig import GO, TASK, VALID, Rig

from nav_wam_ros.core.controller import STILL
from nav_wam_ros.core.gate import WINDOW, Gate
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.core.status import Reason, State


def ask(gate, count):
    return [gate.ask(tick * TICK, np.array([tick, 0.0, 0.0])) for tick in range(count)]


def test_a_round_trip_of_two_ticks_costs_no_answer_and_no_stop():
    rig = Rig()
    rig.delay = lambda: 2 * TICK - rig.latency
    rig.run(2.0)
    assert all(rig.run(TICK / 5).command.state is State.DRIVING for _ in range(200))
    assert rig.goal.gate.answers >= len(rig.requests) - 3 >= 40
    assert rig.horizons[:9] == [0, 1, 2, 3, 4, 1, 2, 3, 4]


def test_repeated_and_overtaken_answers_are_dropped():
    gate = Gate(TASK)
    first, second, third = ask(gate, 3)
    assert gate.take(second, GO, 1.0, 2)
    assert not gate.take(second, GO, 1.0, 2) and not gate.take(first, GO, 1.0, 1)
    assert gate.take(third, VALID, 1.0, 2)
    assert (gate.chunk.path[0, 0], gate.chunk.confirmed, gate.answers) == (1, third.stamp, 2)


def test_still_valid_never_confirms_a_chunk_that_a_lost_answer_had_overruled():
    gate = Gate(TASK)
    first, _, third = ask(gate, 3)
    gate.take(first, GO, 0.1, 1)
    assert gate.take(third, VALID, 0.7, 2)
    assert gate.chunk is None and not gate.invalid


def test_a_late_answer_moves_nothing():
    rig = Rig()
    rig.delay = lambda: 1.0
    while rig.goal.outcome is None:
        assert rig.run(0.1).command.velocity == STILL
    assert rig.goal.outcome.reason is Reason.PLAN_LATE


def test_an_allowance_for_the_link_does_not_put_off_the_stop_when_it_falls_silent():
    rig = Rig(link_allowance=0.2)
    rig.delay = lambda: 0.7
    rig.run(3.0)
    assert all(rig.run(TICK / 5).command.state is State.DRIVING for _ in range(20))
    rig.delay = lambda: 0.0
    rig.run(2.0).delay = lambda: math.inf
    assert rig.time_to_stop() <= 0.9


def test_a_choked_link_gets_one_image_a_second():
    rig = Rig()
    rig.delay = lambda: math.inf
    assert len(rig.run(10.0).requests) == pytest.approx(WINDOW + 8, abs=1)


@pytest.mark.parametrize(("outage", "resumes"), [(3.0, True), (7.0, False)])
def test_the_goal_outlasts_only_a_short_outage(outage, resumes):
    rig = Rig().run(2.0)
    rig.delay = lambda: math.inf
    assert rig.time_to_stop() <= 1.0
    rig.run(outage - 1.0)
    rig.delay = lambda: 0.0
    assert rig.run(3.0).command.state is (State.DRIVING if resumes else State.IDLE)
