"""Where the networks run, and in what precision."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal, cast

import torch
from torch import nn

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.policies import RUNTIMES
from nav_wam_ros.policies.replay import Replay

if TYPE_CHECKING:
    from nav_wam_ros.policies.exported import Exported

Engine = Literal["eager", "graphs", "onnx"]
"""Plain torch; torch with compiled layers in CUDA graphs; or ONNX Runtime."""


@dataclass(frozen=True)
class Runtime:
    """A device, and the type of the frozen backbones. Trained heads are always float32.

    Any `engine` but the eager one may change networks so that they can no longer be trained or
    saved. `exported` collects what has been given to ONNX Runtime.
    """

    device: torch.device
    dtype: torch.dtype
    engine: Engine = "eager"
    exported: list["Exported"] = field(default_factory=list, init=False, compare=False, repr=False)

    @classmethod
    def choose(cls, device: str = "auto", precision: str = "auto") -> "Runtime":
        """`precision` is bf16, fp32, or auto for the first where the hardware has it.

        A GPU that is asked for must be there.
        """
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "cpu"
        if not re.fullmatch(r"cpu|cuda(:\d+)?", device):
            raise NavWamError(f"device must be auto, cpu, cuda or cuda:N, not {device!r}")
        chosen = torch.device(device)
        if chosen.type == "cpu":
            native = torch.cpu._is_avx512_bf16_supported()
        elif (chosen.index or 0) >= torch.cuda.device_count():
            raise NavWamError(
                f"device {device} was asked for, but torch sees {torch.cuda.device_count()} GPUs"
            )
        else:
            native = torch.cuda.get_device_capability(chosen)[0] >= 8
        halved = native if precision == "auto" else precision == "bf16"
        return cls(chosen, torch.bfloat16 if halved else torch.float32)

    def using(self, engine: str = "auto", large: bool = False) -> "Runtime":
        """The same with `engine`. `auto` is ONNX Runtime, where it has the device.

        Networks of the papers' sizes are `large`: they need bfloat16, and so stay in torch.
        """
        if engine not in RUNTIMES:
            raise NavWamError(f"runtime must be one of {', '.join(RUNTIMES)}, not {engine!r}")
        # Imported here, as the papers' sizes can be timed without ONNX Runtime.
        from nav_wam_ros.policies.exported import providers

        exports = torch.__version__ >= "2.9" and providers(self.device)
        if engine == "onnx" and not exports:
            raise NavWamError("runtime onnx needs torch 2.9 or later, and on a GPU onnxruntime-gpu")
        if engine == "graphs" and self.device.type != "cuda":
            raise NavWamError(f"runtime graphs needs a GPU, and the device is {self.device}")
        if engine == "auto":
            engine = "onnx" if exports and not large else "eager"
        return replace(self, engine=cast(Engine, engine))

    @property
    def replays(self) -> bool:
        """Whether `replayed` records CUDA graphs."""
        return self.engine == "graphs" and self.device.type == "cuda"

    @property
    def prepares(self) -> bool:
        """Whether the first call of what is `prepared` takes long, so that a warm-up is due."""
        return self.replays or self.engine == "onnx"

    def replayed(
        self, function: Callable[..., Any], layers: Sequence[nn.Module] = (), dynamic: bool = False
    ) -> Callable[..., Any]:
        """`function`, or its `Replay`. Compiling needs Triton, which a Jetson's torch lacks."""
        if not self.replays:
            return function
        return Replay(function, layers if find_spec("triton") else (), dynamic)

    def prepared(
        self,
        name: str,
        function: Callable[..., Any],
        *modules: nn.Module,
        layers: Sequence[nn.Module] = (),
        int8_after: int | None = None,
        dynamic: bool = False,
    ) -> Callable[..., Any]:
        """`function` of the weights in `modules`: `Exported` or `replayed`, as the engine is."""
        if self.engine != "onnx":
            return self.replayed(function, layers, dynamic)
        from nav_wam_ros.policies.exported import Exported

        self.exported.append(Exported(name, function, modules, self.device, int8_after, dynamic))
        return self.exported[-1]

    def prepare(self, **modules: nn.Module) -> None:
        """From now on, each of `modules` is `prepared`, under the name of its keyword."""
        for name, module in modules.items():
            module.forward = self.prepared(name, module.forward, module)


def gpu_name() -> str | None:
    """The GPU that `auto` would choose, if there is one."""
    return str(torch.cuda.get_device_name()) if torch.cuda.is_available() else None
