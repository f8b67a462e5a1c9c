"""What a user can tell the reader about a file."""

import reprlib
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any

from g21dash import checks

FREQUENCY_UNITS = ("MHz", "Hz", "kHz", "GHz", "z")
TEMPERATURE_UNITS = ("K", "mK", "uK")
OFF = "none"


def _option(text: str, choices: tuple[str, ...] | None = None) -> Any:
    return field(default=None, metadata={"help": text, "choices": choices})


@dataclass(frozen=True)
class ReadOptions:
    """Which columns and units to take. None leaves the choice to the file.

    A column is given by its name or by its number, counted from 1. Each field's metadata holds its `help` and its
    `choices`, which are None for a column.
    """

    frequency_column: str | int | None = _option("column of frequencies or redshifts: its name or number")
    temperature_column: str | int | None = _option("column of temperatures: its name or number")
    error_column: str | int | None = _option("column of 1-sigma errors: its name, its number or none")
    weight_column: str | int | None = _option("column in which 0 drops a channel: its name, its number or none")
    flag_column: str | int | None = _option("column in which nonzero drops a channel: its name, its number or none")
    frequency_unit: str | None = _option("unit of the frequency column; z is redshift", FREQUENCY_UNITS)
    temperature_unit: str | None = _option("unit of the temperature column", TEMPERATURE_UNITS)
    error_unit: str | None = _option("unit of the error column", TEMPERATURE_UNITS)

    def __post_init__(self) -> None:
        for option in fields(self):
            value, choices = getattr(self, option.name), option.metadata["choices"]
            if value is None:
                continue
            if choices:
                spelled = {choice.lower(): choice for choice in choices}.get(str(value).lower(), value)
                object.__setattr__(self, option.name, checks.choice(option.name, spelled, choices))
            elif isinstance(value, bool) or not isinstance(value, str | Integral):
                raise ValueError(f"{option.name} = {reprlib.repr(value)} is not allowed: give a name or a number")


def spell(option: str) -> str:
    """Name an option for a message, as Python and the command line write it."""
    return f"{option} (--{option.replace('_', '-')})"
