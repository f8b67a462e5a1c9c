"""Decide which column is which, or ask."""

import reprlib

from g21dash.spectrum import names, units
from g21dash.spectrum.numerals import MISSING
from g21dash.spectrum.options import OFF, ReadOptions, spell
from g21dash.spectrum.table import Column, Table, listing

OPTIONAL = ("error", "weight", "flag")
_DATA = {"data", "obs", "observed", "measured", "value", "y"}


def choose_columns(table: Table, options: ReadOptions, chosen: dict[str, Column]) -> None:
    """Fill `chosen` with a column for each role. What was settled stays there if the rest raises ValueError."""
    asked = {role: getattr(options, f"{role}_column") for role in ("frequency", "temperature", *OPTIONAL)}
    for role, wanted in asked.items():
        if wanted is not None and not (role in OPTIONAL and is_off(wanted)):
            column = _find(table, role, wanted)
            if rival := next((other for other in chosen if chosen[other] is column), None):
                raise ValueError(f"{column.name!r} cannot be both the {rival} column and the {role} column")
            chosen[role] = column
    roles = {column: names.role(column.name) for column in table.columns}

    def free(role: str | None) -> list[Column]:
        return [column for column in table.columns if roles[column] == role and column not in chosen.values()]

    unknown = [column for column in free(None) if column.has_numbers]
    axes = (free("frequency"), free("redshift"))[:: -1 if options.frequency_unit == "z" else 1]
    named = {"frequency": axes[0] or axes[1], "temperature": _measured(free("temperature"), unknown)}
    for role, candidates in named.items():
        if role not in chosen and len(candidates) == 1:
            chosen[role] = candidates[0]
    missing = [role for role in named if role not in chosen]
    if len(missing) == len(unknown) and not any(named[role] for role in missing):
        for order in [unknown] if len(missing) < 2 else _orders(unknown, options):
            chosen.update(zip(missing, order, strict=True))
    if missing := [role for role in named if role not in chosen]:
        others = [column for column in table.columns if column not in chosen.values()]
        candidates = (named[missing[0]] if len(missing) == 1 else []) or others
        if not candidates:
            raise ValueError(f"The file has no {missing[0]} column")
        raise ValueError(
            f"The file does not say which column holds the {' and which the '.join(missing)}: "
            f"choose from {listing(candidates)} with {' and '.join(spell(f'{role}_column') for role in missing)}"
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


def is_off(wanted: str | int | None) -> bool:
    """Whether an option switches its column off."""
    return isinstance(wanted, str) and wanted.strip().lower() == OFF


def _find(table: Table, role: str, wanted: str | int) -> Column:
    """The column with this name or number, or else the only one whose name has these words."""
    key = " ".join(str(wanted).lower().split())
    by_name = {column.name.lower(): column for column in table.columns} if isinstance(wanted, str) else {}
    if column := ({str(i): column for i, column in enumerate(table.columns, 1)} | by_name).get(key):
        return column
    words = names.words(key) if any(map(str.isalpha, key)) else set()
    partial = [column for column in table.columns if words and words <= names.words(column.name)]
    if len(partial) > 1:
        partial = [column for column in partial if names.role(column.name) == role]
    if len(partial) == 1:
        return partial[0]
    raise ValueError(
        f"{spell(f'{role}_column')} = {reprlib.repr(wanted)} is not allowed: "
        f"choose from {listing(table.columns)}, or give a number from 1 to {len(table.columns)}"
    )


def _measured(temperatures: list[Column], unknown: list[Column]) -> list[Column]:
    """The candidates for the temperature: the sky alone, if the others are its models and residuals."""
    measured = [column for column in temperatures if not names.is_derived(column.name)]
    if len(measured) == 1 and names.words(measured[0].name) & {"sky", "tsky"}:
        return measured
    if temperatures and not measured:
        return temperatures + [column for column in unknown if names.words(column.name) & _DATA]
    return temperatures


def _orders(pair: list[Column], options: ReadOptions) -> list[list[Column]]:
    """The order of two unnamed columns, frequency first, in which they are the Galactic sky, if there is one."""
    return [order for order in (pair, pair[::-1]) if units.sky_readings(order[0], order[1], options)]


def _companions(candidates: list[Column], temperature: Column, rivals: list[Column]) -> list[Column]:
    """Those weights, flags or errors that are named after `temperature`, or else after none of its rivals."""
    filled = [c for c in candidates if c.has_numbers or any(str(cell).lower() not in MISSING for cell in c.cells)]
    tags = {column: names.tag(column.name) for column in filled}
    own_words, rival_words = names.words(temperature.name), [names.words(rival.name) for rival in rivals]
    if own := [column for column, tag in tags.items() if tag and tag <= own_words]:
        return own
    return [column for column, tag in tags.items() if not (tag and any(tag <= words for words in rival_words))]
