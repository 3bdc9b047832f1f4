"""From datasets to a follower's checkpoint, in stages that each resume where they stopped."""

import math
from dataclasses import replace
from pathlib import Path

import torch

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.policies.language import LanguageModel
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.sim.practice import ALLOWANCE
from nav_wam_ros.training.catalogue import Entry, split, usable_clips
from nav_wam_ros.training.dagger import replay, train_control
from nav_wam_ros.training.features import FeatureCache
from nav_wam_ros.training.mounting import render_at_new_heights
from nav_wam_ros.training.naming import train_kinds, train_naming
from nav_wam_ros.training.perceiving import Perceived
from nav_wam_ros.training.pointing import train_pointer
from nav_wam_ros.training.policy import score_replay, train_policy, validate
from nav_wam_ros.training.reading import train_reader
from nav_wam_ros.training.recipe import FollowerRecipe, FollowerTuning
from nav_wam_ros.training.recognising import train_recogniser
from nav_wam_ros.training.rounds import Rounds
from nav_wam_ros.training.runs import Figures, Run, checksum
from nav_wam_ros.training.scene import LabelledFrames, score_scene, train_scene
from nav_wam_ros.training.tracking import train_tracking
from nav_wam_ros.training.trainer import Trainer

_GLANCED_EVERY = 5
_TUNING_RATE = 0.2
"""The share of their learning rates at which heads that are already trained go on."""


def train(
    datasets: list[Path],
    run: Run,
    config: UniTrackConfig,
    recipe: FollowerRecipe,
    assets: Path | None = None,
) -> dict[str, object] | None:
    """Train from random weights, and give the figures on the routes that were held out."""
    entries, skipped = _following(datasets)
    if not any(entry.is_simulated and not entry.has_stills for entry in split(entries)[0]):
        raise NavWamError(
            "these clips alone cannot teach a model to see people: add --from unitrack-edge, "
            "or a dataset from nav-wam simulate --task follow"
        )
    config = replace(config, directions=any(entry.has_stills for entry in split(entries)[0]))
    torch.manual_seed(recipe.seed)
    network = UniTrackNetwork(config)
    with run.begin(entries, config, recipe, assets=bool(assets)) as trainer:
        stages = _Stages(network, entries, [], recipe, trainer)
        practised = train_control(network.action, config, recipe, trainer)
        stages.train_perception(1.0)
        train_recogniser(network.recogniser, recipe, assets, trainer)
        if config.directions:
            stages.train_directions(recipe)
        after = stages.train_policy(practised)
        return run.finish(trainer, network, {}, after, **stages.counts, skipped_clips=skipped)


def tune(
    datasets: list[Path],
    run: Run,
    network: UniTrackNetwork,
    recipe: FollowerTuning,
    assets: Path | None = None,
) -> dict[str, object] | None:
    """Train `network` on, and give the figures before and after on the routes that are held out.

    The scene and target heads learn only from simulated clips, as recordings have no labels for
    them. The probes for people and garments never change, and so neither does whom the finder
    refuses. Nor do the recogniser, the reader and the landmark head.
    """
    entries, skipped = _following(datasets)
    config, heights = network.config, sorted({entry.camera_height for entry in entries})
    network.scene.person.requires_grad_(False)
    network.garments.requires_grad_(False)
    with run.begin(
        entries, config, recipe, model=checksum(network), assets=bool(assets)
    ) as trainer:
        rendered = render_at_new_heights(heights, recipe, assets, trainer)
        stages = _Stages(network, entries, rendered, recipe, trainer)
        practised, checks = replay(network.action, config, heights, recipe, trainer)
        before = stages.validate("before")[1] | score_replay(network, checks, trainer)
        stages.train_perception(_TUNING_RATE)
        after = stages.train_policy(practised) | score_replay(network, checks, trainer)
        return run.finish(trainer, network, before, after, **stages.counts, skipped_clips=skipped)


def _following(datasets: list[Path]) -> tuple[list[Entry], int]:
    """The clips that a follower can learn from, and how many others there are."""
    return usable_clips(
        datasets,
        lambda entry: entry.instruction and entry.has_odometry,
        "a follower learns from clips with odometry and an instruction, and there are none: "
        "import with --instruction, or train a model that drives to photos",
    )


class _Stages:
    """What training and tuning share. The clips are encoded on construction.

    The `rendered` ones teach only perception.
    """

    def __init__(
        self,
        network: UniTrackNetwork,
        entries: list[Entry],
        rendered: list[Entry],
        recipe: FollowerRecipe | FollowerTuning,
        trainer: Trainer,
    ) -> None:
        config, runtime = network.config, trainer.team.runtime
        self._network, self._recipe = network.to(runtime.device).eval(), recipe
        # The heads learn from the features that they will be given when they drive.
        engine = "auto" if recipe.precision == "auto" else "eager"
        self._trainer = trainer
        self._cache = FeatureCache(config, runtime.using(engine, config.siglip_features))
        self._clips, self._held_out = split(entries)
        more, more_held_out = split(rendered) if rendered else ([], [])
        self._labelled = [one for one in self._clips + more if one.is_simulated]
        self._labelled_held_out = [
            one for one in self._held_out + more_held_out if one.is_simulated
        ]
        self.counts = {"training_clips": len(self._clips), "validation_clips": len(self._held_out)}
        self._language = LanguageModel(config.language, config.language_layers, runtime)
        if (width := self._language.embed("a").shape[-1]) != config.language_width:
            raise NavWamError(
                f"language_width is {config.language_width}, but the model has {width}"
            )
        trainer.economise(self._language.layers)
        self._encoded = self._cache.encode(entries + rendered, trainer)

    def train_perception(self, rate: float) -> None:
        """Train the scene and target heads on the simulated clips, if there are any."""
        network, recipe, trainer = self._network, self._recipe, self._trainer
        if clips := self._labelled:
            frames = self._frames("labels", clips)
            train_scene(network, frames, recipe.scene_steps, rate, trainer)
        if clips := [entry for entry in self._labelled if not entry.has_stills]:
            train_tracking(network, self._cache, clips, recipe.tracking_steps, rate, trainer)

    def train_directions(self, recipe: FollowerRecipe) -> None:
        """Train the reader, and the landmark head on the stills."""
        network, trainer, steps = self._network, self._trainer, recipe.landmark_steps
        reading = recipe.reading_steps
        train_reader(network.reader, self._language, 4 * reading, reading, trainer)
        train_naming(network.landmarks, self._cache, math.ceil(steps / 4), trainer)
        stills = [entry for entry in self._labelled if entry.has_stills]
        # The kinds are not learned from these, so the pointer sees how far to trust them.
        glanced = stills[::_GLANCED_EVERY]
        others = [entry for entry in stills if entry not in glanced] or stills
        train_kinds(network, self._cache, others, steps, trainer)
        train_pointer(network, self._cache, stills, glanced, steps, trainer)

    def train_policy(self, practised: Rounds) -> Figures:
        """Train the policy, calibrate WAC, and give the figures."""
        network = self._network
        data = self._perceived("perceiving", self._clips, ALLOWANCE)
        train_policy(network, self._language, data, practised, self._recipe, self._trainer)
        thresholds, figures = self.validate("after")
        network.config = replace(network.config, wac_thresholds=thresholds)
        self.counts["training_ticks"] = len(data.usable)
        return figures

    def validate(self, name: str) -> tuple[tuple[float, ...], Figures]:
        """WAC's thresholds and the figures of the network as it is now."""
        network, recipe = self._network, self._recipe
        data = self._perceived(name, self._held_out, 0.0)
        thresholds, figures = validate(
            network, self._language, data, recipe.wac_pass, 4 * recipe.micro_batch
        )
        if clips := self._labelled_held_out:
            figures |= score_scene(network.scene, self._frames("held-out", clips))
        return thresholds, figures

    def _frames(self, name: str, clips: list[Entry]) -> LabelledFrames:
        encoded = {entry: self._encoded[entry] for entry in clips}
        return LabelledFrames(name, encoded, self._network.config, self._trainer)

    def _perceived(self, name: str, clips: list[Entry], allowance: float) -> Perceived:
        data = Perceived(name, self._network, self._cache, clips, self._trainer, allowance)
        if not len(data.usable):
            raise NavWamError(
                f"the model does not find the person in any of {len(clips)} clips, such as "
                f"{clips[0].route} with {clips[0].instruction!r}: check the instruction and the "
                "contact sheet, and try nav-wam predict on a frame"
            )
        return data
