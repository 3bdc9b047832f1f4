"""The inference node: the policies behind two services, which appear once a model is loaded."""

from collections.abc import Callable

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import TickPolicy
from nav_wam_ros.nodes.foresight import ForesightPainter
from nav_wam_ros.nodes.graph import PREPARE_SUFFIX, TICK_SERVICE
from nav_wam_ros.nodes.models import Models
from nav_wam_ros.nodes.policy_server import PolicyServer
from nav_wam_ros.nodes.process import GraphNode
from nav_wam_ros.nodes.settings import ModelSettings
from nav_wam_ros.policies import load_policy
from nav_wam_ros.policies.locate import Family, model_family
from nav_wam_ros.srv import Prepare, Tick


class InferenceNode(GraphNode):
    """Serves the policies that `load` gives for a model's name and the `device` parameter."""

    def __init__(
        self, load: Callable[[str, str], TickPolicy], family: Callable[[str], Family]
    ) -> None:
        super().__init__("inference")
        settings, log = self.settings(ModelSettings), self.get_logger()

        def load_model(name: str) -> TickPolicy:
            log.info(f"loading {name}")
            policy = load(name, settings.device)
            log.info("the model is ready")
            return policy

        probe = self.create_client(Tick, TICK_SERVICE)
        self._server = PolicyServer(
            Models(load_model, settings.model, family(settings.model)),
            ForesightPainter(lambda complaint: log.error(complaint, once=True)),
        )
        self.refuse_if(probe.service_is_ready, TICK_SERVICE)
        self.destroy_client(probe)
        self._responded = self.create_guard_condition(self._server.after_answer)
        self.create_service(Tick, TICK_SERVICE, self._on_tick)
        name = self.resolve_service_name(TICK_SERVICE) + PREPARE_SUFFIX
        self.create_service(Prepare, name, self._on_prepare)

    def _on_prepare(self, request: Prepare.Request, _: Prepare.Response) -> Prepare.Response:
        try:
            return self._server.prepare(request)
        except NavWamError as error:
            return Prepare.Response(error=str(error))

    def _on_tick(self, request: Tick.Request, _: Tick.Response) -> Tick.Response:
        self._responded.trigger()
        try:
            return self._server.answer(request)
        except NavWamError as error:
            return Tick.Response(error=str(error))


def create() -> GraphNode:
    """The inference node with real models."""
    return InferenceNode(load_policy, model_family)
