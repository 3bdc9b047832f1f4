"""Clips as the follower's action head is shown them, through the trained scene head."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import Directions, Task
from nav_wam_ros.core.projection import bearing_column
from nav_wam_ros.data.dataset import Clip
from nav_wam_ros.policies.language import LanguageModel
from nav_wam_ros.policies.rays import MAX_RANGE, RAYS
from nav_wam_ros.policies.scene import Scene
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.policies.unitrack.panoramic import pool_frame
from nav_wam_ros.policies.unitrack.reckoning import SIGHTINGS, Reckoning
from nav_wam_ros.sim.practice import has_arrived
from nav_wam_ros.training.catalogue import Entry
from nav_wam_ros.training.features import FeatureCache
from nav_wam_ros.training.labels import band_labels, shows
from nav_wam_ros.training.samples import Samples, StoredTicks
from nav_wam_ros.training.table import Fields
from nav_wam_ros.training.trainer import Trainer

_WARM_UP = 2
"""The first ticks with a person are only history: they cannot show how fast they walk."""


class Perceived(StoredTicks):
    """The ticks of `entries` on which a person is held. They are stored under `name`.

    A policy brakes later than a driver, and so must trail further than it is asked to. Recordings
    are shown as if `allowance` metres less had been asked, which keeps that margin in it.
    """

    def __init__(
        self,
        name: str,
        network: UniTrackNetwork,
        cache: FeatureCache,
        entries: Sequence[Entry],
        trainer: Trainer,
        allowance: float,
    ) -> None:
        super().__init__(
            trainer.table(name, entries, partial(_perceive, network, cache, allowance))
        )
        self._network, self._entries = network, entries

    def pooled(self, rows: Tensor) -> Tensor:
        """The pooled frames of `rows`."""
        return self.table.read(rows, "pooled")[0].to(self._network.encoding.action)

    def read(self, language: LanguageModel, rows: Tensor) -> Tensor:
        """The language model's state for each of `rows`."""
        (age,) = self.table.read(rows, "age")
        back = torch.minimum(torch.arange(self._network.config.history, -1, -1), age[:, None])
        texts = [language.embed(self._entries[part].instruction) for part in self.table.parts(rows)]
        return language(texts, self._network.encoding(self.pooled(rows[:, None] - back)))

    def recorded(self, rows: Tensor) -> Tensor:
        """Which of `rows` are from recordings."""
        parts = self.table.parts(rows)
        return torch.tensor([not self._entries[part].is_simulated for part in parts])


def _bearings(network: UniTrackNetwork, cache: FeatureCache, clip: Clip) -> Array:
    """Where the person is seen, or NaN. In a recording, that is for the model to say."""
    if not clip.is_simulated:
        return cache.sightings(clip, network)
    seen = [shows(labels, 0) for labels in band_labels(clip, network.config)]
    return np.where(seen, clip.people[:, 0, 0], np.nan)


def _contexts(
    network: UniTrackNetwork, cache: FeatureCache, allowance: float, clip: Clip, scene: Scene
) -> tuple[list[int], list[Array]]:
    """The frames on which the person is held, and the context of each."""
    task = clip.following
    if not clip.is_simulated:
        task = replace(task, distance=max(task.distance - allowance, 1.0))
    reckoning, held, contexts = Reckoning(task), [], []
    for frame, bearing in enumerate(_bearings(network, cache, clip).tolist()):
        reckoning.advance(Velocity(*clip.commands[frame].tolist()))
        if math.isnan(bearing):
            reckoning.sight(None)
        else:
            ray = int(bearing_column(bearing, RAYS)) % RAYS
            reckoning.sight((bearing, float(scene.log_distance[frame, ray].exp())))
        reckoning.notice(scene.people[frame].cpu().numpy())
        if reckoning.has_lost(network.config.patience):
            reckoning.forget()
        if reckoning.target is not None:
            held.append(frame)
            contexts.append(reckoning.context())
    return held, contexts


def _still_contexts(clip: Clip, scene: Scene) -> list[Array]:
    """The context of each still, as if its command had held and its landmark been in view."""
    assert isinstance(clip.task, Directions) and clip.aims is not None and clip.legs is not None
    contexts = []
    for frame, leg in enumerate(clip.legs[:, 0]):
        reckoning = Reckoning(clip.task)
        for _ in range(3):
            reckoning.advance(Velocity(*clip.commands[frame].tolist()))
        for errors in 0.04 * torch.randn(SIGHTINGS, 2).numpy():
            bearing, distance = clip.aims[frame, leg].tolist()
            reckoning.sight((bearing + errors[0], distance * math.exp(errors[1])))
        reckoning.notice(scene.people[frame].cpu().numpy())
        contexts.append(reckoning.context())
    return contexts


def _perceive(
    network: UniTrackNetwork, cache: FeatureCache, allowance: float, entry: Entry
) -> Fields:
    clip = entry.read()
    task, features = clip.task, cache.features(clip)
    scene = network.scene(features, features.new_full((len(features),), task.camera_height))
    truth, arrived = np.full((len(features), RAYS), MAX_RANGE), np.full(len(features), np.nan)
    if clip.legs is not None:
        held, contexts = list(range(len(features))), _still_contexts(clip, scene)
        arrived = clip.legs[:, 1]
    else:
        held, contexts = _contexts(network, cache, allowance, clip, scene)
    if not held:
        return {}

    if clip.is_simulated:
        truth = clip.ranges.clip(max=MAX_RANGE)
    if clip.is_simulated and isinstance(task, Task):
        pairs = zip(clip.waypoints, clip.people[:, 0, 1], strict=True)
        arrived = np.array([has_arrived(*pair, task.distance) for pair in pairs])
    lengths = map(len, np.split(held, np.flatnonzero(np.diff(held) > (not clip.things)) + 1))
    ages = [torch.arange(length) for length in lengths]
    shown = scene.ranges[held].cpu(), scene.people[held].cpu(), torch.tensor(np.array(contexts))
    labels = (
        torch.tensor(one[held]).float() for one in (truth, clip.waypoints, arrived, clip.poses)
    )
    samples = Samples._make([*shown, *labels, torch.cat([age.flip(0) for age in ages])])
    age = torch.cat(ages)
    pooled = pool_frame(features[held].cpu(), samples.situation, network.config.view_tokens)
    usable = (age >= _WARM_UP * (not clip.things)) & samples.waypoints.isfinite().flatten(1).all(1)
    return {**samples._asdict(), "age": age, "usable": usable, "pooled": pooled.half()}
