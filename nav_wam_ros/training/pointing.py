"""Teach the landmark head's pointer. Each thing in a still takes a turn at being the landmark."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F

from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.data.dataset import Clip, Thing
from nav_wam_ros.policies.unitrack.colours import meant
from nav_wam_ros.policies.unitrack.landmarks import AROUND, BEARINGS, Query, Survey
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.policies.unitrack.wayfinding import name_prompt
from nav_wam_ros.sim.directions import names
from nav_wam_ros.sim.layouts import PAINTS
from nav_wam_ros.sim.render.outfits import alike
from nav_wam_ros.sim.render.paint import Rng, pick
from nav_wam_ros.sim.world import FIRST_THING
from nav_wam_ros.training.catalogue import Entry
from nav_wam_ros.training.features import FAR_SHIFT, FeatureCache
from nav_wam_ros.training.labels import KINDS, band_labels
from nav_wam_ros.training.table import Fields
from nav_wam_ros.training.trainer import Losses, Trainer

_BATCH = 40
_FARTHEST, _LEAST_CELLS = 8.5, 0.7
_CONE = math.radians(62.0)
_UNKNOWN_SHARE = 0.25
"""So many names are taken to be of no known kind, as most names in the real world are."""

Example = tuple[Query, Array]
"""A query, and how much each of the clip's things answers it."""


@dataclass(frozen=True)
class _Still:
    """One frame, with each thing's share of each cell, and its aim's bearing and distance."""

    survey: Survey
    things: Sequence[Thing]
    masks: Array
    aims: Array

    @property
    def plain(self) -> list[int]:
        """The things that a robot could be sent to."""
        shown = self.masks.sum((1, 2)) >= _LEAST_CELLS
        return np.flatnonzero(shown & (self.aims[:, 1] < _FARTHEST)).tolist()

    def pick(self, rng: Rng, leg: int) -> int:
        """One of the `plain` things: often that of the `leg`, and otherwise mostly a near one."""
        plain = self.plain
        odds = 1 / (3 + self.aims[plain, 1]) + 0.5 * np.equal(plain, leg)
        return int(rng.choice(plain, p=odds / odds.sum()))

    def row(self, rng: Rng, query: Query, weights: Array) -> tuple[Array, ...]:
        """The cues, the right probabilities, the log distance for each column, and the mask."""
        survey = self.survey
        if rng.random() < 0.2:
            power, gain = rng.uniform(1.0, 3.0), rng.uniform(0.3, 1.0)
            survey = replace(survey, kinds=survey.kinds**power * gain)
            query = query if query.afar is None else replace(query, afar=query.afar**power * gain)
        off = wrap_angle(BEARINGS - self.aims[:, :1]) / (0.04 + 0.06 / self.aims[:, 1:])
        bumps = np.exp(-(off**2) / 2)
        bumps *= (weights / bumps.sum(1))[:, None]
        log_distance = np.log(self.aims[bumps.argmax(0), 1].clip(0.3))
        answer = np.append(bumps.sum(0), max(1.0 - weights.sum(), 0.0))
        return *query.cues(survey), answer, log_distance, np.tensordot(weights, self.masks, 1)


class _Questions:
    """Makes the examples of one clip."""

    def __init__(self, network: UniTrackNetwork, cache: FeatureCache, clip: Clip) -> None:
        self._network, self._cache, self._clip = network, cache, clip
        self.rng = np.random.default_rng(torch.initial_seed())
        features, height = cache.features(clip), clip.task.camera_height
        numbers = FIRST_THING + torch.tensor([thing.number for thing in clip.things])
        labels = torch.from_numpy(band_labels(clip, network.config))
        assert clip.aims is not None and clip.legs is not None
        self._afar = [
            network.landmarks.kinds_afar(frame, FAR_SHIFT, network.config)
            for frame in cache.far(clip)
        ]
        self.stills, self._legs = [], clip.legs[:, 0].tolist()
        for index, frame in enumerate(features):
            scene = network.scene(frame[None], frame.new_tensor([height]))
            survey = network.survey(clip.strip(index), frame, scene, height)
            masks = F.avg_pool2d((labels[index] == numbers[:, None, None]).float(), 4).numpy()
            self.stills.append(_Still(survey, clip.things, masks, clip.aims[index]))

    def searches(self, index: int, count: int, glanced: bool) -> Iterator[Example]:
        """Names, with turns and colours. A quarter are changed, so that mostly nothing fits."""
        rng, still = self.rng, self.stills[index]
        patches = self._cache.glance(self._clip, index) if glanced and count else None
        for _ in range(count):
            one = still.pick(rng, self._legs[index])
            _, kind, colour = still.things[one]
            direction = still.aims[one, 0] + rng.uniform(-0.85, 0.85)
            change = rng.integers(12)
            kind = pick(rng, KINDS) if change == 0 else kind
            colour = pick(rng, PAINTS) if change == 1 and colour else colour
            direction = rng.uniform(-math.pi, math.pi) if change == 2 else direction
            query, text = self._name(kind, colour, _UNKNOWN_SHARE * glanced)
            query.direction = direction if rng.random() < 0.7 or change == 2 else None
            query.afar = self._afar[index]
            query.similarity = None if patches is None else patches @ text
            if (weights := self._fits(still, query, kind, colour)) is not None:
                yield query, weights

    def _fits(self, still: _Still, query: Query, kind: str, colour: str | None) -> Array | None:
        """How much each thing is meant, with the nearer ones first. None if that is unclear."""
        off = np.abs(wrap_angle(still.aims[:, 0] - (query.direction or 0.0)))
        off *= query.direction is not None
        colour = colour if query.colours is not None else None
        may = np.array(
            [
                t.kind == kind and (not (colour and t.colour) or alike(colour, t.colour))
                for t in still.things
            ]
        )
        may &= (off < _CONE) & (still.masks.sum((1, 2)) > 0.3 * _LEAST_CELLS)
        # The doorway that the robot stands in is not one to go to.
        may &= still.aims[:, 1] > (1.9 if kind == "doorway" else 0.0)
        sure = may & np.array([colour in (None, thing.colour) for thing in still.things])
        sure &= np.isin(range(len(sure)), still.plain)
        if not sure.any():
            return None if may.any() else np.zeros(len(sure))
        weights = sure * np.exp(-((off / 0.8) ** 2)) / still.aims[:, 1].clip(1.5) ** 4
        return np.asarray(weights / weights.sum())

    def trackings(self, index: int, count: int) -> Iterator[Example]:
        """A thing as another still showed it, and about where it should be, if it is anywhere."""
        rng, still = self.rng, self.stills[index]
        for _ in range(count):
            before = int(np.clip(index + rng.integers(-1, 2), 0, len(self.stills) - 1))
            earlier = self.stills[before]
            if not earlier.plain:
                continue
            one = earlier.pick(rng, self._legs[index])
            query, _ = self._name(*still.things[one][1:], _UNKNOWN_SHARE)
            mask = earlier.masks[one] + rng.uniform(0, 0.4) * np.roll(
                earlier.masks[one], pick(rng, [-1, 1]), 1
            )
            query.looks = earlier.survey.looks(mask * rng.uniform(0.3, 1.0, mask.shape))
            (bearing, distance), slip = still.aims[one].tolist(), pick(rng, [1.0, 1.0, 3.0])
            bearing += rng.normal(0.0, slip * (0.05 + 0.08 / distance))
            query.place = bearing, max(distance * math.exp(rng.normal(0.0, 0.1 * slip)), 0.3)
            weights = np.eye(len(still.things))[one]
            if one in still.plain:
                if rng.random() < 0.08:
                    # A mistake has led the robot to expect it where nothing like it is.
                    query.place = bearing + rng.uniform(1.5, math.tau - 1.5), query.place[1]
                    weights = 0.3 * weights
                yield query, weights
            elif not still.masks[one].any():
                yield query, 0 * weights

    def _name(self, kind: str, colour: str | None, unknown_share: float) -> tuple[Query, Array]:
        rng, head = self.rng, self._network.landmarks
        text = self._cache.text(name_prompt(pick(rng, names(kind, "train"))))
        kinds = (
            head.kinds_of(torch.from_numpy(text).to(head.naming.weight)).softmax(-1).cpu().numpy()
        )
        doubt = 1.0 if rng.random() < unknown_share else rng.uniform(0, 0.7) * (rng.random() < 0.3)
        kinds = (1 - doubt) * kinds + doubt * (np.arange(len(kinds)) == 0)
        return Query(kinds, meant(colour) if colour and rng.random() < 0.65 else None), text


def _examples(network: UniTrackNetwork, cache: FeatureCache, job: tuple[Entry, bool]) -> Fields:
    entry, glanced = job
    questions, rows = _Questions(network, cache, entry.read()), []
    for index, still in enumerate(questions.stills):
        if still.plain:
            seen = glanced and index % 4 == 0
            examples = [
                *questions.searches(index, 32 * seen, True),
                *questions.searches(index, 8, False),
                *questions.trackings(index, 5),
            ]
            rows += [still.row(questions.rng, *example) for example in examples]
    fields = ("maps", "columns", "answer", "log_distance", "mask")
    return {
        name: np.array(one, np.float16)
        for name, one in zip(fields, zip(*rows, strict=True), strict=False)
    }


def train_pointer(
    network: UniTrackNetwork,
    cache: FeatureCache,
    entries: Sequence[Entry],
    glanced: Sequence[Entry],
    steps: int,
    trainer: Trainer,
) -> None:
    """Train the pointer on `entries`. SigLIP, which is slow, looks only at the `glanced` ones."""
    jobs = [(entry, entry in glanced) for entry in entries]
    table = trainer.table("landmarks", jobs, partial(_examples, network, cache))
    pointer = network.landmarks.pointer

    def losses() -> Losses:
        drawn = table.read(
            torch.randint(len(table), (_BATCH,)),
            "maps",
            "columns",
            "answer",
            "log_distance",
            "mask",
        )
        maps, columns, answer, distance, mask = (one.to(pointer.mask.weight) for one in drawn)
        if torch.rand(()) < 0.5:
            maps, distance, mask = (one.flip(-1) for one in (maps, distance, mask))
            columns = columns.flip(1)[..., [0, 2, 1, *range(3, columns.shape[-1])]]
            answer = answer.flip(1).roll(-1, 1)
        pointing = pointer(maps, columns)
        error = F.smooth_l1_loss(pointing.log_distance, distance, beta=0.05, reduction="none")
        return {
            "place": F.kl_div(pointing.logits.log_softmax(-1), answer, reduction="batchmean"),
            "distance": 3 * (error * answer[:, :AROUND]).sum(1).mean(),
            "mask": 10 * F.binary_cross_entropy_with_logits(pointing.mask, mask.sqrt()),
        }

    trainer.fit("pointing", [(pointer, 3e-3)], losses, steps)
