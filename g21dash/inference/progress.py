"""How a long job says where it stands."""

from collections.abc import Sequence
from typing import Protocol


class Report(Protocol):
    def __call__(self, stage: str, done: int, total: int, losses: Sequence[float] = ()) -> None:
        """`done` of a stage's `total` steps are over. An epoch also gives its training and validation `losses`."""


def silent(stage: str, done: int, total: int, losses: Sequence[float] = ()) -> None:
    """The report of a job that nobody watches."""
