"""The networks and their checkpoints. Importing this package does not import torch."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.policies.locate import locate_model, model_family

if TYPE_CHECKING:
    from nav_wam_ros.policies.runtime import Runtime
    from nav_wam_ros.policies.uninav.policy import UniNavPolicy
    from nav_wam_ros.policies.unitrack.policy import UniTrackPolicy

RUNTIMES = ("auto", "onnx", "graphs", "eager")
"""The fastest; ONNX Runtime; torch with CUDA graphs; and plain torch."""

_NEEDED = {
    "paper": ("torch", "transformers", "diffusers"),
    "unitrack": ("torch", "transformers", "onnxruntime"),
    "uninav": ("torch", "transformers", "onnxruntime", "diffusers"),
}


def check_installed(family: str) -> None:
    """Refuse a `family` of policies, or `paper` timings, whose libraries are missing."""
    if not all(map(find_spec, _NEEDED[family])):
        needed = ", ".join(_NEEDED[family])
        raise NavWamError(f"policies need {needed}: install the [policies] extra")


def load_policy(
    name: str | Path = "unitrack-edge",
    device: str = "auto",
    foresight: bool = False,
    runtime: str = "auto",
) -> UniTrackPolicy | UniNavPolicy:
    """Load a shipped model, a checkpoint folder or a hub id on `auto`, `cpu` or `cuda[:N]`.

    With `foresight`, which only UniNav has, each plan of `step` comes with pictures. `runtime`
    is one of RUNTIMES.
    """
    folder = locate_model(name)
    family = model_family(folder)
    if foresight and family != "uninav":
        raise NavWamError(f"{name} has no foresight: that needs a model such as uninav-edge")
    check_installed(family)

    from nav_wam_ros.policies.runtime import Runtime

    return make_policy(folder, Runtime.choose(device), runtime, foresight)


def make_policy(
    folder: Path, runtime: Runtime, engine: str | None = None, foresight: bool = False
) -> UniTrackPolicy | UniNavPolicy:
    """The policy of a checkpoint, on `runtime` as it is, or `using` an `engine`."""
    from nav_wam_ros.policies.checkpoint import load_checkpoint

    def suited(large: bool) -> Runtime:
        return runtime if engine is None else runtime.using(engine, large)

    if model_family(folder) == "uninav":
        from nav_wam_ros.policies.uninav.config import UniNavConfig
        from nav_wam_ros.policies.uninav.network import UniNavNetwork
        from nav_wam_ros.policies.uninav.policy import UniNavPolicy

        uninav = load_checkpoint(folder, UniNavConfig, UniNavNetwork).requires_grad_(False)
        return UniNavPolicy(uninav, suited(bool(uninav.config.wan)), foresight)

    from nav_wam_ros.policies.unitrack.config import UniTrackConfig
    from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
    from nav_wam_ros.policies.unitrack.policy import UniTrackPolicy

    network = load_checkpoint(folder, UniTrackConfig, UniTrackNetwork).requires_grad_(False)
    return UniTrackPolicy(network, suited(network.config.siglip_features))
