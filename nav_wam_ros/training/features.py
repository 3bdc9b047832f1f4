"""What the frozen backbones make of clips, worked out once and kept in the user's cache."""

import hashlib
import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.files import cache_folder, read_json, replacing, write_json
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.projection import Strip
from nav_wam_ros.data.dataset import Clip
from nav_wam_ros.policies.encoder import Encoder, EncoderConfig
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.unitrack.finder import Finder
from nav_wam_ros.policies.unitrack.grounding import Grounding
from nav_wam_ros.policies.unitrack.landmarks import glance
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.policies.unitrack.reckoning import Reckoning
from nav_wam_ros.training.catalogue import Entry
from nav_wam_ros.training.trainer import Trainer

FAR_SHIFT = 0.5

_VERSION, _GROUNDING_VERSION = 1, b"4"
"""Raise these when a change to the encoder or to grounding changes what is cached."""

_SEARCH_EVERY = 6
"""Ticks between searches for a person who is not held. One takes as long as twenty frames."""


class FeatureCache:
    """Entries are named by what they were made from, so none can be stale."""

    def __init__(self, config: EncoderConfig, runtime: Runtime) -> None:
        self._config, self._runtime = config, runtime
        siglip = config.siglip if config.siglip_features else None
        recipe = (_VERSION, config.dino, config.dino_layers, siglip, config.top, config.rows)
        self._recipe = repr((*recipe, config.view_size, runtime.engine)).encode()

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self._config, self._runtime)

    def file(self, clip: Clip) -> Path:
        """The file of the features of `clip`, which is encoded now if it was not before."""
        return self._encoded(b"", clip, lambda strip: self._encoder(strip))

    def _encoded(self, kind: bytes, clip: Clip, encoder: Callable[[Strip], Tensor]) -> Path:
        def encode() -> Array:
            frames = [encoder(clip.strip(index)) for index in range(len(clip.frames))]
            return torch.stack(frames).half().cpu().numpy()

        return cached("features", (kind, self._recipe, *clip.frames), encode)

    def encode(self, entries: Sequence[Entry], trainer: Trainer) -> dict[Entry, Path]:
        """The `file` of each of `entries`. The trainer's processes share the encoding."""
        notes = {entry: trainer.work / "encoded" / str(i) for i, entry in enumerate(entries)}

        def named(entry: Entry) -> Path:
            return cache_folder("features") / str(read_json(notes[entry]))

        def work(entry: Entry) -> None:
            if not (notes[entry].exists() and named(entry).exists()):
                write_json(notes[entry], self.file(entry.read()).name)

        trainer.team.share("encoding", entries, work)
        return {entry: named(entry) for entry in entries}

    def features(self, clip: Clip) -> Tensor:
        """The features (T, rows, columns, C) of `clip`."""
        return torch.from_numpy(np.load(self.file(clip))).to(self._runtime.device).float()

    def far(self, clip: Clip) -> Tensor:
        """The features of `Encoder.far` for each frame, with the shift FAR_SHIFT."""
        file = self._encoded(b"far", clip, lambda strip: self._encoder.far(strip, FAR_SHIFT))
        return torch.from_numpy(np.load(file)).to(self._runtime.device).float()

    def text(self, words: str) -> Array:
        """SigLIP's embedding of `words`."""
        key = (self._config.siglip.encode(), words.encode())
        file = cached("texts", key, lambda: self._encoder.siglip.texts([words])[0].cpu().numpy())
        return np.asarray(np.load(file))

    def glance(self, clip: Clip, frame: int) -> Array:
        """SigLIP's `glance` at one frame."""

        def look() -> Array:
            return glance(self._encoder.siglip, clip.strip(frame)).half().cpu().numpy()

        key = (self._config.siglip.encode(), clip.frames[frame])
        return np.asarray(np.load(cached("glances", key, look)), np.float32)

    def sightings(self, clip: Clip, network: UniTrackNetwork) -> Array:
        """The bearings (T,) at which `network` sees the described person; NaN where it does not."""
        config = network.config
        key = [
            self.file(clip).name.encode(),
            repr((clip.task, config.siglip, config.match_threshold, config.patience)).encode(),
            clip.commands.tobytes(),
            _GROUNDING_VERSION,
            *weight_bytes(network.scene, network.garments, network.recogniser, network.target),
        ]
        bearings: Array = np.load(cached("sightings", key, lambda: self._ground(clip, network)))
        return bearings

    @torch.no_grad()
    def _ground(self, clip: Clip, network: UniTrackNetwork) -> Array:
        task = clip.following
        reckoning = Reckoning(task)
        finder = Finder(self._encoder, network, task.instruction)
        grounding, bearings = Grounding(network, finder, reckoning), []
        for frame, features in enumerate(self.features(clip)):
            reckoning.advance(Velocity(*clip.commands[frame].tolist()))
            target = None
            if reckoning.target or frame % _SEARCH_EVERY == 0:
                strip = clip.strip(frame)
                scene = network.scene(features[None], features.new_tensor([task.camera_height]))
                sight = network.sight(strip, features, scene, task.camera_height)
                target = grounding.look(strip, sight)
            bearings.append(target.bearing if target and not reckoning.unseen else math.nan)
        return np.array(bearings)


def weight_bytes(*modules: nn.Module) -> list[bytes]:
    """The weights of `modules`, as part of a key."""
    return [one.detach().cpu().numpy().tobytes() for part in modules for one in part.parameters()]


def cached(kind: str, key: Iterable[bytes], make: Callable[[], Array]) -> Path:
    """The file of the array that `make` gives, which is made only once for each `key`."""
    file = cache_folder(kind) / f"{hashlib.sha256(b''.join(key)).hexdigest()}.npy"
    if not file.exists():
        with replacing(file) as temporary:
            np.save(temporary, make())
    return file
