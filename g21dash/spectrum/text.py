"""Find the table in a text file: where it starts, and which way it runs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from g21dash.checks import at_most
from g21dash.spectrum import cells, export, names
from g21dash.spectrum.cells import split
from g21dash.spectrum.header import SPACED_NAME, count_numbers, find_header, words_between
from g21dash.spectrum.limits import MAX_CHANNELS, check_values
from g21dash.spectrum.numerals import MISSING, decimal_mark, is_number
from g21dash.spectrum.table import MAX_NAME, Table, is_sideways, named

MAX_PREAMBLE = 1000  # lines above the numbers


def text_table(whole: list[str], limit: int, channels: int | None) -> Table:
    """The table in the lines of a delimited file. `channels` is how many there should be, if that is known."""
    numbers, lines, comments = cells.sort_lines(whole)
    settings, notes = export.from_comments(list(comments.values()))
    separator = cells.find_separator(lines[:: len(lines) // 50 + 1])
    top = [split(line[:500], separator) for line in lines[:MAX_PREAMBLE]]
    start = _first_numbers(top)
    first = [row[0][:MAX_NAME] for row in top[start:]]
    names_rows = not any(map(is_number, first)) and len(set(first)) > 1 and any(map(names.is_axis, first))
    if names_rows and separator == " ":
        lines = [SPACED_NAME.sub(lambda name: '"' + name[0].strip('"') + '"', line, count=1) for line in lines]
    width, room = cells.find_width(lines[start:], separator), len(split(lines[start], separator))
    at_most(width - 1, MAX_CHANNELS, "channels")
    check_values(width * (len(lines) - start), limit)

    above = dict(zip(numbers, lines[:start], strict=False))
    comments = {number: text for number, text in comments.items() if number < numbers[start]}
    header = {} if names_rows else find_header(above, comments, separator, width, room)
    if header and max(header) in above:
        start = numbers.index(max(header)) + 1
    while start and not names_rows and numbers[start - 1] not in header and _is_flawed_row(top[start - 1], width):
        start -= 1
    remarks = [text for n, text in (comments | {n: above[n] for n in numbers[:start]}).items() if n not in header]
    if title := [n for n in numbers[:start] if n < min(header, default=numbers[start])]:
        notes.append(f"Skipped the text above the table, up to line {title[-1]}.")
    repeated = {above[n] for n in header if n in above}  # as where one file has been put after another
    numbers = [n for n, line in zip(numbers[start:], lines[start:], strict=True) if line not in repeated]
    lines = [line for line in lines[start:] if line not in repeated]
    if not lines:
        raise ValueError("The file has no rows of numbers below its header")
    opening = split(lines[0], separator)
    if separator == " " and len(opening) > width and len(lines[0]) < len(whole[numbers[0] - 1]):
        lines[0] = " ".join(opening[:width])
        notes.append(f"Took what follows field {width} of line {numbers[0]} as part of its remark.")

    has_commas = any(('"' if separator == "," else ",") in line for line in lines)
    mark = decimal_mark(zip(numbers, (split(line, separator) for line in lines), strict=True)) if has_commas else "."
    if mark == ",":
        notes.append("Read commas as decimal marks.")
    columns, is_turned = cells.parse(lines, numbers, separator, width, mark), False
    labels = [" ".join(row[i] for row in header.values()) for i in range(width)] if header else words_between(columns)
    if not any(labels):
        labels, columns, is_turned = _laid_out(opening[:width], columns, names_rows, channels, mark)
    if is_turned:
        notes.append("Read each line as a column.")
    place, positions = ("field", range(1, width + 1)) if is_turned else ("line", numbers)
    labelled = named(names.with_stated_units(labels, remarks), columns, mark)
    return Table(labelled, place, positions[-len(columns[0]) :], notes, settings)


def _laid_out(
    opening: list[str], columns: list[NDArray[Any]], names_rows: bool, channels: int | None, mark: str
) -> tuple[list[str], list[NDArray[Any]], bool]:
    """The labels and columns of a table with no header, and whether its channels run along the lines."""
    corner, width = opening[0], len(columns)
    if names_rows:
        return [str(cell) for cell in columns[0]], list(np.column_stack(columns[1:])), True
    is_corner = not is_number(corner) and (names.is_axis(corner) or names.clock(corner) or width > 16)
    if is_corner and width > 2 and len(columns[0]) > 1:  # a waterfall, with its frequencies and times along two edges
        block = np.column_stack(columns[1:])
        if names.is_axis(corner) and not is_sideways(block[1:], None, mark):
            return opening, [column[1:] for column in columns], False
        axis, time = (corner, "time") if names.is_axis(corner) else ("frequency", corner or "time")
        return [axis, "temperature", time], [block[0], block[1:], columns[0][1:, None]], True
    if is_sideways(block := np.column_stack(columns), channels, mark):
        return [""] * len(block), list(block), True
    return [""] * width, columns, False


def _first_numbers(rows: list[list[str]]) -> int:
    """The index of a row near the top of the numbers: the first of two in succession, if there are two."""
    counts = [count_numbers(row[:30]) for row in rows]
    lone = sum(len(row) == count == 1 for row, count in zip(rows, counts, strict=True)) > len(rows) / 2
    for least, run in ((1, 2), (1, 1)) if lone else ((2, 2), (2, 1), (1, 1)):
        for i in range(len(rows) - run + 1):
            if all((len(rows[j]) == 1) == lone and counts[j] >= least for j in range(i, i + run)):
                return i
    if not rows:
        raise ValueError("The file is empty: it holds no rows of numbers")
    raise ValueError(
        "The file has no rows of numbers: give a frequency and a temperature for each channel, "
        "separated by commas, semicolons, tabs or spaces"
    )


def _is_flawed_row(row: list[str], width: int) -> bool:
    """Whether a line above the first sound rows is one with a gap or a typing error, and so no title."""
    return is_number(row[0]) or (len(row) == width and bool(count_numbers(row) or row[0].lower() in MISSING))
