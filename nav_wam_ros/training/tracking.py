"""Teach the target head. Everyone in a clip takes a turn at being the one who is followed."""

import math
from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.core.geometry import Array, compose, relative, wrap_angle
from nav_wam_ros.core.projection import Strip, column_bearings
from nav_wam_ros.data.dataset import Clip
from nav_wam_ros.policies.rays import RAYS
from nav_wam_ros.policies.scene import Scene
from nav_wam_ros.policies.unitrack.appearance import Appearance, Expectation, Sight
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.sim.world import FIRST_PERSON
from nav_wam_ros.training.catalogue import Entry
from nav_wam_ros.training.features import FeatureCache
from nav_wam_ros.training.labels import band_labels, shows
from nav_wam_ros.training.table import Fields
from nav_wam_ros.training.trainer import Losses, Trainer

_FARTHEST, _FOLLOWED = 11.0, 7.0
_GROUP = 16
"""Clips that are made into examples together, and so lend each other frames."""


def _sights(
    network: UniTrackNetwork, clip: Clip, features: Tensor, rng: np.random.Generator
) -> list[Sight]:
    """The clip as the tracker sees it, made harder as real footage is.

    The light changes between frames, and people are sometimes only faintly recognised.
    """
    scene = network.scene(features, features.new_full((len(features),), clip.task.camera_height))
    faintness = rng.uniform(0.0, 3.0) * (rng.random() < 0.4)
    scene = scene._replace(person=scene.person - faintness, presence=scene.presence - 2 * faintness)
    flicker, light = rng.uniform(0.0, 0.22), np.exp(rng.normal(-0.1, 0.25))
    # Exchanging the channels dresses everyone anew.
    channels = rng.permutation(3) if rng.random() < 0.3 else np.arange(3)
    sights = []
    for index in range(len(features)):
        strip = clip.strip(index)
        gain = np.exp(rng.normal(0.0, flicker) + rng.normal(0.0, flicker / 6, 3)).astype(np.float32)
        pixels = cv2.transform(strip.pixels, np.eye(3)[channels] * gain * light)
        lit = Strip(np.asarray(pixels), strip.projection)
        one = Scene(*(field[index : index + 1] for field in scene))
        sights.append(network.sight(lit, features[index], one, clip.task.camera_height))
    return sights


def _expected(
    clip: Clip, person: int, last: int, now: int, rng: np.random.Generator
) -> Expectation:
    """The last bearing and the expected place, as the policy's reckoning might have them."""
    bearing, distance = clip.people[last, person].tolist()
    spot = compose(
        clip.poses[last], np.array([math.cos(bearing), math.sin(bearing), 0.0]) * distance
    )
    x, y, _ = relative(clip.poses[now], spot)
    expected = math.atan2(y, x) + rng.normal(0.0, 0.04)
    if rng.random() < 0.3:
        # The plans were not driven: the old bearing holds, and the expected one is off.
        bearing, expected = expected, expected + rng.normal(0.0, 0.4) * math.sqrt(now - last)
    distance = math.hypot(x, y) * math.exp(rng.normal(0.0, 0.15))
    return Expectation(bearing, expected, distance, now - last - 1)


def _misled(place: Array, rng: np.random.Generator) -> Expectation | None:
    """As after a long gap or a mistake: near the (bearing, distance) `place`, or lost."""
    unseen = int(rng.geometric(0.2)) - 1
    bearing = float(place[0]) + rng.normal(0.0, (0.1 + 0.06 * min(unseen, 10)) / max(place[1], 1.0))
    distance = float(place[1]) * math.exp(rng.normal(0.0, 0.15 + 0.02 * min(unseen, 10)))
    return None if rng.random() < 0.2 else Expectation(bearing, bearing, distance, unseen)


def _answer(bearing: float, distance: float) -> Array:
    spread = 0.02 + 0.04 / distance
    bump = np.exp(-0.5 * (wrap_angle(column_bearings(RAYS) - bearing) / spread) ** 2)
    return np.append(bump / bump.sum(), 0.0)


def _is_crossed(place: Array, others: Array) -> bool:
    """Whether any of the `others` is near the line of sight to `place`, and not far behind it."""
    near = np.abs(wrap_angle(others[:, 0] - place[0])) < 0.7 / np.minimum(others[:, 1], place[1])
    return bool((near & (others[:, 1] < place[1] + 1.5)).any())


def _examples(network: UniTrackNetwork, cache: FeatureCache, entries: Sequence[Entry]) -> Fields:
    """The `cues` (N, RAYS, CUES) and the right probabilities (N, RAYS + 1), as `answers`."""
    rng = np.random.default_rng(torch.initial_seed())
    absent = np.eye(RAYS + 1)[RAYS]
    rows: list[tuple[Array, Array]] = []
    elsewhere: list[tuple[Sight, Array]] = []

    def add(sight: Sight, expected: Expectation | None, answer: Array) -> None:
        rows.append((appearance.cues(sight, expected).astype(np.float16), answer))

    for clip in map(Entry.read, entries):
        sights, people = _sights(network, clip, cache.features(clip), rng), clip.people
        labels = band_labels(clip, network.config)
        shown = np.array([[shows(one, n) for n in range(people.shape[1])] for one in labels])
        shown &= people[..., 1] < _FARTHEST
        for person in np.flatnonzero(shown.any(axis=0)).tolist():
            last, *later = range(int(shown[:, person].argmax()), len(sights))
            if people[last, person, 1] > _FOLLOWED:
                continue
            # The lasting memory may be from any moment, and so from another side.
            first = rng.choice(np.flatnonzero(shown[:, person])) if rng.random() < 0.5 else last
            appearance = Appearance(sights[first], sights[first].mask(*people[first, person]))
            appearance.update(sights[last], *people[last, person])
            skip_rate = rng.choice((0.0, 0.0, 0.7))
            for now in later:
                bearing, distance = people[now, person].tolist()
                others = people[now, shown[now] & (np.arange(len(shown[now])) != person)]
                if shown[now, person] or not (labels[now] == FIRST_PERSON + person).any():
                    answer = _answer(bearing, distance) if shown[now, person] else absent
                    expected = _expected(clip, person, last, now, rng)
                    for _ in range(1 + 2 * _is_crossed(people[now, person], others)):
                        add(sights[now], expected, answer)
                    if rng.random() < 0.3:
                        place = rng.choice([people[now, person], *others[others[:, 1] < _FOLLOWED]])
                        add(sights[now], _misled(place, rng), answer)
                if elsewhere and rng.random() < 0.25:
                    # In another clip's frame the person is gone, and another is in their place.
                    other, place = elsewhere[rng.integers(len(elsewhere))]
                    add(
                        other,
                        _misled(place if rng.random() < 0.7 else people[now, person], rng),
                        absent,
                    )
                if shown[now, person] and rng.random() >= skip_rate:
                    appearance.update(sights[now], bearing + rng.normal(0.0, 0.01), distance)
                    last = now
        elsewhere = [*elsewhere[-20:], *zip(sights[::3], people[::3, 0], strict=True)]
    return {
        "cues": np.array([cues for cues, _ in rows], np.float16),
        "answers": np.array([answer for _, answer in rows], np.float32),
    }


def train_tracking(
    network: UniTrackNetwork,
    cache: FeatureCache,
    entries: Sequence[Entry],
    steps: int,
    rate: float,
    trainer: Trainer,
) -> None:
    """Train the target head on what the trained scene head makes of simulated clips."""
    groups = [entries[start : start + _GROUP] for start in range(0, len(entries), _GROUP)]
    table = trainer.table("cues", groups, partial(_examples, network, cache))

    def losses() -> Losses:
        drawn = table.read(torch.randint(len(table), (48,)), "cues", "answers")
        cues, answers = (field.to(trainer.team.runtime.device).float() for field in drawn)
        if torch.rand(()) < 0.5:
            cues, answers = cues.flip(1), answers.flip(1).roll(-1, 1)
        logits = network.target(cues)
        return {"target": F.kl_div(logits.log_softmax(-1), answers, reduction="batchmean")}

    trainer.fit("tracking", [(network.target, 4e-3 * rate)], losses, steps)
