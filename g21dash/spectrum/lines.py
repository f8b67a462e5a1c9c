"""Text split into lines and cells."""

import csv
import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

from g21dash.spectrum.limits import MAX_CELLS, MAX_CHANNELS, at_most
from g21dash.spectrum.numerals import MISSING, is_number

SEPARATORS = ("\t", ";", ",", "|", " ")

_REMARK = r"#(?!N/A|NAME\?|[A-Z/0]{3,6}!|#++\s*(?:[,;\t]\s*[-\d]))"  # a spreadsheet's error cells also start with #
_COMMENT = re.compile(rf'"?(?:{_REMARK}|%|!|//|```|sep=)[#%!\s]*')
_TRAILING_COMMENT = re.compile(rf" {_REMARK}")
_BLANK = re.compile(r'[\s,;|"\x1a]*+|[\s|:+]*+[-=]{3}[-=\s|:+]*+')
_SPACED_CELL = re.compile(r'"[^"]*+"|(?:\w{1,8}: )?[^ \t]++(?: ++(?:[\[(][^\])]{0,20}[\])]|(?:/|in) \S++))?')


class Line(NamedTuple):
    """A line that is not blank, with its number in the file and without its comment mark."""

    number: int
    text: str


def read_lines(data: bytes) -> tuple[list[Line], list[Line]]:
    """The file's ordinary lines and its comments."""
    text = data.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise ValueError("The file is not UTF-8 text: save it as CSV (UTF-8), or give a file named .npy or .npz")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > 3 * MAX_CHANNELS:
        raise ValueError(f"Too many lines: the limit is {MAX_CHANNELS:,} channels")
    lines, comments = [], []
    for number, line in enumerate(text.split("\n"), 1):
        if _BLANK.fullmatch(line):
            continue
        if mark := _COMMENT.match(stripped := line.lstrip()):
            comments.append(Line(number, '"' * stripped.startswith('"') + stripped[mark.end() :]))
        elif "#" in line and stripped[0].isdigit():
            lines.append(Line(number, _TRAILING_COMMENT.split(line, 1)[0]))
        else:
            lines.append(Line(number, line))
    return lines, comments


def split(text: str, separator: str) -> list[str]:
    """The cells of one line. A space as the separator stands for any run of spaces and tabs."""
    if separator == " ":
        return [cell[0].strip('"') for cell in islice(_SPACED_CELL.finditer(text), MAX_CHANNELS + 2)]
    at_most(text.count(separator) // 3, MAX_CHANNELS, "channels")  # quoted numbers hold commas too
    cells = text.split(separator)
    if '"' in text:
        try:
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise ValueError(f"The file is not a table: {error}") from None
    return [cell.strip() for cell in cells]


def split_all(lines: list[Line], separator: str) -> list[tuple[int, list[str]]]:
    """Each line's number and cells."""
    rows, total = [], 0
    for number, text in lines:
        cells = split(text, separator)
        total += len(cells)
        at_most(len(cells) - 1, MAX_CHANNELS, "channels")
        at_most(total, MAX_CELLS, "values")
        rows.append((number, cells))
    return rows


def find_separator(lines: list[Line]) -> str:
    """The separator that best turns a sample of the lines into equally long rows of numbers."""
    sample = [line.text[:2000] for line in lines[:: len(lines) // 50 + 1]]

    def score(separator: str) -> float:
        by_width: Counter[int] = Counter()
        for cells in (split(text, separator) for text in sample):
            filled = [cell for cell in cells if cell.lower() not in MISSING]
            if len(cells) > 1 and filled:
                by_width[len(cells)] += 1000 * sum(map(is_number, filled)) // len(filled)
        return max(by_width.values(), default=0)

    return max(SEPARATORS, key=score)
