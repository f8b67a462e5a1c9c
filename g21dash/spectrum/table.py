"""A file's content as named columns, before any has a meaning."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from g21dash.checks import Array
from g21dash.spectrum import numerals
from g21dash.spectrum.options import OFF

MAX_NAME = 100


@dataclass(eq=False)
class Column:
    """Cells of text or numbers, converted when first needed."""

    name: str
    cells: Sequence[str] | NDArray[Any]
    decimal_mark: str = "."

    @cached_property
    def _parsed(self) -> tuple[Array, NDArray[np.bool_]]:
        if self.decimal_mark == ".":
            with suppress(ValueError), np.errstate(all="ignore"):
                return np.array(self.cells, dtype=float), np.zeros(len(self.cells), bool)
        parsed = [numerals.parse(str(cell), self.decimal_mark) for cell in self.cells]
        return np.array(parsed, dtype=float), np.array([value is None for value in parsed])

    @property
    def values(self) -> Array:
        """The numbers, with NaN for missing values and text."""
        return self._parsed[0]

    @property
    def is_text(self) -> NDArray[np.bool_]:
        """Which cells are neither a number nor a missing value."""
        return self._parsed[1]

    @property
    def has_numbers(self) -> bool:
        """Whether any cell is a number."""
        return not np.isnan(self.values).all()


@dataclass
class Table:
    """Columns of equal length. Row `i` is at `place` number `positions[i]` of the file, such as line 12."""

    columns: list[Column]
    place: str
    positions: Sequence[int]
    notes: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)

    def where(self, row: int) -> str:
        """Where the file holds `row`."""
        return f"{self.place} {self.positions[row]}"

    def head(self) -> list[list[str]]:
        """The first five rows as text."""
        return [[str(c.cells[row])[:MAX_NAME] for c in self.columns] for row in range(min(5, len(self.positions)))]


def unique_names(labels: Iterable[str]) -> list[str]:
    """Short, printable names that differ in more than letter case; "column 3" for one without a label."""
    names, seen = [], {OFF: 1}
    for number, label in enumerate(labels, 1):
        printable = "".join(c if c.isprintable() else " " for c in label[:MAX_NAME])
        name = base = " ".join(printable.split()) or f"column {number}"
        while name.lower() in seen:
            seen[base.lower()] += 1
            name = f"{base} #{seen[base.lower()]}"
        seen[name.lower()] = 1
        names.append(name)
    return names


def listing(columns: Sequence[Column]) -> str:
    """The columns' names, for a message."""
    more = f" and {len(columns) - 20} more" if len(columns) > 20 else ""
    return ", ".join(repr(column.name) for column in columns[:20]) + more
