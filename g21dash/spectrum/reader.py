"""From a table to the usable channels of each of its spectra, in MHz and kelvin."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from g21dash.checks import Array, at_most
from g21dash.spectrum import many
from g21dash.spectrum.columns import OPTIONAL, choose_columns, is_off
from g21dash.spectrum.limits import MAX_CHANNELS, MAX_SPECTRA
from g21dash.spectrum.options import OFF, ReadOptions, spell
from g21dash.spectrum.screening import MIN_MHZ, screen
from g21dash.spectrum.table import Column, Table, listing
from g21dash.spectrum.units import PER_KELVIN, choose_units, error_notes, to_mhz

_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


class NoChannels(ValueError):
    """A spectrum is masked throughout."""


@dataclass
class Reading:
    """One attempt to read a table, which remembers what it settled even if it then fails."""

    table: Table
    options: ReadOptions
    columns: dict[str, Column] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    clocks: dict[str, Column] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    pieces: list[tuple[int, many.Rows]] = field(default_factory=list)  # each spectrum's layer of a waterfall, and rows

    def taken(self) -> ReadOptions:
        """The columns and units settled so far."""
        taken: dict[str, Any] = {f"{r}_column": OFF for r in OPTIONAL if is_off(getattr(self.options, f"{r}_column"))}
        taken |= {f"{role}_column": column.name for role, column in self.columns.items()}
        for role in ("frequency", "temperature", "error"):
            taken[f"{role}_unit"] = self.units.get(role, getattr(self.options, f"{role}_unit"))
        return ReadOptions(**taken)

    def settle(self, expects_many: bool) -> int:
        """Choose the columns and units, and count the spectra."""
        columns, units = self.columns, self.units
        if len(self.table.positions) > MAX_CHANNELS and not any(map(many.repeats, self.table.columns)):
            at_most(len(self.table.positions), MAX_CHANNELS, "channels")
        unused = choose_columns(self.table.columns, self.options, columns, expects_many)
        layers = {len(column.cells) for column in columns.values() if column.cells.ndim == 2}
        if layers and (len(layers) > 1 or columns["temperature"].cells.ndim == 1):
            raise ValueError(f"{listing(list(columns.values()))} do not hold the same number of spectra")
        count, rows = max(layers, default=1), np.arange(len(self.table.positions))
        at_most(count, MAX_SPECTRA, "spectra")
        shapes = [(count, 1)] if layers else [(1, 1), rows.shape]
        self.clocks = many.clocks([column for column in unused if column.cells.shape in shapes])
        self.pieces = [(layer, rows) for layer in range(count)]
        if not layers and np.unique(freq := columns["frequency"].values[self._usable(0, rows)[0]]).size < freq.size:
            self.pieces = [(0, part) for part in many.stacked(columns["frequency"].values, [*self.clocks.values()])]
        at_most(max(len(part) for _, part in self.pieces), MAX_CHANNELS, "channels")

        notes = choose_units(columns, self.options, units)
        took = [
            f"{role} from {c.name!r}" + (f" in {units[role]}" if role in units else "") for role, c in columns.items()
        ]
        took += [f"{kind.replace('lst', 'sidereal time')} from {c.name!r}" for kind, c in self.clocks.items()]
        self.notes = [f"Took the {', '.join(took)}.", *self.table.notes, *notes]
        if unused := [column for column in unused if column not in self.clocks.values() and column.has_numbers]:
            self.notes.append(f"Did not use {listing(unused)}.")
        return len(self.pieces)

    def spectrum(self, number: int) -> tuple[Array, Array, Array | None, dict[str, Any], tuple[str, ...]]:
        """The arguments of one `Spectrum`, counted from 1."""
        columns, units, (layer, rows) = self.columns, self.units, self.pieces[number - 1]
        rows, notes = self._usable(layer, rows)
        if not rows.size:
            raise NoChannels(f"The file has no usable channels. {' '.join(notes)}")
        freq_mhz = to_mhz(_pick(columns["frequency"].values, layer, rows), units["frequency"])
        if freq_mhz.min() == 0 and freq_mhz.max() > MIN_MHZ and np.ptp(np.sign(np.diff(freq_mhz))) == 0:
            notes.append(f"Dropped {np.sum(freq_mhz < MIN_MHZ):,} of {len(rows):,} channels at 0 to {MIN_MHZ} MHz.")
            rows, freq_mhz = rows[freq_mhz >= MIN_MHZ], freq_mhz[freq_mhz >= MIN_MHZ]
        kelvin = {
            role: _pick(columns[role].values, layer, rows) / PER_KELVIN[units[role]]
            for role in ("temperature", "error")
            if role in columns
        }
        arrays = freq_mhz, kelvin["temperature"], kelvin.get("error")
        screen(*arrays, lambda role, i: self._describe(role, layer, rows[i]), PER_KELVIN[units["temperature"]])
        if "error" in columns:
            notes += error_notes(
                kelvin["temperature"][np.argsort(freq_mhz)], kelvin["error"], columns, self.options, units
            )

        settings = self.table.settings | ({"spectrum": number} if len(self.pieces) > 1 else {})
        for kind, clock in self.clocks.items():
            row = rows[len(rows) // 2] if clock.cells.ndim == 1 else 0
            time = many.when(kind, clock, _pick(clock.cells, layer, row), float(_pick(clock.values, layer, row)))
            settings |= {} if time is None else {kind: time}
        return *arrays, settings, (*self.notes, *notes)

    def _describe(self, role: str, layer: int, row: int) -> str:
        cell = _pick(self.columns[role].cells, layer, row)
        shown = f"{cell:.12g}" if isinstance(cell, float) else str(cell).strip()[:40]
        return f"{shown!r} at {self.table.place} {self.table.positions[row]}"

    def _usable(self, layer: int, rows: many.Rows) -> tuple[many.Rows, list[str]]:
        """Those rows that are neither masked nor missing a value, and notes on the others."""
        keep, notes = np.ones(len(rows), bool), []

        def refuse(role: str, wrong: NDArray[np.bool_], reason: str) -> None:
            if wrong.any():
                raise ValueError(f"The {role} {self._describe(role, layer, rows[wrong.argmax()])} {reason}")

        def drop(unusable: NDArray[np.bool_], reason: str) -> None:
            if count := int((keep & unusable).sum()):
                notes.append(f"Dropped {count:,} of {len(keep):,} channels {reason}.")
            keep[unusable] = False

        for role in ("weight", "flag", "frequency", "temperature", "error"):
            if not (column := self.columns.get(role)):
                continue
            values, is_text = _pick(column.values, layer, rows), _pick(column.is_text, layer, rows)
            if role not in ("weight", "flag"):
                refuse(
                    role, keep & is_text, f"is not a number like -1234{column.decimal_mark}5: correct it or write NaN"
                )
                drop(np.isnan(values), f"with no {role}")
                continue
            words = _pick(column.cells, layer, rows[is_text])
            values[is_text] = [_TRUTH.get(str(word).strip().lower(), np.nan) for word in words]
            advice = f"correct it, or set {spell(f'{role}_column')} to {OFF}"
            refuse(role, is_text & np.isnan(values), f"is not a number, true or false: {advice}")
            if role == "flag":
                drop(np.nan_to_num(values) != 0, "that are flagged")
                continue
            refuse(role, values < 0, f"is negative: {advice}")
            drop(~(values > 0), "with weight 0")
            if keep.any() and values[keep].min() < values[keep].max():
                notes.append("Used the weights only as a mask: they do not weight a fit.")
        return rows[keep], notes


def _pick(array: NDArray[Any], layer: int, rows: Any) -> Any:
    return array[layer, rows] if array.ndim == 2 else array[rows]
