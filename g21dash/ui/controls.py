"""Native inputs generated from the state's declarations.

A whole group is one Bokeh model. Panel's own widgets would take some eighty for the sidebar, which triples the time to
build a page, and they wait 50 ms before they pass on a slider's value.
"""

import base64
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import param

from g21dash import checks
from g21dash.parameters import HOURS, Parameter
from g21dash.paths import asset
from g21dash.ui import load, wire
from g21dash.ui.batch import batch
from g21dash.ui.parsing import parse
from g21dash.ui.state import BAND, DEFAULTS, State

STYLE = asset("components.css")
_STYLES = {"flex": "none", "width": "100%"}
GAPS = {"taper": [0, 30]}  # values between these are refused, so the slider jumps over them


@dataclass(frozen=True)
class Field:
    """One input. `spec` goes to the browser; `action` runs with what comes back, in place of setting the state."""

    spec: dict[str, Any]
    action: Callable[..., None] | None = None

    @property
    def called(self) -> str:
        """What a message on the page calls the input."""
        return self.spec.get("called") or self.spec["label"] or self.spec["name"]


def setting(
    name: str, options: Mapping[str, str] | None = None, action: Callable[..., None] | None = None, **spec: Any
) -> Field:
    """The natural input for one of the state's parameters. `options` are {value: text}."""
    declared, kind = State.param[name], "text"
    if isinstance(declared, param.Boolean):
        kind = "checkbox"
    elif options is not None or isinstance(declared, param.Selector):
        kind = "chips" if isinstance(declared, param.ListSelector) else "select"
        pairs = options.items() if options is not None else ((value, text) for text, value in declared.names.items())
        spec["options"] = [list(pair) for pair in pairs]
    return Field({"kind": kind, "name": name, "label": declared.label, "help": declared.doc, **spec}, action)


def slider(parameter: Parameter, marked: bool = True) -> Field:
    """A parameter's slider. `marked` shows its training range, and warns of a value outside it."""
    p, prior = parameter, parameter.prior or (parameter.fiducial, parameter.fiducial)
    trained = " Trained from {:.4g} to {:.4g}.".format(*prior) if marked and p.prior else ""
    return setting(
        p.name,
        kind="slider",
        symbol=p.symbol,
        unit=p.unit,
        log=p.log,
        range=list(p.slider),
        prior=list(prior) if marked else None,
        gap=GAPS.get(p.name),
        turns=p.name == "lst",
        play_range=list(p.sweep),
        presets=[list(preset) for preset in p.presets],
        called=p.title if p is HOURS else f"{p.title} {p.name}",
        help=p.help + trained,
    )


def heading(label: str) -> Field:
    return Field({"kind": "heading", "name": label, "label": label})


def note(name: str, text: str, **spec: Any) -> Field:
    """A line of plain text among the inputs."""
    return Field({"kind": "note", "name": name, "label": text, **spec})


def disclosure(label: str, is_open: bool, action: Callable[[], None], **spec: Any) -> Field:
    """A button that shows or hides other inputs."""
    return Field({"kind": "disclosure", "name": label, "label": label, "shown": is_open, **spec}, action)


def button(label: str, action: Callable[[], None], **spec: Any) -> Field:
    """A button. A double click presses it once, unless it has `repeats=True`."""
    return Field({"kind": "button", "name": label, "label": label, **spec}, action)


def select(
    name: str, label: str, options: Mapping[str, str], shown: str, action: Callable[[str], None], **spec: Any
) -> Field:
    """A choice that is not part of the state. With no label and `shown=""` it is a menu, whose keys wait for Enter."""
    pairs = [list(pair) for pair in options.items()]
    return Field({"kind": "select", "name": name, "label": label, "options": pairs, "shown": shown, **spec}, action)


def menu(label: str, items: Mapping[str, Callable[[], None]]) -> Field:
    """A list of things to do, such as files to save."""
    options = {"": label} | {text: text for text in items}
    return select(
        label, "", options, "", lambda text: items[checks.choice(label, text, items)](), help=label, css="menu"
    )


def upload(name: str, label: str, limit: int, action: Callable[[bytes, str], None], **spec: Any) -> Field:
    return Field({"kind": "file", "name": name, "label": label, "limit": limit, **spec}, action)


class Controls(wire.Wired):
    """A group of inputs. A value that is refused stays in its box, with the reason in `errors` and under it."""

    look = param.String(doc="A CSS class.")
    hint = param.String(doc="If set, a box under the inputs starts with this and explains the one pointed at.")

    script = wire.SCRIPT + asset("controls.js") + asset("play.js") + asset("dock.js")

    def __init__(self, state: State, fields: Iterable[Field | None] = (), **params: Any) -> None:
        super().__init__(sizing_mode="stretch_width", styles=_STYLES, stylesheets=[STYLE], **params)
        self.errors: dict[str, str] = {}
        self._replies = 0  # counts messages, so that the browser knows when to send the next
        self._resets = 0  # how many there had been when the last message came
        self._state, self._received = state, bytearray()
        self._fields: dict[str, Field] = {}
        self._refused: dict[str, Any] = {}  # what was typed into each box that has an error
        self._is_handling = False
        self._watcher = state.param.watch(self._follow, ["last_reset"])
        self.show(fields)

    def show(self, fields: Iterable[Field | None]) -> None:
        """Set the inputs, leaving out any None. Those that are unchanged keep their focus."""
        self._fields = {field.spec["name"]: field for field in fields if field}
        self._clear(self.errors.keys() - self._fields.keys())
        self.fields, self.values = [field.spec for field in self._fields.values()], self._values()
        self._publish()
        # Each name that is watched slows every change of the state, so a group watches only its own.
        own = [name for name in self.values if name in DEFAULTS or name == "working"]
        if (names := {*own, "last_reset", *(BAND if "fmin" in own else ())}) != set(self._watcher.parameter_names):
            self._state.param.unwatch(self._watcher)
            self._watcher = self._state.param.watch(self._follow, list(names))

    def _publish(self) -> None:
        if not self._is_handling:
            reply = {"replies": self._replies, "resets": self._resets}
            self.publish({"fields": self.fields, "values": self.values, "errors": self.errors, **reply})

    def _values(self) -> dict[str, Any]:
        values = {
            name: getattr(self._state, name, field.spec.get("shown"))
            for name, field in self._fields.items()
            if name in DEFAULTS or "shown" in field.spec
        }
        if any("play_range" in field.spec for field in self._fields.values()):
            values |= {"working": self._state.working, "last_reset": self._state.last_reset[0]}
        return values

    def _follow(self, *events: Any) -> None:
        changed = {event.name for event in events}
        if changed & self.values.keys():
            self.values = self._values()
        if "last_reset" in changed:
            changed |= {*self._state.last_reset[1], *(self.errors.keys() - DEFAULTS.keys())}
        if changed.intersection(BAND) and not self._is_handling:
            changed |= {"fmin", "fmax"}  # each was refused beside the other's old value
        self._clear(changed)
        self._publish()

    def _clear(self, names: set[str]) -> None:
        if names & self.errors.keys():
            self.errors = {name: text for name, text in self.errors.items() if name not in names}
            self._refused = {name: typed for name, typed in self._refused.items() if name not in names}

    def receive(self, message: dict[str, Any]) -> None:
        field, self._resets = self._fields.get(message["name"]), self._state.last_reset[0]
        with load.handling(bool(message.get("dragging"))), batch():
            self._is_handling = True
            try:
                if field and message.get("resets", self._resets) == self._resets:
                    self._clear((self.errors.keys() - DEFAULTS.keys()) | {message["name"]})
                    self._apply(field, message)
                else:  # the slider came to rest, or it was playing and a reset overtook its value
                    self._state.dragging = False
            except ValueError as error:
                self.errors = {**self.errors, message["name"]: str(error)}
            finally:
                self._is_handling = False
                self._replies += 1
                self._publish()

    def _apply(self, field: Field, message: dict[str, Any]) -> None:
        kind = field.spec["kind"]
        if not field.action:
            self._set(field, message["value"], bool(message.get("dragging")))
        elif kind == "file":
            self._gather(field.spec["limit"], field.action, message)
        elif kind in ("button", "disclosure"):
            field.action()
        else:
            field.action(str(message["value"]))

    def _set(self, field: Field, typed: Any, dragging: bool) -> None:
        """Apply a value. One edge of the band may make the other's refused value valid, so that is tried again."""
        name = field.spec["name"]
        self._refused[name] = typed
        self._state.assign(**{name: parse(name, typed, field.called)}, dragging=dragging)
        self._refused.pop(name, None)
        if name in BAND:
            for other, waiting in list(self._refused.items()):
                try:
                    self._state.assign(**{other: parse(other, waiting, self._fields[other].called)})
                    self._clear({other})
                except ValueError as error:
                    self.errors = {**self.errors, other: str(error)}

    def _gather(self, limit: int, action: Callable[[bytes, str], None], message: dict[str, Any]) -> None:
        """Gather a file from its pieces. The limit holds for what arrives, whatever size the browser states."""
        received, self._received = (self._received if message["offset"] else bytearray()), bytearray()
        if message["offset"] != len(received):
            raise ValueError("The upload was interrupted: choose the file again")
        received += base64.b64decode(message["data"])
        if (size := max(message["size"], len(received))) > limit:
            raise ValueError(f"This file of {size / 1e6:,.1f} MB is too large: the limit is {limit / 1e6:.0f} MB")
        if len(received) < message["size"]:
            self._received = received
        else:
            action(bytes(received), str(message["file"])[-100:])
