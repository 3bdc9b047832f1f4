"""UniTrackPLA as users and the inference node call it."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import HORIZONS, WAYPOINTS, Answer, AnyTask, Plan, Target, Task
from nav_wam_ros.core.projection import Pixels, Projection, Strip, project
from nav_wam_ros.policies.backbones import LanguageModel
from nav_wam_ros.policies.encoder import Encoder
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.unitrack.appearance import Sight
from nav_wam_ros.policies.unitrack.control import Situation
from nav_wam_ros.policies.unitrack.finder import Finder
from nav_wam_ros.policies.unitrack.grounding import Grounding
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.policies.unitrack.panoramic import pool_frame
from nav_wam_ros.policies.unitrack.reckoning import Reckoning
from nav_wam_ros.policies.wac import discrepancy


@dataclass
class _Pursuit:
    """What one task has built up. `expected` holds WAC's states for the running chunk."""

    task: Task
    text: Tensor
    reckoning: Reckoning
    grounding: Grounding
    frames: deque[Tensor]
    expected: Tensor | None = None


class UniTrackPolicy:
    """Follows a described person. Frames are taken to come one tick (1/3.5 s) apart.

    `reset` and `step` plan from every panorama. `start` and `tick` are the same with the WAC gate.
    With `trust_chunks`, a baseline for benchmarks, the gate never objects.
    """

    def __init__(self, network: UniTrackNetwork, runtime: Runtime) -> None:
        self.config = config = network.config
        self.trust_chunks = False
        self._network, self._device = network.to(runtime.device).eval(), runtime.device
        self._encoder = Encoder(config, runtime)
        self._language = LanguageModel(config.language, config.language_layers, runtime)
        self._pursuit: _Pursuit | None = None
        # A missing backbone shows now, and the first goal does not wait for it.
        _ = self._encoder.siglip

    def reset(
        self,
        instruction: str,
        distance: float = Task.distance,
        camera_height: float = Task.camera_height,
        max_speed: float = Task.max_speed,
    ) -> None:
        """Forget the past, and follow whom `instruction` describes. Metres and m/s."""
        self.start(Task(instruction, distance, camera_height, max_speed))

    def step(self, panorama: Pixels) -> Plan:
        """The plan for a 2:1 uint8 RGB panorama, whose centre column is forward."""
        plan = self.tick(project(panorama, Projection()), 0).plan
        assert plan is not None
        return plan

    def check_views(self, projection: Projection) -> None:
        """Refuse views that it cannot work with."""
        self.config.check_views(projection)

    @torch.inference_mode()
    def start(self, task: AnyTask) -> None:
        """Forget the past and take up `task`."""
        if not isinstance(task, Task):
            raise NavWamError("this model follows people: a photo needs one such as uninav-edge")
        reckoning = Reckoning(task)
        finder = Finder(self._encoder, self._network.scene, self.config.top, task.instruction)
        self._pursuit = _Pursuit(
            task,
            self._language.embed(task.instruction),
            reckoning,
            Grounding(self._network, finder, reckoning),
            deque(maxlen=self.config.history + 1),
        )

    def drove(self, command: Velocity) -> None:
        """Before a tick: `command` begins on it, whatever was planned. For replaying recordings."""
        if self._pursuit:
            self._pursuit.reckoning.impose(command)

    @torch.inference_mode()
    def tick(self, strip: Strip, horizon: int) -> Answer:
        """Check the running chunk against an image `horizon` ticks later; replan if it fails."""
        pursuit, network = self._pursuit, self._network
        if pursuit is None:
            raise NavWamError("the policy has no instruction: call reset(instruction=...) first")
        features = self._encoder(strip)
        scene = network.scene(features[None], features.new_tensor([pursuit.task.camera_height]))
        pursuit.reckoning.advance()
        target = pursuit.grounding.look(strip, Sight.of(strip, self.config.top, features, scene))
        if target is None:
            pursuit.reckoning.adopt(None)
            pursuit.frames.clear()
            pursuit.expected = None
            return Answer(Plan(np.zeros((WAYPOINTS, 3)), None, False), None)

        context = torch.from_numpy(pursuit.reckoning.context()).to(self._device)
        situation = Situation(scene.ranges, scene.people, context[None])
        pooled = pool_frame(features[None], situation, self.config.view_tokens)
        pursuit.frames.extend([pooled] * (1 if pursuit.frames else self.config.history + 1))
        state = network.visual_state(situation, pooled)

        gap = threshold = math.nan
        if pursuit.expected is not None and 0 < horizon < HORIZONS:
            gap = float(discrepancy(pursuit.expected[horizon - 1], state[0]))
            threshold = self.config.wac_thresholds[horizon - 1]
            if gap <= threshold or self.trust_chunks:
                return Answer(None, target, gap, threshold)
        return Answer(self._plan(pursuit, situation, state, target), target, gap, threshold)

    def _plan(self, pursuit: _Pursuit, situation: Situation, state: Tensor, target: Target) -> Plan:
        network = self._network
        tokens = network.encoding(torch.stack(tuple(pursuit.frames), dim=1))
        action = network.action(situation, self._language([pursuit.text], tokens))
        pursuit.expected = network.wac(action.state, state, action.waypoints)[0]
        waypoints = action.waypoints[0].cpu().double().numpy() * self.config.waypoint_scale
        pursuit.reckoning.adopt(waypoints)
        return Plan(waypoints, target, bool(action.arrived[0] > 0))
