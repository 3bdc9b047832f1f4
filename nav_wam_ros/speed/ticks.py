"""Time a shipped policy while it drives in the simulator, beside the same weights run eagerly."""

import copy
import os
from collections import deque
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import Answer, AnyTask
from nav_wam_ros.core.projection import Projection, Strip
from nav_wam_ros.evaluation.drivers import GatedPolicy
from nav_wam_ros.evaluation.follow import FollowOptions
from nav_wam_ros.evaluation.place import PlaceOptions
from nav_wam_ros.policies import make_policy
from nav_wam_ros.policies.encoder import Encoder
from nav_wam_ros.policies.locate import Family
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.uninav.patches import PatchEncoder
from nav_wam_ros.policies.uninav.policy import UniNavPolicy
from nav_wam_ros.policies.unitrack.policy import UniTrackPolicy
from nav_wam_ros.speed.timing import Row, Stopwatch, peak_rate, row

_SIDE = 1024


@dataclass(frozen=True)
class _Watched(Runtime):
    """Times each network that it prepares."""

    watch: Stopwatch = field(default_factory=Stopwatch)

    def prepared(
        self, name: str, function: Callable[..., Any], *modules: nn.Module, **options: Any
    ) -> Callable[..., Any]:
        return self.watch.lap(name)(super().prepared(name, function, *modules, **options))

    def prepare(self, **modules: nn.Module) -> None:
        for name, module in modules.items():
            module.forward = self.prepared(name, module.forward, module)


class _Pair:
    """A `GatedPolicy`: `fast` drives, and `plain` is shown the same and plans when `fast` does."""

    def __init__(self, fast: GatedPolicy, plain: UniTrackPolicy | UniNavPolicy) -> None:
        self._fast, self._plain, self.trust_chunks = fast, plain, False
        plain.trust_chunks = True
        runtime = Runtime(plain.runtime.device, torch.float32)
        self._encode: Callable[[Strip], object] = (
            Encoder(plain.config, runtime)
            if isinstance(plain, UniTrackPolicy)
            else PatchEncoder(plain.config, runtime).strip
        )
        self._past: deque[Strip] = deque(maxlen=plain.config.history)
        self._under_way = False
        self.watch, self.operations = Stopwatch(), 0
        self.gaps: list[Array] = []

    def check_views(self, projection: Projection) -> None:
        self._fast.check_views(projection)

    def start(self, task: AnyTask) -> None:
        self._task, self._under_way = task, False
        self._fast.start(task)
        self._plain.start(task)

    def tick(self, strip: Strip, horizon: int) -> Answer:
        own = Stopwatch()
        with own.lap("fast"):
            answer = self._fast.tick(strip, horizon)
        was_under_way, self._under_way = self._under_way, answer.target is not None
        kind = ("replan" if answer.plan else "check") if was_under_way else "search"
        counts = kind == "replan" and not self.operations
        with FlopCounterMode(display=False) if counts else nullcontext() as counter, own.lap(""):
            exact = self._plain.tick(strip, 0 if answer.plan else horizon)
        if counter:
            self.operations = counter.get_total_flops()
        else:
            self.watch.seconds[kind] += own.seconds["fast"]
            self.watch.seconds[f"eager {kind}"] += own.seconds[""]
        if answer.plan and exact.plan and kind == "replan":
            self.gaps.append(answer.plan.waypoints - exact.plan.waypoints)
            if len(self.gaps) % 4 == 1:
                self._do_again()
        self._past.append(strip)
        return answer

    def _do_again(self) -> None:
        """What a tick would add if nothing were cached: the goal and the past frames."""
        with self.watch.lap("again"):
            copy.copy(self._plain).start(self._task)
            for strip in self._past:
                self._encode(strip)


def time_ticks(family: Family, model: str, device: str, ticks: int) -> list[Row]:
    """Rows for at least so many `ticks` under way, for each kind of tick, and for each network."""
    place, before = Runtime.choose(device), _megabytes()
    runtimes = (
        _Watched(place.device, place.dtype, place.using().engine),
        _Watched(place.device, torch.float32),
    )
    fast = make_policy(model, runtimes[0])
    memory = _megabytes() - before
    pair = _Pair(fast, make_policy(model, runtimes[1]))
    for runtime in runtimes:
        runtime.watch.seconds.clear()

    options, times = FollowOptions() if family == "unitrack" else PlaceOptions(), pair.watch.seconds
    for seed in count():
        options.play(seed, pair, None)
        if len(times["replan"] + times["check"]) >= ticks or seed >= ticks:
            break
    gaps = np.array(pair.gaps)
    whole = row(
        family,
        times["replan"] + times["check"],
        [float(np.median(times["eager replan"]) + np.median(times["again"]))],
        eager_ms=1e3 * float(np.mean(times["eager replan"] + times["eager check"])),
        floor_ms=1e3 * pair.operations / _peak_rate(place.using(), family == "unitrack"),
        memory_mb=memory,
        gap_cm=100 * np.linalg.norm(gaps[..., :2], axis=-1).mean(),
        gap_deg=np.degrees(np.abs(gaps[..., 2])).mean(),
    )
    stages, eager = (runtime.watch.seconds for runtime in runtimes)
    kinds = {"check": "replan", "replan": "eager replan", "search": "eager search"}
    return [
        whole,
        *(
            row(f"{family}_{own}", times[own], times[other])
            for own, other in kinds.items()
            if times[own]
        ),
        *(row(f"{family}_{name}", stages[name], eager[name]) for name in stages if eager[name]),
    ]


def _peak_rate(runtime: Runtime, int8: bool) -> float:
    """That of the engine itself, in the precision of the largest network."""
    layer = nn.Linear(_SIDE, _SIDE, bias=False, device=runtime.device).requires_grad_(False)
    # So many weights get all the threads.
    multiply = runtime.prepared("peak", layer, layer, nn.Linear(2 * _SIDE, _SIDE), int8=int8)
    matrix = torch.ones(_SIDE, _SIDE, device=runtime.device)
    return peak_rate(lambda: float(multiply(matrix)[0, 0]), _SIDE)


def _megabytes() -> float:
    """The resident memory of this process."""
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20
