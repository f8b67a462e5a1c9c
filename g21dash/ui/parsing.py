"""Settings as they are typed into the page or a link."""

import re
from typing import Any

import param

from g21dash import checks
from g21dash.spectrum import numerals
from g21dash.ui.state import SLIDERS, State

_BOOLEANS = {"true": True, "1": True, "yes": True, "on": True, "false": False, "0": False, "no": False, "off": False}


def parse(name: str, raw: Any, label: str = "") -> Any:
    """A setting's value, from what was typed into the page or a link.

    Parameters
    ----------
    name : the setting.
    raw : text, or a value that the browser sent.
    label : what a message calls the setting, if not `name`.
    """
    declared, label = State.param[name], label or name
    if isinstance(declared, param.List | param.ListSelector):
        return _parse_list(name, raw if isinstance(raw, list) else [raw])
    text = str(raw).strip()
    if (raw is None or not text) and declared.default is None:
        return None
    if name in SLIDERS:
        raw = SLIDERS[name].resolve(raw)
    if isinstance(declared, param.Number):
        check = checks.whole if isinstance(declared, param.Integer) else checks.number
        return check(label, _numeral(label, text, declared) if isinstance(raw, str) else raw, *declared.bounds)
    if isinstance(declared, param.Boolean):
        return _BOOLEANS[checks.choice(label, text.lower(), _BOOLEANS)]
    if isinstance(declared, param.Selector):
        spelled = {value.lower(): value for value in declared.objects}
        return checks.choice(label, spelled.get(text.lower(), text), list(declared.objects))
    if not re.match(declared.regex, text):
        raise ValueError(f"{label} = {text[:40]!r} is not allowed: it is too long, or not a name that the page offers")
    return text


def _numeral(label: str, text: str, declared: param.Number) -> float | str:
    """The number in `text`, with any thousands separators or decimal comma; or the text itself if it holds none."""
    grouped = text.replace(" ", "'")
    with_point, with_comma = (numerals.parse(grouped, mark) for mark in ".,")
    if not numerals.is_number(grouped):
        if "," in text:
            raise ValueError(f"{label} = {text[:40]!r} is not allowed: give one number, without commas")
        return text
    if with_point is None or with_comma is None or with_point == with_comma:
        return next(reading for reading in (with_point, with_comma) if reading is not None)

    # One mark before three digits, as in 1,500 or 1.500. The page itself groups with commas.
    small, large = sorted((with_point, with_comma), key=abs)
    is_whole, (low, high) = isinstance(declared, param.Integer), declared.bounds
    if "," in text and (is_whole or small.is_integer() or not low <= small <= high):
        return large
    if "." in text and not is_whole:
        return small
    mark = "comma" if "," in text else "point"
    raise ValueError(
        f"{label} = {text!r} is not allowed: the {mark} may mark decimals or thousands, so type {small:g} or {large:g}"
    )


def _parse_list(name: str, items: list[Any]) -> list[str]:
    declared = State.param[name]
    if isinstance(declared, param.ListSelector):
        return list(dict.fromkeys(checks.choice(name, item, declared.objects) for item in items))
    checks.whole(f"The number of {name}s", len(items), *declared.bounds)
    return [str(item) for item in items]
