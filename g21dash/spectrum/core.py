"""A spectrum in MHz and kelvin."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from g21dash import checks, paths
from g21dash.checks import Array, at_most
from g21dash.display import Displayed, Summary
from g21dash.npz import MAX_UNPACKED, read_npz
from g21dash.spectrum import export
from g21dash.spectrum.limits import MAX_BYTES, MAX_CHANNELS
from g21dash.spectrum.options import ReadOptions, spell
from g21dash.spectrum.reader import NoChannels, Reading
from g21dash.spectrum.screening import screen
from g21dash.spectrum.sources import Frequencies, content_of, table_of
from g21dash.spectrum.table import MAX_SHOWN, listing

_ARRAYS = {"frequency": "freq_mhz", "temperature": "temperature_k", "error": "sigma_k"}
_WRITERS = {".csv": export.to_csv, ".npz": export.to_npz}


def _vector(name: str, value: Any) -> Array:
    """`value` as a float64 vector, with NaN for masked elements."""
    with suppress(TypeError, ValueError):
        array = np.ma.asarray(value)
        if array.dtype.kind in "fiu" and array.ndim == 1 and array.size:
            return np.asarray(np.ma.filled(array.astype(float), np.nan))
    raise ValueError(f"{name} is not allowed: give a one-dimensional array with a number for each channel")


@dataclass(frozen=True, eq=False)
class Spectrum(Displayed):
    """Temperatures at distinct frequencies. The arrays are checked, copied, sorted by frequency and read-only.

    Parameters
    ----------
    freq_mhz, temperature_k : array_like, shape (channels,)
    sigma_k : array_like, shape (channels,), optional
        The 1-sigma error of each temperature.
    settings : dict
        Anything that JSON can hold, such as how the spectrum was simulated. Exports keep it. From a file it may
        have the `spectrum`'s number there, its `time`, and its sidereal time `lst` in hours.
    notes : tuple of str
        What the reader took and dropped. Exports and comparisons leave them out.
    """

    freq_mhz: Array
    temperature_k: Array
    sigma_k: Array | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        given = [name for name in _ARRAYS.values() if name != "sigma_k" or self.sigma_k is not None]
        arrays = {name: _vector(name, getattr(self, name)) for name in given}
        freq_mhz = arrays["freq_mhz"]
        at_most(len(freq_mhz), MAX_CHANNELS, "channels")
        for name, array in arrays.items():
            if len(array) != len(freq_mhz):
                raise ValueError(f"{name} has {len(array):,} values but freq_mhz has {len(freq_mhz):,}")

        def describe(role: str, index: int) -> str:
            return f"{arrays[_ARRAYS[role]][index]:.12g} at index {index}"

        screen(freq_mhz, arrays["temperature_k"], arrays.get("sigma_k"), describe)
        order = np.argsort(freq_mhz)
        for name, array in arrays.items():
            object.__setattr__(self, name, array[order])
            getattr(self, name).flags.writeable = False
        object.__setattr__(self, "settings", json.loads(export.to_json(self.settings)))
        object.__setattr__(self, "notes", tuple(self.notes))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Spectrum):
            return NotImplemented
        same = (np.array_equal(getattr(self, name), getattr(other, name)) for name in _ARRAYS.values())
        return all(same) and self.settings == other.settings

    @classmethod
    def read(cls, path: str | os.PathLike[str], **options: Any) -> "Spectrum":
        """Read a text, spreadsheet, FITS, HDF5, MATLAB or NumPy file.

        Parameters
        ----------
        path : path
        spectrum : int, optional
            Which to take from a file that holds many, counted from 1.
        frequencies : path, array_like or (float, float), optional
            For a file that has none: a second file, the frequencies in MHz, or the first and last of even channels.
        **options
            The fields of `ReadOptions`.

        Raises
        ------
        ValueError
            If the file is missing, damaged or too large, or does not settle its columns and units.
        """
        return cls.from_bytes(*content_of(path), **options)

    @classmethod
    def read_all(
        cls, path: str | os.PathLike[str], frequencies: Frequencies = None, **options: Any
    ) -> list["Spectrum"]:
        """Read every spectrum in a file, as `read` does one. Those with no usable channel are left out, with a note."""
        reading = Reading(table_of(*content_of(path), frequencies), ReadOptions(**options))
        reading.settle(expects_many=True)
        return _all(reading)

    @classmethod
    def from_bytes(
        cls, data: bytes, name: str, spectrum: int | str | None = None, frequencies: Frequencies = None, **options: Any
    ) -> "Spectrum":
        """Read a file's content, as `read` does. `name` only supplies the suffix."""
        reading = Reading(table_of(data, name, frequencies), ReadOptions(**options))
        reading.settle(expects_many=spectrum is not None)
        return _one(reading, spectrum)

    def to_bytes(self, suffix: str) -> bytes:
        """The content of a ".csv" or ".npz" file that reads back equal."""
        writer = _WRITERS[checks.choice("file suffix", suffix.lower(), _WRITERS)]
        return writer({name: a for name in _ARRAYS.values() if (a := getattr(self, name)) is not None}, self.settings)

    def is_whole_of(self, path: Path) -> bool:
        """Whether a file holds what `write` would put there and nothing else, such as a remark or another column.

        Its format version, release and settings are not compared.
        """

        def content(data: bytes) -> bytes | dict[str, bytes]:
            if path.suffix.lower() == ".csv":
                return data.split(b"\n", export.HEAD_LINES)[-1]
            return {name: array.tobytes() for name, array in read_npz(data).items() if name not in export.HEAD_KEYS}

        return content(path.read_bytes()) == content(self.to_bytes(path.suffix))

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write a .csv or .npz file. An existing file is replaced whole or not at all."""
        try:
            paths.write_atomically(Path(path), self.to_bytes(Path(path).suffix))
        except OSError as error:
            raise ValueError(f"Cannot write {path}: {error.strerror}") from None

    def summary(self) -> Summary:
        arrays = {"Frequency (MHz)": self.freq_mhz, "Temperature (K)": self.temperature_k, "Error (K)": self.sigma_k}
        rows = [
            [name, *(f"{q:.6g}" for q in np.quantile(a, [0, 0.5, 1]))] for name, a in arrays.items() if a is not None
        ]
        title = " ".join([f"Spectrum of {self.freq_mhz.size:,} channels.", *self.notes])
        return Summary(title, ["", "Lowest", "Median", "Highest"], rows)

    def band(self, low_mhz: float | None = None, high_mhz: float | None = None) -> "Spectrum":
        """The channels from `low_mhz` to `high_mhz`, both included. None leaves that end open."""
        low = 0.0 if low_mhz is None else checks.number("low_mhz", low_mhz, 0, np.inf, "MHz")
        high = np.inf if high_mhz is None else checks.number("high_mhz", high_mhz, 0, np.inf, "MHz")
        keep = (self.freq_mhz >= low) & (self.freq_mhz <= high)
        if not keep.any():
            raise ValueError(
                f"No channel lies from {low:g} to {high:g} MHz: "
                f"the spectrum covers {self.freq_mhz[0]:g} to {self.freq_mhz[-1]:g} MHz"
            )
        sigma_k = None if self.sigma_k is None else self.sigma_k[keep]
        return Spectrum(self.freq_mhz[keep], self.temperature_k[keep], sigma_k, self.settings, self.notes)


def _one(reading: Reading, number: int | str | None) -> Spectrum:
    count = len(reading.pieces)
    if number is None and count > 1:
        columns = reading.table.columns
        is_wide = reading.columns["temperature"] not in columns
        column = f", or one of {listing(columns)} with {spell('temperature_column')}" if is_wide else ""
        raise ValueError(
            f"The file holds {count:,} spectra: choose one with {spell('spectrum')}{column}, or take them all with "
            "Spectrum.read_all (--average, or g21dash season)"
        )
    number = checks.whole("spectrum", 1 if number is None else number, 1, count)
    try:
        return Spectrum(*reading.spectrum(number))
    except ValueError as error:
        raise type(error)(f"Spectrum {number}: {error}" if count > 1 else str(error)) from None


def _all(reading: Reading) -> list[Spectrum]:
    spectra, count = [], len(reading.pieces)
    for number in range(1, count + 1):
        with suppress(NoChannels):
            spectra.append(_one(reading, number))
    first = spectra[0] if spectra else _one(reading, 1)
    if empty := count - len(spectra):
        spectra[0] = replace(
            first, notes=(*first.notes, f"Left out {empty:,} of {count:,} spectra with no usable channel.")
        )
    return spectra


@dataclass(frozen=True)
class Preview:
    """What a file holds and how it was read. Exactly one of `spectrum` and `problem` is None.

    `head` holds the first five rows. `taken` holds the columns, by name, and the units that were settled. `count` is
    how many spectra the file has, or 0 if that is not settled. If there are several, `spectra` holds the usable ones.
    """

    columns: tuple[str, ...]
    head: list[list[str]]
    taken: ReadOptions
    spectrum: Spectrum | None
    problem: str | None
    count: int = 0
    spectra: tuple[Spectrum, ...] = ()


def preview(
    data: bytes, name: str, spectrum: int | str | None = None, frequencies: Frequencies = None, **options: Any
) -> Preview:
    """Read an upload as far as it can be read. What `Spectrum.from_bytes` would raise becomes the `problem`.

    An upload has lower limits than a file on the disk, and its `frequencies` cannot be a path.
    """
    try:
        if isinstance(frequencies, str | os.PathLike):
            raise ValueError("frequencies is not allowed: give a band, an array, or a file's content and name")
        reading = Reading(table_of(data, name, frequencies, MAX_BYTES, MAX_UNPACKED), ReadOptions(**options))
    except ValueError as error:
        return Preview((), [], ReadOptions(), None, str(error))
    chosen, problem, count, spectra = None, None, 0, []
    try:
        count = reading.settle(expects_many=spectrum is not None)
        chosen = None if spectrum is None and count > 1 else _one(reading, spectrum)
        spectra = _all(reading) if count > 1 else []
        chosen = chosen or _one(reading, spectrum)
    except ValueError as error:
        problem = None if chosen else str(error)
    columns = tuple(column.name for column in reading.table.columns[:MAX_SHOWN])
    return Preview(columns, reading.table.head(), reading.taken(), chosen, problem, count, tuple(spectra))
