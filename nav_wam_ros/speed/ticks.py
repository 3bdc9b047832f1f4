"""Time a shipped policy while it drives in the simulator, beside the same weights run eagerly."""

import copy
from collections import deque
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import Answer, AnyTask
from nav_wam_ros.core.projection import Projection, Strip
from nav_wam_ros.evaluation.follow import FollowOptions
from nav_wam_ros.evaluation.place import PlaceOptions
from nav_wam_ros.policies import make_policy
from nav_wam_ros.policies.encoder import Encoder
from nav_wam_ros.policies.locate import Family, locate_model
from nav_wam_ros.policies.motion import Motion
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.uninav.patches import PatchEncoder
from nav_wam_ros.policies.unitrack.policy import UniTrackPolicy
from nav_wam_ros.speed.timing import Row, Stopwatch, gaps, megabytes, peak_rate, row

_SIDE = 1536
_RUNTIMES = ("fast", "eager")


@dataclass(frozen=True)
class _Watched(Runtime):
    """Times each network that it prepares."""

    watch: Stopwatch = field(default_factory=Stopwatch)

    def prepared(
        self, name: str, function: Callable[..., Any], *modules: nn.Module, **options: Any
    ) -> Callable[..., Any]:
        return self.watch.lap(name)(super().prepared(name, function, *modules, **options))


class _Pair:
    """A `GatedPolicy`: the fast one drives, and the eager one is told of its motion and images.

    It plans when the fast one does. `watch` has each tick, and each network's part in a replan.
    """

    def __init__(self, folder: Path, place: Runtime) -> None:
        self._runtimes = (
            _Watched(place.device, place.dtype, place.using().engine),
            _Watched(place.device, torch.float32),
        )
        before = megabytes()
        self._fast = make_policy(folder, self._runtimes[0])
        self.memory = megabytes() - before
        self._plain = plain = make_policy(folder, self._runtimes[1])
        self.trust_chunks, plain.trust_chunks = False, True
        runtime = Runtime(place.device, torch.float32)
        self._encode: Callable[[Strip], object] = (
            Encoder(plain.config, runtime)
            if isinstance(plain, UniTrackPolicy)
            else PatchEncoder(plain.config, runtime).strip
        )
        self._past: deque[Strip] = deque(maxlen=plain.config.history)
        self.watch, self.operations = Stopwatch(), 0
        self.differences: list[Array] = []

    def check_views(self, projection: Projection) -> None:
        self._fast.check_views(projection)

    def start(self, task: AnyTask) -> None:
        self._task, self._under_way, self._motion = task, False, Motion(task.max_speed)
        self._fast.start(task)
        self._plain.start(task)

    def tick(self, strip: Strip, horizon: int) -> Answer:
        self._motion.advance()
        self._plain.drove(self._motion.running)
        own, times = Stopwatch(), self.watch.seconds
        for runtime in self._runtimes:
            runtime.watch.seconds.clear()
        with own.lap("fast"):
            answer = self._fast.tick(strip, horizon)
        if answer.plan:
            self._motion.adopt(answer.plan.waypoints if answer.target else None)
        was_under_way, self._under_way = self._under_way, answer.target is not None
        kind = ("replan" if answer.plan else "check") if was_under_way else "search"
        counts = kind == "replan" and not self.operations
        with FlopCounterMode(display=False) if counts else nullcontext() as count, own.lap("eager"):
            exact = self._plain.tick(strip, 0 if answer.plan else horizon)
        self._past.append(strip)
        if count:
            self.operations = count.get_total_flops()
            return answer
        for side, runtime in zip(_RUNTIMES, self._runtimes, strict=True):
            times[f"{side} {kind}"] += own.seconds[side]
            for network, calls in runtime.watch.seconds.items() if kind == "replan" else ():
                times[f"{side} {network}"].append(sum(calls))
        if answer.plan and exact.plan and kind == "replan":
            self.differences.append(answer.plan.waypoints - exact.plan.waypoints)
            if len(self.differences) % 8 == 1:
                self._do_again()
        return answer

    def _do_again(self) -> None:
        """What a tick would add if nothing were cached: the goal and the past frames."""
        with self.watch.lap("again"):
            copy.copy(self._plain).start(self._task)
            for strip in self._past:
                self._encode(strip)


def time_ticks(family: Family, model: str, device: str, ticks: int) -> list[Row]:
    """Rows for at least so many `ticks` under way, for each kind of tick, and for each network."""
    place = Runtime.choose(device)
    pair = _Pair(locate_model(model), place)
    options, times = FollowOptions() if family == "unitrack" else PlaceOptions(), pair.watch.seconds
    for seed in range(ticks):
        options.play(seed, pair, None)
        if len(times["fast replan"] + times["fast check"]) >= ticks:
            break
    if not pair.differences:
        raise NavWamError(f"{model} never got under way, so it has no ticks to time")
    whole = row(
        family,
        times["fast replan"] + times["fast check"],
        [float(np.median(times["eager replan"]) + np.median(times["again"]))],
        eager_ms=1e3 * float(np.mean(times["eager replan"] + times["eager check"])),
        floor_ms=1e3 * pair.operations / _peak_rate(place.using()),
        memory_mb=pair.memory,
        **gaps(pair.differences),
    )
    parts = [key.split()[1] for key in times if key.startswith("fast") and times[key]]
    baselines = {part: times[f"eager {part}"] for part in parts} | {"check": times["fast replan"]}
    return [whole] + [
        row(f"{family}_{part}", times[f"fast {part}"], baselines[part])
        for part in parts
        if baselines[part]
    ]


def _peak_rate(runtime: Runtime) -> float:
    """That of the engine itself, in the precision of DINO."""
    layer = nn.Linear(_SIDE, _SIDE, bias=False, device=runtime.device).requires_grad_(False)
    nn.init.eye_(layer.weight)
    multiply = runtime.prepared("peak", layer, layer, int8_after=0)
    matrix = torch.ones(_SIDE, _SIDE, device=runtime.device)
    return peak_rate(lambda: float(multiply(matrix)[0, 0]), _SIDE)
