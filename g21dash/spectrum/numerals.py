"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable

MISSING = frozenset({"", "-", "--", "–", "—", "na", "n/a", "#n/a", "<na>", "nan", "+nan", "-nan", "null", "none"})

_GROUPING = "'’\u00a0\u2009\u202f"
_PATTERN = {
    mark: re.compile(
        rf"[-+−]?(?:(?:[1-9]\d{{0,2}}(?:[{other}{_GROUPING}]\d{{3}})++|\d++)(?:{decimals})?|[{mark}]\d++)"
        r"(?:[eEdD][-+−]?\d++)?"
    )
    for mark, other, decimals in ((".", ",", r"\.\d*+"), (",", ".", r",\d++"))
}
_PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-", "d": "e", "D": "e"} | dict.fromkeys(other + _GROUPING, ""))
    for mark, other in (".,", ",.")
}


def is_number(cell: str) -> bool:
    """Whether `cell` is a number under either decimal mark."""
    return bool(_PATTERN["."].fullmatch(cell) or _PATTERN[","].fullmatch(cell))


def parse(cell: str, mark: str) -> float | None:
    """The number in `cell` under the decimal `mark`; NaN for a missing value, None for other text."""
    if _PATTERN[mark].fullmatch(cell):
        return float(cell.translate(_PLAIN[mark]))
    return float("nan") if cell.lower() in MISSING else None


def decimal_mark(rows: Iterable[tuple[int, list[str]]]) -> str:
    """The decimal mark of numbered rows of cells, judged by the cells that can be read in only one way."""
    votes = {".": 0, ",": 0}
    doubt = ""
    for line, cells in rows:
        for cell in cells:
            marks = [mark for mark, pattern in _PATTERN.items() if pattern.fullmatch(cell)]
            if len(marks) == 1:
                votes[marks[0]] += 1
            elif marks and "," in cell:
                doubt = doubt or f"{cell[:40]!r} on line {line}"
        if max(votes.values()) >= 1000:
            break
    if doubt and votes["."] == votes[","]:
        raise ValueError(
            f"The comma in {doubt} may be a decimal mark or separate thousands: "
            "save the file with decimal points and no thousands separators"
        )
    return "," if votes[","] > votes["."] else "."
