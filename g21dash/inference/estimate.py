"""A measured value and its interval."""

import math
from typing import NamedTuple

import numpy as np

from g21dash.checks import Array


class Estimate(NamedTuple):
    """A best value, with `low` and `high` bounding 68%."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: Array) -> "Estimate":
        """The median and the central interval."""
        return cls(*np.quantile(draws, [0.5, 0.16, 0.84]).tolist())

    @classmethod
    def of_depth(cls, signals_k: Array) -> "Estimate":
        """Of the deepest absorption in each of the signals (N, F)."""
        return cls.of(np.maximum(-signals_k.min(axis=1), 0))

    def rounded(self, value: float) -> str:
        """`value` to the second digit of this interval's width."""
        width = self.high - self.low
        if not 1e-11 < width < math.inf or abs(value) > 1e9:
            return f"{value:.5g}"
        return f"{value:.{max(0, 1 - math.floor(math.log10(width)))}f}"

    def __str__(self) -> str:
        interval = f" ({self.rounded(self.low)} to {self.rounded(self.high)})"
        return self.rounded(self.value) + interval * (self.high > self.low)
