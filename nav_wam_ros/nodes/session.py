"""What the inference node keeps for one robot: a goal, a thread and at most one waiting image."""

import copy
import math
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

from rclpy.publisher import Publisher

from nav_wam_ros.core.errors import InstructionError, NavWamError
from nav_wam_ros.core.gate import horizon_of, is_sound
from nav_wam_ros.core.plan import AnyTask, Directions, Foreseer, PhotoTask, Task, TickPolicy
from nav_wam_ros.msg import Query, Reply
from nav_wam_ros.nodes.foresight import ForesightPainter
from nav_wam_ros.nodes.handover import read_photos
from nav_wam_ros.nodes.messages import MAX_VIEWS_BYTES, answer_message, read_views
from nav_wam_ros.nodes.models import Models
from nav_wam_ros.nodes.worker import Worker
from nav_wam_ros.srv import Prepare

_STARTING = threading.Lock()
"""Tokenizers are shared between robots, and are not safe in two threads."""


@dataclass
class _Job:
    """A robot's goal. It has a `task` and a `policy` of its own once it is prepared.

    `planned` is the query that the running chunk answered, and `newest` the highest number seen.
    """

    id: int = field(default_factory=lambda: secrets.randbits(63) + 1)
    photos: list[bytes] = field(default_factory=list)
    task: AnyTask | None = None
    policy: TickPolicy | None = None
    started: bool = False
    planned: Query | None = None
    newest: int = 0
    error: str = ""

    def answer(self, query: Query) -> Reply:
        """Run the policy. This is the only part that is not on the node's thread."""
        assert self.policy and self.task
        began, strip = time.monotonic(), read_views(query.views)
        if not self.started:
            self.policy.check_views(strip.projection)
            with _STARTING:
                self.policy.start(self.task)
            self.started = True
        horizon = horizon_of(query.time, self.planned.time if self.planned else None)
        answer = self.policy.tick(strip, horizon)
        if not (answer.target and is_sound(answer)):
            self.planned = None
        elif answer.plan:
            self.planned = query
        reply = answer_message(answer)
        reply.basis = self.planned.number if self.planned else 0
        reply.inference_time = time.monotonic() - began
        return reply


class Session:
    """Another thread calls `wake` when there is something to `collect`.

    `heard` is when the robot last spoke, and `inference_time` how long its last image took.
    """

    def __init__(
        self, replies: Publisher, wake: Callable[[], None], complain: Callable[[str], None]
    ) -> None:
        self.replies, self.heard, self.inference_time = replies, -math.inf, math.nan
        self._wake, self._complain = wake, complain
        self._worker, self._painter = Worker(), ForesightPainter(complain)
        self._goal = -1
        self._job: _Job | None = None
        self._waiting: Query | None = None
        self._running: tuple[_Job, Query, Future[Reply]] | None = None
        self._began = math.inf

    @property
    def has_goal(self) -> bool:
        """Whether the robot has a goal."""
        return self._job is not None

    @property
    def busy_for(self) -> float:
        """Seconds that the policy has spent on the present image."""
        return time.monotonic() - self._began if self._running else 0.0

    def prepare(self, request: Prepare.Request, models: Models) -> Prepare.Response:
        """Take a part of a goal. A later goal, or a pause, replaces all that was remembered."""
        if request.goal > self._goal:
            self._goal, self._waiting = request.goal, None
            self._job = None if request.idle else _Job()
        job = self._job
        if job is None or request.goal < self._goal:
            return Prepare.Response()
        if job.error:
            raise NavWamError(job.error)
        if job.task is None:
            self._read_task(job, request)
        if job.policy is None:
            job.policy = copy.copy(models.get("uninav" if request.photo_count else "unitrack"))
        heard = self.replies.get_subscription_count() > 0
        ready = bool(job.task and job.policy and heard)
        return Prepare.Response(job=job.id, received=len(job.photos), ready=ready)

    def ask(self, query: Query) -> None:
        """Answer `query` next, unless it is of another job, or a later one has come."""
        job = self._job
        if not (job and job.task and job.policy and query.job == job.id):
            return
        if len(query.views.image.data) > MAX_VIEWS_BYTES:
            self._fail(job, query, f"the views may have at most {MAX_VIEWS_BYTES} bytes")
        elif query.number > job.newest:
            job.newest, self._waiting = query.number, query
            self.collect()

    def collect(self) -> None:
        """Send an answer that is finished, and start on the image that waits."""
        if self._running and self._running[2].done():
            running, self._running = self._running, None
            self._send(*running)
        job = self._job
        if self._waiting and not self._running and job and job.policy:
            query, self._waiting, self._began = self._waiting, None, time.monotonic()
            self._running = job, query, self._worker.submit(lambda: job.answer(query))
            self._running[2].add_done_callback(lambda _: self._wake())

    def _read_task(self, job: _Job, request: Prepare.Request) -> None:
        photos, robot = read_photos(request), (request.camera_height, request.max_speed)
        if request.offset == len(job.photos):
            job.photos += photos
        if request.directions and not request.photo_count:
            job.task = Directions(request.instruction, *robot)
        elif not request.photo_count:
            job.task = Task(request.instruction, request.distance, *robot)
        elif len(job.photos) == request.photo_count:
            job.task = PhotoTask(tuple(job.photos), *robot)

    def _send(self, job: _Job, query: Query, work: Future[Reply]) -> None:
        if job is not self._job:
            return
        # Whatever one robot's image does, as in running out of memory, ends only its own goal.
        if isinstance(error := work.exception(), InstructionError):
            self.replies.publish(
                Reply(job=job.id, number=query.number, error=str(error), refused=True)
            )
            return
        if error:
            known = isinstance(error, NavWamError)
            self._fail(job, query, str(error) if known else f"{type(error).__name__}: {error}")
            return
        reply = work.result()
        reply.job, reply.number, reply.foresight = job.id, query.number, self._painter.take(job)
        self.inference_time = reply.inference_time
        self.replies.publish(reply)
        if query.foresight and reply.basis == query.number and isinstance(job.policy, Foreseer):
            self._painter.begin(job.policy, job)

    def _fail(self, job: _Job, query: Query, error: str) -> None:
        job.error, job.policy = " ".join(error.split())[:300], None
        self._complain(job.error)
        self.replies.publish(Reply(job=job.id, number=query.number, error=job.error))
