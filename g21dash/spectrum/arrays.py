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


def array_table(arrays: Arrays, channels: int | None) -> Table:
    """`channels` is None unless the frequencies are given apart; then it is their number, or 0 for a band."""
    settings, notes = export.from_arrays(dict(arrays))
    found = list(_fields(arrays))
    remarks = [f"{key} {a.item()}" for key, a in found if a.size == 1 and a.dtype.kind == "U" and names.is_about(key)]
    usable = [(key, a) for key, a in found if a.ndim in (1, 2) and a.size and a.dtype.kind in "fiubU"]
    large = [(key, a) for key, a in usable if a.size > 1]
    if len(large) == 1 and (block := large[0][1]).ndim == 2 and channels is None and not large[0][0].endswith("]"):
        # The name of a lone block, such as "freq_temp", describes none of its columns.
        usable = [("", row) for row in (block if is_sideways(block) else block.T)]
        found = [(key, a) for key, a in found if a is not block]

    def length(array: NDArray[Any]) -> int:
        return array.shape[is_sideways(array, channels)] if array.ndim == 2 else len(array)

    axes = [length(a) for key, a in usable if names.is_axis(key)]
    size = max(axes or [length(a) for key, a in usable if not names.clock(key)], default=0)
    counts = {a.size // size for _, a in usable if a.ndim == 2 and size in a.shape}
    kept, taken = [], set()
    for key, array in usable:
        if array.ndim == 1 and names.clock(key) and len(array) in (counts or {1}):
            kept.append((key, array[:, None]))
        elif size in array.shape:
            kept.append((key, array if array.shape[-1] == size else array.T))
            notes += [f"Took each row of the square array {key!r} as a spectrum."] * (array.shape == (size, size))
        else:
            continue
        taken.add(id(array))
    others = [(key, a) for key, a in found if a.ndim and id(a) not in taken]
    if not kept or (len(kept) == 1 and others and axes):
        held = ", ".join(f"{key[:40]!r} {a.shape} {a.dtype.name}".removeprefix("'' ") for key, a in found[:10])
        raise ValueError(f"The file needs two columns of real numbers, of equal length, but holds: {held or 'nothing'}")
    if others:
        notes.append(f"Ignored arrays of another shape or type: {', '.join(repr(key) for key, _ in others[:10])}.")
    labels = names.with_stated_units([key for key, _ in kept], remarks)
    return Table(named(labels, (cells for _, cells in kept)), "row", range(1, size + 1), notes, settings)
