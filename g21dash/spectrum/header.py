"""Find the names of a text table's columns, above its numbers or between them."""

import re
from typing import Any

from numpy.typing import NDArray

from g21dash.spectrum import names
from g21dash.spectrum.cells import SEPARATORS, split
from g21dash.spectrum.numerals import MISSING, is_number
from g21dash.spectrum.table import MAX_NAME

SPACED_NAME = re.compile(r'"[^"]*+"|(?:\w{1,8}: )?[^ \t]++(?: ++(?:[\[(][^\])]{0,20}[\])]|(?:/|in) \S++))?')
Rows = dict[int, list[str]]  # cells, by the number of their line


def count_numbers(cells: list[str]) -> int:
    return sum(map(is_number, cells))


def _labels(text: str, separator: str, width: int, room: int) -> list[str] | None:
    """The cells of a line that could name `width` columns, or `room` with the empty ones at the end."""
    text = re.sub(r"(?i)^(units?|columns?|cols)\s*[:=]\s*", "", text[: MAX_NAME * max(width, room)])
    ways = [split(text, separator), re.split(r"\s{2,}|\t", text.strip())]
    if separator == " ":  # names hold spaces too, so try the places where one could end
        ways[0] = [cell.strip('"') for cell in SPACED_NAME.findall(text)]
        ways += [split(text, other) for other in SEPARATORS[:-1]]
        ways += [re.split(r"(?<=[\])]) +", text), re.findall(r"\S+(?: (?:[kMG]?Hz|m?K)\b)?", text)]
    for cells in ways:
        cells = [cell[:MAX_NAME] for cell in cells]
        if len(cells) >= width and not any(cells[max(width, room) :]):
            return cells[:width] if 2 * count_numbers(cells) < sum(map(bool, cells)) else None
    return None


def find_header(above: dict[int, str], comments: dict[int, str], separator: str, width: int, room: int) -> Rows:
    """The row of names and the row of units, where there are any, among the lines and comments above the numbers."""
    header: Rows = {}
    fallback: Rows = {}
    units: Rows = {}
    for number, text in sorted([*above.items(), *list(comments.items())[-5:]], reverse=True):
        cells = _labels(text, separator, width, room)
        if cells is None:
            if number in above and not fallback and separator != " ":
                _refuse_uneven(number, split(text, separator), max(width, room))
            continue
        roles = [cell for cell in cells if names.role(cell)]
        if any(map(names.is_unit, cells)) and all(names.is_unit(cell) or cell == "z" for cell in roles):
            units = {number: [f"[{cell.strip('[](),')}]" if names.is_unit(cell) else "" for cell in cells]}
        elif all(cell.lower() in MISSING for cell in cells):
            units = units or {number: [""] * width}
        elif any(map(names.is_axis, roles)) and (number in above or len(roles) > 1):
            header = {number: cells}
            break
        elif (number in above and sum(map(bool, cells)) > 1) or len(roles) == width == 1:
            fallback = fallback or {number: cells}
    header = header or fallback
    return header | {number: cells for number, cells in units.items() if number > max(header, default=0)}


def _refuse_uneven(number: int, cells: list[str], width: int) -> None:
    """Refuse a line that names columns, but not as many as there are."""
    labels = [cell[:MAX_NAME] for cell in cells if cell]
    if sum(bool(names.role(c)) for c in labels) > 1 and any(map(names.is_axis, labels)) and not count_numbers(labels):
        raise ValueError(
            f"Line {number} names {len(labels)} columns but the rows have {width} values: name every "
            "column, and do not use the comma both in numbers and between them"
        )


def words_between(columns: list[NDArray[Any]]) -> list[str]:
    """Labels from words that every row repeats, as in `freq 50.0 tantenna 4858.5 K wt 1`."""
    labels = [""] * len(columns)
    for i, cells in enumerate(columns):
        word = str(cells[0]).strip()
        if cells.dtype.kind == "O" and re.match(r"[\[(]?[^\W\d]", word) and (cells == cells[0]).all():
            if names.is_unit(word) and i:
                labels[i - 1] += f" [{word.strip('[](),')}]"
            elif i + 1 < len(columns) and columns[i + 1][0] != word:
                labels[i + 1] = word.rstrip(":=")
    return labels
