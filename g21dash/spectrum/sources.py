"""A file's content, and frequencies that are given apart from it."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from g21dash import checks
from g21dash.spectrum import names
from g21dash.spectrum.formats import read_table
from g21dash.spectrum.limits import MAX_FILE
from g21dash.spectrum.screening import MAX_MHZ
from g21dash.spectrum.table import Column, Table, listing

Frequencies = Any  # None, a path, a file's (content, name), an array in MHz, or a band (first, last)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise ValueError(f"The file is too large: the limit is {limit // 10**6} MB")


def content_of(path: str | os.PathLike[str]) -> tuple[bytes, str]:
    """A file's bytes and its name."""
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            _check_size(size, MAX_FILE)
            return file.read((size or MAX_FILE) + 1), Path(path).name  # a pipe has no size
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}") from None


def table_of(data: bytes, name: str, frequencies: Frequencies, packed: int = MAX_FILE, limit: int = MAX_FILE) -> Table:
    """The table in a file of at most `packed` bytes and `limit` unpacked, with `frequencies` as its last column."""
    _check_size(len(data), packed)
    if frequencies is None:
        return read_table(data, name, limit)
    if isinstance(frequencies, str | os.PathLike):
        frequencies = content_of(frequencies)
    is_band = False
    if isinstance(frequencies, tuple) and frequencies and isinstance(frequencies[0], bytes):
        _check_size(len(frequencies[0]), packed)
        axis = _axis_in(read_table(frequencies[0], frequencies[1], limit))
    else:
        axis = Column("given frequency [MHz]", np.ravel(checks.numbers("frequencies", frequencies, 0, MAX_MHZ, "MHz")))
        is_band = axis.cells.size == 2
    table = read_table(data, name, limit, 0 if is_band else axis.cells.size)
    if own := [column for column in table.columns if names.is_axis(column.name)]:
        raise ValueError(f"frequencies (--frequencies) is not allowed: the file has its own, in {listing(own)}")
    channels = len(table.positions)
    if is_band:
        axis = Column(axis.name, np.linspace(axis.cells[0], axis.cells[1], channels))
        table.notes.append(f"Spread {channels:,} channels evenly from {axis.cells[0]:g} to {axis.cells[-1]:g} MHz.")
    if axis.cells.size != channels:
        raise ValueError(f"There are {axis.cells.size:,} frequencies for {channels:,} channels: give one for each")
    table.columns.append(axis)
    return table


def _axis_in(table: Table) -> Column:
    numeric = [column for column in table.columns if column.cells.ndim == 1 and column.has_numbers]
    found = [column for column in numeric if names.is_axis(column.name)] or numeric
    if len(found) != 1:
        raise ValueError(f"The file of frequencies needs one column of them, but has {listing(table.columns)}")
    name = found[0].name
    return Column(name if names.is_axis(name) else f"frequency in {name}", found[0].cells, found[0].decimal_mark)
