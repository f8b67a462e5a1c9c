"""Fit the spectra of a season one by one or in parts, and test whether they hold the same signal."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from joblib import delayed
from numpy.typing import NDArray

from g21dash import checks
from g21dash.analysis import verdict
from g21dash.analysis.fit import DEFAULT_SIGNAL, begin, fit
from g21dash.analysis.season import Season
from g21dash.analysis.sidereal import sidereal_bins
from g21dash.analysis.stacking import compare_parts
from g21dash.analysis.verdict import FALSE_ALARM
from g21dash.checks import Array
from g21dash.display import Displayed, Summary
from g21dash.inference.estimate import Estimate
from g21dash.inference.progress import Report, silent
from g21dash.parallel import in_rounds, one_thread
from g21dash.physics.parts import declared
from g21dash.release import RELEASE
from g21dash.spectrum import Spectrum
from g21dash.spreadsheet import csv_bytes

VERSION = 1
SPLITS = ("odd-even", "halves", "time")
EACH = "each"
Groups = dict[str, NDArray[np.intp]]  # each part's label, and the places of its spectra


@dataclass(frozen=True)
class Part:
    """The fit to one spectrum, or to the average of several.

    `parameters` are the signal's, from this part's own fit. `depth_k` is the depth with the shape held at that of the
    whole season's signal, so that parts can be compared. A part is not `trusted` if the parts disagree.
    """

    label: str
    spectra: int
    trusted: bool
    reason: str
    rms_mk: float | None = None
    parameters: dict[str, Estimate] = field(default_factory=dict)
    depth_k: Estimate | None = None
    time: float | str | None = None
    lst: float | None = None


@dataclass(frozen=True, eq=False)
class Agreement(Displayed):
    """Each part's fit, and the chance `p_value` that one signal would differ so much between them, if it was tested.

    `depth_k` is that of the signal in the average of all the spectra, if it has one.
    """

    parts: list[Part]
    p_value: float | None
    finding: str
    depth_k: float | None = None

    @property
    def agrees(self) -> bool | None:
        """None if there is no signal to compare."""
        return None if self.p_value is None else self.p_value >= FALSE_ALARM

    def to_dict(self) -> dict[str, Any]:
        rows = [
            vars(part)
            | {"parameters": {name: found._asdict() for name, found in part.parameters.items()}}
            | {"depth_k": part.depth_k and part.depth_k._asdict()}
            for part in self.parts
        ]
        plain = {name: getattr(self, name) for name in ("agrees", "p_value", "finding", "depth_k")}
        return {"version": VERSION, "release": RELEASE, **plain, "parts": rows}

    @property
    def _names(self) -> list[str]:
        return list(dict.fromkeys(name for part in self.parts for name in part.parameters))

    def to_csv(self) -> bytes:
        """One row for each part, under a comment with the finding."""
        plain = ["label", "spectra", "time", "lst", "trusted", "rms_mk"]
        header = [
            *plain,
            *(name + end for name in ("depth_k", *self._names) for end in ("", "_low", "_high")),
            "reason",
        ]
        rows = []
        for part in self.parts:
            found = [value for e in (part.depth_k, *map(part.parameters.get, self._names)) for value in e or [None] * 3]
            rows.append([*(getattr(part, name) for name in plain), *found, part.reason])
        head = f"# g21dash_parts: {VERSION}, g21dash_release: {RELEASE}\n# {self.finding}\n"
        return head.encode() + csv_bytes([header, *rows])

    def summary(self) -> Summary:
        rows = [
            [
                part.label,
                f"{part.spectra:,}",
                str(part.depth_k or ""),
                *(str(part.parameters.get(name, "")) for name in self._names),
                "" if part.rms_mk is None else f"{part.rms_mk:.1f}",
                "yes" if part.trusted else "no",
            ]
            for part in self.parts
        ]
        known = declared()
        labels = [known[name].label if name in known else name for name in self._names]
        header = ["Part", "Spectra", "Depth at the common shape (K)", *labels, "RMS (mK)", "Trusted"]
        return Summary(self.finding, header, rows)


@one_thread()
def fit_each(season: Season, signal: Any = DEFAULT_SIGNAL, *, report: Report = silent, **options: Any) -> Agreement:
    """Fit every spectrum as `fit` does, under the current `joblib.parallel_config`, and test whether they agree.

    Parameters
    ----------
    season : Season
        Its smooth model is the foreground.
    signal, **options : as for `fit`, which takes `sinusoid` and `priors`
    report : callable

    Returns
    -------
    Agreement
    """
    return _fit_parts(season, groups_of(season, EACH), signal, options, report)


@one_thread()
def split(
    season: Season,
    by: str = SPLITS[0],
    signal: Any = DEFAULT_SIGNAL,
    *,
    parts: int = 2,
    report: Report = silent,
    **options: Any,
) -> Agreement:
    """Average and fit parts of a season, and test whether they agree. The other arguments are those of `fit_each`.

    Parameters
    ----------
    by : {"odd-even", "halves", "time"}
        The first two follow the spectra's order. "time" takes sidereal times if there are any, and else dates.
    parts : int
        How many, for "time".
    """
    parts = checks.whole("parts", parts, 2, 100)
    if checks.choice("split", by, SPLITS) != "time" and parts != 2:
        raise ValueError(f"parts = {parts} is not allowed with {by}: only a split by time has more than two")
    return _fit_parts(season, groups_of(season, by, parts), signal, options, report)


def groups_of(season: Season, by: str, parts: int = 2) -> Groups:
    """The parts of a season, `by` one of `SPLITS` or `EACH`. `parts` is how many, for a split by time."""
    if len(places := np.arange(len(season.spectra))) < 2:
        raise ValueError("One spectrum cannot be compared: give at least two")
    if by == EACH:
        return dict(zip(map(str, season.numbers), places[:, None], strict=True))
    if by == "odd-even":
        return {"odd": places[::2], "even": places[1::2]}
    if by == "halves":
        return dict(zip(("first half", "second half"), np.array_split(places, 2), strict=True))
    if (lst := season.lst_h) is not None and np.ptp(lst):
        return {f"LST {lst[rows[0]]:.2f} to {lst[rows[-1]]:.2f} h": rows for rows in sidereal_bins(lst, parts)}
    times: list[Any] = [spectrum.settings.get("time") for spectrum in season.spectra]
    if not any(all(isinstance(time, kind) for time in times) for kind in (str, int | float)):
        raise ValueError("Not every spectrum has a time: add a column named lst, day or date (year first)")
    runs = np.array_split(np.argsort(times, kind="stable"), min(parts, len(times)))
    return {f"{i}: {times[rows[0]]} to {times[rows[-1]]}": rows for i, rows in enumerate(runs, 1)}


def fit_part(label: str, spectra: Sequence[Spectrum], foreground: str, signal: Any, options: dict[str, Any]) -> Part:
    """The fit to the average of `spectra`. `options` are those of `fit`."""
    when = {key: spectra[0].settings.get(key) for key in ("time", "lst") if len(spectra) == 1}
    try:
        result = fit(Season(spectra, foreground).mean, foreground, signal, **options)
    except ValueError as error:  # one short night should not cost the whole table
        return Part(label, len(spectra), False, f"{error}.", **when)  # type: ignore[arg-type]
    found = {p.name: result.parameters[p.name] for p in result.model.signal_parameters}
    return Part(label, len(spectra), result.trusted, result.reason, result.rms_mk, found, **when)  # type: ignore[arg-type]


def common_signal(average: Spectrum, foreground: str, signal: Any, options: dict[str, Any]) -> Array:
    """The signal in K that fits a season's average, shape (F,); zeros if none is detected."""
    whole = begin(average, foreground, signal, **options).with_rivals()
    return np.zeros_like(whole.signal_k) if whole.undetected else whole.signal_k


def _fit_parts(season: Season, groups: Groups, signal: Any, options: dict[str, Any], report: Report) -> Agreement:
    report("Fitting the average", 0, 1)
    signal_k = common_signal(season.mean, season.foreground, signal, options)
    calls = [
        delayed(fit_part)(label, season.part(rows).spectra, season.foreground, signal, options)
        for label, rows in groups.items()
    ]
    parts: list[Part] = []
    report("Fitting each", 0, len(calls))
    for part in in_rounds(calls, per_worker=2, least=5):
        parts.append(part)
        report("Fitting each", len(parts), len(calls))
    return judged(season, groups, parts, signal_k)


def judged(season: Season, groups: Groups, parts: list[Part], signal_k: Array) -> Agreement:
    """Whether the fitted `parts` agree, given the `common_signal`."""
    if not signal_k.any():
        return Agreement(parts, None, "The average of all the spectra shows no signal, so there is none to compare.")
    p_value, worst, depths = compare_parts(season.stack, season.freq_mhz, list(groups.values()), signal_k)
    parts = [replace(part, depth_k=depth) for part, depth in zip(parts, depths, strict=True)]
    test = f"{verdict.chance(p_value)} in a test of the depth, centre and width about those of the whole average"
    between = f"between the {len(parts):,} {'spectra' if len(parts) == len(season.spectra) else 'parts'}"
    finding = f"The signal agrees {between}: {test}."
    if p_value < FALSE_ALARM:
        doubt = f"The signal's {worst} differs {between}"
        parts = [replace(part, trusted=False, reason=f"{doubt}.") if part.trusted else part for part in parts]
        finding = f"{doubt}: {test}. A cosmic signal would not."
    return Agreement(parts, p_value, finding, float(np.abs(signal_k).max()))
