"""A file's content as named columns, before any has a meaning."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from g21dash.checks import Array, at_most
from g21dash.spectrum import numerals
from g21dash.spectrum.limits import MAX_SPECTRA
from g21dash.spectrum.options import OFF

MAX_NAME = 100
MAX_SHOWN = 1000  # columns in a preview


@dataclass(eq=False)
class Column:
    """Cells of text or numbers, of shape (rows,), (spectra, rows), or (spectra, 1) for a time."""

    name: str
    cells: NDArray[Any]
    decimal_mark: str = "."

    @cached_property
    def _parsed(self) -> tuple[Array, NDArray[np.bool_]]:
        if self.decimal_mark == ".":
            with suppress(ValueError, OverflowError), np.errstate(all="ignore"):
                return self.cells.astype(float, copy=False), np.broadcast_to(False, self.cells.shape)
        import pandas as pd

        which, distinct = pd.factorize(self.cells.ravel(), use_na_sentinel=False)
        parsed = [numerals.parse(str(cell).strip(), self.decimal_mark) for cell in distinct]
        which = which.reshape(self.cells.shape)
        return np.array(parsed, float)[which], np.array([value is None for value in parsed])[which]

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

    def head(self) -> list[list[str]]:
        """The first five rows as text."""
        firsts = [np.resize(np.atleast_2d(column.cells)[0, :5], 5) for column in self.columns[:MAX_SHOWN]]
        return [[str(cells[row])[:MAX_NAME] for cells in firsts] for row in range(min(5, len(self.positions)))]


def named(labels: Sequence[str], arrays: Iterable[NDArray[Any]], mark: str = ".") -> list[Column]:
    """Columns with short, printable names that differ in more than letter case; "column 3" for one with no label."""
    at_most(len(labels), MAX_SPECTRA, "columns")
    columns, seen = [], {OFF: 1}
    for number, (label, cells) in enumerate(zip(labels, arrays, strict=True), 1):
        printable = "".join(c if c.isprintable() else " " for c in label[:MAX_NAME])
        name = base = " ".join(printable.split()) or f"column {number}"
        while name.lower() in seen:
            seen[base.lower()] += 1
            name = f"{base} #{seen[base.lower()]}"
        seen[name.lower()] = 1
        columns.append(Column(name, cells, mark))
    return columns


def is_sideways(block: NDArray[Any], channels: int | None = None, mark: str = ".") -> bool:
    """Whether channels run along the rows of a 2-D block.

    They run along the axis that has their number. Failing that, in a large block they run along the axis on which the
    values steadily rise or fall, and otherwise along the longer one.
    """
    rows, width = block.shape
    if channels in block.shape:
        return width == channels
    if min(rows, width) >= 16:
        edges = (Column("", edge, mark).values for edge in (block[0], block[:, 0]))
        across, down = (abs(np.sign(np.diff(v[np.isfinite(v)])).sum()) / len(v) for v in edges)
        if abs(across - down) > 0.3:
            return bool(across > down)
    return rows < width and (rows > 1 or width >= 16)


def listing(columns: Sequence[Column]) -> str:
    """The columns' names, for a message."""
    more = f" and {len(columns) - 20} more" if len(columns) > 20 else ""
    return ", ".join(repr(column.name) for column in columns[:20]) + more
