"""Hand each kind of file to its library, which is imported only then, and bound what it may unpack."""

import bz2
import gzip
import io
import lzma
import math
import re
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

import numpy as np

from g21dash.npz import Refused, check_unpacked, decoding, read_npy, read_npz, unzipped, zipped
from g21dash.spectrum.arrays import Arrays, array_table, astropy_arrays
from g21dash.spectrum.hdf5 import hdf5_arrays
from g21dash.spectrum.limits import check_values
from g21dash.spectrum.matlab import matlab_arrays
from g21dash.spectrum.names import labelled
from g21dash.spectrum.table import Table
from g21dash.spectrum.text import text_table

_PACKED: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
_IPAC_TYPES = re.compile(r"(\|[ -]*(double|real|float|int|long|char|date|[drfilc])[ -]*)+\|\s*")
_NOT_TEXT = (
    "The file is not UTF-8 text: it has another encoding, such as UTF-16 or Windows-1252, or is not text at all. Save "
    "it as CSV UTF-8, or give it the suffix of its format: .xlsx, .fits, .h5, .gsh5, .mat, .npy, .npz or .gz"
)


def read_table(data: bytes, name: str, limit: int, channels: int | None = None) -> Table:
    """The columns in a file whose `name` gives its format, if it unpacks to at most `limit` bytes.

    `channels` is as for `array_table`.
    """
    path = PurePath(name.lower())
    if packer := _PACKED.get(path.suffix):
        with decoding(path.suffix), packer.open(io.BytesIO(data)) as stream:
            data, path = stream.read(limit + 1), PurePath(path.stem)
        check_unpacked(len(data), limit)
    if reader := _ARRAYS.get(path.suffix):
        with decoding(path.suffix):
            arrays = reader(data, limit)
        check_values(sum(array.size for _, array in arrays), limit)
        return array_table(arrays, channels)
    if path.suffix in (".xlsx", ".xlsm"):
        with decoding(path.suffix):
            lines, notes = _sheets(data, limit)
        table = text_table(lines, limit, channels)
        table.notes += notes
        return table
    lines = _lines(data, limit)
    # These two are known by their content, because as plain text they would lose their units.
    is_ecsv = any(line.startswith("# %ECSV") for line in lines[:5])
    if is_ecsv or any(_IPAC_TYPES.fullmatch(line[:2000]) for line in lines[1:1000]):
        # An empty cell of a column of vectors stands for a whole vector.
        shapes = re.findall(r"subtype: \W?\w+\[([\d, ]+)", " ".join(line[1:] for line in lines if line.startswith("#")))
        check_values(len(lines) * sum(math.prod(map(int, re.findall(r"\d+", shape))) for shape in shapes), limit)
        with decoding("valid ECSV" if is_ecsv else "valid IPAC"):
            arrays = astropy_arrays([*lines, ""], "ascii.ecsv" if is_ecsv else "ascii.ipac", guess=False)
        return array_table(arrays, channels)
    return text_table(lines, limit, channels)


def _lines(data: bytes, limit: int) -> list[str]:
    try:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise ValueError(_NOT_TEXT) from None
    if "\0" in text:
        raise ValueError(_NOT_TEXT)
    if text.count("\n") > limit // 32:
        raise ValueError(f"Too many lines: the limit is {limit // 32:,}")
    if "\u00a0" in text:  # a no-break space is a space, unless it separates thousands
        text = re.sub(r"(?<!\d)\u00a0|\u00a0(?!\d{3}\b)", " ", text)
    return text.split("\n")


def _sheets(data: bytes, limit: int) -> tuple[list[str], list[str]]:
    """As lines of text, the sheet with the most numbers and all others that start with the same row; and a note."""
    import openpyxl  # pandas would fill the whole rectangle up to the furthest cell before we could count it

    book, sheets, area = io.BytesIO(zipped(dict(unzipped(data, ".xlsx", limit)))), {}, 0
    for sheet in openpyxl.load_workbook(book, read_only=True, data_only=True, keep_links=False):
        sheet.reset_dimensions()
        rows, width = [], 1
        for row in sheet.iter_rows(values_only=True):
            rows.append(["" if cell is None else re.sub(r'[\t\n\r"]', " ", str(cell)) for cell in row])
            width = max(width, len(row))
            check_values(area + max(width, 8) * len(rows), limit)  # even an empty row takes memory
        area += width * len(rows)
        sheets[sheet.title] = ["\t".join(row + [""] * (width - len(row))) for row in rows] or [""]
    fullest = max(sheets.values(), key=lambda lines: sum(bool(re.search(r"(^|\t)-?\d", line)) for line in lines))
    taken = [title for title, lines in sheets.items() if lines is fullest or lines[0] == fullest[0] != ""]
    note = f"Read {len(taken)} of {len(sheets)} sheets, starting with {taken[0][:40]!r}."
    return [line for title in taken for line in sheets[title]], [note] if len(sheets) > 1 else []


def _fits(data: bytes, limit: int) -> Arrays:
    from astropy.io import fits

    if not data.startswith(b"SIMPLE"):  # astropy would unpack it with no limit
        raise Refused("The file is damaged or is not a .fits file. If it is compressed, end its name with .fits.gz")
    arrays, values = [], 0
    for hdu in fits.open(io.BytesIO(data)):
        head = hdu.header
        if not hdu.is_image:
            if any(re.match(r"\d*[PQ]", str(column.format)) for column in hdu.columns):
                raise Refused("The file has a column of varying length or a compressed table: save a plain table")
            check_values(values := values + max(hdu.size // 8, head["NAXIS2"]), limit)
            arrays += astropy_arrays(hdu, "fits", unit_parse_strict="silent")
        elif hdu.shape:
            check_values(values := values + math.prod(hdu.shape), limit)
            arrays.append((labelled(head.get("EXTNAME", "data"), head.get("BUNIT")), hdu.data))
            for axis, size in enumerate(hdu.shape[::-1], 1):
                if str(head.get(f"CTYPE{axis}")).strip().upper() in ("FREQ", "FREQUENCY"):
                    step = head.get(f"CD{axis}_{axis}") or head[f"CDELT{axis}"] * head.get(f"PC{axis}_{axis}", 1)
                    freq = head[f"CRVAL{axis}"] + step * (np.arange(1, size + 1) - head.get(f"CRPIX{axis}", 1))
                    if not any(np.array_equal(freq, other) for _, other in arrays):
                        arrays.append((labelled("frequency", head.get(f"CUNIT{axis}")), freq))
    return arrays


_ARRAYS: dict[str, Callable[[bytes, int], Arrays]] = {
    ".npy": lambda data, limit: [("", read_npy(data, limit))],
    ".npz": lambda data, limit: list(read_npz(data, limit).items()),
    ".mat": matlab_arrays,
    **dict.fromkeys((".fits", ".fit", ".fts"), _fits),
    **dict.fromkeys((".h5", ".hdf5", ".hdf", ".gsh5"), hdf5_arrays),
}
