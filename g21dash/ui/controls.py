"""Native inputs generated from the state's declarations.

A whole group is one Bokeh model. Panel's own widgets would take some eighty for the sidebar, which triples the time to
build a page, and they wait 50 ms before they pass on a slider's value.
"""

import base64
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import param

from g21dash import checks
from g21dash.parameters import Parameter
from g21dash.paths import asset
from g21dash.ui.batch import batch
from g21dash.ui.offline import JSComponent
from g21dash.ui.parsing import parse
from g21dash.ui.state import DEFAULTS, State

STYLE = asset("components.css")
_STYLES = {"flex": "none", "width": "100%"}


@dataclass(frozen=True)
class Field:
    """One input. `spec` goes to the browser; `action` runs with what comes back, in place of setting the state."""

    spec: dict[str, Any]
    action: Callable[..., None] | None = None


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


def slider(parameter: Parameter) -> Field:
    p, trained = parameter, " Trained from {:.4g} to {:.4g}.".format(*parameter.prior) if parameter.prior else ""
    prior = p.prior or (p.fiducial, p.fiducial)
    return setting(
        p.name,
        kind="slider",
        symbol=p.symbol,
        unit=p.unit,
        log=p.log,
        range=list(p.slider),
        prior=list(prior),
        tour=list(p.tour),
        help=p.help + trained,
    )


def heading(label: str) -> Field:
    return Field({"kind": "heading", "name": label, "label": label})


def button(label: str, action: Callable[[], None], **spec: Any) -> Field:
    return Field({"kind": "button", "name": label, "label": label, **spec}, action)


def select(
    name: str, label: str, options: Mapping[str, str], shown: str, action: Callable[[str], None], **spec: Any
) -> Field:
    """A choice that is not part of the state."""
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


class Controls(JSComponent):
    """A group of inputs. A value that is refused stays in its box, with the reason under it."""

    fields = param.List()
    values = param.Dict({})
    errors = param.Dict({})
    heard = param.Integer(doc="Counts messages, so that the browser knows when to send the next.")
    look = param.String(doc="A CSS class.")
    hint = param.String(doc="If set, a box under the inputs starts with this and explains the one pointed at.")

    _esm = asset("controls.js")
    _stylesheets: ClassVar = [STYLE]

    def __init__(self, state: State, fields: Iterable[Field | None] = (), **params: Any) -> None:
        super().__init__(margin=0, sizing_mode="stretch_width", styles=_STYLES, **params)
        self._state, self._received = state, bytearray()
        self._fields: dict[str, Field] = {}
        self.show(fields)
        state.param.watch(self._follow, [*DEFAULTS, "dragging"])

    def show(self, fields: Iterable[Field | None]) -> None:
        """Set the inputs, leaving out any None. Those that are unchanged keep their focus."""
        self._fields = {field.spec["name"]: field for field in fields if field}
        self.param.update(fields=[field.spec for field in self._fields.values()], values=self._values())

    def _values(self) -> dict[str, Any]:
        values = {
            name: getattr(self._state, name, field.spec.get("shown"))
            for name, field in self._fields.items()
            if name in DEFAULTS or "shown" in field.spec
        }
        has_slider = any(field.spec["kind"] == "slider" for field in self._fields.values())
        return values | {"dragging": self._state.dragging} if has_slider else values

    def _follow(self, *events: Any) -> None:
        changed = {event.name for event in events}
        if changed & self.values.keys():
            self.values = self._values()
            self._clear(changed)

    def _clear(self, names: set[str]) -> None:
        if names & self.errors.keys():
            self.errors = {name: text for name, text in self.errors.items() if name not in names}

    def _handle_msg(self, message: dict[str, Any]) -> None:
        with batch(), param.parameterized.batch_call_watchers(self):
            try:
                if field := self._fields.get(message["name"]):
                    self._clear({name for name in self.errors if name not in DEFAULTS} | {message["name"]})
                    self._apply(field, message)
            except ValueError as error:
                self.errors = {**self.errors, message["name"]: str(error)}
            finally:
                self.heard += 1

    def _apply(self, field: Field, message: dict[str, Any]) -> None:
        name, kind = field.spec["name"], field.spec["kind"]
        if not field.action:
            self._state.assign(**{name: parse(name, message["value"]), "dragging": bool(message.get("dragging"))})
        elif kind == "file":
            self._receive(field.spec["limit"], field.action, message)
        elif kind == "button":
            field.action()
        else:
            field.action(str(message["value"]))

    def _receive(self, limit: int, action: Callable[[bytes, str], None], message: dict[str, Any]) -> None:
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
