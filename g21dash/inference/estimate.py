"""A measured value and its interval."""

from typing import NamedTuple


class Estimate(NamedTuple):
    """A best value, with `low` and `high` bounding 68%."""

    value: float
    low: float
    high: float
