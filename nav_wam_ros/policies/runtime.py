"""Where the networks run, and in what precision."""

import re
from dataclasses import dataclass

import torch

from nav_wam_ros.core.errors import NavWamError


@dataclass(frozen=True)
class Runtime:
    """A device, and the type of the frozen backbones. Trained parts are always float32."""

    device: torch.device
    dtype: torch.dtype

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


def gpu_name() -> str | None:
    """The GPU that `auto` would choose, if there is one."""
    return str(torch.cuda.get_device_name()) if torch.cuda.is_available() else None
