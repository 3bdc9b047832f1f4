"""What the timings share: a stopwatch, the rows, and the machine's limit."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from nav_wam_ros.core.geometry import Array

Row = dict[str, object]


class Stopwatch:
    """Keeps the `seconds` of each lap, by name."""

    def __init__(self) -> None:
        self.seconds: defaultdict[str, list[float]] = defaultdict(list)

    @contextmanager
    def lap(self, name: str) -> Iterator[None]:
        """Time the block."""
        began = time.perf_counter()
        yield
        self.seconds[name].append(time.perf_counter() - began)


def row(name: str, seconds: Sequence[float], baseline: Sequence[float], /, **more: float) -> Row:
    """The median, mean and 99th percentile of `seconds`, beside the median of the `baseline`."""
    times = {
        "median_ms": np.median(seconds),
        "baseline_ms": np.median(baseline),
        "mean_ms": np.mean(seconds),
        "p99_ms": np.percentile(seconds, 99),
    }
    figures = {key: 1e3 * value for key, value in times.items()} | more
    return {"name": name} | {key: round(float(value), 3) for key, value in figures.items()}


def gaps(differences: Sequence[Array]) -> dict[str, float]:
    """Of the `differences` (K, 3) between two runtimes' plans: the means, and the median plan's."""
    x, y, yaw = np.transpose(differences)
    each = {"cm": 100 * np.hypot(x, y).mean(0), "deg": np.degrees(np.abs(yaw)).mean(0)}
    means = {f"gap_{unit}": values.mean() for unit, values in each.items()}
    return means | {f"usual_gap_{unit}": np.median(values) for unit, values in each.items()}


def megabytes(process: object = "self", peak: bool = False) -> float:
    """The resident memory of the `process` with that number."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.split("VmHWM:" if peak else "VmRSS:")[1].split()[0]) / 1024


def peak_rate(multiply: Callable[[], object], side: int) -> float:
    """Operations a second, at best, when `multiply` multiplies two square matrices of `side`."""
    watch = Stopwatch()
    for _ in range(8):
        with watch.lap(""):
            multiply()
    return 2 * side**3 / min(watch.seconds[""])
