"""Time the policies at the papers' sizes, beside the same weights run eagerly."""

import copy
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import Task
from nav_wam_ros.core.projection import Pixels, Projection, Strip
from nav_wam_ros.policies.rays import MAX_RANGE, RAYS
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.uninav.world_action.config import WorldActionConfig
from nav_wam_ros.policies.uninav.world_action.network import WorldAction
from nav_wam_ros.policies.uninav.world_action.pilot import Pilot
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.policies.unitrack.policy import UniTrackPolicy
from nav_wam_ros.policies.untrained import follower_backbones, wan_vae
from nav_wam_ros.speed.timing import peak_rate

Ticks = Iterator[Callable[[], Array]]
"""Each is one tick's work, and gives its waypoints. Making it is not timed."""

_UNTIMED = 3


@dataclass(frozen=True)
class Row:
    """`floor_ms` is for the baseline's operations at the device's measured rate.

    `gap_cm` is the mean distance between the two's waypoints. `ready_s` is from loading to the
    first plan, and `memory_mb` is the GPU memory that the fast one holds.
    """

    name: str
    median_ms: float
    p99_ms: float
    baseline_ms: float
    floor_ms: float
    gap_cm: float
    ready_s: float
    memory_mb: float


def time_follower(config: UniTrackConfig, runtime: Runtime, repeats: int) -> Row:
    """A whole tick that replans: from the strip to waypoints, with a person held."""
    torch.manual_seed(0)
    with TemporaryDirectory() as folder:
        config = replace(config, directions=False)
        network = UniTrackNetwork(follower_backbones(config, Path(folder), runtime))
        # Untrained heads would find nobody, always hold still, and ignore the language model.
        torch.nn.init.constant_(network.scene.person.bias, 2.0)
        torch.nn.init.constant_(network.get_parameter("scene.ray.2.bias"), 0.3)
        torch.nn.init.constant_(network.get_parameter("action.hold.2.bias"), -9.0)
        network.action.language.reset_parameters()
        network.requires_grad_(False)

        def ticks(runtime: Runtime) -> Ticks:
            policy, projection = UniTrackPolicy(copy.deepcopy(network), runtime), Projection()

            def tick(strip: Strip) -> Array:
                plan = policy.tick(strip, 0).plan
                assert plan and plan.target
                return plan.waypoints

            for index, pixels in enumerate(_images(projection.height, projection.width)):
                strip = Strip(pixels, projection)
                if index % config.patience == 0:
                    policy.start(Task("follow me"))
                    policy.tick(strip, 0)
                yield partial(tick, strip)

        return _compare("unitrack", ticks, runtime, repeats)


def time_world_action(config: WorldActionConfig, runtime: Runtime, repeats: int) -> Row:
    """A plan of UniNav-Fast in one step: from the frames, through the VAE, to waypoints."""
    torch.manual_seed(0)
    with TemporaryDirectory() as folder:
        config = replace(config, wan=wan_vae(Path(folder)), variant="fast", sampling_steps=1)
        with runtime.device:
            network = WorldAction(config).eval().requires_grad_(False)

        def ticks(runtime: Runtime) -> Ticks:
            own = copy.deepcopy(network)
            own.prepare(runtime)
            pilot, far = Pilot(own, 1.0), np.full(RAYS, MAX_RANGE, np.float32)
            images = _images(config.frame_height, config.frame_width)
            goal = next(images)

            def tick(view: Pixels) -> Array:
                steering = pilot.steer(far, far, np.ones(3), True, 0, False, (view, goal))
                assert steering.waypoints is not None
                return steering.waypoints

            for view in images:
                yield partial(tick, view)

        return _compare("uninav", ticks, runtime, repeats)


def _images(height: int, width: int) -> Iterator[Pixels]:
    rng = np.random.default_rng(0)
    while True:
        blocks = rng.integers(0, 256, (height // 8 + 1, width // 8 + 1, 3), np.uint8)
        yield blocks.repeat(8, 0).repeat(8, 1)[:height, :width].copy()


def _compare(name: str, ticks: Callable[[Runtime], Ticks], runtime: Runtime, repeats: int) -> Row:
    """The two take turns, on the same frames."""
    eager, fast = ticks(runtime), ticks(replace(runtime, engine="graphs"))
    first = next(eager)
    with FlopCounterMode(display=False) as counter:
        first()
    held, began = _memory(runtime), time.perf_counter()
    next(fast)()
    ready, held = time.perf_counter() - began, _memory(runtime) - held

    seconds, waypoints = np.zeros((_UNTIMED + repeats, 2)), []
    for row in seconds:
        for index, tick in enumerate([next(fast), next(eager)]):
            began = time.perf_counter()
            waypoints.append(tick()[:, :2])
            row[index] = time.perf_counter() - began
    own, baseline = 1e3 * seconds[_UNTIMED:].T
    figures = (
        *np.percentile(own, (50, 99)),
        np.median(baseline),
        1e3 * counter.get_total_flops() / _peak_rate(runtime),
        100 * np.linalg.norm(np.subtract(waypoints[::2], waypoints[1::2]), axis=-1).mean(),
        ready,
        held / 2**20,
    )
    return Row(name, *(round(float(figure), 2) for figure in figures))


def _memory(runtime: Runtime) -> int:
    if runtime.device.type != "cuda":
        return 0
    torch.cuda.empty_cache()
    return torch.cuda.memory_reserved(runtime.device)


def _peak_rate(runtime: Runtime) -> float:
    """Operations a second in a large matrix product."""
    side = 8192 if runtime.device.type == "cuda" else 1024
    matrix = torch.randn(side, side, dtype=runtime.dtype, device=runtime.device)
    return peak_rate(lambda: float((matrix @ matrix)[0, 0]), side)
