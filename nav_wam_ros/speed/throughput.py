"""Time the making of a model beside one eager float32 process that caches nothing."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from nav_wam_ros.policies.encoder import Encoder
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.speed.interfaces import run_command
from nav_wam_ros.speed.timing import Row, Stopwatch, row
from nav_wam_ros.training.catalogue import list_clips
from nav_wam_ros.training.features import FeatureCache
from nav_wam_ros.training.recipe import FollowerRecipe
from nav_wam_ros.training.scene import BATCH, LabelledFrames, train_scene
from nav_wam_ros.training.team import Team
from nav_wam_ros.training.trainer import Trainer

_EPISODES_PER_CORE = 4


def time_throughput(device: str, repeats: int) -> list[Row]:
    """Times for a simulated frame, an encoded one, and a step of the scene head.

    With no cache, a step would also encode its frames.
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
        frames = LabelledFrames("labels", encoded, config, trainer)
        network = UniTrackNetwork(config).to(runtime.device)
        with watch.lap("train"):
            train_scene(network, frames, repeats, 1.0, trainer)
    times = watch.seconds
    step = times["train"][0] / repeats
    return [
        row("simulate", *([times[name][0] / len(strips)] for name in ("all", "one"))),
        row("encode", times["fast"], times["eager"]),
        row("train", [step], [step + BATCH * one for one in times["eager"]]),
    ]
