"""A recovery, an empirical fit or Appendix A as words, plots and files."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from g21dash.analysis.result import Recovery
from g21dash.paper import appendix
from g21dash.plots import recover as plots
from g21dash.plots.spec import Plot
from g21dash.spreadsheet import csv_bytes
from g21dash.ui import markup
from g21dash.ui.markup import Markup, number

PENDING = markup.message("plain", "Pending.", "There is no verdict for these settings yet.")


@dataclass(frozen=True, eq=False)
class Shown:
    """All that the Recover tab shows of one answer.

    `files` are {name: how to make it}, and `chains` the ids of the stored chains that were run on the same problem.
    """

    verdict: Markup
    plots: list[Plot] = field(default_factory=list)
    table: str = ""
    corners: Mapping[str, Plot] = field(default_factory=dict)
    files: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)
    recovery: Recovery | None = None
    chains: Sequence[str] = ()


def refusal(error: ValueError) -> Shown:
    """Why there is no answer."""
    return Shown(markup.message("bad", "Nothing was recovered.", str(error)))


def outdated_plot(plot: Plot) -> Plot:
    """A plot whose title says, on the page and in its exports, that the settings have changed since."""
    return replace(plot, title=f"{plot.title} (out of date)")


def out_of_date(shown: Shown) -> Shown:
    """An answer to earlier settings. It keeps its place on the page, so that nothing jumps."""
    table = markup.tag("div", markup.tag("h3", "Out of date"), shown.table) if shown.table else ""
    corners = {name: outdated_plot(plot) for name, plot in shown.corners.items()}
    return Shown(PENDING, [outdated_plot(plot) for plot in shown.plots], table, corners)


def _verdict(result: Recovery) -> Markup:
    tone, heading = ("good", "Trusted.") if result.trusted else ("bad", "Not trusted.")
    return markup.message(tone, heading, result.reason)


def _guarded(trusted: bool, header: list[str], rows: list[list[str]], *after: Markup) -> Markup:
    table = markup.join(markup.table(header, rows, css="" if trusted else "doubted"), *after)
    return table if trusted else markup.folded("Best-fit numbers, which are not a measurement", table)


def _files(result: Recovery, methods: Mapping[str, Mapping[str, tuple]]) -> dict[str, Callable[[], bytes]]:
    rows = [(m, name, *values, result.trusted) for m, found in methods.items() for name, values in found.items()]
    return {
        "result.json": lambda: json.dumps(result.to_dict(), indent=1).encode(),
        "parameters.csv": lambda: csv_bytes([("method", "parameter", "value", "low", "high", "trusted"), *rows]),
        "spectrum.csv": lambda: result.spectrum.to_bytes(".csv"),
    }


def _seconds(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 0.9995 else f"{1e3 * seconds:.0f} ms"


def of_recovery(recovery: Recovery) -> Shown:
    """Each method's answer for a forward model."""
    model, answers, truth = recovery.model, recovery.answers, recovery.truth
    methods = [f"{method}, {_seconds(a.seconds)}" for method, a in answers.items()]
    header = ["", "Truth", *methods] if truth else ["", *methods]
    rows = []
    for p in model.parameters:
        known = [recovery.parameters[p.name].rounded(truth[p.name]) if p.name in truth else "–"] if truth else []
        found = (str(a.parameters[p.name]) if a.usable else f"[{a.parameters[p.name]}]" for a in answers.values())
        rows.append([p.label, *(cell.replace("-", "−") for cell in (*known, *found))])
    notes = [
        f"{method}: {a.note}" if a.usable else f"{method}: {a.note} Its values are in brackets."
        for method, a in answers.items()
    ]
    noise = markup.paragraph(f"Intervals hold 68%. {recovery.method} is the method to quote.", css="soft")

    rest = [p for p in model.parameters if p not in model.signal_parameters]
    groups = {"signal": model.signal_parameters, "rest": rest} if len(answers[recovery.method].draws) > 1 else {}
    last = plots.without_signal(recovery) if recovery.quotes_best else plots.residual(recovery)
    draws = {"draws.csv": lambda: recovery.draw_files("draws.csv")["draws.csv"]}
    return Shown(
        _verdict(recovery),
        [plots.rebuilt_signal(recovery), plots.signal_error(recovery), last],
        _guarded(recovery.trusted, header, rows, noise, markup.bullets(notes)),
        {name: plots.corner(recovery, group) for name, group in groups.items() if group},
        _files(recovery, {method: a.parameters for method, a in answers.items()}) | draws,
        recovery,
    )


def of_appendix(case: str, seed: int) -> Shown:
    """The four fits of the paper's Appendix A."""
    recovery, attempts = appendix.compare(case, seed)
    rows = [
        [
            p.label,
            *(number(values[p.name], ".6g") for values in (recovery.truth, *(a.values for a in attempts.values()))),
        ]
        for p in recovery.model.parameters
    ]
    rows.append(["Signal error (mK RMS)", "", *(number(a.error_mk, ".3g") for a in attempts.values())])
    rows.append(["Run time", "", *(_seconds(a.seconds) for a in attempts.values())])
    header = ["", "Truth", *attempts]
    words = (
        f"One noisy spectrum of case {case}, fitted in four ways. The first two start from all ones with no bounds or "
        "weights; the last is weighted by the noise, bounded by the priors, and starts from the network's answer."
    )
    return Shown(
        markup.message("plain", f"The paper's Appendix A, Table {appendix.TABLES[case]}.", words),
        plots.appendix(recovery, attempts),
        markup.table(header, rows),
        files={"spectrum.csv": lambda: recovery.spectrum.to_bytes(".csv")},
    )
