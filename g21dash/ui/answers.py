"""A recovery, a comparison, a season's parts or Appendix A as words, plots and files."""

import json
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import NamedTuple

from g21dash.analysis.agreement import Agreement
from g21dash.analysis.compare import Comparison
from g21dash.analysis.result import LEAST_SQUARES, Recovery
from g21dash.jobs.tasks import Result, Task
from g21dash.npz import zipped
from g21dash.paper import appendix
from g21dash.plots import recover as plots
from g21dash.plots import season
from g21dash.plots.compare import signals
from g21dash.plots.corner import Corner, corner
from g21dash.plots.spec import Plot
from g21dash.spreadsheet import csv_bytes
from g21dash.ui import findings, markup
from g21dash.ui.markup import Markup, number

PENDING = markup.message("plain", "Pending.", "There is no verdict for these settings yet.")
_MOST_ROWS = 200


class Job(NamedTuple):
    """Work that waits for its `button`, and what messages call it: "The comparison", "Comparing"."""

    button: str
    name: str
    doing: str


COMPARING = Job("Compare", "The comparison", "Comparing")


@dataclass(frozen=True, eq=False)
class Shown:
    """All that the Recover tab shows of one answer, and the work that would complete it.

    Attributes
    ----------
    corners, files : {name: how to make it}.
    chains : the ids of the stored chains that were run on the same problem.
    tasks : what a pending recovery or a planned job waits for.
    checked : the recovery with its checks so far, and without any stored chain.
    job : the job that this answer waits for or, if it has no tasks, came from.
    then : gives the next answer from the results of `tasks`, if this is not a recovery.
    """

    verdict: Markup
    plots: list[Plot] = field(default_factory=list)
    table: str = ""
    corners: Mapping[str, Callable[[], Corner]] = field(default_factory=dict)
    files: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)
    recovery: Recovery | None = None
    chains: Sequence[str] = ()
    tasks: Sequence[Task] = ()
    checked: Recovery | None = None
    job: Job | None = None
    then: Callable[[Sequence[Result]], "Shown"] | None = None

    @property
    def planned(self) -> Job | None:
        """The job that has yet to be done, if there is one."""
        return self.job if self.tasks else None


def refusal(error: ValueError) -> Shown:
    """Why there is no answer."""
    return Shown(markup.message("bad", "Nothing was recovered.", str(error)))


def outdated_plot(plot: Plot) -> Plot:
    """A plot whose title says, on the page and in its exports, that the settings have changed since."""
    return replace(plot, title=f"{plot.title} (out of date)")


def out_of_date(shown: Shown) -> Shown:
    """An answer to earlier settings. It keeps its place on the page, so that nothing jumps."""
    table = markup.tag("div", markup.tag("h3", "Out of date"), shown.table) if shown.table else ""
    return Shown(PENDING, [outdated_plot(plot) for plot in shown.plots], table, shown.corners)


def _json(result: Recovery | Comparison | Agreement) -> bytes:
    return json.dumps(result.to_dict(), indent=1).encode()


def _files(recovery: Recovery) -> dict[str, Callable[[], bytes]]:
    rows = [
        (method, name, *estimate, recovery.trusted and recovery.answers[method].usable)
        for method, found in findings.stated(recovery).items()
        for name, estimate in found.items()
    ]
    files: dict[str, Callable[[], bytes]] = {
        "result.json": lambda: _json(recovery),
        "parameters.csv": lambda: csv_bytes([("method", "parameter", "value", "low", "high", "trusted"), *rows]),
        "spectrum.csv": lambda: recovery.spectrum.to_bytes(".csv"),
    }
    if recovery.method != LEAST_SQUARES:
        files["draws.csv"] = lambda: recovery.draw_files("draws.csv")["draws.csv"]
        files["draws-getdist.zip"] = lambda: zipped(recovery.draw_files("chain.txt"), zipfile.ZIP_DEFLATED)
    return files


def of_recovery(recovery: Recovery) -> Shown:
    """The answer of `recover` or of `fit`, finished or not."""
    model = recovery.model
    rest = [p for p in model.parameters if p not in model.signal_parameters]
    groups = {"signal": model.signal_parameters, "rest": rest} if recovery.method != LEAST_SQUARES else {}
    return Shown(
        markup.join(
            findings.headline(recovery), findings.bias(recovery), *(markup.paragraph(note) for note in recovery.notes)
        ),
        plots.overview(recovery),
        findings.numbers(recovery),
        {name: cache(partial(corner, recovery, group)) for name, group in groups.items() if group},
        _files(recovery),
        recovery,
    )


def waiting(job: Job, tasks: Sequence[Task], then: Callable[[Sequence[Result]], Shown], size: str, *more: str) -> Shown:
    """A job that waits for its button. `size` says how much work it is, and `more` follows that."""
    heading = "Not compared yet." if job is COMPARING else "Not fitted yet."
    invitation = markup.message("plain", heading, f"Press {job.button} to start {size}.")
    return Shown(
        markup.join(invitation, *more), tasks=tasks, job=job, then=lambda results: replace(then(results), job=job)
    )


def _comparison_csv(comparison: Comparison) -> bytes:
    names = ("foreground", "signal", "sinusoid", "noise", "ln_evidence", "ln_evidence_error", "rms_mk")
    rows = [
        [*(getattr(fit, name) for name in names), *(fit.depth_k or ("", "", "")), " ".join(fit.notes)]
        for row in comparison.rows
        for fit in row.values()
    ]
    return csv_bytes([[*names, "depth_k", "depth_low_k", "depth_high_k", "notes"], *rows])


def _grouped(notes: Iterable[Sequence[str]]) -> list[str]:
    """Pairs of a fit's name and a remark on it, with each remark once."""
    models: dict[str, list[str]] = {}
    for model, remark in notes:
        models.setdefault(remark, []).append(model)
    return [f"{remark} (For {'; '.join(names)}.)" for remark, names in models.items()]


def of_comparison(comparison: Comparison, doubt: str = "") -> Shown:
    """A comparison with all of its fits, and any `doubt` about the spectrum itself."""
    finding, header, rows = comparison.summary()
    first, _, rest = finding.partition(". ")
    typeset = [[*row[:2], *("0.0" if cell == "-0.0" else cell.replace("-", "−") for cell in row[2:])] for row in rows]
    key = "Δ ln Z is the log of the evidence less the best. RMS and depth are for each model's best noise model."
    table = markup.join(
        markup.table(header, typeset, "compared"),
        markup.paragraph(f"{key} {comparison.assumptions}", css="soft"),
        markup.bullets(_grouped(note.split(": ", 1) for note in comparison.notes)),
    )
    return Shown(
        markup.join(
            markup.message("plain", f"{first.rstrip('.')}.", rest),
            markup.message("bad", "Not trusted:", f"{doubt}.") if doubt else "",
        ),
        [signals(comparison)],
        table,
        files={"comparison.json": lambda: _json(comparison), "comparison.csv": lambda: _comparison_csv(comparison)},
    )


def of_agreement(found: Agreement) -> Shown:
    """The fits to the parts of a season, and whether they agree."""
    finding, header, rows = found.summary()
    heading, colon, details = finding.partition(": ")
    trusted = sum(part.trusted for part in found.parts)
    tone = "bad" if found.agrees is False else "good" if found.agrees and trusted == len(rows) else "warn"
    if found.agrees:
        details += f" Trusted fits: {trusted:,} of {len(rows):,}. A systematic that they share would also agree."
    typeset = [[row[0], *(cell.replace("-", "−") for cell in row[1:])] for row in rows[:_MOST_ROWS]]
    doubted = [(part.label, part.reason) for part in found.parts[:_MOST_ROWS] if not part.trusted]
    shown = f"These are the first {_MOST_ROWS} of {len(rows):,}; fits.csv has all. " if len(rows) > _MOST_ROWS else ""
    key = "Intervals hold 68%. The first depth takes the shape of the whole average; the rest are each one's own."
    table = markup.join(
        markup.table(header, typeset, "compared"),
        markup.paragraph(shown, key, css="soft"),
        markup.folded("Why some are not trusted", markup.bullets(_grouped(doubted))) if doubted else "",
    )
    files = {"fits.csv": found.to_csv, "fits.json": lambda: _json(found)}
    return Shown(markup.message(tone, heading + colon.strip(), details), [season.agreement(found)], table, files=files)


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
    rows.append(["Run time", "", *(findings.seconds(a.seconds) for a in attempts.values())])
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
