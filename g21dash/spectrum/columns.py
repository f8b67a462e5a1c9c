"""Decide which column is which, or ask."""

import re
import reprlib

import numpy as np

from g21dash.spectrum import many, names, units
from g21dash.spectrum.options import OFF, ReadOptions, spell
from g21dash.spectrum.table import Column, listing

_NO_FREQUENCIES = (
    "The frequencies are missing: add a column of them, or give frequencies (--frequencies) a second file, or the "
    "first and last channel in MHz"
)
OPTIONAL = ("error", "weight", "flag")
_SKY = {"sky", "tsky", "tant", "tantenna", "antenna", "measured", "observed"}
_DATA = {"data", "obs", "observed", "measured", "value", "y"}


def choose_columns(
    columns: list[Column], options: ReadOptions, chosen: dict[str, Column], expects_many: bool
) -> list[Column]:
    """Fill `chosen` with a column for each role, and return the rest. What was settled stays, even on an error."""
    for role in ("frequency", "temperature", *OPTIONAL):
        wanted = getattr(options, f"{role}_column")
        if wanted is not None and not (role in OPTIONAL and is_off(wanted)):
            column = _find(columns, role, wanted)
            if rival := next((other for other in chosen if chosen[other] is column), None):
                raise ValueError(f"{column.name!r} cannot be both the {rival} column and the {role} column")
            chosen[role] = column
    rest = [column for column in columns if column not in chosen.values()]
    if "temperature" not in chosen:
        has_axis = "frequency" in chosen or any(names.is_axis(column.name) for column in rest)
        rest = many.folded(rest, has_axis, 2 if expects_many else 3)
    _choose(rest, options, chosen)
    return [column for column in rest if column not in chosen.values()]


def _choose(columns: list[Column], options: ReadOptions, chosen: dict[str, Column]) -> None:
    asked = {role: getattr(options, f"{role}_column") for role in OPTIONAL}
    roles = {column: names.role(column.name) for column in columns}

    def free(role: str | None) -> list[Column]:
        return [column for column in columns if roles[column] == role and column not in chosen.values()]

    unknown = [column for column in free(None) if column.has_numbers and column.cells.shape[1:] != (1,)]
    if len(unknown) > 1:
        unknown = [column for column in unknown if not names.clock(column.name)]
    axes = (free("frequency"), free("redshift"))[:: -1 if options.frequency_unit == "z" else 1]
    named = {"frequency": axes[0] or axes[1], "temperature": _measured(free("temperature"), unknown)}
    for role, candidates in named.items():
        if role not in chosen and len(candidates) == 1:
            chosen[role] = candidates[0]
    missing = [role for role in named if role not in chosen]
    switches = [column for column in unknown[-1:] if _keeps_most(column)]
    if missing and len(unknown) == len(missing) + 1 and switches and not (free("weight") or any(asked.values())):
        roles[unknown.pop()] = "weight"
    if len(missing) == len(unknown) and not any(named[role] for role in missing):
        for order in [unknown] if len(missing) < 2 else _orders(unknown, options):
            chosen.update(zip(missing, order, strict=True))
    if missing := [role for role in named if role not in chosen]:
        others = [column for column in columns if column not in chosen.values()]
        lone = len(unknown) + len(named["temperature"]) + ("temperature" in chosen and not named["temperature"]) == 1
        if "frequency" in missing and not named["frequency"] and lone:
            raise ValueError(_NO_FREQUENCIES)
        candidates = (named[missing[0]] if len(missing) == 1 else []) or others
        if not candidates:
            raise ValueError(f"The file has no {missing[0]} column")
        raise ValueError(
            f"The file does not say which column holds the {' and which the '.join(missing)}: "
            f"choose from {listing(candidates)} with {' and '.join(spell(f'{role}_column') for role in missing)}"
            + (f". If it has no frequencies, give {spell('frequencies')}" if len(missing) == 2 else "")
        )

    temperature, rivals = chosen["temperature"], free("temperature")
    for role in OPTIONAL:
        if asked[role] is None and (candidates := _companions(free(role), temperature, rivals)):
            if len(candidates) > 1:
                raise ValueError(
                    f"The file does not say which {role} column belongs to {temperature.name!r}: "
                    f"choose from {listing(candidates)} or {OFF} with {spell(f'{role}_column')}"
                )
            chosen[role] = candidates[0]
    if asked["weight"] is None and asked["flag"] is None and (masks := _companions(free("mask"), temperature, rivals)):
        raise ValueError(
            f"The file does not say whether 1 keeps or drops a channel in {listing(masks)}: give it as "
            f"{spell('weight_column')} if 1 keeps, or as {spell('flag_column')} if 1 drops"
        )


def _keeps_most(column: Column) -> bool:
    """Whether an unnamed column holds only 0 and 1, and mostly 1, as weights do."""
    values = column.values
    return bool(re.fullmatch(r"column \d+", column.name) and np.isin(values, (0, 1)).all() and values.mean() >= 0.75)


def is_off(wanted: str | int | None) -> bool:
    """Whether an option switches its column off."""
    return isinstance(wanted, str) and wanted.strip().lower() == OFF


def _find(columns: list[Column], role: str, wanted: str | int) -> Column:
    """The column with this name or number, or else the only one whose name has these words."""
    key = " ".join(str(wanted).lower().split())
    by_name = {column.name.lower(): column for column in columns} if isinstance(wanted, str) else {}
    if column := ({str(i): column for i, column in enumerate(columns, 1)} | by_name).get(key):
        return column
    words = names.words(key) if any(map(str.isalpha, key)) else set()
    partial = [column for column in columns if words and words <= names.words(column.name)]
    if len(partial) > 1:
        partial = [column for column in partial if names.role(column.name) == role]
    if len(partial) == 1:
        return partial[0]
    raise ValueError(
        f"{spell(f'{role}_column')} = {reprlib.repr(wanted)} is not allowed: "
        f"choose from {listing(columns)}, or give a number from 1 to {len(columns)}"
    )


def _measured(temperatures: list[Column], unknown: list[Column]) -> list[Column]:
    """The candidates for the temperature: the sky alone, if the others are its models and residuals."""
    measured = [column for column in temperatures if not names.is_derived(column.name)]
    if len(measured) == 1 and names.words(measured[0].name) & _SKY:
        return measured
    if temperatures and not measured:
        return temperatures + [column for column in unknown if names.words(column.name) & _DATA]
    return temperatures


def _orders(pair: list[Column], options: ReadOptions) -> list[list[Column]]:
    """The order of two unnamed columns, frequency first, in which they are the Galactic sky, if there is one."""
    return [order for order in (pair, pair[::-1]) if units.sky_readings(order[0], order[1], options)]


def _companions(candidates: list[Column], temperature: Column, rivals: list[Column]) -> list[Column]:
    """Those weights, flags or errors that are named after `temperature`, or else after none of its rivals."""
    filled = [c for c in candidates if c.has_numbers or c.is_text.any()]
    tags = {column: names.tag(column.name) for column in filled}
    own_words, rival_words = names.words(temperature.name), [names.words(rival.name) for rival in rivals]
    if own := [column for column, tag in tags.items() if tag and tag <= own_words]:
        return own
    return [column for column, tag in tags.items() if not (tag and any(tag <= words for words in rival_words))]
