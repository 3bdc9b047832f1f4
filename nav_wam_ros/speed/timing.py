"""What the timings share: a stopwatch, the rows, and the machine's limit."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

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


def row(name: str, seconds: Sequence[float], baseline: Sequence[float], **more: float) -> Row:
    """The median, mean and 99th percentile of `seconds`, beside the median of the `baseline`."""
    times = {
        "median_ms": np.median(seconds),
        "baseline_ms": np.median(baseline),
        "mean_ms": np.mean(seconds),
        "p99_ms": np.percentile(seconds, 99),
    }
    figures = {key: 1e3 * value for key, value in times.items()} | more
    return {"name": name} | {key: round(float(value), 2) for key, value in figures.items()}


def peak_rate(multiply: Callable[[], object], side: int) -> float:
    """Operations a second, at best, when `multiply` multiplies two square matrices of `side`."""
    watch = Stopwatch()
    for _ in range(8):
        with watch.lap(""):
            multiply()
    return 2 * side**3 / min(watch.seconds[""])
