"""The inference node: the policies, for any number of robots. It appears once a model is loaded."""

from collections.abc import Callable

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import TickPolicy
from nav_wam_ros.msg import Query, Reply
from nav_wam_ros.nodes.diagnostics import ERROR, OK, PERIOD, WARN, Diagnosis
from nav_wam_ros.nodes.graph import PREPARE_SUFFIX, QUERIES
from nav_wam_ros.nodes.models import Models
from nav_wam_ros.nodes.policy_server import PolicyServer
from nav_wam_ros.nodes.process import GraphNode
from nav_wam_ros.nodes.session import Session
from nav_wam_ros.nodes.settings import ModelSettings, ServerSettings
from nav_wam_ros.policies import load_policy
from nav_wam_ros.policies.locate import Family, model_family
from nav_wam_ros.srv import Prepare

_HUNG = 10.0
"""Seconds on one image that are an error."""


class InferenceNode(GraphNode):
    """Serves the policies that `load` gives for a model's name, `device` and `runtime`."""

    def __init__(self, load: Callable[..., TickPolicy], family: Callable[[str], Family]) -> None:
        super().__init__("inference")
        settings, log = self.settings(ModelSettings), self.get_logger()
        self._max_robots = self.settings(ServerSettings).max_robots

        def load_model(name: str) -> TickPolicy:
            log.info(f"loading {name}")
            policy = load(name, settings.device, runtime=settings.runtime)
            log.info("the model is ready")
            return policy

        service = self.resolve_topic_name(QUERIES) + PREPARE_SUFFIX
        probe = self.create_client(Prepare, service)
        self._models = Models(load_model, settings.model, family(settings.model))
        self.refuse_if(probe.service_is_ready, service)
        self.destroy_client(probe)
        self._server = server = PolicyServer(
            self._models, self._max_robots, self._open_session, self._close_session
        )
        self._finished = self.create_guard_condition(server.collect)
        self.create_subscription(Query, QUERIES, server.ask, 2 * self._max_robots)
        self.create_service(Prepare, service, lambda request, _: server.prepare(request))
        self.every(PERIOD, server.forget_the_silent)
        self.diagnostics.source = self._diagnose

    def _open_session(self, topic: str) -> Session:
        try:
            replies = self.create_publisher(Reply, topic, 5)
        except Exception as error:  # rclpy's errors about names and types share no base class.
            raise NavWamError(f"it cannot publish on {topic}: {error}") from error
        self.get_logger().info(f"a robot has connected, and hears {topic}")
        return Session(replies, self._wake, lambda words: self.get_logger().error(words))

    def _close_session(self, session: Session) -> None:
        self.get_logger().info(f"the robot that heard {session.replies.topic_name} has gone")
        self.destroy_publisher(session.replies)

    def _wake(self) -> None:
        if not self.done:
            self._finished.trigger()

    def _diagnose(self) -> Diagnosis:
        sessions = self._server.sessions.values()
        working = [session for session in sessions if session.has_goal]
        values = {
            "models": ", ".join(self._models.names.values()),
            "robots": len(sessions),
            "goals": len(working),
            "inference_time": max((one.inference_time for one in working), default=0.0),
        }
        if any(session.busy_for > _HUNG for session in sessions):
            return Diagnosis(ERROR, f"an image has taken over {_HUNG:g} s", values)
        if len(sessions) >= self._max_robots:
            return Diagnosis(WARN, "there is no place for another robot", values)
        return Diagnosis(OK, "serving" if working else "ready", values)


def create() -> GraphNode:
    """The inference node with real models."""
    return InferenceNode(load_policy, model_family)
