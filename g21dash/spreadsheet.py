"""Tables for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any


def csv_bytes(rows: Iterable[Sequence[Any]]) -> bytes:
    """Rows as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe; gaps are left empty."""

    def cell(value: Any) -> Any:
        if isinstance(value, str):
            return "'" + value if value.lstrip().startswith(("=", "+", "-", "@")) else value
        return "" if value is None or value != value else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerows(map(cell, row) for row in rows)
    return text.getvalue().encode()
