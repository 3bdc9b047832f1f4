"""Teach the target head. Everyone in a clip takes a turn at being the one who is followed."""

import math
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from nav_wam_ros.core.geometry import Array, compose, relative, wrap_angle
from nav_wam_ros.core.projection import Strip, column_bearings
from nav_wam_ros.policies.rays import RAYS
from nav_wam_ros.policies.scene import Scene
from nav_wam_ros.policies.unitrack.appearance import Appearance, Sight
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.sim.world import FIRST_PERSON
from nav_wam_ros.training.features import Encoded
from nav_wam_ros.training.fit import Losses, fit

_FARTHEST = 11.0


@torch.no_grad()
def _sights(network: UniTrackNetwork, encoded: Encoded, rng: np.random.Generator) -> list[Sight]:
    """The clip as the tracker sees it, made harder as real footage is.

    The light changes between frames, and people are sometimes only faintly recognised.
    """
    features = encoded.features().to(next(network.parameters()).device)
    scene = network.scene(
        features, features.new_full((len(features),), encoded.clip.task.camera_height)
    )
    faintness = rng.uniform(0.0, 3.0) * (rng.random() < 0.4)
    scene = scene._replace(person=scene.person - faintness, presence=scene.presence - 2 * faintness)
    flicker = rng.uniform(0.0, 0.3)
    sights = []
    for index in range(len(features)):
        strip = encoded.clip.strip(index)
        gain = np.exp(rng.normal(0.0, flicker) + rng.normal(0.0, flicker / 6, 3)).astype(np.float32)
        lit = Strip((strip.pixels * gain).clip(max=255).astype(np.uint8), strip.projection)
        one = Scene(*(field[index : index + 1] for field in scene))
        sights.append(Sight.of(lit, network.config.top, features[index], one))
    return sights


def _expected(
    encoded: Encoded, person: int, last: int, now: int, rng: np.random.Generator
) -> tuple[float, tuple[float, float]]:
    """The last bearing and the expected place, as the policy's reckoning might have them."""
    clip = encoded.clip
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


def examples(network: UniTrackNetwork, clips: list[Encoded], seed: int) -> tuple[Tensor, Tensor]:
    """Cues (N, RAYS, CUES) and the right probabilities (N, RAYS + 1)."""
    rng = np.random.default_rng(seed)
    absent = np.eye(RAYS + 1)[RAYS]
    rows: list[tuple[Array, Array]] = []
    elsewhere: list[Sight] = []
    for encoded in tqdm(clips, "cues", mininterval=2.0):
        sights, people = _sights(network, encoded, rng), encoded.clip.people
        for person in range(people.shape[1]):
            seen = [frame for frame in range(len(sights)) if encoded.sees(frame, person)]
            if not seen or people[seen[0], person, 1] > _FARTHEST:
                continue
            last = seen[0]
            mask = (encoded.labels[last] == FIRST_PERSON + person).astype(np.float32)
            appearance = Appearance(sights[last], mask)
            skip_rate = rng.choice((0.0, 0.7))
            for now in range(last + 1, len(sights)):
                bearing, distance = people[now, person].tolist()
                before = (*_expected(encoded, person, last, now, rng), now - last - 1)
                if now in seen or not (encoded.labels[now] == FIRST_PERSON + person).any():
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
    all_cues, answers = zip(*rows, strict=True)
    return torch.from_numpy(np.stack(all_cues)), torch.from_numpy(np.stack(answers)).float()


def train_tracking(
    network: UniTrackNetwork, clips: list[Encoded], steps: int, work: Path, seed: int
) -> None:
    """Train the target head on what the trained scene head makes of `clips`."""
    device = next(network.parameters()).device
    made: list[Tensor] = []

    def losses(step: int) -> Losses:
        if not made:
            made.extend(examples(network, clips, seed))
        rows = torch.randint(len(made[0]), (48,))
        cues, answers = (field[rows].to(device).float() for field in made)
        if step % 2:
            cues, answers = cues.flip(1), answers.flip(1).roll(-1, 1)
        logits = network.target(cues)
        return {"target": F.kl_div(logits.log_softmax(-1), answers, reduction="batchmean")}

    fit([(network.target, 4e-3)], losses, steps, work / "tracking.pt", seed)
