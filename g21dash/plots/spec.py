"""A plot as data, which can be drawn on the page, printed, or saved as a table."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np

from g21dash.checks import Array
from g21dash.parameters import Range
from g21dash.physics import cosmology

FREQUENCY = "Frequency (MHz)"
_REDSHIFTS = (10, 20, 6, 30, 15, 8, 50, 12, 25, 40, 7, 9, 17, 13, 14, 11, 18, 16, 22, 35)  # in order of preference
_FINER_REDSHIFTS = (np.arange(5, 61), np.arange(10, 121) / 2, np.arange(50, 601) / 10)  # for a narrow band or a zoom
_STYLE = attrgetter("label", "colour", "kind", "dash", "width", "alpha", "listed", "right", "align")
_WORDS = attrgetter("key", "title", "symbol", "x_label", "y_label", "right_label")
_AXES = attrgetter("log_x", "log_y", "x_ticks", "y_ticks", "redshift_axis", "is_map")
NOT_VALID = "Model not valid: rays reflect"


@dataclass(frozen=True)
class Shades:
    """An image's colour bar: its label with the unit, a name in `palette.SHADES`, and the values at its ends."""

    label: str
    palette: str
    limits: Range
    log: bool = False


@dataclass(frozen=True, eq=False)
class Series:
    """One mark of a plot.

    Attributes
    ----------
    kind : "line" (`y` may hold several curves as rows), "points", "band" (from `y` up to `extra`), "bars" (of length
        `x`), "cells" (coloured by `extra`, from -1 to 1), "text" (the strings `extra`) or "image" (see `image`).
    x : None for the plot's own x values.
    listed : whether the legend shows it.
    right : whether it belongs to the right-hand axis, which runs from 0 to 1.
    ceiling : a curve is drawn without its points above this. Its table keeps them.
    align : of text: "left" or "center".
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
    ceiling: float = np.inf
    align: str = "left"
    shades: Shades | None = None

    @property
    def style(self) -> tuple[Any, ...]:
        """All that is not data."""
        return *_STYLE(self), self.x is None

    @property
    def edges(self) -> tuple[Range, Range]:
        """An image's outer edges along x and along y."""
        (left, right), (bottom, top) = (
            (float(1.5 * centres[0] - centres[1] / 2), float(1.5 * centres[-1] - centres[-2] / 2))
            for centres in (self.x, self.y)
        )
        return (left, right), (bottom, top)


def image(x: Array, y: Array, values: Array, shades: Shades) -> Series:
    """A picture with a colour bar. A plot has at most one, as its first series.

    Parameters
    ----------
    x, y : ndarray, shapes (X,) and (Y,)
        The centres of its columns and rows: two or more each, ascending and evenly spaced.
    values : ndarray, shape (Y, X)
        NaN leaves a cell empty.
    shades : Shades
    """
    is_even = all(len(axis) > 1 and np.ptp(np.diff(axis)) < 1e-3 * (axis[1] - axis[0]) for axis in (x, y))
    if not is_even or values.shape != (len(y), len(x)):
        raise ValueError("An image needs evenly spaced, ascending rows and columns, and a value for each pair")
    return Series(shades.label, "ink", y, x, values, "image", listed=False, shades=shades)


@dataclass(frozen=True, eq=False)
class Plot:
    """One figure. `key` names its explanation and its exported files; `note` is a line of text under the title.

    A plot that `is_map` has one scale for x and y, no visible axes and no zoom. On the page, the HTML `symbol` stands
    before the title.
    """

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
    right_limits: Range = (0.0, 1.02)
    invalid_below: float = 0.0
    is_map: bool = False
    symbol: str = ""

    @property
    def shades(self) -> Shades | None:
        """The colour bar, if it has an image."""
        return next((series.shades for series in self.series if series.shades), None)

    @property
    def frame(self) -> tuple[Any, ...]:
        """All but the data, the limits and the note. While it stays the same, a live plot is updated in place."""
        bar = self.shades and (self.shades.label, self.shades.palette, self.shades.log)
        return _WORDS(self), _AXES(self), bar, [series.style for series in self.series]

    @property
    def is_shaded(self) -> bool:
        return self.invalid_below > 0 and self.invalid_below > self.x_extent()[0]

    @property
    def typeset_note(self) -> str:
        """The note with true minus signs."""
        return re.sub(r"(?<!\w)-(?=\d)", "−", self.note)

    def redshift_ticks(self) -> dict[float, str]:
        """{frequency: label} for round redshifts in the band, far enough apart to be read."""
        return dict(_redshift_ticks(*self.x_extent()))

    def x_of(self, series: Series) -> Array:
        return np.asarray(self.x if series.x is None else series.x, float)

    def path(self, series: Series) -> tuple[Array, Array]:
        """A series' x and y, with several curves joined into one by gaps."""
        x, y = self.x_of(series), np.asarray(series.y, float)
        if x.shape == y.shape and y.ndim == 1 and series.ceiling == np.inf:
            return x, y
        x, y = np.broadcast_arrays(x, y)
        if y.ndim == 1:
            drawn = ~(y > series.ceiling)
            return x[drawn], y[drawn]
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


@lru_cache(64)
def _redshift_ticks(low: float, high: float) -> dict[float, str]:
    ticks: dict[float, str] = {}
    for redshifts in (np.array(_REDSHIFTS), *_FINER_REDSHIFTS):
        for z, freq in zip(redshifts.tolist(), cosmology.frequency(redshifts).tolist(), strict=True):
            if low <= freq <= high and all(abs(freq - other) > 0.1 * (high - low) for other in ticks):
                ticks[freq] = f"{z:g}"
        if len(ticks) > 2:
            break
    return ticks


def extent(arrays: Iterable[Any], log: bool) -> Range:
    """The range of the drawable values, with a margin, and never of zero size."""
    values = np.concatenate([np.ravel(array) for array in arrays] or [np.zeros(0)]).astype(float)
    values = np.log10(values[values > 0]) if log else values
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if values.size else (0.0, 0.0)
    margin = 0.07 * (high - low) if high - low > 1e-12 * max(1, abs(high)) else 0.1 * abs(high) or 1.0
    return (float(10 ** (low - margin)), float(10 ** (high + margin))) if log else (low - margin, high + margin)


def temperature_text(kelvin: float) -> str:
    return f"{1e3 * kelvin:.3g} mK" if abs(kelvin) < 0.9995 else f"{float(f'{kelvin:.3g}'):,g} K"


def vertical(label: str, colour: str, x: float, top: float, dash: str = "dashed") -> Series:
    """A vertical line from zero, such as a mean on a histogram."""
    return Series(label, colour, [0, top], [x, x], dash=dash)
