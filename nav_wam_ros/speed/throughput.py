"""Time the making of a model beside one eager float32 process that caches nothing."""

import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import Tensor

from nav_wam_ros.policies.encoder import Encoder
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.speed.interfaces import run_command
from nav_wam_ros.speed.timing import Row, Stopwatch, row
from nav_wam_ros.training.catalogue import list_clips
from nav_wam_ros.training.features import FeatureCache
from nav_wam_ros.training.recipe import FollowerRecipe
from nav_wam_ros.training.scene import LabelledFrames, train_scene
from nav_wam_ros.training.team import Team
from nav_wam_ros.training.trainer import Trainer

_EPISODES_PER_CORE, _FRESH_STEPS = 4, 3


class _Fresh(LabelledFrames):
    """Makes the features of each frame that is drawn with `encode`, from its number."""

    encode: Callable[[int], Tensor]

    def __getitem__(self, rows: Tensor) -> Any:
        features = torch.stack([self.encode(index) for index in rows.tolist()])
        return super().__getitem__(rows)._replace(features=features)


def time_throughput(device: str, repeats: int) -> list[Row]:
    """Times for a simulated frame, an encoded one, and a step of the scene head.

    With no cache, a step encodes its frames as well.
    """
    config, team, watch = UniTrackConfig(), Team(device), Stopwatch()
    cores, runtime = len(os.sched_getaffinity(0)), team.runtime.using()
    with TemporaryDirectory() as folder:
        for name, workers in (("all", cores), ("one", 1)):
            words = ("--episodes", str(_EPISODES_PER_CORE * cores), "--workers", str(workers))
            with watch.lap(name):
                run_command("simulate", str(Path(folder, name)), *words)
        entries = list_clips([Path(folder, "all")])
        clips = [entry.read() for entry in entries]
        strips = [clip.strip(index) for clip in clips for index in range(len(clip.frames))]

        plain = Runtime(runtime.device, torch.float32)
        encoders = {"fast": Encoder(config, runtime), "eager": Encoder(config, plain)}
        for index, strip in enumerate(strips[: repeats + 1]):
            for name, encoder in encoders.items():
                with watch.lap(name if index else "warming"):
                    encoder(strip).cpu()

        trainer = Trainer(Path(folder, "run"), FollowerRecipe(), team)
        encoded = FeatureCache(config, runtime).encode(entries[:_EPISODES_PER_CORE], trainer)
        cached = LabelledFrames("labels", encoded, config, trainer)
        fresh = _Fresh("labels", encoded, config, trainer)
        fresh.encode = lambda index: encoders["eager"](strips[index])
        steps = {"cached": (cached, repeats), "fresh": (fresh, _FRESH_STEPS)}
        for name, (frames, count) in steps.items():
            own = Trainer(Path(folder, name), FollowerRecipe(), team)
            with watch.lap(name):
                train_scene(UniTrackNetwork(config).to(runtime.device), frames, count, 1.0, own)
    times = watch.seconds
    return [
        row("simulate", *([times[name][0] / len(strips)] for name in ("all", "one"))),
        row("encode", times["fast"], times["eager"]),
        row("train", *([times[name][0] / count] for name, (_, count) in steps.items())),
    ]
