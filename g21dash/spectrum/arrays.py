"""The table in a set of named arrays."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from g21dash.spectrum import export, names
from g21dash.spectrum.table import MAX_NAME, Table, is_sideways, named

Arrays = list[tuple[str, NDArray[Any]]]


def _fields(arrays: Arrays) -> Iterable[tuple[str, NDArray[Any]]]:
    """Plain arrays, with no records, bytes or axes of length 1."""
    for key, array in arrays:
        for name, part in [(name, array[name]) for name in array.dtype.names] if array.dtype.names else [(key, array)]:
            part = np.strings.decode(part, "utf-8") if part.dtype.kind == "S" and names.is_about(name) else part
            yield name[:MAX_NAME], part.squeeze() if part.size > 1 else part.ravel() if part.ndim else part


def astropy_arrays(source: Any, kind: str, **options: Any) -> Arrays:
    """The columns of a table in one of astropy's formats, with their units in their names and NaN where masked.

    `source` is content or an open part of a file. A string would be taken for a path or an address.
    """
    from astropy import table

    arrays = []
    for name, column in table.Table.read(source, format=kind, **options).columns.items():
        cells = np.asarray(column.value)
        if np.any(mask := getattr(column, "mask", False)) and cells.dtype.kind in "fiub":
            cells = np.where(mask, np.nan, cells)
        arrays.append((names.labelled(name, getattr(column, "unit", None)), cells))
    return arrays


def _is_usable(array: NDArray[Any]) -> bool:
    return array.ndim in (1, 2) and array.size > 0 and array.dtype.kind in "fiubU"


def array_table(arrays: Arrays, channels: int | None) -> Table:
    """`channels` is None unless the frequencies are given apart; then it is their number, or 0 for a band."""
    settings, notes = export.from_arrays(dict(arrays))
    found = list(_fields(arrays))
    remarks = [f"{key} {a.item()}" for key, a in found if a.size == 1 and a.dtype.kind == "U" and names.is_about(key)]
    large = [(key, a) for key, a in found if _is_usable(a) and a.size > 1]
    if len(large) == 1 and (block := large[0][1]).ndim == 2 and channels is None and not large[0][0].endswith("]"):
        # The name of a lone block, such as "freq_temp", describes none of its columns.
        unusable = [(key, a) for key, a in found if not _is_usable(a)]
        found = [("", row) for row in (block if is_sideways(block) else block.T)] + unusable
    lengths = [(key, a.shape[a.ndim == 2 and is_sideways(a, channels)]) for key, a in found if _is_usable(a)]
    axes = [length for key, length in lengths if names.is_axis(key)]
    size = max(axes or [length for key, length in lengths if not names.clock(key)], default=0)
    counts = {a.size // size for _, a in found if _is_usable(a) and a.ndim == 2 and size in a.shape} or {1}

    kept, others = [], []
    for key, array in found:
        if _is_usable(array) and array.ndim == 1 and names.clock(key) and len(array) in counts:
            kept.append((key, array[:, None]))
        elif _is_usable(array) and size in array.shape:
            kept.append((key, array if array.shape[-1] == size else array.T))
            if array.shape == (size, size):
                notes.append(f"Took each row of the square array {key!r} as a spectrum.")
        elif array.ndim:
            others.append(repr(key))
    if not kept or (len(kept) == 1 and others and axes):
        held = ", ".join(f"{key[:40]!r} {a.shape} {a.dtype.name}".removeprefix("'' ") for key, a in found[:10])
        raise ValueError(f"The file needs two columns of real numbers, of equal length, but holds: {held or 'nothing'}")
    if others:
        notes.append(f"Ignored arrays of another shape or type: {', '.join(others[:10])}.")
    labels = names.with_stated_units([key for key, _ in kept], remarks)
    return Table(named(labels, (cells for _, cells in kept)), "row", range(1, size + 1), notes, settings)
