"""The inference node's policies: one is loaded at the start, and the other on first use."""

from collections.abc import Callable
from concurrent.futures import Future

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import TickPolicy
from nav_wam_ros.nodes.settings import DEFAULT_MODELS
from nav_wam_ros.nodes.worker import Worker
from nav_wam_ros.policies.locate import Family, fingerprint


class Models:
    """Loads `name`, which stands in for the default of its `family`. All stay in memory."""

    def __init__(self, load: Callable[[str], TickPolicy], name: str, family: Family) -> None:
        self._load, self._worker = load, Worker()
        self._loaded = {family: load(name)}
        self.names = {**DEFAULT_MODELS, family: name}
        self._known = {word for one in self.names.values() for word in (one, fingerprint(one))}
        self._loading: dict[Family, Future[TickPolicy]] = {}

    def check(self, expected: str) -> None:
        """Refuse a robot that expects a model, by its name or fingerprint, which is not served."""
        if expected and expected not in self._known:
            served = " and ".join(self.names.values())
            raise NavWamError(f"the robot's model ({expected}) is not served here; {served} are")

    @property
    def loaded(self) -> list[TickPolicy]:
        """The policies that are in memory."""
        return list(self._loaded.values())

    def get(self, family: Family) -> TickPolicy | None:
        """The family's policy, or None while it loads. After a failure it is tried afresh."""
        if family not in self._loaded:
            name = DEFAULT_MODELS[family]
            if family not in self._loading:
                self._loading[family] = self._worker.submit(lambda: self._load(name))
            if self._loading[family].done():
                loading = self._loading.pop(family)
                if error := loading.exception():
                    raise NavWamError(f"cannot load {name}: {error}") from error
                self._loaded[family] = loading.result()
        return self._loaded.get(family)
