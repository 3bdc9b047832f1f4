"""The world-action model in the loop: one tick's perception in, a chunk or "still valid" out."""

import copy
import math
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import HORIZONS
from nav_wam_ros.core.projection import Pixels, Strip, shrink
from nav_wam_ros.policies.rays import MAX_RANGE, RAYS
from nav_wam_ros.policies.uninav.world_action.course import Course, Surroundings
from nav_wam_ros.policies.uninav.world_action.network import WorldAction, visual_state
from nav_wam_ros.policies.uninav.world_action.reprojection import Scenery, strip_pixels
from nav_wam_ros.policies.uninav.world_action.transformer import Context
from nav_wam_ros.policies.wac import discrepancy


class Steering(NamedTuple):
    """New `waypoints` (K, 3), or None to keep the running chunk. WAC's figures may be NaN."""

    waypoints: Array | None
    arrived: bool
    discrepancy: float = math.nan
    threshold: float = math.nan


class _Planned(NamedTuple):
    context: Context
    seed: int
    waypoints: Tensor
    commands: Tensor


class Pilot:
    """Drives towards one goal or route. On each tick call `advance`, then `steer` or `halt`."""

    def __init__(self, world_action: WorldAction, max_speed: float) -> None:
        self._network = world_action
        self._course = Course(max_speed, world_action.config.history)
        self.motion = self._course.motion
        self._frames: deque[Tensor] = deque(maxlen=world_action.config.history)
        self._expected: Tensor | None = None
        self._planned: _Planned | None = None
        self._goal: tuple[Pixels, Tensor] | None = None
        self._plans = 0

    def advance(self) -> None:
        """Let one tick pass."""
        self.motion.advance()

    def halt(self) -> None:
        """Stop, and forget the plan and the past frames."""
        self.motion.adopt(None)
        self._course.forget()
        self._frames.clear()
        self._expected = self._planned = None

    @torch.inference_mode()
    def steer(
        self,
        ranges: Tensor | Array,
        people: Tensor | Array,
        goal: Array,
        passing: bool,
        horizon: int,
        trust_chunks: bool,
        pictures: tuple[Pixels, Pixels] | None = None,
    ) -> Steering:
        """Check the chunk that is `horizon` ticks old, and plan anew if it fails.

        `ranges` and `people` (RAYS,) are metres, and `goal` is (x, y, heading) from the camera.
        With `passing` it is a keyframe or a guess, and is never arrived at. With `trust_chunks`,
        WAC never objects. The `paper` profile needs `pictures`: the forward view and the goal's.
        """
        network, config = self._network, self._network.config
        around = self._see(self._course, ranges, people, goal, passing)
        state, settled = visual_state(around), self._course.settled
        if config.wan:
            self._remember(pictures)

        gap, threshold = self._check(state, 0 if settled else horizon)
        if gap <= (math.inf if trust_chunks else threshold):
            return Steering(None, False, gap, threshold)

        if self._goal is None:
            context = network.read_ranges(around)
        else:
            context = Context(
                network.frame_tokens(torch.stack(tuple(self._frames))[None]), self._goal[1]
            )
        self._plans += 1
        imagined = network.sample(context, self._plans)
        arrived = settled and not passing and bool(imagined.arrived[0] > 0)
        chunk = around.confine(imagined.waypoints) * (not arrived)
        self._expected = None if settled else network.wac(imagined.register, state, chunk)[0]
        chunk = chunk * config.waypoint_scale
        self._planned = _Planned(context, self._plans, chunk, around.commands)
        waypoints = chunk[0].cpu().double().numpy()
        self.motion.adopt(waypoints)
        return Steering(waypoints, arrived, gap, threshold)

    @torch.inference_mode()
    def would_agree(self, ranges: Tensor, people: Tensor, goal: Array, horizon: int) -> bool:
        """Whether WAC would keep the chunk in `steer`, for a goal that is not near."""
        around = self._see(copy.deepcopy(self._course), ranges, people, goal, True)
        gap, threshold = self._check(visual_state(around), horizon)
        return gap <= threshold

    def foresight(
        self, strip: Strip, depth: Tensor | Array, camera_height: float
    ) -> Callable[[], Pixels] | None:
        """The work of picturing the newest plan, as `core.plan.Foreseer` describes it.

        `strip` and `depth`, as in `Scenery`, are those of the tick on which that plan was made.
        """
        if self._planned is None:
            return None
        return partial(_foresee, self._network, self._planned, strip, depth, camera_height)

    def _see(
        self,
        course: Course,
        ranges: Tensor | Array,
        people: Tensor | Array,
        goal: Array,
        passing: bool,
    ) -> Surroundings:
        fixed, moving = (torch.as_tensor(rays).cpu().numpy() for rays in (ranges, people))
        row = course.see(fixed, moving, goal, passing)
        return Surroundings(*(torch.from_numpy(one)[None].to(self._network.device) for one in row))

    def _check(self, state: Tensor, horizon: int) -> tuple[float, float]:
        """WAC's discrepancy and threshold, or NaNs if no chunk may be kept."""
        if self._expected is None or not 0 < horizon < HORIZONS:
            return math.nan, math.nan
        gap = float(discrepancy(self._expected[horizon - 1], state[0]))
        return gap, self._network.config.wac_thresholds[horizon - 1]

    def _remember(self, pictures: tuple[Pixels, Pixels] | None) -> None:
        """Add the forward view to the history, and encode the goal's picture if it is new."""
        config = self._network.config
        if pictures is None:
            raise NavWamError("a model with Wan's VAE plans from pictures, and none were given")
        small = np.stack([shrink(one, config.frame_width, config.frame_height) for one in pictures])
        frames = torch.from_numpy(small).to(self._network.device).permute(0, 3, 1, 2) / 255
        self._frames.extend([frames[0]] * (1 if self._frames else config.history))
        if self._goal is None or not np.array_equal(self._goal[0], small[1]):
            self._goal = small[1], self._network.frame_tokens(frames[None, 1:])


def warm_up(world_action: WorldAction) -> None:
    """Plan once from nothing, so that no goal waits for a recording."""
    config, far = world_action.config, np.full(RAYS, MAX_RANGE, np.float32)
    blank = np.zeros((config.frame_height, config.frame_width, 3), np.uint8)
    Pilot(world_action, 1.0).steer(far, far, np.ones(3), False, 0, False, (blank, blank))


@torch.inference_mode()
def _foresee(
    network: WorldAction, plan: _Planned, strip: Strip, depth: Tensor | Array, camera_height: float
) -> Pixels:
    codec = network.codec
    if network.config.wan:
        latents = network.sample(plan.context, plan.seed, video=True).video
        assert latents is not None
        frames = network.vae.decode(latents, network.config.waypoints)
    else:
        pixels = strip_pixels(strip, codec.camera).to(network.device)
        scenery = Scenery(
            pixels, strip.projection, torch.as_tensor(depth).to(pixels), camera_height
        )
        prospect = codec.prospect([scenery], codec.camera_poses(plan.waypoints, plan.commands))
        frames = network.foresee(plan.context, prospect, plan.seed)
    return (
        (frames[0].clamp(0, 1) * 255).round().byte().permute(0, 2, 3, 1).contiguous().cpu().numpy()
    )
