"""Find the table in a text file: its header, its rows and which way it runs."""

import re
from collections import Counter
from collections.abc import Sequence

from g21dash.spectrum import export, names
from g21dash.spectrum.limits import MAX_CHANNELS, MAX_COLUMNS, at_most, check_shape
from g21dash.spectrum.lines import SEPARATORS, Line, find_separator, read_lines, split, split_all
from g21dash.spectrum.numerals import MISSING, decimal_mark, is_number
from g21dash.spectrum.table import MAX_NAME, Column, Table, unique_names

Row = tuple[int, list[str]]  # a line's number and its cells
MAX_PREAMBLE = 1000  # lines above the numbers


def read_text(data: bytes) -> Table:
    """The table in delimited UTF-8 text."""
    lines, comments = read_lines(data)
    settings, notes = export.from_comments(comments)
    at_most(len(lines) - MAX_PREAMBLE, MAX_CHANNELS, "channels")
    separator = find_separator(lines)
    rows = split_all(lines, separator)
    start = _first_numbers(rows)
    width = _width(rows[start:])

    labelled = _has_row_labels(rows[start:])
    header, start = ([], start) if labelled else _header(lines, comments, rows, start, width, separator)
    if above := [line for line in lines[:start] if not header or line.number < header[0][0]]:
        notes.append(f"Skipped the text above the table, up to line {above[-1].number}.")
    rows = rows[start:]
    _check_widths(rows, width)
    has_commas = any("," in cell for _, cells in rows for cell in cells)
    mark = decimal_mark(rows) if has_commas else "."
    if mark == ",":
        notes.append("Read commas as decimal marks.")

    cells: Sequence[Sequence[str]]
    positions: Sequence[int]
    if labelled or (not header and 1 < len(rows) < width):
        check_shape(width - labelled, len(rows))
        labels = [row[0] if labelled else "" for _, row in rows]
        cells = [row[labelled:width] for _, row in rows]
        place, positions = "field", range(1 + labelled, width + 1)
        notes.append("Read each line as a column.")
    else:
        check_shape(len(rows), width)
        labels = [" ".join(row[i] for _, row in header) for i in range(width)]
        cells = [[row[i] for _, row in rows] for i in range(width)]
        place, positions = "line", [number for number, _ in rows]
    columns = [Column(name, column, mark) for name, column in zip(unique_names(labels), cells, strict=True)]
    return Table(columns, place, positions, notes, settings)


def _count_numbers(cells: list[str]) -> int:
    return sum(map(is_number, cells[:MAX_COLUMNS]))


def _has_row_labels(rows: list[Row]) -> bool:
    """Whether the rows start with names, one of which is the frequency's."""
    first = [cells[0][:MAX_NAME] for _, cells in rows[: MAX_COLUMNS + 1]]
    return not any(map(is_number, first)) and any(map(names.is_axis, first))


def _first_numbers(rows: list[Row]) -> int:
    """The index of a row near the top of the numbers: the first of two in succession, if there are two."""
    for least, run in ((2, 2), (2, 1), (1, 1)):
        for i in range(min(MAX_PREAMBLE, len(rows) - run + 1)):
            if all(len(cells) > 1 and _count_numbers(cells) >= least for _, cells in rows[i : i + run]):
                return i
    if not rows:
        raise ValueError("The file is empty: it holds no rows of numbers")
    raise ValueError(
        "The file has no rows of numbers: give a frequency and a temperature for each channel, "
        "separated by commas, semicolons, tabs or spaces"
    )


def _labels(text: str, separator: str, width: int, room: int) -> list[str] | None:
    """The cells of a line that could name `width` columns, or `room` with the empty ones at the end."""
    text = text[: MAX_NAME * max(width, room)]
    ways = [split(text, separator), re.split(r"\s{2,}|\t", text.strip())]
    if separator == " ":  # names hold spaces too, so try the places where one could end
        ways += [split(text, other) for other in SEPARATORS]
        ways += [re.split(r"(?<=[\])]) +", text), re.findall(r"\S+(?: (?:[kMG]?Hz|m?K)\b)?", text)]
    for cells in ways:
        cells = [cell[:MAX_NAME] for cell in cells]
        if len(cells) >= width and not any(cells[max(width, room) :]):
            return cells[:width] if 2 * _count_numbers(cells) < sum(map(bool, cells)) else None
    return None


def _header(
    lines: list[Line], comments: list[Line], rows: list[Row], start: int, width: int, separator: str
) -> tuple[list[Row], int]:
    """The row of names and the row of units, where there are any, and the index of the first row of data."""
    if width > MAX_COLUMNS:
        return [], start
    ordinary = {line.number: i for i, line in enumerate(lines[: start + 1])}
    remarks = [line for line in comments if line.number < lines[start].number][-5:]
    header: list[Row] = []
    fallback: list[Row] = []
    units: list[Row] = []
    for number, text in sorted(lines[:start] + remarks, reverse=True):
        cells = _labels(text, separator, width, len(rows[start][1]))
        if cells is None:
            if number in ordinary and not fallback:
                _refuse_uneven_header(rows[ordinary[number]], rows[start], separator)
            continue
        if any(map(names.is_unit, cells)) and not any(
            names.role(c) and not names.is_unit(c) for c in cells if c != "z"
        ):
            units = [(number, [f"[{cell.strip('[]()')}]" if names.is_unit(cell) else "" for cell in cells])]
        elif all(cell.lower() in MISSING for cell in cells):
            units = units or [(number, [""] * width)]
        elif any(map(names.is_axis, cells)) and (number in ordinary or sum(bool(names.role(c)) for c in cells) > 1):
            header = [(number, cells)]
            break
        elif number in ordinary and sum(map(bool, cells)) > 1:
            fallback = fallback or [(number, cells)]
    header = header or fallback
    header += [row for row in units if not header or row[0] > header[0][0]]
    if header and header[-1][0] in ordinary:
        return header, ordinary[header[-1][0]] + 1
    # Rows with a gap or a typing error can come before the first sound ones, and are no title.
    while start and (_count_numbers(rows[start - 1][1]) or rows[start - 1][1][0].lower() in MISSING):
        cells = rows[start - 1][1]
        if len(cells) != width and not is_number(cells[0]):
            break
        start -= 1
    return header, start


def _refuse_uneven_header(row: Row, first: Row, separator: str) -> None:
    """Refuse a line that names columns, but not as many as there are."""
    labels = [cell[:MAX_NAME] for cell in row[1][:MAX_COLUMNS] if cell]
    roles = sum(bool(names.role(label)) for label in labels)
    if roles > 1 and any(map(names.is_axis, labels)) and not _count_numbers(labels) and separator != " ":
        raise ValueError(
            f"Line {row[0]} names {len(labels)} columns but line {first[0]} has {len(first[1])} values: name every "
            "column, and do not use the comma both in numbers and between them"
        )


def _check_widths(rows: list[Row], width: int) -> None:
    """Refuse a row with too few or too many cells, whose values could land in the wrong columns."""
    for number, cells in rows:
        if len(cells) < width or any(cells[width:]):
            raise ValueError(
                f"Line {number}, which starts with {cells[0][:40]!r}, has {len(cells)} values where others have "
                f"{width}: complete it, remove it or start it with #"
            )


def _width(rows: list[Row]) -> int:
    """The usual number of cells in a row, less columns at the end that are empty throughout."""
    usual = Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
    filled = 2
    for _, cells in rows:
        filled = max([filled, *(i + 1 for i in range(filled, len(cells)) if cells[i])])
    return max(2, min(usual, filled))
