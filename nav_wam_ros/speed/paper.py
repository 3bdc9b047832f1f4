"""Time the policies at the papers' sizes, beside the same weights run eagerly."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.parsing import parse_settings
from nav_wam_ros.core.plan import Task
from nav_wam_ros.core.projection import Pixels, Projection, Strip
from nav_wam_ros.policies.locate import Family
from nav_wam_ros.policies.rays import MAX_RANGE, RAYS
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.uninav.world_action.config import WorldActionConfig
from nav_wam_ros.policies.uninav.world_action.network import WorldAction
from nav_wam_ros.policies.uninav.world_action.pilot import Pilot
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.policies.unitrack.policy import UniTrackPolicy
from nav_wam_ros.policies.untrained import follower_backbones, wan_vae
from nav_wam_ros.speed.timing import Row, Stopwatch, gaps, megabytes, peak_rate, row
from nav_wam_ros.training.configs import profile_file, read_config

Ticks = Iterator[Callable[[], Array]]
"""Each is one tick's work, and gives its waypoints. Making it is not timed."""

_UNTIMED = 3


def time_paper(family: Family, device: str, repeats: int) -> Row:
    """The `paper` profile of `family`, with random weights."""
    texts, runtime = read_config(profile_file(family, "paper")), Runtime.choose(device)
    if family == "unitrack":
        return _time_follower(parse_settings(UniTrackConfig, texts), runtime, repeats)
    return _time_world_action(parse_settings(WorldActionConfig, texts), runtime, repeats)


def _time_follower(config: UniTrackConfig, runtime: Runtime, repeats: int) -> Row:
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


def _time_world_action(config: WorldActionConfig, runtime: Runtime, repeats: int) -> Row:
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
    """The two take turns, on the same frames. `ready_s` is from loading ours to its first plan."""
    sides = {"fast": ticks(replace(runtime, engine="graphs")), "eager": ticks(runtime)}
    first, watch = next(sides["eager"]), Stopwatch()
    with FlopCounterMode(display=False) as counter:
        first()
    before = _megabytes(runtime)
    with watch.lap("ready"):
        next(sides["fast"])()
    memory, differences = _megabytes(runtime) - before, []
    for _ in range(_UNTIMED + repeats):
        ours, exact = (watch.lap(side)(next(own))() for side, own in sides.items())
        differences.append(ours - exact)
    return row(
        name,
        *(watch.seconds[side][_UNTIMED:] for side in sides),
        floor_ms=1e3 * counter.get_total_flops() / _peak_rate(runtime),
        memory_mb=memory,
        ready_s=watch.seconds["ready"][0],
        **gaps(differences),
    )


def _megabytes(runtime: Runtime) -> float:
    if runtime.device.type != "cuda":
        return megabytes()
    torch.cuda.empty_cache()
    return torch.cuda.memory_reserved(runtime.device) / 2**20


def _peak_rate(runtime: Runtime) -> float:
    """Operations a second in a large matrix product."""
    side = 8192 if runtime.device.type == "cuda" else 1024
    matrix = torch.randn(side, side, dtype=runtime.dtype, device=runtime.device)
    return peak_rate(lambda: float((matrix @ matrix)[0, 0]), side)
