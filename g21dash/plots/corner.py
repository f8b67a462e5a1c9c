"""A corner plot: each parameter's posterior and each pair's, on axes in physical units."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter

from g21dash.analysis.result import Recovery
from g21dash.checks import Array
from g21dash.parameters import Parameter, Range
from g21dash.plots import tables
from g21dash.plots.recover import caveat
from g21dash.plots.spec import Series
from g21dash.spreadsheet import csv_bytes

DENSITY = "density over its peak"
_BINS, _SMOOTHING = 36, 1.1
_MARGIN = 0.07  # of an axis, in which a tick's label would meet the next cell's


@dataclass(frozen=True)
class Axis:
    """A parameter's axis, or with no `name` a density's. `limits` are in its unit, even if it is logarithmic."""

    name: str
    unit: str
    limits: Range
    log: bool = False

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    def share(self, values: Array | float) -> Array:
        """How far along the axis values lie, from 0 to 1."""
        low, high = np.log(self.limits) if self.log else self.limits
        return np.asarray(((np.log(values) if self.log else values) - low) / (high - low))

    @property
    def ticks(self) -> dict[float, str]:
        """{value: label} for two or three round values, far enough apart to be read in a small cell."""
        for values, digits in self._round_values():
            values = values[values > 0] if self.log else values
            values = values[np.abs(self.share(values) - 0.5) < 0.5 - _MARGIN]
            if len(values) >= 2:
                values = values[:: -(-len(values) // 3)]
                return {
                    v: (f"{v:g}" if digits is None else f"{v:.{digits}f}").replace("-", "−") for v in values.tolist()
                }
        return {}

    def _round_values(self) -> Iterator[tuple[Array, int | None]]:
        """Ever finer series of round numbers, with the decimals that they need."""
        low, high = self.limits
        if self.log and high > 5 * low:
            decades: Array = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high)).astype(float)
            yield decades, None
            yield np.outer(decades, [1, 3]).ravel(), None
        top = int(np.floor(np.log10(high - low)))
        for power, size in itertools.product((top, top - 1), (5, 2, 1)):
            step = size * 10.0**power
            yield step * np.arange(np.ceil(low / step), high / step) + 0.0, max(0, -power)


_HEIGHT = Axis("", "", (0.0, 1.12))


@dataclass(frozen=True, eq=False)
class Cell:
    """One small plot. Its series are lines, with gaps between their pieces, or points."""

    x: Axis
    y: Axis
    series: list[Series]


@dataclass(frozen=True, eq=False)
class Corner:
    """`cells` are by (row, column), for the diagonal and below it."""

    title: str
    note: str
    axes: list[Axis]
    cells: Mapping[tuple[int, int], Cell]

    @property
    def legend(self) -> list[Series]:
        """One series for each label."""
        found: dict[str, Series] = {}
        for cell in self.cells.values():
            for series in cell.series:
                found.setdefault(series.label, series)
        return list(found.values())

    def to_csv(self) -> bytes:
        """Every point of every line, in physical units. An empty x and y part the pieces of a contour."""
        rows = [
            [series.label, cell.x.label, cell.y.label or DENSITY, *(("", "") if np.isnan(x) else (x, y))]
            for cell in self.cells.values()
            for series in cell.series
            for x, y in np.c_[series.x, series.y].tolist()
        ]
        comments = f"# g21dash_plot: {tables.VERSION}\n# {self.title}. {self.note}\n"
        return comments.encode() + csv_bytes([["series", "x axis", "y axis", "x", "y"], *rows])


def _contours(x: Array, y: Array) -> Array:
    """The lines (N, 2), in a unit square, that enclose 68% and 95% of the points, with NaN after each."""
    from contourpy import contour_generator

    density = gaussian_filter(np.histogram2d(y, x, _BINS, [[0, 1], [0, 1]])[0], _SMOOTHING)
    ordered = np.sort(density, axis=None)[::-1]
    centres = (np.arange(_BINS) + 0.5) / _BINS
    generator = contour_generator(centres, centres, density, line_type="Separate")
    levels = ordered[np.searchsorted(np.cumsum(ordered), np.array([0.68, 0.95]) * ordered.sum())]
    lines = [np.asarray(line) for level in levels if level > 0 for line in generator.lines(level)]
    return np.vstack([np.zeros((0, 2)), *(np.vstack([line, [np.nan, np.nan]]) for line in lines)])


def corner(recovery: Recovery, parameters: Sequence[Parameter]) -> Corner:
    """The posteriors of every method that may be quoted, and the truth if it is known.

    Parameters
    ----------
    recovery : Recovery
        Its quoted answer must be usable.
    parameters : sequence of Parameter
        Some of its model's free ones.

    Returns
    -------
    Corner
    """
    columns, truth = recovery.model.columns(parameters), recovery.truth
    draws = {method: answer.draws[:, columns] for method, answer in recovery.answers.items() if answer.usable}
    low, high = np.quantile(draws[recovery.method], [0.002, 0.998], axis=0)
    margin = np.maximum(0.2 * (high - low), 1e-12)
    low, high = np.maximum(low - margin, 0), np.minimum(high + margin, 1)

    def value(i: int, share: Array | float) -> Array:
        return parameters[i].from_cube(low[i] + share * (high[i] - low[i]))

    axes = [Axis(p.name, p.unit, (float(value(i, 0)), float(value(i, 1))), p.log) for i, p in enumerate(parameters)]
    shares = {method: (points - low) / (high - low) for method, points in draws.items()}
    true = {i: truth[a.name] for i, a in enumerate(axes) if a.limits[0] <= truth.get(a.name, np.nan) <= a.limits[1]}

    def single(i: int) -> Cell:
        series = []
        for method, points in shares.items():
            heights = gaussian_filter(np.histogram(points[:, i], _BINS, (0, 1))[0].astype(float), _SMOOTHING)
            centres = value(i, (np.arange(_BINS) + 0.5) / _BINS)
            series.append(Series(method, method, heights / max(heights.max(), 1), centres, width=1.4))
        if i in true:
            series.append(Series("Truth", "ink", np.array([0, 1.0]), np.full(2, true[i]), dash="dashed", width=1))
        return Cell(axes[i], _HEIGHT, series)

    def pair(row: int, column: int) -> Cell:
        series = []
        for method, points in shares.items():
            x, y = _contours(points[:, column], points[:, row]).T
            series.append(Series(method, method, value(row, y), value(column, x), width=1.4))
        if row in true and column in true:
            series.append(Series("Truth", "ink", np.array([true[row]]), np.array([true[column]]), kind="points"))
        return Cell(axes[column], axes[row], series)

    cells = {(r, c): single(r) if r == c else pair(r, c) for r in range(len(axes)) for c in range(r + 1)}
    return Corner("Corner plot", caveat(recovery) or "Contours hold 68% and 95%", axes, cells)
