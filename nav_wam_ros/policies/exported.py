"""ONNX Runtime: a function of tensors is exported once, kept in the user's cache, and run there."""

import hashlib
import logging
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ctypes.util import find_library
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import onnxruntime
import torch
from torch import Tensor, nn
from torch.utils._pytree import TreeSpec, tree_flatten, tree_unflatten

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.files import cache_folder, replacing

_OPSET = 20
_KEPT_DAYS = 30
_THREADED_FROM = 2_000_000
"""Weights. A smaller network is done before a second thread has woken."""
_EXPORTING = Lock()
"""Torch traces one function at a time."""


def providers(device: torch.device) -> list[tuple[str, dict[str, object]]]:
    """Those of ONNX Runtime's providers that are installed for `device`, fastest first."""
    if device.type == "cpu":
        return [("CPUExecutionProvider", {})]
    gpu: dict[str, object] = {"device_id": device.index or 0}
    kept = {"trt_engine_cache_enable": True, "trt_engine_cache_path": str(cache_folder("onnx"))}
    wanted = [("CUDAExecutionProvider", gpu)]
    if find_library("nvinfer"):
        wanted.insert(0, ("TensorrtExecutionProvider", gpu | kept))
    return [one for one in wanted if one[0] in onnxruntime.get_available_providers()]


class Graph(NamedTuple):
    """One exported `file`. `leaves` and `tree` are those of a result of the function."""

    file: Path
    session: onnxruntime.InferenceSession
    leaves: list[Any]
    tree: TreeSpec


class _Flat(nn.Module):
    """`function` from its tensors to the tensors of its result. The rest is as in `arguments`."""

    def __init__(
        self, function: Callable[..., Any], modules: Sequence[nn.Module], arguments: Sequence[Any]
    ) -> None:
        super().__init__()
        self.parts, self._function = nn.ModuleList(modules), function
        leaves, self._tree = tree_flatten(arguments)
        self._leaves = [... if isinstance(leaf, Tensor) else leaf for leaf in leaves]

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        given = iter(tensors)
        leaves = [next(given) if leaf is ... else leaf for leaf in self._leaves]
        return _tensors(tree_flatten(self._function(*tree_unflatten(leaves, self._tree)))[0])


class Exported:
    """`function`, exported for each new shape of its tensors and each value of its other arguments.

    It must use the weights of `modules` alone, and they must not change. On a CPU, its products
    with weights are in int8, but for the first `int8_after`; with None, none is. With `dynamic`,
    each tensor of the first argument may have any length.
    """

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        modules: Sequence[nn.Module],
        device: torch.device,
        int8_after: int | None = None,
        dynamic: bool = False,
    ) -> None:
        self.name, self._function, self._modules, self._device = name, function, modules, device
        self._int8_after, self._dynamic = int8_after if device.type == "cpu" else None, dynamic
        self.graphs: dict[object, Graph] = {}

    def __call__(self, *arguments: Any) -> Any:
        leaves, free = tree_flatten(arguments)[0], self._free(arguments)
        key = tuple(
            (one.shape[index < free :], one.dtype) if isinstance(one, Tensor) else one
            for index, one in enumerate(leaves)
        )
        if key not in self.graphs:
            self.graphs[key] = self._load(repr(key), arguments)
        _, session, results, tree = self.graphs[key]
        inputs = {f"in{i}": one.detach().cpu().numpy() for i, one in enumerate(_tensors(leaves))}
        outputs = (torch.from_numpy(one).to(self._device) for one in session.run(None, inputs))
        results = [next(outputs) if isinstance(one, Tensor) else one for one in results]
        return tree_unflatten(results, tree)

    def _free(self, arguments: Sequence[Any]) -> int:
        """So many of the first tensors have a free length."""
        return len(tree_flatten(arguments[0])[0]) if self._dynamic else 0

    @cached_property
    def _weights(self) -> tuple[bytes, int]:
        """Their digest, and how many there are."""
        digest, count = hashlib.sha256(), 0
        for module in self._modules:
            for weight in module.state_dict().values():
                digest.update(weight.cpu().contiguous().numpy().data)
                count += weight.numel()
        return digest.digest(), count

    def _load(self, key: str, arguments: Sequence[Any]) -> Graph:
        with _EXPORTING, torch.no_grad():
            leaves, tree = tree_flatten(self._function(*arguments))
            settings = [_settings(part) for one in self._modules for part in one.modules()]
            facts = repr((key, self._int8_after, self._modules, settings, _source())).encode()
            digest = hashlib.sha256(self._weights[0] + facts).hexdigest()[:16]
            file = cache_folder("onnx") / f"{self.name}-{digest}.onnx"
            if not file.exists():
                self._export(file, arguments)
        file.touch()
        return Graph(file, self._session(file), leaves, tree)

    def _export(self, file: Path, arguments: Sequence[Any]) -> None:
        print(f"preparing {self.name} for ONNX Runtime (once)", file=sys.stderr, flush=True)
        with replacing(file) as temporary, torch.inference_mode(False), torch.no_grad(), _quiet():
            tensors = tuple(one.clone() for one in _tensors(tree_flatten(arguments)[0]))
            free, length = self._free(arguments), {0: torch.export.Dim.DYNAMIC}
            shapes = tuple(length if index < free else None for index in range(len(tensors)))
            program = torch.onnx.export(
                _Flat(self._function, self._modules, arguments).eval(),
                tensors,
                input_names=[f"in{index}" for index in range(len(tensors))],
                dynamic_shapes=(shapes,),
                opset_version=_OPSET,
                dynamo=True,
                verbose=False,
            )
            assert program is not None
            model = program.model_proto
            for node in model.graph.node:
                # These hold stack traces, with this machine's paths.
                del node.metadata_props[:]
            if self._int8_after is None:
                temporary.write_bytes(model.SerializeToString())
            else:
                _quantise(model, temporary, self._int8_after)
        for old in file.parent.glob("*.onnx"):
            if time.time() - old.stat().st_mtime > _KEPT_DAYS * 86400:
                old.unlink(missing_ok=True)

    def _session(self, file: Path) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        threaded = self._weights[1] >= _THREADED_FROM
        options.intra_op_num_threads = torch.get_num_threads() if threaded else 1
        # Threads that spin on after a run would take the cores from the next network.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        wanted = dict(providers(self._device))
        session = onnxruntime.InferenceSession(file, options, [*wanted.items()])
        # ONNX Runtime goes over to the CPU when a GPU's provider fails to start, or to run.
        session.disable_fallback()
        if session.get_providers()[0] not in wanted:
            raise NavWamError(
                f"ONNX Runtime cannot start on {self._device}: install the onnxruntime-gpu that "
                "suits your CUDA, or choose the runtime eager"
            )
        return session


def _quantise(model: Any, file: Path, spared: int) -> None:
    # It takes a second to import.
    from onnxruntime.quantization import quantize_dynamic

    graph = model.graph
    weights = {one.name for one in graph.initializer}
    products = [
        one.name for one in graph.node if one.op_type == "MatMul" and one.input[1] in weights
    ]
    # The quantiser transposes weights, and would then trip over their old shapes.
    del graph.value_info[:]
    # Seven bits for the weights: with eight, sums overflow on CPUs without VNNI.
    quantize_dynamic(
        model,
        file,
        ["MatMul"],
        per_channel=True,
        reduce_range=True,
        nodes_to_exclude=products[:spared],
    )


def _tensors(leaves: Sequence[Any]) -> tuple[Tensor, ...]:
    return tuple(leaf for leaf in leaves if isinstance(leaf, Tensor))


def _settings(module: nn.Module) -> list[object]:
    """What besides its weights may decide what `module` does."""
    return [
        value
        for name, value in vars(module).items()
        if name.endswith("config") or (name != "training" and isinstance(value, int | float | str))
    ]


@cache
def _source() -> str:
    """A digest of all the code that a graph can be traced from."""
    package = Path(__file__).parents[1]
    files = sorted(file for part in ("core", "policies") for file in (package / part).rglob("*.py"))
    versions = repr([torch.__version__, onnxruntime.__version__, version("transformers")])
    return hashlib.sha256(b"".join([versions.encode(), *map(Path.read_bytes, files)])).hexdigest()


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter and the quantiser give advice that is of no use to a robot's owner."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(logging.NOTSET)
