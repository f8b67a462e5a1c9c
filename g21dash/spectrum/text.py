"""Find the table in a text file: where it starts, and which way it runs."""

import numpy as np

from g21dash.checks import at_most
from g21dash.spectrum import cells, export, names
from g21dash.spectrum.cells import split
from g21dash.spectrum.header import SPACED_NAME, count_numbers, find_header, words_between
from g21dash.spectrum.limits import MAX_CHANNELS, check_values
from g21dash.spectrum.numerals import MISSING, decimal_mark, is_number
from g21dash.spectrum.table import MAX_NAME, Table, is_sideways, named

MAX_PREAMBLE = 1000  # lines above the numbers


def text_table(lines: list[str], limit: int, channels: int | None) -> Table:
    """The table in lines of delimited text. `channels` is how many there should be, if that is known."""
    numbers, comments, remarked = cells.sort_lines(lines)
    settings, notes = export.from_comments(list(comments.values()))
    lines = [lines[number - 1] for number in numbers]
    separator = cells.find_separator(lines[:: len(lines) // 50 + 1])
    top = [split(line[:500], separator) for line in lines[:MAX_PREAMBLE]]
    start = _first_numbers(top)
    first = [row[0][:MAX_NAME] for row in top[start:]]
    labelled = not any(map(is_number, first)) and len(set(first)) > 1 and any(map(names.is_axis, first))
    if labelled and separator == " ":
        lines = [SPACED_NAME.sub(lambda name: '"' + name[0].strip('"') + '"', line, count=1) for line in lines]
    width, room = cells.find_width(lines[start:], separator), len(split(lines[start], separator))
    at_most(width - 1, MAX_CHANNELS, "channels")
    check_values(width * (len(lines) - start), limit)

    above = dict(zip(numbers, lines[:start], strict=False))
    comments = {number: text for number, text in comments.items() if number < numbers[start]}
    header = {} if labelled else find_header(above, comments, separator, width, room)
    if header and max(header) in above:
        start = numbers.index(max(header)) + 1
    elif not labelled:
        while start and _is_flawed_row(top[start - 1], width):
            start -= 1
    remarks = comments | {n: above[n] for n in numbers[:start]}
    if title := [n for n in numbers[:start] if n < min(header, default=numbers[start])]:
        notes.append(f"Skipped the text above the table, up to line {title[-1]}.")
    repeated = {above[n] for n in header if n in above}  # as where one file has been put after another
    numbers = [n for n, line in zip(numbers[start:], lines[start:], strict=True) if line not in repeated]
    lines = [line for line in lines[start:] if line not in repeated]
    if not lines:
        raise ValueError("The file has no rows of numbers below its header")
    if numbers[0] in remarked and separator == " " and len(opening := split(lines[0], separator)) > width:
        lines[0] = " ".join(opening[:width])
        notes.append(f"Took what follows field {width} of line {numbers[0]} as part of its remark.")

    has_commas = any(('"' if separator == "," else ",") in line for line in lines)
    mark = decimal_mark(zip(numbers, (split(line, separator) for line in lines), strict=True)) if has_commas else "."
    notes += ["Read commas as decimal marks."] if mark == "," else []
    columns = cells.parse(lines, numbers, separator, width, mark)
    labels = [" ".join(row[i] for row in header.values()) for i in range(width)] if header else words_between(columns)

    place, positions = "line", numbers
    if not any(labels):
        corner = split(lines[0], separator)[0]
        has_corner = (
            width > 2 and not is_number(corner) and (names.is_axis(corner) or names.clock(corner) or width > 16)
        )
        skip = int(labelled or bool(has_corner))
        block = np.column_stack(columns[skip:])
        if labelled:
            labels, columns = [str(cell) for cell in columns[0]], list(block)
        elif has_corner and len(block) > 1:  # a waterfall, with its frequencies and times along two edges
            if names.is_axis(corner) and not is_sideways(block[1:], None, mark):
                labels, columns = split(lines[0], separator)[:width], [column[1:] for column in columns]
                positions = numbers[1:]
            else:
                axis, time = (corner, "time") if names.is_axis(corner) else ("frequency", corner or "time")
                labels, columns = [axis, "temperature", time], [block[0], block[1:], columns[0][1:, None]]
                labelled = True
        elif labelled := not skip and is_sideways(block, channels, mark):
            labels, columns = [""] * len(block), list(block)
        if labelled:
            place, positions = "field", list(range(1 + skip, width + 1))
            notes.append("Read each line as a column.")
    labels = names.with_stated_units(labels, [text for n, text in remarks.items() if n not in header])
    return Table(named(labels, columns, mark), place, positions, notes, settings)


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
