"""Where the networks run, and in what precision."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import torch
from torch import nn

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.policies.replay import Replay


@dataclass(frozen=True)
class Runtime:
    """A device, and the type of the frozen backbones. Trained heads are always float32.

    A `fast` runtime may change networks so that they can no longer be trained or saved.
    """

    device: torch.device
    dtype: torch.dtype
    fast: bool = False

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

    @property
    def replays(self) -> bool:
        """Whether `replayed` records CUDA graphs."""
        return self.fast and self.device.type == "cuda"

    def replayed(
        self, function: Callable[..., Any], layers: Sequence[nn.Module] = (), dynamic: bool = False
    ) -> Callable[..., Any]:
        """`function`, or its `Replay`. Compiling needs Triton, which a Jetson's torch lacks."""
        if not self.replays:
            return function
        return Replay(function, layers if find_spec("triton") else (), dynamic)

    def replay(self, *modules: nn.Module) -> None:
        """From now on, each of `modules` is `replayed`."""
        for module in modules if self.replays else ():
            module.forward = Replay(module.forward)


def gpu_name() -> str | None:
    """The GPU that `auto` would choose, if there is one."""
    return str(torch.cuda.get_device_name()) if torch.cuda.is_available() else None
