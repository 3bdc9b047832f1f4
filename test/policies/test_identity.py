"""Strangers are remembered, so that a lookalike does not take the followed person's place."""

import cmath
import math

import numpy as np
import pytest
import torch

from nav_wam_ros.core.geometry import relative, wrap_angle
from nav_wam_ros.core.projection import column_bearings
from nav_wam_ros.policies.rays import RAYS
from nav_wam_ros.policies.unitrack.appearance import Expectation, Sight
from nav_wam_ros.policies.unitrack.identity import Identity
from nav_wam_ros.policies.unitrack.recogniser import Looks, sameness
from nav_wam_ros.policies.unitrack.strangers import Strangers

BEARINGS = column_bearings(RAYS)


def traits(top, bottom, shown=(1, 1)):
    sureness = 3.0 * torch.tensor(shown).repeat_interleave(8)
    return torch.stack([torch.tensor([top, bottom]).repeat_interleave(8) * sureness, sureness])


OWN, LOOKALIKE = traits(0.4, 1.0), traits(-0.5, 1.0)


def ray(bearing):
    return np.abs(wrap_angle(BEARINGS - np.asarray(bearing)[..., None])).argmin(-1)


def sight_of(*people, shown_rows=40):
    """Each is (bearing, distance, traits)."""
    presence, distances, worn = np.zeros(RAYS), np.full(RAYS, 5.0), torch.zeros(RAYS, 2, 16)
    for bearing, distance, own in people:
        body = np.abs(wrap_angle(BEARINGS - bearing)) < math.atan(0.25 / distance)
        presence[body], distances[body], worn[body] = 1.0, distance, own

    def look(bearings, _):
        return Looks(worn[ray(bearings)], torch.zeros(len(bearings), 2, 1))

    cells = presence * (np.arange(40) < shown_rows)[:, None]
    return Sight(None, cells, None, None, presence, np.log(distances), None, None, look, 40.0, 1.0)


def after_seeing(*others):
    """The identity of someone who has stood 2 m ahead for a while, beside `others`."""
    sight = sight_of((0.0, 2.0, OWN), *others)
    identity = Identity(sight, 0.0, 2.0)
    for _ in range(5):
        identity.strangers.advance(np.zeros(3))
        identity.update(sight, 0.0, 2.0)
        identity.notice(sight, Expectation(0.0, 0.0, 2.0, 0))
    identity.strangers.advance(np.zeros(3))
    return identity


@pytest.mark.parametrize("expected", [Expectation(0.0, 0.0, 2.0, 4), None], ids=["hidden", "lost"])
def test_a_lookalike_who_was_seen_beside_the_person_is_not_taken_for_them(expected):
    alone = sight_of((0.4, 2.0, LOOKALIKE))
    assert after_seeing().odds(alone, expected)[ray(0.4)] > 0
    warned = after_seeing((0.5, 2.0, LOOKALIKE))
    assert warned.odds(alone, expected).clip(-1)[alone.presence > 0].max() == -1
    assert not warned.fits(alone, 0.4, 2.0)

    both = sight_of((-0.3, 2.2, OWN), (0.4, 2.0, LOOKALIKE))
    assert warned.odds(both, expected)[ray(-0.3)] > 0 and warned.fits(both, -0.3, 2.2)


def test_a_lookalike_who_is_in_view_does_not_also_claim_the_person_beside_them():
    twin = (0.25, 2.0, traits(0.5, 1.2))
    identity, both = after_seeing(twin), sight_of((0.0, 2.0, traits(0.5, 1.2)), twin)
    odds = identity.odds(both, Expectation(-0.2, -0.2, 2.0, 1))
    assert odds[ray(-0.03)] > 0 > odds[ray(0.25)]


def test_a_person_who_looks_different_for_a_moment_does_not_become_a_stranger():
    identity, turned = after_seeing(), traits(-1.5, 1.0)
    assert sameness(turned, OWN) < -5
    for unseen in range(1, 4):
        identity.notice(sight_of((0.0, 2.0, turned)), Expectation(0.0, 0.0, 2.0, unseen))
        identity.strangers.advance(np.zeros(3))
    assert not len(identity.strangers.places)


def test_the_memory_of_someone_half_hidden_gives_way_to_the_first_whole_view():
    behind_a_sofa = sight_of((0.0, 2.0, traits(0.4, -1.5)), shown_rows=16)
    identity, whole = Identity(behind_a_sofa, 0.0, 2.0), sight_of((0.0, 2.0, OWN))
    assert not identity.is_whole and not len(identity.unknown_people(behind_a_sofa))
    assert not identity.fits(whole, 0.0, 2.0)
    assert identity.unknown_people(whole) == pytest.approx([0.0], abs=0.03)
    identity.update(whole, 0.0, 2.0)
    assert identity.is_whole and identity.fits(whole, 0.0, 2.0)

    beside = sight_of((0.5, 2.0, LOOKALIKE))
    assert not len(after_seeing((0.5, 2.0, LOOKALIKE)).unknown_people(beside))


def test_seeing_only_the_legs_for_long_does_not_wear_away_the_top():
    identity, legs = after_seeing(), sight_of((0.0, 1.0, traits(0.0, 1.0, shown=(0, 1))))
    for _ in range(200):
        identity.update(legs, 0.0, 1.0)
    assert not identity.fits(sight_of((0.0, 2.0, traits(-1.5, 1.0))), 0.0, 2.0)
    assert identity.fits(sight_of((0.0, 2.0, OWN)), 0.0, 2.0)


@pytest.mark.parametrize("seed", range(5))
def test_a_stranger_who_stands_is_expected_at_one_place_however_the_robot_moves(seed):
    rng, strangers = np.random.default_rng(seed), Strangers()
    spot = np.array([*rng.uniform(-3, 3, 2), 0.0])
    for tick, pose in enumerate(rng.uniform(-4, 4, (6, 3))):
        place = np.array([complex(*relative(pose, spot)[:2])])
        strangers.advance(pose)
        assert not tick or strangers.places == pytest.approx(place)
        strangers.notice(place, OWN[None], np.array([-np.inf]))


def test_a_long_walk_among_passers_by_is_remembered_within_bounds():
    strangers, random = Strangers(), torch.Generator().manual_seed(0)
    for index in range(100):
        looks = torch.stack([9 * torch.randn(16, generator=random), torch.full((16,), 6.0)])[None]
        place = np.array([cmath.rect(3.0, index)])
        for _ in range(3):
            strangers.advance(np.zeros(3))
            strangers.notice(place, looks, np.array([-np.inf]))
    claims = strangers.claims(place, looks)
    assert len(claims) == 24 and claims.max() > 0
