"""The inference node's side of its services."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import AnyTask, Foreseer, PhotoTask, Task, TickPolicy
from nav_wam_ros.nodes.foresight import ForesightPainter
from nav_wam_ros.nodes.handover import read_photos
from nav_wam_ros.nodes.messages import answer_message, read_views
from nav_wam_ros.nodes.models import Models
from nav_wam_ros.srv import Prepare, Tick

LEASE = 3.0
"""Seconds after its last answer for which the policies are kept for one executor."""


@dataclass
class _Job:
    """The goal `number` of `client`. It has a `task` and a `policy` once it is prepared."""

    client: str
    number: int
    photos: list[bytes] = field(default_factory=list)
    task: AnyTask | None = None
    policy: TickPolicy | None = None
    started: bool = False


class PolicyServer:
    """Lends the policies, which remember their goal, to one executor at a time."""

    def __init__(
        self, models: Models, painter: ForesightPainter, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._models, self._painter, self._clock = models, painter, clock
        self._job = _Job("", -1)
        self._answered = -math.inf
        self._afterwards: Callable[[], None] | None = None

    def prepare(self, request: Prepare.Request) -> Prepare.Response:
        """Take a part of a goal. It replaces the last goal, unless that is another robot's."""
        if request.client != self._job.client and self._clock() - self._answered < LEASE:
            raise NavWamError("it is serving another robot")
        photos = read_photos(request)
        if (request.client, request.goal) != (self._job.client, self._job.number):
            self._job = _Job(request.client, request.goal)
        job, self._answered = self._job, self._clock()
        if request.offset == len(job.photos):
            job.photos += photos
        job.policy = self._models.get("uninav" if request.photo_count else "unitrack")
        robot = request.camera_height, request.max_speed
        if not request.photo_count:
            job.task = Task(request.instruction, request.distance, *robot)
        elif len(job.photos) == request.photo_count:
            job.task = PhotoTask(tuple(job.photos), *robot)
        return Prepare.Response(received=len(job.photos), ready=bool(job.task and job.policy))

    def answer(self, request: Tick.Request) -> Tick.Response:
        """The response about one image. A request that cannot be served changes nothing."""
        began, job = self._clock(), self._job
        if (request.client, request.goal) != (job.client, job.number) or not (
            job.task and job.policy
        ):
            raise NavWamError("it has restarted, or has served another robot since")
        strip = read_views(request.views)
        if not job.started:
            job.policy.start(job.task)
            job.started = True
        answer = job.policy.tick(strip, request.horizon)
        response = answer_message(answer)
        response.foresight = self._painter.take(job)
        if request.foresight and answer.plan and answer.target and isinstance(job.policy, Foreseer):
            self._afterwards = partial(self._painter.begin, job.policy, job)
        self._answered = self._clock()
        response.inference_time = self._answered - began
        return response

    def after_answer(self) -> None:
        """Start what was put off until the response had gone out."""
        afterwards, self._afterwards = self._afterwards, None
        if afterwards:
            afterwards()
