"""Components whose state reaches their script as named parts, in one Bokeh data source. `wire.js` is the other end.

A parameter of Panel's takes about a millisecond to update, and each array of Bokeh's two websocket frames. Here a
slider's move is one update and one buffer, however many plots it changes.
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import param
from bokeh.core.property.validation import validate
from bokeh.models import ColumnDataSource

from g21dash.paths import asset
from g21dash.ui.internals import JSComponent

SCRIPT = asset("wire.js")
_SPARE_BYTES = 8000  # so much may be sent again unchanged
_TEXT_COST = 8  # a rough weight: text is encoded again for each message, and numbers are only copied
_ENCODER = json.JSONEncoder(check_circular=False, separators=(",", ":"), default=lambda scalar: scalar.tolist())


class Numbers(NamedTuple):
    """A float32 or float64 array as a part. It compares by its bytes, so that NaN equals NaN."""

    dtype: str
    shape: tuple[int, ...]
    data: bytes

    @classmethod
    def of(cls, array: np.ndarray) -> "Numbers":
        return cls(array.dtype.char, array.shape, array.tobytes())


class _Part(NamedTuple):
    value: Any
    version: int
    text: str
    cost: int


def _json(value: Any) -> str:
    """With null for a number that is not finite."""
    text = _ENCODER.encode(value)
    if "NaN" in text or "Infinity" in text:
        return json.dumps(json.loads(text, parse_constant=lambda _: None))
    return text


def _packet(parts: Mapping[str, _Part], sorting: int = 0) -> list[dict[str, Any]]:
    """One cell of a column: an index in JSON, the bytes of all curves, and the images as Bokeh's own arrays.

    `sorting` counts how often the parts were shared out. Only packets that agree on it belong together.
    """
    images: list[np.ndarray] = []
    entries, curves, start = [], [], 0
    for name, (value, version, text, _) in parts.items():
        if not isinstance(value, Numbers):
            entries.append(f'["{name}",{version},"json",{text}]')
        elif len(value.shape) > 1:
            entries.append(f'["{name}",{version},"image",{len(images)}]')
            images.append(np.frombuffer(value.data, value.dtype).reshape(value.shape))
        else:
            entries.append(f'["{name}",{version},"{value.dtype}",[{start},{start + len(value.data)}]]')
            curves.append(value.data)
            start += len(value.data)
    joined = b"".join(curves) if curves else None
    return [{"index": f"[{','.join(entries)}]", "curves": joined, "images": images, "sorting": sorting}]


class Wired(JSComponent):
    """The source always holds every part, in two columns, so a page that is drawn later misses nothing.

    The parts that a drag changes gather in the column "moving", and then only that one is sent.
    """

    pushes = param.Integer(doc="A notebook sends nothing until one of Panel's own parameters changes.")

    def __init__(self, **params: Any) -> None:
        self._source = ColumnDataSource({"still": _packet({}), "moving": _packet({})})
        super().__init__(tags=[self._source], margin=0, **params)
        self._parts: dict[str, _Part] = {}
        self._moving: set[str] = set()
        self._version = self._sorting = 0
        self._source.on_change("tags", self._posted)

    def _posted(self, _name: str, _old: Any, tags: list[Any]) -> None:
        self.receive(json.loads(tags[1]))

    def publish(self, parts: Mapping[str, Any]) -> None:
        """Replace all parts. Each is `Numbers` or has a JSON form, and must not be changed in place afterwards."""
        old, self._version = self._parts, self._version + 1
        changed = {
            name
            for name, value in parts.items()
            if name not in old or (old[name].value is not value and old[name].value != value)
        }
        if not changed and len(parts) == len(old):
            return
        self._parts = new = {name: self._part(value) if name in changed else old[name] for name, value in parts.items()}
        moving = self._moving & new.keys()
        spare = sum(new[name].cost for name in moving - changed)
        is_wasteful = spare > _SPARE_BYTES + 2 * sum(new[name].cost for name in changed)
        self._moving = changed if is_wasteful else moving | changed
        names = {"moving": self._moving}
        # A part that starts to move may stay in "still" too, since the browser keeps its newest version.
        if is_wasteful or old.keys() - new.keys():
            names["still"], self._sorting = new.keys() - self._moving, self._sorting + 1
        packets = {column: _packet({n: new[n] for n in held}, self._sorting) for column, held in names.items()}
        with validate(False):
            self._source.data.update(packets)
        if (document := self._source.document) and not document.session_context:
            self.pushes += 1

    def _part(self, value: Any) -> _Part:
        text = "" if isinstance(value, Numbers) else _json(value)
        return _Part(value, self._version, text, _TEXT_COST * len(text) or len(value.data))
