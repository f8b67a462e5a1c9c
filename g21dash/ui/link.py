"""The state as a query string, and back."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qs, urlencode

import numpy as np

from g21dash import upgrade
from g21dash.jobs.store import Run
from g21dash.physics.scene import Scene
from g21dash.physics.signals.supplied import TABLE
from g21dash.ui import zoom
from g21dash.ui.parsing import parse
from g21dash.ui.settings.model import PARTS, lost_input, model_of
from g21dash.ui.settings.telescope import INPUTS
from g21dash.ui.state import DEFAULTS, MODEL, State

VERSION = "2"
MAX_LABEL = 40
_HOTTEST_K = 1e100
_PLUMBING = ("bokeh-", "_")  # keys that Bokeh and browsers add to an address
Tables = Mapping[str, Any] | None


def encode(state: State, names: Iterable[str] = DEFAULTS, **replaced: Any) -> str:
    """The settings that differ from their defaults, with any `replaced`. Numbers keep every digit."""
    changed = {name: value for name, value in (state.pick(*names) | replaced).items() if value != DEFAULTS[name]}
    emptied = {name: "" for name, value in changed.items() if value == []}
    return urlencode({"v": VERSION, **changed, **emptied}, doseq=True)


def _current(query: Mapping[str, list[str]]) -> Mapping[str, list[str]]:
    """A query in today's version. One that was typed with no version is the first if it can only have meant that."""
    for_a_fit = query.get("method", [""])[-1].lower() == "edges" and not {"fit_signal", "fit_foreground"} & query.keys()
    if query.get("v") == ["1"] or ("v" not in query and for_a_fit):
        return upgrade.link(query) | {"v": [VERSION]}
    return query


def decode(query: Mapping[str, list[str]], tables: Tables = None) -> tuple[dict[str, Any], list[str]]:
    """The settings of a link that can be used, and a message for each one that cannot.

    `tables` are the signals, maps and beams from files that the visitor has, which a link can name but not hold.
    """
    settings: dict[str, Any] = {}
    problems: list[str] = []
    for name, items in _current(query).items():
        try:
            if name == "v":
                if items != [VERSION]:
                    raise ValueError(f"v = {items[-1][:20]!r} is not a link version that this server knows")
            elif name not in DEFAULTS:
                if not name.startswith(_PLUMBING):
                    raise ValueError(f"{name[:40]!r} is not a setting")
            elif isinstance(DEFAULTS[name], list):
                settings[name] = parse(name, _usable(name, items, tables, problems))
            else:
                settings[name] = parse(name, items[-1])
        except ValueError as error:
            problems.append(str(error))
    for name in INPUTS:
        if settings.get(name) and settings[name] not in (tables or {}):
            problems.append(lost_input(name))
            del settings[name]
    for suspects in (("signal", "table") if _lacks_table(settings, tables) else (), ("fmin", "fmax"), PARTS):
        try:
            model_of(DEFAULTS | settings | {"tables": tables or {}})
        except ValueError as error:
            if settings.keys() & suspects:
                problems.append(str(error))
                settings = {name: value for name, value in settings.items() if name not in suspects}
    return settings, problems


def _lacks_table(settings: Mapping[str, Any], tables: Tables) -> bool:
    return settings.get("signal") == TABLE and settings.get("table") not in (tables or {})


def decode_text(query: str, tables: Tables = None) -> tuple[dict[str, Any], list[str]]:
    return decode(parse_qs(query, keep_blank_values=True), tables)


def _usable(name: str, items: list[str], tables: Tables, problems: list[str]) -> list[str]:
    """Check the items of a list one by one, so that a bad one does not take the others with it."""
    usable = []
    for item in filter(None, items):
        try:
            if name == "pin":
                unpin(item, tables)
                label, _, query = item.rpartition("|")
                item = f"{label}|{urlencode(_current(parse_qs(query, keep_blank_values=True)), doseq=True)}"
            elif name == "zoom":
                zoom.parse(item)
            elif name == "run":
                Run.find(item)
            else:
                parse(name, item)
            usable.append(item)
        except ValueError as error:
            problems.append(str(error))
    return list(dict.fromkeys(usable))


def scene_of(state: State) -> Scene:
    model = state.model
    return Scene(model, state.values_for(model), state.hours, state.seed)


def computed(scene: Scene) -> Scene:
    """The scene, or a ValueError if its spectrum cannot be computed."""
    with np.errstate(over="ignore", invalid="ignore"):
        if not np.abs(scene.parts.antenna).max() < _HOTTEST_K:
            raise ValueError("The spectrum is too large to compute at these values: narrow the band, or press Reset")
    return scene


def pin(state: State, label: str) -> str:
    """The current curves as a labelled reference: "label|query"."""
    if len(label) > MAX_LABEL:
        raise ValueError(f"A label of {len(label)} characters is not allowed: give at most {MAX_LABEL}")
    return f"{label}|{encode(state, MODEL)}"


def unpin(text: str, tables: Tables = None) -> tuple[str, Scene]:
    """The label and the scene of a pin."""
    return _unpin(text, *((key, table) for key, table in (tables or {}).items() if key in text))


@lru_cache(64)
def _unpin(text: str, *named: tuple[str, Any]) -> tuple[str, Scene]:
    label, bar, query = text.rpartition("|")
    fields, tables = _current(parse_qs(query, keep_blank_values=True)), dict(named)
    is_curves = fields.keys() <= {"v", *MODEL}
    settings, problems = decode(fields, tables) if is_curves else ({}, ["it holds more than curves"])
    if bar and _lacks_table({name: items[-1] for name, items in fields.items()}, tables):
        raise ValueError(f"The pin {label[:MAX_LABEL]!r} has a signal from a file, which a link cannot hold")
    if not bar or len(label) > MAX_LABEL or problems:
        cause = problems[0] if problems else f"give a label of at most {MAX_LABEL} characters, then | and settings"
        raise ValueError(f"pin = {text[:40]!r} is not allowed: {cause}")
    return label, computed(scene_of(State(**settings, tables=tables)))
