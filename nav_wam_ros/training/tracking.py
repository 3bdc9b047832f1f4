"""Teach the target head. Everyone in a clip takes a turn at being the one who is followed."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nav_wam_ros.core.geometry import Array, compose, relative, wrap_angle
from nav_wam_ros.core.projection import Strip, column_bearings
from nav_wam_ros.data.dataset import Clip
from nav_wam_ros.policies.rays import RAYS
from nav_wam_ros.policies.scene import Scene
from nav_wam_ros.policies.unitrack.appearance import Appearance, Sight
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.sim.world import FIRST_PERSON
from nav_wam_ros.training.catalogue import Entry
from nav_wam_ros.training.features import FeatureCache
from nav_wam_ros.training.labels import band_labels, shows
from nav_wam_ros.training.table import Fields
from nav_wam_ros.training.trainer import Losses, Trainer

_FARTHEST = 11.0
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
    flicker = rng.uniform(0.0, 0.3)
    sights = []
    for index in range(len(features)):
        strip = clip.strip(index)
        gain = np.exp(rng.normal(0.0, flicker) + rng.normal(0.0, flicker / 6, 3)).astype(np.float32)
        lit = Strip((strip.pixels * gain).clip(max=255).astype(np.uint8), strip.projection)
        one = Scene(*(field[index : index + 1] for field in scene))
        sights.append(Sight.of(lit, network.config.top, features[index], one))
    return sights


def _expected(
    clip: Clip, person: int, last: int, now: int, rng: np.random.Generator
) -> tuple[float, tuple[float, float]]:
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
    return bearing, (expected, math.hypot(x, y) * math.exp(rng.normal(0.0, 0.15)))


def _answer(bearing: float, distance: float) -> Array:
    spread = 0.02 + 0.04 / distance
    bump = np.exp(-0.5 * (wrap_angle(column_bearings(RAYS) - bearing) / spread) ** 2)
    return np.append(bump / bump.sum(), 0.0)


def _examples(network: UniTrackNetwork, cache: FeatureCache, entries: Sequence[Entry]) -> Fields:
    """The `cues` (N, RAYS, CUES) and the right probabilities (N, RAYS + 1), as `answers`."""
    rng = np.random.default_rng(torch.initial_seed())
    absent = np.eye(RAYS + 1)[RAYS]
    rows: list[tuple[Array, Array]] = []
    elsewhere: list[Sight] = []
    for clip in map(Entry.read, entries):
        sights, people = _sights(network, clip, cache.features(clip), rng), clip.people
        labels = band_labels(clip, network.config)
        for person in range(people.shape[1]):
            seen = [frame for frame in range(len(sights)) if shows(labels[frame], person)]
            if not seen or people[seen[0], person, 1] > _FARTHEST:
                continue
            last = seen[0]
            mask = (labels[last] == FIRST_PERSON + person).astype(np.float32)
            appearance = Appearance(sights[last], mask)
            skip_rate = rng.choice((0.0, 0.7))
            for now in range(last + 1, len(sights)):
                bearing, distance = people[now, person].tolist()
                before = (*_expected(clip, person, last, now, rng), now - last - 1)
                if now in seen or not (labels[now] == FIRST_PERSON + person).any():
                    answer = _answer(bearing, distance) if now in seen else absent
                    rows.append((appearance.cues(sights[now], *before).astype(np.float16), answer))
                if elsewhere and rng.random() < 0.2:
                    # In another clip's frame the person has vanished, and others are about.
                    other = elsewhere[rng.integers(len(elsewhere))]
                    cues = appearance.cues(other, before[0], before[1], int(rng.integers(7)))
                    rows.append((cues.astype(np.float16), absent))
                if now in seen and rng.random() >= skip_rate:
                    appearance.update(sights[now], bearing + rng.normal(0.0, 0.01), distance)
                    last = now
        elsewhere = sights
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
