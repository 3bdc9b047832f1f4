"""The result of one check."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """What was found about `name`. Every warning and failure has a `fix`."""

    name: str
    status: Literal["ok", "warning", "failed", "skipped"]
    detail: str
    fix: str = ""

    def __str__(self) -> str:
        line = (
            f"{self.status.upper() if self.fix else self.status:<8} {self.name:<12} {self.detail}"
        )
        return f"{line}\n{'':<21} Fix: {self.fix}" if self.fix else line


def rate(times: list[float]) -> float:
    """Messages a second, from the times at which they arrived."""
    return (len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 else 0.0
