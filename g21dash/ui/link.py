"""The state as a query string, and back."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qs, urlencode

from g21dash.jobs.store import Run
from g21dash.physics.scene import Scene
from g21dash.ui import zoom
from g21dash.ui.parsing import parse
from g21dash.ui.settings.model import model_of
from g21dash.ui.state import BAND, DEFAULTS, MODEL, State

VERSION = "1"
MAX_LABEL = 40
_PLUMBING = ("bokeh-", "_")  # keys that Bokeh and browsers add to an address


def encode(state: State, names: Iterable[str] = DEFAULTS, **replaced: Any) -> str:
    """The settings that differ from their defaults, with any `replaced`. Numbers keep every digit."""
    changed = {name: value for name, value in (state.pick(*names) | replaced).items() if value != DEFAULTS[name]}
    return urlencode({"v": VERSION, **changed}, doseq=True)


def decode(query: Mapping[str, list[str]]) -> tuple[dict[str, Any], list[str]]:
    """The settings of a link that can be used, and a message for each one that cannot."""
    settings: dict[str, Any] = {}
    problems: list[str] = []
    for name, items in query.items():
        try:
            if name == "v":
                if items != [VERSION]:
                    raise ValueError(f"v = {items[-1][:20]!r} is not a link version that this server knows")
            elif name not in DEFAULTS:
                if not name.startswith(_PLUMBING):
                    raise ValueError(f"{name[:40]!r} is not a setting")
            elif isinstance(DEFAULTS[name], list):
                settings[name] = parse(name, [item for item in dict.fromkeys(items) if _usable(name, item, problems)])
            else:
                settings[name] = parse(name, items[-1])
        except ValueError as error:
            problems.append(str(error))
    try:
        model_of(*(settings.get(name, DEFAULTS[name]) for name in BAND))
    except ValueError as error:
        problems.append(str(error))
        settings = {name: value for name, value in settings.items() if name not in ("fmin", "fmax")}
    return settings, problems


def decode_text(query: str) -> tuple[dict[str, Any], list[str]]:
    return decode(parse_qs(query, keep_blank_values=True))


def _usable(name: str, item: str, problems: list[str]) -> bool:
    """Check one item of a list, so that a bad one does not take the others with it."""
    try:
        if name == "pin":
            unpin(item)
        elif name == "zoom":
            zoom.parse(item)
        elif name == "run":
            Run.find(item)
        else:
            parse(name, item)
    except ValueError as error:
        problems.append(str(error))
        return False
    return True


def scene_of(state: State) -> Scene:
    return Scene(state.model, state.values, state.hours, state.seed)


def pin(state: State, label: str) -> str:
    """The current curves as a labelled reference: "label|query"."""
    if len(label) > MAX_LABEL:
        raise ValueError(f"A label of {len(label)} characters is not allowed: give at most {MAX_LABEL}")
    return f"{label}|{encode(state, MODEL)}"


@lru_cache(64)
def unpin(text: str) -> tuple[str, Scene]:
    label, bar, query = text.rpartition("|")
    fields = parse_qs(query)
    settings, problems = ({}, ["it holds more than curves"]) if set(fields) - {"v", *MODEL} else decode(fields)
    if not bar or len(label) > MAX_LABEL or problems:
        cause = problems[0] if problems else f"give a label of at most {MAX_LABEL} characters, then | and settings"
        raise ValueError(f"pin = {text[:40]!r} is not allowed: {cause}")
    return label, scene_of(State(**settings))
