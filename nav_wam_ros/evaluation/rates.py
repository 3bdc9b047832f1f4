"""Rates and means with their 95% intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

_Z = NormalDist().inv_cdf(0.975)


def _bootstrap(sums: Sequence[float], totals: Sequence[int]) -> tuple[float, float]:
    """The interval of sum(`sums`) / sum(`totals`), from resampling their pairs."""
    picks = np.random.default_rng(0).integers(len(sums), size=(2000, len(sums)))
    ratios = np.take(sums, picks).sum(axis=1) / np.take(totals, picks).sum(axis=1)
    low, high = np.quantile(ratios, (0.025, 0.975)).tolist()
    return low, high


@dataclass(frozen=True)
class Rate:
    """`count` out of `total`. With a total of zero there is no `interval`."""

    count: int
    total: int
    interval: tuple[float, float] | None

    @classmethod
    def of_trials(cls, outcomes: Sequence[bool]) -> "Rate":
        """The share of independent `outcomes` that are true, with Wilson's interval."""
        count, total = sum(outcomes), len(outcomes)
        if not total:
            return cls(0, 0, None)
        centre = count + _Z**2 / 2
        reach = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)
        low = (centre - reach) / (total + _Z**2) if count else 0.0
        high = (centre + reach) / (total + _Z**2) if count < total else 1.0
        return cls(count, total, (low, high))

    @classmethod
    def of_ticks(cls, counts: Sequence[int], totals: Sequence[int]) -> "Rate":
        """Ticks pooled over episodes. Those of one episode are alike, so episodes are resampled."""
        low, high = _bootstrap(counts, totals)
        return cls(sum(counts), sum(totals), (low, high) if len(counts) > 1 else (0.0, 1.0))

    @property
    def value(self) -> float | None:
        """The rate as a fraction."""
        return self.count / self.total if self.total else None

    def fields(self, name: str) -> dict[str, object]:
        """The entries of a JSON report."""
        return {name: self.value, f"{name}_interval": self.interval}

    def __str__(self) -> str:
        if self.interval is None:
            return "no cases"
        low, high = self.interval
        return f"{self.value:6.1%}  ({self.count}/{self.total}; 95%: {low:.1%} to {high:.1%})"


@dataclass(frozen=True)
class Mean:
    """The mean `value` of `total` cases. It takes two of them to give an `interval`."""

    value: float | None
    total: int
    interval: tuple[float, float] | None

    @classmethod
    def of(cls, values: Sequence[float]) -> "Mean":
        """The mean of independent `values`, with a bootstrap interval."""
        total = len(values)
        interval = _bootstrap(values, [1] * total) if total > 1 else None
        return cls(sum(values) / total if total else None, total, interval)

    def fields(self, name: str) -> dict[str, object]:
        """The entries of a JSON report."""
        return {name: self.value, f"{name}_interval": self.interval}

    def __str__(self) -> str:
        if self.value is None:
            return "no cases"
        spread = "; 95%: {:.2f} to {:.2f}".format(*self.interval) if self.interval else ""
        return f"{self.value:6.2f}  (mean of {self.total}{spread})"
