"""Fine-tune UniNav's world-action model on clips.

The heads that perceive, and with them which photos it refuses, stay as they are: clips have no
labels for them.
"""

from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.policies.uninav.network import UniNavNetwork
from nav_wam_ros.policies.uninav.patches import PatchEncoder
from nav_wam_ros.policies.uninav.world_action.network import WorldAction
from nav_wam_ros.training.catalogue import Entry, split, spread
from nav_wam_ros.training.imitation import replay_figures, waypoint_errors
from nav_wam_ros.training.runs import Figures, Run, checksum
from nav_wam_ros.training.samples import StoredTicks, Ticks
from nav_wam_ros.training.trainer import Trainer
from nav_wam_ros.training.uninav.control import driving_groups, mixed_losses, replay, surroundings
from nav_wam_ros.training.uninav.footage import Moments, perceiver
from nav_wam_ros.training.uninav.foresight import score_foresight, train_video
from nav_wam_ros.training.uninav.frames import FrameLessons
from nav_wam_ros.training.uninav.hindsight import hindsight
from nav_wam_ros.training.uninav.pipeline import clips_for
from nav_wam_ros.training.uninav.recipe import UniNavTuning
from nav_wam_ros.training.uninav.wac import calibrate, checked_rows, train_wac

_BATCH = 64


def tune(
    datasets: list[Path], run: Run, network: UniNavNetwork, recipe: UniNavTuning
) -> dict[str, object] | None:
    """Train `network` on, and give the figures before and after on the routes that are held out."""
    entries, skipped = clips_for(datasets, network.config)
    clips, held_out = split(entries)
    network.to(run.team.runtime.device)
    with run.begin(entries, network.config, recipe, model=checksum(network)) as trainer:
        work = _on_frames if network.config.wan else _on_ranges
        before, after = work(network, clips, held_out, recipe, trainer)
        counts = {"training_clips": len(clips), "validation_clips": len(held_out)}
        return run.finish(trainer, network, before, after, **counts, skipped_clips=skipped)


def _on_frames(
    network: UniNavNetwork,
    clips: list[Entry],
    held_out: list[Entry],
    recipe: UniNavTuning,
    trainer: Trainer,
) -> tuple[Figures, Figures]:
    lessons, checks = (FrameLessons(network.world_action, part) for part in (clips, held_out))
    lessons.load_backbones()
    before = checks.score()
    lessons.teach(recipe, trainer)
    return before, checks.score()


def _on_ranges(
    network: UniNavNetwork,
    clips: list[Entry],
    held_out: list[Entry],
    recipe: UniNavTuning,
    trainer: Trainer,
) -> tuple[Figures, Figures]:
    config, model = network.config, network.world_action
    perceive = perceiver(network, PatchEncoder(config, trainer.team.runtime))

    def drives(name: str, entries: list[Entry]) -> StoredTicks:
        ticks = StoredTicks(
            trainer.table(name, entries, lambda entry: hindsight(entry.read(), perceive, config))
        )
        if not len(ticks.usable):
            raise NavWamError(
                f"the robot hardly drives in {len(entries)} clips, such as those of "
                f"{entries[0].route}: goals are taken from where it later was, so record it moving"
            )
        return ticks

    driven, unseen = drives("perceiving", clips), drives("held-out", held_out)
    moments = Moments("moments", clips, perceive, config, trainer)
    foreseen = Moments("held-out-moments", held_out, perceive, config, trainer)
    practised, checks = replay(model, recipe, trainer)

    def figures() -> Figures:
        trainer.seed("figures")
        error = waypoint_errors(*_plans(model, unseen, unseen.usable)).mean()
        own = {"waypoint_error": float(error), "foresight_psnr": score_foresight(model, foreseen)}
        return own | replay_figures(*_plans(model, checks, torch.arange(len(checks.samples.pose))))

    before, sources = figures(), (driven, practised)
    groups = driving_groups(model, recipe.learning_rate)
    trainer.fit(
        "flow", groups, lambda: mixed_losses(model, sources, _BATCH, _BATCH), recipe.flow_steps
    )
    train_video(model, moments, sources, recipe, trainer)
    checked: list[tuple[Ticks, Tensor]] = [
        (driven, driven.usable),
        (practised, checked_rows(practised)),
    ]
    train_wac(model, checked, recipe.wac_steps, 1e-3, trainer)
    thresholds = calibrate(model, unseen, unseen.usable, recipe.wac_pass)
    network.config = replace(config, wac_thresholds=thresholds)
    return before, figures()


@torch.no_grad()
def _plans(model: WorldAction, ticks: Ticks, rows: Tensor) -> tuple[Tensor, Tensor]:
    """The model's chunks for `rows`, and the ones that are wanted."""
    samples = ticks.take(spread(rows))
    around = surroundings(samples, ticks, model.device)
    chunks = around.confine(model.sample(model.read_ranges(around)).waypoints)
    return chunks.cpu() * model.config.waypoint_scale, samples.waypoints
