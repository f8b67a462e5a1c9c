"""From a file's bytes to usable channels in MHz and kelvin."""

from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from g21dash.checks import Array
from g21dash.spectrum.arrays import npy_table, npz_table
from g21dash.spectrum.columns import OPTIONAL, choose_columns, is_off
from g21dash.spectrum.limits import MAX_BYTES
from g21dash.spectrum.options import OFF, ReadOptions, spell
from g21dash.spectrum.screening import screen
from g21dash.spectrum.table import Column, Table, listing
from g21dash.spectrum.text import read_text
from g21dash.spectrum.units import PER_KELVIN, choose_units, to_mhz

_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def read_table(data: bytes, name: str) -> Table:
    """The columns in a file, whose `name` gives its format."""
    if len(data) > MAX_BYTES:
        raise ValueError(f"The file is too large: the limit is {MAX_BYTES // 10**6} MB")
    return {".npy": npy_table, ".npz": npz_table}.get(PurePath(name).suffix.lower(), read_text)(data)


@dataclass
class Reading:
    """One attempt to read a table, which remembers what it settled even if it then fails."""

    table: Table
    options: ReadOptions
    columns: dict[str, Column] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)

    def taken(self) -> ReadOptions:
        """The columns and units settled so far."""
        taken: dict[str, Any] = {f"{r}_column": OFF for r in OPTIONAL if is_off(getattr(self.options, f"{r}_column"))}
        taken |= {f"{role}_column": column.name for role, column in self.columns.items()}
        for role in ("frequency", "temperature"):
            taken[f"{role}_unit"] = self.units.get(role, getattr(self.options, f"{role}_unit"))
        return ReadOptions(**taken)

    def run(self) -> tuple[Array, Array, Array | None, dict[str, Any], tuple[str, ...]]:
        """The arguments of a `Spectrum`."""
        columns, units, notes = self.columns, self.units, list(self.table.notes)
        choose_columns(self.table, self.options, columns)
        rows, dropped = self._usable_rows()
        notes += choose_units(columns, self.options, units)
        took = [
            f"{role} from {c.name!r}" + (f" in {units[role]}" if role in units else "") for role, c in columns.items()
        ]
        notes.insert(0, f"Took the {', '.join(took)}.")
        if unused := [column for column in self.table.columns if column not in columns.values()]:
            notes.append(f"Did not use {listing(unused)}.")

        freq_mhz = to_mhz(columns["frequency"].values[rows], units["frequency"])
        per_kelvin = PER_KELVIN[units["temperature"]]
        kelvin = columns["temperature"].values[rows] / per_kelvin
        sigma_k = columns["error"].values[rows] / PER_KELVIN[units["error"]] if "error" in columns else None
        screen(freq_mhz, kelvin, sigma_k, lambda role, i: self._describe(role, int(rows[i])), per_kelvin)
        return freq_mhz, kelvin, sigma_k, self.table.settings, (*notes, *dropped)

    def _describe(self, role: str, row: int) -> str:
        return f"{str(self.columns[role].cells[row])[:40]!r} at {self.table.where(row)}"

    def _refuse(self, role: str, wrong: NDArray[np.bool_], reason: str) -> None:
        if wrong.any():
            raise ValueError(f"The {role} {self._describe(role, int(wrong.argmax()))} {reason}")

    def _switches(self, role: str) -> Array:
        """Weights or flags as numbers, with true and false as 1 and 0."""
        column = self.columns[role]
        values = column.values.copy()
        for row in np.flatnonzero(column.is_text).tolist():
            values[row] = _TRUTH.get(str(column.cells[row]).lower(), np.nan)
        advice = f"correct it, or set {spell(f'{role}_column')} to {OFF}"
        self._refuse(role, column.is_text & np.isnan(values), f"is not a number, true or false: {advice}")
        if role == "weight":
            self._refuse(role, values < 0, f"is negative: {advice}")
        return np.nan_to_num(values)

    def _usable_rows(self) -> tuple[NDArray[np.intp], list[str]]:
        """The rows that are neither masked nor missing a value, and notes on the others."""
        keep = np.ones(len(self.table.positions), bool)
        notes = []

        def drop(rows: NDArray[np.bool_], reason: str) -> None:
            if count := int((keep & rows).sum()):
                notes.append(f"Dropped {count:,} of {len(keep):,} channels {reason}.")
            keep[rows] = False

        if "weight" in self.columns:
            weights = self._switches("weight")
            drop(weights == 0, "with weight 0")
            if np.unique(weights[keep]).size > 1:
                notes.append("Used the weights only as a mask: they do not weight a fit.")
        if "flag" in self.columns:
            drop(self._switches("flag") != 0, "that are flagged")
        for role in ("frequency", "temperature", "error"):
            if column := self.columns.get(role):
                example = f"-1234{column.decimal_mark}5"
                self._refuse(role, keep & column.is_text, f"is not a number like {example}: correct it or write NaN")
                drop(np.isnan(column.values), f"with no {role}")
        if not keep.any():
            raise ValueError(f"The file has no usable channels. {' '.join(notes)}")
        return np.flatnonzero(keep), notes
