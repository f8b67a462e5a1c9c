"""A recovery, a comparison or Appendix A as words, plots and files."""

import io
import json
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from g21dash.analysis.compare import Comparison
from g21dash.analysis.result import LEAST_SQUARES, Recovery
from g21dash.jobs.tasks import Result, Task
from g21dash.paper import appendix
from g21dash.plots import recover as plots
from g21dash.plots.compare import signals
from g21dash.plots.corner import Corner, corner
from g21dash.plots.spec import Plot
from g21dash.spreadsheet import csv_bytes
from g21dash.ui import findings, markup
from g21dash.ui.markup import Markup, number

PENDING = markup.message("plain", "Pending.", "There is no verdict for these settings yet.")


@dataclass(frozen=True, eq=False)
class Shown:
    """All that the Recover tab shows of one answer, and the work that would complete it.

    Attributes
    ----------
    files : {name: how to make it}.
    chains : the ids of the stored chains that were run on the same problem.
    tasks : what a pending recovery or a planned comparison waits for.
    checked : the recovery with its checks so far, and without any stored chain.
    planned : a comparison that has no fits yet.
    is_comparison : whether it is a finished one.
    then : gives the next answer from the results of `tasks`, if this is neither a recovery nor a comparison.
    """

    verdict: Markup
    plots: list[Plot] = field(default_factory=list)
    table: str = ""
    corners: Mapping[str, Corner] = field(default_factory=dict)
    files: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)
    recovery: Recovery | None = None
    chains: Sequence[str] = ()
    tasks: Sequence[Task] = ()
    checked: Recovery | None = None
    planned: Comparison | None = None
    is_comparison: bool = False
    then: Callable[[Sequence[Result]], "Shown"] | None = None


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


def _json(result: Recovery | Comparison) -> bytes:
    return json.dumps(result.to_dict(), indent=1).encode()


def _getdist(recovery: Recovery) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in recovery.draw_files("chain.txt").items():
            archive.writestr(name, content)
    return buffer.getvalue()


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
        files["draws-getdist.zip"] = lambda: _getdist(recovery)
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
        {name: corner(recovery, group) for name, group in groups.items() if group},
        _files(recovery),
        recovery,
    )


def of_plan(planned: Comparison, tasks: Sequence[Task]) -> Shown:
    """A comparison that waits for its button."""
    size = f"{len(tasks)} fits, each about a second of one core" if len(tasks) > 1 else "one fit"
    invitation = markup.message("plain", "Not compared yet.", f"Press Compare to start {size}.")
    return Shown(
        markup.join(invitation, markup.paragraph(planned.assumptions, css="soft")), tasks=tasks, planned=planned
    )


def _comparison_csv(comparison: Comparison) -> bytes:
    names = ("foreground", "signal", "sinusoid", "noise", "ln_evidence", "ln_evidence_error", "rms_mk")
    rows = [
        [*(getattr(fit, name) for name in names), *(fit.depth_k or ("", "", "")), " ".join(fit.notes)]
        for row in comparison.rows
        for fit in row.values()
    ]
    return csv_bytes([[*names, "depth_k", "depth_low_k", "depth_high_k", "notes"], *rows])


def _grouped(notes: Sequence[str]) -> list[str]:
    """Notes of the form "model: remark", with each remark once."""
    models: dict[str, list[str]] = {}
    for model, _, remark in (note.partition(": ") for note in notes):
        models.setdefault(remark, []).append(model)
    return [f"{remark} (For {'; '.join(names)}.)" for remark, names in models.items()]


def of_comparison(comparison: Comparison) -> Shown:
    """A comparison with all of its fits."""
    finding, header, rows = comparison.summary()
    first, _, rest = finding.partition(". ")
    typeset = [[*row[:2], *(cell.replace("-", "−") for cell in row[2:])] for row in rows]
    key = "Δ ln Z is the log of the evidence less the best. RMS and depth are for each model's best noise model."
    table = markup.join(
        markup.table(header, typeset, "compared"),
        markup.paragraph(f"{key} {comparison.assumptions}", css="soft"),
        markup.bullets(_grouped(comparison.notes)),
    )
    return Shown(
        markup.message("plain", f"{first.rstrip('.')}.", rest),
        [signals(comparison)],
        table,
        files={"comparison.json": lambda: _json(comparison), "comparison.csv": lambda: _comparison_csv(comparison)},
        is_comparison=True,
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
