"""Adding a pin, with a label that tells it from the others."""

import itertools

from g21dash.physics.component import NONE
from g21dash.physics.signals.supplied import TABLE
from g21dash.ui import link
from g21dash.ui.settings.telescope import ANYWHERE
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
    link.computed(link.scene_of(state))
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
    others = [link.decode_text(query, state.tables)[0] for query in queries]
    moved = {name: value for name, value in state.pick(*state.values, *_WORDS).items() if value != DEFAULTS[name]}
    names = sorted(moved, key=lambda name: sum(other.get(name) == moved[name] for other in others))
    words = [_WORDS.get(name, name + " {:.5g}").format(moved[name]) for name in names[:_MOST_NAMED]]
    model = _model_name(state)
    if not words:
        return f"Fiducial {model}" if state.model.preset else model[:_ROOM]
    label = f"{model}: {', '.join(words)}"
    return label if len(label) <= _ROOM else f"{model[: _ROOM - len(words[0]) - 2]}: {words[0]}"


def _model_name(state: State) -> str:
    """The case, or else the parts that replace its own."""
    if state.telescope:
        return f"{state.site.upper() if state.site != ANYWHERE else 'Own'} telescope"
    parts = state.model.parts
    replacing = [parts.signal.title] if state.signal == TABLE else []
    for role in ("signal", "foreground", "ionosphere"):
        if (name := getattr(state, role)) not in ("", TABLE):
            replacing.append(f"no {role}" if name == NONE else name)
    return state.model.preset or "+".join([*replacing, *state.instrument]) or f"{state.case}+cmb"
