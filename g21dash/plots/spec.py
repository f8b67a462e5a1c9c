"""A plot as data, the palette, and the plot's CSV form."""

import csv
import io
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from g21dash.checks import Array
from g21dash.parameters import Range
from g21dash.physics import cosmology

CSV_VERSION = 1
FREQUENCY = "Frequency (MHz)"
_REDSHIFTS = (10, 20, 6, 30, 15, 8, 50, 12, 25, 40, 7, 9, 17, 13, 14, 11, 18, 16, 22, 35)  # in order of preference

# Okabe and Ito's colour-blind-safe set, as (light theme, dark theme).
_BLUE, _ORANGE, _GREEN = ("#0072b2", "#5aaef0"), ("#d98e00", "#f0ab2e"), ("#009e73", "#2fc79b")
_PINK, _SKY, _RED = ("#b8629a", "#e08fc0"), ("#4aa8dd", "#a5dcf7"), ("#d55e00", "#f57f3a")
_OLIVE, _INK, _GREY = ("#9c9100", "#f0e442"), ("#1d2733", "#e8edf3"), ("#8a94a0", "#8592a1")
PALETTE = {
    "signal": _BLUE,
    "sky": _ORANGE,
    "antenna": _INK,
    "refraction": _SKY,
    "absorption": _RED,
    "emission": _OLIVE,
    "excess": _PINK,
    "gas": _GREEN,
    "ink": _INK,
    "grey": _GREY,
    "Network": _GREEN,
    "Least squares": _ORANGE,
    "MCMC": _PINK,
    **{f"cycle{i}": pair for i, pair in enumerate((_RED, _GREEN, _PINK, _ORANGE, _SKY, _OLIVE, _BLUE))},
}
RAMP = ("#5b3a9e", "#4660b0", "#2f83b0", "#22a39c", "#4cb96b", "#9cc53b", "#e0b420")  # ordered, seen on both themes
DIVERGING = ("#2166ac", "#4393c3", "#92c5de", "#d1e5f0", "#f7f7f7", "#fddbc7", "#f4a582", "#d6604d", "#b2182b")


def cycle(index: int) -> str:
    return f"cycle{index % 7}"


def colour(name: str, dark: bool = False) -> str:
    """A palette entry for a theme. A literal colour passes through."""
    return PALETTE[name][dark] if name in PALETTE else name


@dataclass(frozen=True, eq=False)
class Series:
    """One mark of a plot.

    Attributes
    ----------
    kind : "line" (`y` may hold several curves as rows), "points", "band" (from `y` up to `extra`), "bars" (of length
        `x`), "cells" (coloured by `extra`, from -1 to 1) or "text" (the strings `extra`).
    x : None for the plot's own x values.
    listed : whether the legend shows it.
    right : whether it belongs to the right-hand axis, which runs from 0 to 1.
    """

    label: str
    colour: str
    y: Any
    x: Any = None
    extra: Any = None
    kind: str = "line"
    dash: str = "solid"
    width: float = 2.0
    alpha: float = 1.0
    listed: bool = True
    right: bool = False

    @property
    def style(self) -> tuple[Any, ...]:
        """All that is not data. While it stays the same, a live plot is updated in place."""
        return self.label, self.colour, self.kind, self.dash, self.width, self.alpha, self.right, self.x is None


@dataclass(frozen=True, eq=False)
class Plot:
    """One figure. `key` names its explanation and its exported files; `note` is a line of text under the title."""

    key: str
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    x: Any = None
    note: str = ""
    log_x: bool = False
    log_y: bool = False
    x_limits: Range | None = None
    y_limits: Range | None = None
    x_ticks: dict[float, str] = field(default_factory=dict)
    y_ticks: dict[float, str] = field(default_factory=dict)
    redshift_axis: bool = False
    right_label: str = ""
    invalid_below: float = 0.0

    @property
    def is_shaded(self) -> bool:
        return self.invalid_below > self.x_extent()[0] > 0

    def redshift_ticks(self) -> dict[float, str]:
        """{frequency: label} for round redshifts in the band, far enough apart to be read."""
        low, high = self.x_extent()
        ticks: dict[float, str] = {}
        for z in _REDSHIFTS:
            freq = float(cosmology.frequency(z))
            if low <= freq <= high and all(abs(freq - other) > 0.1 * (high - low) for other in ticks):
                ticks[freq] = str(z)
        return ticks

    def x_of(self, series: Series) -> Array:
        return np.asarray(self.x if series.x is None else series.x, float)

    def path(self, series: Series) -> tuple[Array, Array]:
        """A series' x and y, with several curves joined into one by gaps."""
        x, y = np.broadcast_arrays(self.x_of(series), np.asarray(series.y, float))
        if y.ndim == 1:
            return x, y
        gap = np.full((len(y), 1), np.nan)
        return np.hstack([x, gap]).ravel(), np.hstack([y, gap]).ravel()

    def x_extent(self) -> Range:
        if self.x_limits or self.x is not None:
            return self.x_limits or (float(self.x[0]), float(self.x[-1]))
        return extent((self.x_of(s) for s in self.series), self.log_x)

    def y_extent(self) -> Range:
        left = [s for s in self.series if not s.right]
        arrays = [s.y for s in left] + [s.extra for s in left if s.kind == "band"]
        return self.y_limits or extent(arrays, self.log_y)

    def to_csv(self) -> bytes:
        """Every series in columns, at full precision. An x column is repeated only where it changes."""
        columns: list[tuple[str, Any]] = []
        last_x = None
        for series in self.series:
            x, y = self.x_of(series), np.asarray(series.y, float)
            if x.ndim > 1:
                x, y = self.path(series)
            if last_x is None or not np.array_equal(x, last_x):
                columns.append((self.x_label, x.tolist()))
            last_x = x
            name = f"{series.label}: {self.right_label if series.right else self.y_label}"
            if series.kind in ("bars", "cells"):
                columns.append((name, [self.y_ticks[row] for row in y.tolist()]))
            elif y.ndim > 1:
                columns += [(f"{name}, curve {i}", curve) for i, curve in enumerate(y.tolist(), 1)]
            else:
                columns.append((name + ", low" * (series.kind == "band"), y.tolist()))
            if series.extra is not None:
                title = f"{name}, high" if series.kind == "band" else series.label
                columns.append((title, np.asarray(series.extra).tolist()))
        rows = itertools.zip_longest(*(values for _, values in columns), fillvalue="")
        comments = f"# g21dash_plot: {CSV_VERSION}\n# {self.title}. {self.note}\n"
        return comments.encode() + csv_bytes([[name for name, _ in columns], *rows])


def extent(arrays: Iterable[Any], log: bool) -> Range:
    """The range of the drawable values, with a margin, and never of zero size."""
    values = np.concatenate([np.ravel(array) for array in arrays] or [np.zeros(0)]).astype(float)
    values = np.log10(values[values > 0]) if log else values
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if values.size else (0.0, 0.0)
    margin = 0.07 * (high - low) if high - low > 1e-12 * max(1, abs(high)) else 0.1 * abs(high) or 1.0
    return (float(10 ** (low - margin)), float(10 ** (high + margin))) if log else (low - margin, high + margin)


def csv_bytes(rows: Iterable[Sequence[Any]]) -> bytes:
    """Rows as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe; gaps are left empty."""

    def cell(value: Any) -> Any:
        if isinstance(value, str):
            return "'" + value if value.lstrip().startswith(("=", "+", "-", "@")) else value
        return "" if value is None or value != value else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerows(map(cell, row) for row in rows)
    return text.getvalue().encode()


def vertical(label: str, colour: str, x: float, top: float, dash: str = "dashed") -> Series:
    """A vertical line from zero, such as a mean on a histogram."""
    return Series(label, colour, [0, top], [x, x], dash=dash)
