"""UniTrackPLA as users and the inference node call it."""

import math
from collections import deque
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.errors import InstructionError, NavWamError
from nav_wam_ros.core.plan import (
    HORIZONS,
    MAX_INSTRUCTION_LENGTH,
    WAYPOINTS,
    Answer,
    AnyTask,
    Directions,
    Landmark,
    PhotoTask,
    Plan,
    Target,
    Task,
)
from nav_wam_ros.core.projection import Pixels, Projection, Strip, project
from nav_wam_ros.policies.encoder import Encoder
from nav_wam_ros.policies.language import LanguageModel, Prompt
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.scene import Scene
from nav_wam_ros.policies.unitrack.appearance import Appearance
from nav_wam_ros.policies.unitrack.control import Situation
from nav_wam_ros.policies.unitrack.finder import Finder
from nav_wam_ros.policies.unitrack.grounding import Grounding
from nav_wam_ros.policies.unitrack.landmarks import KINDS, Query
from nav_wam_ros.policies.unitrack.lookout import Lookout, Seen
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.policies.unitrack.panoramic import pool_frame
from nav_wam_ros.policies.unitrack.reckoning import Reckoning
from nav_wam_ros.policies.unitrack.wayfinding import Wayfinding
from nav_wam_ros.policies.wac import discrepancy

_LEAST_CONTRAST = 4.0
"""Grey levels. With less, the lens is covered or the lights are out, and nothing is pursued."""


@dataclass
class _Pursuit:
    """What one task has built up. `expected` holds WAC's states for the running chunk."""

    task: Task | Directions
    prompt: Prompt
    reckoning: Reckoning
    guide: Grounding | Wayfinding
    lookout: Lookout
    frames: deque[Tensor]
    expected: Tensor | None = None

    def stand(self, target: Target | None = None) -> Answer:
        """The answer that stops the robot: for good, if there is a `target`."""
        self.reckoning.adopt(None)
        self.frames.clear()
        self.expected = None
        plan = Plan(np.zeros((WAYPOINTS, 3)), target, target is not None, doubt=self.guide.doubt)
        return Answer(plan, target)

    @property
    def needs_care(self) -> bool:
        """Whether someone or the landmark is so close that no chunk is to be kept."""
        at_landmark = isinstance(self.guide, Wayfinding) and self.guide.is_close
        return at_landmark or self.reckoning.is_crowded

    @property
    def is_routine(self) -> bool:
        """Whether it follows someone who is in view, with nobody else about."""
        reckoning, others = self.reckoning, self.reckoning.others
        alone = math.isinf(others.nearest) and not others.wary
        return isinstance(self.guide, Grounding) and alone and not reckoning.unseen


class UniTrackPolicy:
    """Follows a described person or obeys directions. Frames come one tick (1/3.5 s) apart.

    `reset` and `step` plan from every panorama. `start` and `tick` are the same with the WAC gate.
    With `trust_chunks`, a baseline for benchmarks, the gate never objects.
    """

    def __init__(self, network: UniTrackNetwork, runtime: Runtime) -> None:
        self.config = config = network.config
        self.runtime, self.trust_chunks = runtime, False
        self._network, self._device = network.to(runtime.device).eval(), runtime.device
        self._encoder = Encoder(config, runtime)
        self._language = LanguageModel(config.language, config.language_layers, runtime)
        self._pursuit: _Pursuit | None = None
        # A missing backbone shows now, and the first goal does not wait for it.
        _ = self._encoder.siglip
        heads = ("scene", "target", "encoding", "action", "wac")
        runtime.prepare(**{name: network.get_submodule(name) for name in heads})
        if config.directions:
            runtime.prepare(pointer=network.landmarks.pointer)
        self._describe = runtime.prepared("state", self._pool, network)
        if runtime.prepares:
            self._warm_up(runtime.replays)

    def reset(
        self,
        instruction: str,
        distance: float = Task.distance,
        camera_height: float = Task.camera_height,
        max_speed: float = Task.max_speed,
    ) -> None:
        """Forget the past, and take up `instruction`, of either kind. Metres and m/s."""
        self.start(self.understand(Task(instruction, distance, camera_height, max_speed)))

    @torch.inference_mode()
    def understand(self, task: Task) -> Task | Directions:
        """`task`, or directions for the same robot if that is what its words are."""
        network, words = self._network, task.instruction
        if not self.config.directions or network.reader.is_about_person(self._language, words):
            return task
        return Directions(words, task.camera_height, task.max_speed)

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
        if isinstance(task, PhotoTask):
            raise NavWamError("this model follows people: a photo needs one such as uninav-edge")
        network, reckoning = self._network, Reckoning(task, self.config.distance_margin)
        guide: Grounding | Wayfinding
        if isinstance(task, Task):
            guide = Grounding(network, Finder(self._encoder, network, task.instruction), reckoning)
        elif self.config.directions:
            legs = network.reader.legs(self._language, task.instruction)
            guide = Wayfinding(network, self._encoder, legs, reckoning)
        else:
            raise InstructionError("this model has not learned directions: use unitrack-edge")
        prompt, frames = self._language.prompt(task.instruction), self.config.history + 1
        lookout = Lookout(self._encoder, network, task.camera_height)
        self._pursuit = _Pursuit(task, prompt, reckoning, guide, lookout, deque(maxlen=frames))

    def drove(self, command: Velocity) -> None:
        """Before a tick: `command` begins on it, whatever was planned. For replaying recordings."""
        if self._pursuit:
            self._pursuit.reckoning.impose(command)

    @torch.inference_mode()
    def tick(self, strip: Strip, horizon: int) -> Answer:
        """Check the running chunk against an image `horizon` ticks later; replan if it fails."""
        pursuit = self._pursuit
        if pursuit is None:
            raise NavWamError("the policy has no instruction: call reset(instruction=...) first")
        if isinstance(pursuit.guide, Wayfinding) and pursuit.guide.finished:
            return pursuit.stand(pursuit.guide.finished)
        reckoning = pursuit.reckoning
        reckoning.advance()
        checking = pursuit.expected is not None and 0 < horizon < HORIZONS
        seen = pursuit.lookout.look(strip, reckoning.pose, checking and pursuit.is_routine)
        target = self._look(pursuit, strip, *seen)
        reckoning.notice(seen.scene.people[0].cpu().numpy())
        if target is None:
            return pursuit.stand()
        return self._decide(pursuit, seen, target, horizon)

    @torch.inference_mode()
    def _warm_up(self, every_length: bool) -> None:
        """Run all that a tick can need, and if need be for each length of instruction."""
        projection, target, network = Projection(), Target(0.0, 2.0, 1.0), self._network
        strip = Strip(np.zeros((projection.height, projection.width, 3), np.uint8), projection)
        self.start(Task("1"))
        pursuit = self._pursuit
        assert pursuit
        pursuit.reckoning.sight((target.bearing, target.distance))
        features, scene = seen = pursuit.lookout.look(strip, pursuit.reckoning.pose, False)
        for length in range(1, MAX_INSTRUCTION_LENGTH + 60 if every_length else 2, 60):
            pursuit.prompt = self._language.prompt("1" * length)
            self._decide(pursuit, seen, target, 0)
        sight = network.sight(strip, features, scene, 1.0)
        self._encoder.far(strip, 0.0)
        self._encoder.siglip.patches(strip.pixels[None, :32, :32])
        cues = Appearance(sight, sight.person).cues(sight, None)
        network.target.locate(cues, sight.log_distance, sight.presence)
        if self.config.directions:
            survey = network.survey(strip, features, scene, 1.0)
            network.landmarks.pointer.locate(Query(np.zeros(KINDS)).cues(survey))
        self._pursuit = None

    def _pool(self, features: Tensor, situation: Situation) -> tuple[Tensor, Tensor]:
        """The frame as the language model reads it, and as WAC does."""
        pooled = pool_frame(features[None], situation, self.config.view_tokens)
        return pooled, self._network.visual_state(situation, pooled)

    def _assess(self, pursuit: _Pursuit, seen: Seen) -> tuple[Situation, Tensor, Tensor]:
        context = torch.from_numpy(pursuit.reckoning.context()).to(self._device)
        situation = Situation(seen.scene.ranges, seen.scene.people, context[None])
        pooled, state = self._describe(seen.features, situation)
        return situation, pooled, state

    def _decide(self, pursuit: _Pursuit, seen: Seen, target: Target, horizon: int) -> Answer:
        situation, pooled, state = self._assess(pursuit, seen)
        pursuit.frames.extend([pooled] * (1 if pursuit.frames else self.config.history + 1))

        gap = threshold = math.nan
        if pursuit.expected is not None and 0 < horizon < HORIZONS:
            gap = float(discrepancy(pursuit.expected[horizon - 1], state[0]))
            threshold = self.config.wac_thresholds[horizon - 1]
            if self.trust_chunks or (gap <= threshold and not pursuit.needs_care):
                return Answer(None, target, gap, threshold)
        if whole := pursuit.lookout.finish():
            pursuit.reckoning.notice(whole.scene.people[0].numpy())
            situation, pursuit.frames[-1], state = self._assess(pursuit, whole)
        answer = self._plan(pursuit, situation, state, target)
        return replace(answer, discrepancy=gap, threshold=threshold)

    def _look(
        self, pursuit: _Pursuit, strip: Strip, features: Tensor, scene: Scene
    ) -> Target | None:
        guide, network = pursuit.guide, self._network
        if strip.pixels[::8, ::8].std(axis=(0, 1)).max() < _LEAST_CONTRAST:
            pursuit.reckoning.forget()
            return None
        seen = strip, features, scene, pursuit.task.camera_height
        if isinstance(guide, Grounding):
            return guide.look(strip, network.sight(*seen))
        return guide.look(strip, network.survey(*seen))

    def _plan(
        self, pursuit: _Pursuit, situation: Situation, state: Tensor, target: Target
    ) -> Answer:
        network, guide = self._network, pursuit.guide
        tokens = network.encoding(torch.stack(tuple(pursuit.frames), dim=1))
        action = network.action(situation, self._language.read_on(pursuit.prompt, tokens))
        arrived = bool(action.arrived[0] > 0)
        if isinstance(guide, Wayfinding) and isinstance(target, Landmark):
            if arrived and guide.arrive(target):
                return pursuit.stand(guide.finished)
            arrived = False
        reckoning = pursuit.reckoning
        chunk = action.waypoints if reckoning.is_calm else action.chunk
        chunk = chunk * (not reckoning.others.brushing_past)
        pursuit.expected = network.wac(action.state, state, chunk)[0]
        waypoints = chunk[0].cpu().double().numpy() * self.config.waypoint_scale
        reckoning.adopt(waypoints)
        return Answer(Plan(waypoints, target, arrived), target)
