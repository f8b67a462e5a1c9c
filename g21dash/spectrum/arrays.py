"""NumPy files, checked for size before they are unpacked and never unpickled."""

import io
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from g21dash.spectrum import export, names
from g21dash.spectrum.limits import MAX_COLUMNS, MAX_UNPACKED, at_most, check_shape
from g21dash.spectrum.table import MAX_NAME, Column, Table, unique_names


@contextmanager
def _decoding(suffix: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # zipfile, zlib and NumPy's header parser raise a dozen unrelated types
        raise ValueError(f"The file is damaged or is not a {suffix} file ({str(error)[:100]})") from None


def read_npy(data: bytes, limit: int = MAX_UNPACKED) -> NDArray[Any]:
    """The array in a .npy file, if it takes at most `limit` bytes."""
    stream, npy = io.BytesIO(data), np.lib.format
    with _decoding(".npy"):
        read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise ValueError("The file holds pickled Python objects, which are never loaded: save plain arrays of numbers")
    size = math.prod(abs(length) for length in shape)
    at_most(size * max(dtype.itemsize, 1), limit, "bytes when unpacked")
    if size * dtype.itemsize > len(data) - stream.tell():
        raise ValueError("The file is damaged: an array is shorter than its header says")
    with _decoding(".npy"):
        return npy.read_array(io.BytesIO(data), allow_pickle=False)


def read_npz(data: bytes, limit: int = MAX_UNPACKED) -> dict[str, NDArray[Any]]:
    """The arrays in a .npz file, by name.

    Raises
    ------
    ValueError
        If the file is damaged, holds pickles or anything but arrays, or unpacks to more than `limit` bytes.
    """
    with _decoding(".npz"):
        archive = zipfile.ZipFile(io.BytesIO(data))
    with archive:
        members = archive.infolist()
        at_most(len(members), MAX_COLUMNS, "arrays")
        at_most(sum(member.file_size for member in members), limit, "bytes when unpacked")
        arrays = {}
        for member in members:
            # zipfile bounds its output only for the two methods that NumPy writes.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("The file is not compressed as a .npz file is: save it with numpy.savez")
            with _decoding(".npz"), archive.open(member) as stream:
                content = stream.read(member.file_size)
            arrays[member.filename.removesuffix(".npy")] = read_npy(content, limit)
    return arrays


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
