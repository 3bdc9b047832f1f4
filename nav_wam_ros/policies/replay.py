"""CUDA graphs: the kernels of a function are recorded once, and then launched as one."""

from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_flatten, tree_map_only, tree_unflatten

_REHEARSALS = 2
"""Runs before a recording, in which libraries choose their kernels and fill their caches."""


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Any]
    outputs: Any


class Replay:
    """`function`, recorded for each new shape of its tensors and each value of its other arguments.

    It must neither read from the GPU nor copy to it. `layers` are compiled for the recording, and
    those of one class share their code.
    """

    def __init__(
        self, function: Callable[..., Any], layers: Sequence[nn.Module] = (), dynamic: bool = False
    ) -> None:
        """With `dynamic`, the layers are compiled once for all shapes."""
        self._function, self._layers, self._dynamic = function, layers, dynamic
        self._recordings: dict[object, _Recording] = {}
        self._lock = Lock()

    @torch.inference_mode()
    def __call__(self, *arguments: Any) -> Any:
        leaves, tree = tree_flatten(arguments)
        key = tuple((one.shape, one.dtype) if isinstance(one, Tensor) else one for one in leaves)
        with self._lock:
            if key not in self._recordings:
                inputs = tree_map_only(Tensor, Tensor.clone, leaves)
                self._recordings[key] = self._record(inputs, tree_unflatten(inputs, tree))
            graph, inputs, outputs = self._recordings[key]
            for place, leaf in zip(inputs, leaves, strict=True):
                if isinstance(leaf, Tensor):
                    place.copy_(leaf)
            graph.replay()
            return tree_map_only(Tensor, Tensor.clone, outputs)

    def _record(self, inputs: list[Any], arguments: Sequence[Any]) -> _Recording:
        device = next(one.device for one in inputs if isinstance(one, Tensor))
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream(device)
        for layer in self._layers:
            layer.forward = torch.compile(layer.forward, dynamic=self._dynamic)
        try:
            torch.cuda.synchronize(device)
            with torch.cuda.stream(stream):
                for _ in range(_REHEARSALS):
                    self._function(*arguments)
                with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                    return _Recording(graph, inputs, self._function(*arguments))
        finally:
            # Shapes that are too rare to record are not worth a compilation either.
            for layer in self._layers:
                del layer.forward
