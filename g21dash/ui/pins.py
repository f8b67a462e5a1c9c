"""Adding a pin, with a label that tells it from the others."""

import itertools

from g21dash.ui import link
from g21dash.ui.state import DEFAULTS, MAX_PINS, MODEL, State

_WORDS = {
    "hours": "{:,.10g} h",
    "fmin": "from {:.4g} MHz",
    "fmax": "to {:.4g} MHz",
    "channels": "{:,} channels",
    "conserve": "conserved",
    "seed": "seed {}",
}
_MOST_NAMED = 2
_ROOM = link.MAX_LABEL - len(" (6)")


def add(state: State, label: str = "") -> list[str]:
    """The state's pins with one for its curves. Curves that are pinned already keep one pin, which `label` renames."""
    curves = link.encode(state, MODEL)
    labels = {query: name for name, _, query in (pin.rpartition("|") for pin in state.pin)}
    if curves in labels and not label:
        return state.pin
    if curves not in labels and len(state.pin) >= MAX_PINS:
        raise ValueError(f"{MAX_PINS} pins are the limit: unpin one first")
    label = label or _describe(state, list(labels))
    taken = {name for query, name in labels.items() if query != curves}
    numbered = (f"{label[:_ROOM]} ({number})" for number in itertools.count(2))
    pinned = link.pin(state, next(name for name in itertools.chain([label], numbered) if name not in taken))
    if curves in labels:
        return list(dict.fromkeys(pinned if pin.endswith(f"|{curves}") else pin for pin in state.pin))
    return [*state.pin, pinned]


def _describe(state: State, queries: list[str]) -> str:
    """The case and the settings that were moved, first those that the fewest other pins share."""
    others = [link.decode_text(query)[0] for query in queries]
    moved = {name: value for name, value in state.pick(*state.values, *_WORDS).items() if value != DEFAULTS[name]}
    names = sorted(moved, key=lambda name: sum(other.get(name) == moved[name] for other in others))
    words = [_WORDS.get(name, name + " {:.5g}").format(moved[name]) for name in names[:_MOST_NAMED]]
    if not words:
        return f"Fiducial {state.case}"
    label = f"{state.case}: {', '.join(words)}"
    return label if len(label) <= _ROOM else f"{state.case}: {words[0]}"
