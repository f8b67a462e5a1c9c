"""The menus that say how to read a visitor's file."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from g21dash.spectrum import Preview
from g21dash.spectrum.columns import OPTIONAL
from g21dash.spectrum.options import OFF
from g21dash.ui.controls import Field, select


def read_option(option: Any, seen: Preview, chosen: Mapping[str, str], action: Callable[[str, str], None]) -> Field:
    """The menu for one field of `ReadOptions`, given those `chosen`. `action` gets its name and the new value."""
    role, _, kind = option.name.partition("_")
    taken = getattr(seen.taken, option.name)
    columns = {str(i): name[:30] for i, name in enumerate(seen.columns, 1)} | ({OFF: OFF} if role in OPTIONAL else {})
    options = {unit: unit for unit in option.metadata["choices"]} if kind == "unit" else columns
    automatic = f"auto: {str(taken)[:30]}" if taken and option.name not in chosen else "auto"
    label = f"{role.capitalize()} unit" if kind == "unit" else role.capitalize()
    shown, choose = chosen.get(option.name, ""), partial(action, option.name)
    return select(option.name, label, {"": automatic} | options, shown, choose, help=option.metadata["help"])
