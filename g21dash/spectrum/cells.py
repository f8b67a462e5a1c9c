"""Text split into lines, and lines into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from g21dash.checks import at_most
from g21dash.npz import decoding
from g21dash.spectrum.limits import MAX_CHANNELS
from g21dash.spectrum.numerals import MISSING, is_number

SEPARATORS = ("\t", ";", ",", "|", " ")

_REMARK = r"#(?!N/A|NAME\?|[A-Z/0]{3,6}!|#++\s*(?:[,;\t]\s*[-\d]))"  # a spreadsheet's error cells also start with #
_BLANK = r'(?:[\s,;|"]*+|[\s|:+]*+[-=]{3}[-=\s|:+]*+)$'
_ASIDE = re.compile(rf'{_BLANK}|\s*+(?P<mark>"?(?:{_REMARK}|%|!|//|```|sep=)[#%!\s]*)')
_TRAILING = re.compile(rf"\s(?:{_REMARK}|//)")
_SPACED = re.compile(r'"[^"]*+"|[^ \t]++')


def sort_lines(lines: list[str]) -> tuple[list[int], list[str], dict[int, str]]:
    """The numbers of the ordinary lines, those lines without any remark at their ends, and the comments by number."""
    numbers, ordinary, comments = [], [], {}
    for number, line in enumerate(lines, 1):
        if (line[:1].isalnum() and line[0] != "s") or not (aside := _ASIDE.match(line)):
            numbers.append(number)
            ordinary.append(_without_remark(line) if "#" in line or "//" in line else line)
        elif aside["mark"]:
            comments[number] = line[aside.end() :]
    return numbers, ordinary, comments


def _without_remark(line: str) -> str:
    kept = _TRAILING.split(line, maxsplit=1)[0]
    return kept if kept.count('"') % 2 == 0 and re.search(r"^\s*\d|\s[-\d.]+\s*$", kept[:1000]) else line


def split(text: str, separator: str) -> list[str]:
    """The cells of one line. A space as the separator stands for any run of spaces and tabs."""
    if separator == " ":
        return [cell[0].strip('"') for cell in islice(_SPACED.finditer(text), MAX_CHANNELS + 2)]
    at_most(text.count(separator) // 3, MAX_CHANNELS, "channels")  # quoted numbers hold commas too
    if '"' not in text:
        return [cell.strip() for cell in text.split(separator)]
    with decoding("text"):
        return [cell.strip() for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True))]


def find_separator(sample: list[str]) -> str:
    """The separator that best turns some lines into equally long rows of numbers."""

    def score(separator: str) -> float:
        by_width: Counter[int] = Counter()
        for cells in (split(text[:2000], separator) for text in sample):
            filled = [cell for cell in cells if cell.lower() not in MISSING]
            if len(cells) > 1 and filled:
                by_width[len(cells)] += 1000 * sum(map(is_number, filled)) // len(filled)
        return max(by_width.values(), default=0)

    return max(SEPARATORS, key=score)


def find_width(lines: list[str], separator: str) -> int:
    """The usual number of cells in a row, less columns at the end that are empty throughout."""
    usual = Counter(len(split(line, separator)) for line in lines[::-1][:: len(lines) // 50 + 1]).most_common(1)[0][0]
    if separator == " " or usual <= 2:
        return usual
    return max(2, min(usual, max(line.rstrip(f'{separator} "').count(separator) for line in lines) + 1))


def parse(lines: list[str], numbers: Sequence[int], separator: str, width: int, mark: str) -> list[NDArray[Any]]:
    """The columns of the lines that have these `numbers` in the file."""
    spaced = separator == " "
    if mark == ".":
        with suppress(ValueError):  # plain numbers need not wait for pandas to load
            block = np.loadtxt(lines, delimiter=None if spaced else separator, comments=None, ndmin=2)
            if block.shape == (len(lines), width):
                return list(block.T)
    for number, line in zip(numbers, lines, strict=True):  # pandas would fill a short row, and shift its values
        if '"' in line or (len(line.split()) if spaced else line.count(separator) + 1) != width or not line.isascii():
            cells = split(line, separator)
            if len(cells) < width or any(cells[width:]):
                raise ValueError(
                    f"Line {number}, which starts with {cells[0][:40]!r}, has {len(cells)} values where others have "
                    f"{width}: complete it, remove it or start it with #"
                )
    import pandas as pd

    with decoding("text"):
        frame = pd.read_csv(
            io.BytesIO("\n".join(lines).encode()),
            sep=r"\s+" if spaced else separator,
            header=None,
            usecols=range(width),
            dtype=None if mark == "." else object,
            skipinitialspace=True,
            float_precision="round_trip",
            low_memory=False,
        )
    if len(frame) != len(lines):
        raise ValueError("A quotation mark is not closed on its own line: close it, or remove it")
    return [np.asarray(column) for _, column in frame.items()]
