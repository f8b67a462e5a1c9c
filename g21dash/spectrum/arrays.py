"""The table in a NumPy file."""

from typing import Any

from numpy.typing import NDArray

from g21dash.npz import read_npy, read_npz
from g21dash.spectrum import export, names
from g21dash.spectrum.limits import MAX_COLUMNS, at_most, check_shape
from g21dash.spectrum.table import MAX_NAME, Column, Table, unique_names


def npy_table(data: bytes) -> Table:
    """The table in a .npy file."""
    return _table({"": read_npy(data)})


def npz_table(data: bytes) -> Table:
    """The table in a .npz file."""
    arrays = read_npz(data)
    settings, notes = export.from_arrays(arrays)
    table = _table(arrays)
    table.settings = settings
    table.notes += notes
    return table


def _columns(key: str, array: NDArray[Any]) -> list[tuple[str, NDArray[Any]]]:
    """The labelled columns of one array. Channels run along the longer axis."""
    if array.dtype.names:
        return [(name, array[name].squeeze() if array.size > 1 else array[name]) for name in array.dtype.names]
    if array.ndim > 1:
        array = array.squeeze()
    if array.ndim != 2 or not array.size:
        return [(key, array)]
    check_shape(max(array.shape), min(array.shape))
    return [
        (f"{key} {i}" if key else "", row) for i, row in enumerate(array if len(array) < len(array.T) else array.T, 1)
    ]


def _table(arrays: dict[str, NDArray[Any]]) -> Table:
    found: list[tuple[str, NDArray[Any]]] = []
    for key, array in arrays.items():
        # The name of a lone block, such as "freq_temp", describes none of its columns.
        alone = array.ndim > 1 and sum(other.size > 1 for other in arrays.values()) == 1
        found += [(label[:MAX_NAME], cells) for label, cells in _columns("" if alone else key, array) if cells.ndim]
        at_most(len(found), MAX_COLUMNS, "columns")
    usable = [
        (label, cells) for label, cells in found if cells.ndim == 1 and cells.size and cells.dtype.kind in "fiubU"
    ]
    axes = [len(cells) for label, cells in usable if names.is_axis(label)]
    length = max(axes or [len(cells) for _, cells in usable], default=0)
    kept = [(label, cells) for label, cells in usable if len(cells) == length]
    taken = {id(cells) for _, cells in kept}
    check_shape(length, len(kept))
    if len(kept) < 2:
        held = ", ".join(
            f"{key[:40]!r} {a.shape} {a.dtype.name}".removeprefix("'' ") for key, a in list(arrays.items())[:10]
        )
        raise ValueError(f"The file needs two columns of real numbers, of equal length, but holds: {held or 'nothing'}")
    labels = unique_names(label for label, _ in kept)
    table = Table(
        [Column(name, cells) for name, (_, cells) in zip(labels, kept, strict=True)], "row", range(1, length + 1)
    )
    if others := [repr(label) for label, cells in found if id(cells) not in taken]:
        table.notes.append(f"Ignored arrays of another shape or type: {', '.join(others[:10])}.")
    return table
