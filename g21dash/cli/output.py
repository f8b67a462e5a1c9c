"""What commands print: progress bars and notes on standard error, tables and JSON on standard output."""

import codecs
import io
import json
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from g21dash.analysis.result import Recovery
from g21dash.display import Displayed
from g21dash.inference.progress import Report

_SPELLINGS = str.maketrans({"Δ": "d", "α": "alpha", "σ": "sigma", "χ": "chi", "−": "-"})


def _spell(error: Any) -> tuple[str, int]:
    """ASCII for what a stream cannot encode: "log₁₀" becomes "log10", and the rest an escape."""
    plain = unicodedata.normalize("NFKC", error.object[error.start : error.end]).translate(_SPELLINGS)
    return plain.encode("ascii", "backslashreplace").decode(), error.end


def suit_any_encoding() -> None:
    """Let commands print to a stream whose encoding lacks some of their symbols, as Windows' cp1252 does."""
    codecs.register_error("g21dash", _spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="g21dash")


@contextmanager
def progress() -> Iterator[Report]:
    """A `report` function that draws one bar for each stage."""
    bars: dict[str, Any] = {}

    def report(stage: str, done: int, total: int, losses: Sequence[float] = ()) -> None:
        if stage not in bars:
            finish()
            form = "{desc}" if total == 1 else None
            pause = 0.1 if sys.stderr.isatty() else 5
            bars[stage] = tqdm(desc=stage, total=total, initial=done, unit="", bar_format=form, mininterval=pause)
        bar = bars[stage]
        bar.total = total
        if losses:
            bar.set_postfix(loss=losses[0], validation=losses[1], refresh=False)
        bar.update(done - bar.n)

    def finish() -> None:
        for bar in bars.values():
            bar.close()

    try:
        yield report
    finally:
        finish()


def note(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)


def as_json(result: dict[str, Any]) -> None:
    print(json.dumps(result))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def summary(shown: Displayed) -> None:
    title, header, rows = shown.summary()
    print(title)
    table(header, rows)


def result(recovery: Recovery, json_wanted: bool) -> None:
    """The verdict and every method's answer."""
    if json_wanted:
        as_json(recovery.to_dict())
        return
    warning = "The numbers below are not a measurement."
    print(f"Trusted. {recovery.reason}" if recovery.trusted else f"NOT TRUSTED. {recovery.reason}\n{warning}")
    table(*recovery.summary()[1:])
    if fixed := [f"{p.name} = {p.fiducial:.6g}" for p in recovery.model.inputs if not p.prior]:
        print(f"Held fixed: {', '.join(fixed)}")
    alone = (
        f" ({recovery.foreground_only_rms_mk:.2f} mK with the foreground alone)"
        if recovery.model.has_foreground
        else ""
    )
    print(f"{recovery.channels} channels; RMS {recovery.rms_mk:.2f} mK{alone}")
    if bias := recovery.bias:
        print(
            f"The depth is {bias[0]:+,.1f} mK from the recorded truth" + (f" ({bias[1]:+.1f} sigma)" if bias[1] else "")
        )
    for method, answer in recovery.answers.items():
        print(f"{method} ({answer.seconds:.3f} s): {answer.note}")
