"""What commands print: progress bars and notes on standard error, tables and JSON on standard output."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from g21dash.inference.progress import Report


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


def verdict(trusted: bool, reason: str) -> None:
    print(f"Trusted. {reason}" if trusted else f"NOT TRUSTED. {reason}\nThe numbers below are not a measurement.")
