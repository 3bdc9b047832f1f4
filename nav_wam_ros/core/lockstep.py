"""The executor in step with simulated time, where an answer takes effect one tick after its image.

The result does not depend on how long the policy takes::

    executor = Executor(ExecutorSettings(camera_height=episode.camera_height))
    goal = executor.start(task, simulation.time)
    loop = LockStep(executor)
    policy.start(task)
    while goal.outcome is None and not simulation.finished:
        command, request = loop.tick(simulation.odometry, simulation.time)
        if request:
            loop.hold(request, policy.tick(strip, request.horizon))
        simulation.step(command.velocity)
"""

from nav_wam_ros.core.executor import Command, Executor
from nav_wam_ros.core.gate import Request
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.plan import Answer


class LockStep:
    """Gives an executor the events of each tick in a fixed order."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._held: tuple[Request, Answer] | None = None

    def tick(self, odometry: Array, now: float) -> tuple[Command, Request | None]:
        """The command for the tick that starts at `now`, and the request for its image."""
        self._executor.on_odometry(odometry, now)
        if self._held:
            self._executor.on_answer(*self._held, now)
            self._held = None
        request = self._executor.on_image(now, now)
        return self._executor.command(now), request

    def hold(self, request: Request, answer: Answer) -> None:
        """Keep the policy's answer until the next tick."""
        self._held = request, answer
