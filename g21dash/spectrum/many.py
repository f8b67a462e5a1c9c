"""Tell apart the spectra of a file that holds many: side by side, or one after another."""

import re
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from g21dash.checks import Array, at_most
from g21dash.spectrum import names
from g21dash.spectrum.limits import MAX_CHANNELS, MAX_SPECTRA
from g21dash.spectrum.table import Column

Rows = NDArray[np.intp]
_STAMP = re.compile(r"\d{4}([-/]\d\d[-/]\d\d|[:_]\d{3})([ T:_][\d:.+Z-]{1,30})?")  # year first, so it sorts as text


def folded(columns: list[Column], has_axis: bool, least: int) -> list[Column]:
    """The same, with columns whose names differ only in their numbers put together, if the temperatures are among them.

    Those whose names do not say what they hold must also be of like size, and at `least` so many.
    """
    families = defaultdict(list)
    for i, column in enumerate(columns):
        alone = column.cells.ndim > 1 or (i == 0 and not has_axis)
        families[i if alone else re.sub(r"^\w+: | #\d+$|[\d.]+", "", column.name.lower())].append(column)
    result = []
    for first, *others in families.values():
        family = [first, *others]
        if others and (names.role(first.name) or (len(family) >= least and _are_alike(family))):
            cells = np.stack([column.cells for column in family])
            family = [Column(f"{first.name} and {len(others):,} like it", cells, first.decimal_mark)]
        result += family
    is_sky = any(
        c.cells.ndim > 1 and names.role(c.name) in (None, "temperature") for c in result if not names.is_derived(c.name)
    )
    return result if is_sky else columns


def _are_alike(family: list[Column]) -> bool:
    sizes = np.array([np.abs(v[np.isfinite(v)]).mean() for c in family if np.isfinite(v := c.values).any()])
    sizes = sizes[sizes > 0]
    return bool(sizes.size and sizes.max() < 10 * sizes.min()) and not any(c.is_text.all() for c in family)


def repeats(column: Column) -> bool:
    """Whether a long column could hold the frequencies of one spectrum after another."""
    return 1 < len(set(column.cells.flat[: MAX_CHANNELS + 1])) <= MAX_CHANNELS


def clocks(columns: list[Column]) -> dict[str, Column]:
    """The columns that say when, by what they say: "lst" and "time"."""
    found: dict[str, Column] = {}
    for column in columns:
        if kind := names.clock(column.name) or (_STAMP.fullmatch(str(column.cells.flat[0]).strip()) and "time"):
            found.setdefault(kind, column)
    return found


def when(kind: str, column: Column, cell: Any, value: float) -> float | str | None:
    """A cell of a clock as it is recorded: a sidereal time in hours, or a number or stamp that sorts by time."""
    if kind == "time":
        return value if np.isfinite(value) else stamp[0] if (stamp := _STAMP.fullmatch(str(cell).strip())) else None
    if sexagesimal := re.fullmatch(r"(\d\d?):(\d\d)(?::(\d\d(?:\.\d*)?))?", str(cell).strip()):
        value = sum(float(part or 0) / 60**i for i, part in enumerate(sexagesimal.groups()))
    words = {word[:3] for word in names.words(column.name)}
    hours = value / 15 if "deg" in words or "°" in column.name else value * 12 / np.pi if "rad" in words else value
    return hours % 24 if -24 <= hours <= 48 else None


def stacked(freq: Array, times: list[Column]) -> list[Rows]:
    """The rows of each spectrum: those of one time, parted again wherever the frequencies start afresh."""
    groups = [np.arange(len(freq))]
    if keys := {column.name: column.cells for column in times if column.cells.ndim == 1}:
        import pandas as pd

        which = pd.DataFrame(keys).groupby(list(keys), sort=False, dropna=False).ngroup().to_numpy()
        if (sizes := np.bincount(which)).size <= len(freq) / 2:  # or else each channel has a time of its own
            at_most(sizes.size, MAX_SPECTRA, "spectra")
            groups = np.split(np.argsort(which, kind="stable"), np.cumsum(sizes)[:-1])
    return [part for group in groups for part in _restarts(freq, group)]


def _restarts(freq: Array, rows: Rows) -> list[Rows]:
    known = np.flatnonzero(np.isfinite(freq[rows]))
    values = freq[rows[known]]
    if not known.size or np.unique(values).size > 0.7 * known.size:  # a few repeated rows are a mistake
        return [rows]
    steps = np.diff(values)
    starts = known[1:][steps * np.sign(np.sign(steps).sum()) < 0]
    at_most(len(starts), MAX_SPECTRA, "spectra")
    return np.split(rows, starts) if len(starts) < known.size / 4 else [rows]
