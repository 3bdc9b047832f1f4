"""Rates with their 95% intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

_Z = NormalDist().inv_cdf(0.975)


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
        picks = np.random.default_rng(0).integers(len(counts), size=(2000, len(counts)))
        ratios = np.take(counts, picks).sum(axis=1) / np.take(totals, picks).sum(axis=1)
        low, high = np.quantile(ratios, (0.025, 0.975)).tolist()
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
