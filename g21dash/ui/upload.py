"""A visitor's own spectrum: the file, how it was read, and the choices that change that."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from functools import partial
from typing import Any

from g21dash.spectrum import MAX_BYTES, Preview, ReadOptions, Spectrum, preview
from g21dash.spectrum.columns import OPTIONAL
from g21dash.spectrum.options import OFF
from g21dash.ui import markup
from g21dash.ui.controls import Controls, select, upload
from g21dash.ui.layout import PADDED, Text, stack
from g21dash.ui.visit import Visit

_WELCOME = (
    f"CSV, TSV or space-separated text, .npy or .npz, up to {MAX_BYTES // 10**6} MB. "
    "It stays in this page's memory, and is stored on the server only if you run a chain on it, until you delete that."
)


class Upload:
    """`spectrum` is None until a file has been read whole. `on_change` is called whenever it changes."""

    def __init__(self, visit: Visit, on_change: Callable[[], None]) -> None:
        self._visit, self._on_change = visit, on_change
        self.spectrum: Spectrum | None = None
        self.name, self._data = "", b""
        self._options: dict[str, str] = {}
        self._choose = upload("spectrum file", "Choose a file", MAX_BYTES, self.receive)
        self._controls, self._text = Controls(visit.state, [self._choose]), Text(markup.paragraph(_WELCOME, css="soft"))
        self.view = stack(self._controls, self._text, **PADDED)

    def receive(self, data: bytes, name: str) -> None:
        self.name, self._data, self._options = name, data, {}
        self._read()

    def _set(self, option: str, value: str) -> None:
        self._options = {name: chosen for name, chosen in (self._options | {option: value}).items() if chosen}
        self._read()

    def _read(self) -> None:
        self._text.show(markup.progress(0, 1))
        self._visit.background("upload", partial(preview, self._data, self.name, **self._options), self._show)

    def _show(self, seen: Preview | ValueError) -> None:
        if isinstance(seen, ValueError):
            seen = Preview((), [], ReadOptions(), None, str(seen))
        self.spectrum = seen.spectrum
        self._controls.show(
            [self._choose, *(self._choice(option, seen) for option in fields(ReadOptions) if seen.columns)]
        )
        head = markup.table(seen.columns[:12], [[cell[:24] for cell in row[:12]] for row in seen.head])
        if seen.spectrum:
            freq = seen.spectrum.freq_mhz
            read = f"{freq.size:,} channels from {freq[0]:.2f} to {freq[-1]:.2f} MHz. {' '.join(seen.spectrum.notes)}"
            self._text.show(
                markup.paragraph(markup.tag("b", f"{self.name}: "), read), markup.folded("First rows", head)
            )
            with suppress(ValueError, LookupError, TypeError):  # an export of ours says which case made it
                made = seen.spectrum.settings["model"]
                self._visit.state.assign(case=made["name"], conserve=made["conserve_brightness"])
        else:
            self._text.show(markup.message("bad", f"{self.name} was not read.", seen.problem or ""), head)
        self._on_change()

    def _choice(self, option: Any, seen: Preview) -> Any:
        role, _, kind = option.name.partition("_")
        taken = getattr(seen.taken, option.name)
        columns = {str(i): name[:30] for i, name in enumerate(seen.columns, 1)} | (
            {OFF: OFF} if role in OPTIONAL else {}
        )
        options = {unit: unit for unit in option.metadata["choices"]} if kind == "unit" else columns
        automatic = f"auto: {str(taken)[:30]}" if taken and option.name not in self._options else "auto"
        label, shown = role.capitalize() + " unit" * (kind == "unit"), self._options.get(option.name, "")
        action = partial(self._set, option.name)
        return select(option.name, label, {"": automatic} | options, shown, action, help=option.metadata["help"])
