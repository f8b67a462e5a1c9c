"""Settings as they are typed into the page or a link."""

import re
from typing import Any

import param

from g21dash import checks
from g21dash.ui.state import State

_BOOLEANS = {"true": True, "1": True, "yes": True, "on": True, "false": False, "0": False, "no": False, "off": False}


def parse(name: str, raw: Any) -> Any:
    """A setting's value, from what was typed into the page or a link."""
    declared = State.param[name]
    if isinstance(declared, param.List | param.ListSelector):
        return _parse_list(name, raw if isinstance(raw, list) else [raw])
    if isinstance(declared, param.Number):
        if raw in ("", None) and declared.default is None:
            return None
        text = raw.strip().replace("−", "-") if isinstance(raw, str) else raw
        return (checks.whole if isinstance(declared, param.Integer) else checks.number)(name, text, *declared.bounds)
    text = str(raw).strip()
    if isinstance(declared, param.Boolean):
        return _BOOLEANS[checks.choice(name, text.lower(), _BOOLEANS)]
    if isinstance(declared, param.Selector):
        spelled = {value.lower(): value for value in declared.objects}
        return checks.choice(name, spelled.get(text.lower(), text), list(declared.objects))
    if not re.match(declared.regex, text):
        raise ValueError(f"{name} = {text[:40]!r} is not allowed: it is too long, or not a name that the page offers")
    return text


def _parse_list(name: str, items: list[Any]) -> list[str]:
    declared = State.param[name]
    if isinstance(declared, param.ListSelector):
        return [checks.choice(name, item, declared.objects) for item in items]
    checks.whole(f"The number of {name}s", len(items), *declared.bounds)
    return [str(item) for item in items]
