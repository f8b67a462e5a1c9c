"""A visitor's own spectrum: the file, how it was read, and the choices that change that."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from functools import partial
from typing import Any

from g21dash.spectrum import MAX_BYTES, Preview, ReadOptions, Spectrum, preview
from g21dash.spectrum.columns import OPTIONAL
from g21dash.spectrum.options import OFF
from g21dash.ui import experiment, markup
from g21dash.ui.controls import Controls, select, upload
from g21dash.ui.layout import PADDED, Text, stack
from g21dash.ui.visit import Visit

_WELCOME = (
    f"CSV, TSV or space-separated text, .npy or .npz, up to {MAX_BYTES // 10**6} MB. "
    "It is kept only in memory. Run MCMC stores a copy on the server, and a network trained for it stores its "
    "channels and errors, until you delete the chain here or the run on the Train tab."
)


class Upload:
    """`spectrum` is None until a file has been read whole.

    `on_change` is called when a reading begins and when it ends, and `on_replace` when the visitor gives a new file or
    reads theirs in a new way. `readings` counts the spectra that there have been.
    """

    def __init__(self, visit: Visit, on_change: Callable[[], None], on_replace: Callable[[], None]) -> None:
        self._visit, self._on_change, self._on_replace = visit, on_change, on_replace
        self.spectrum: Spectrum | None = None
        self.name, self._data = "", b""
        self.readings, self.is_reading = 0, False
        self._is_new = False  # until the file has been read whole once
        self._options: dict[str, str] = {}
        self._choose = upload("spectrum file", "Choose a file", MAX_BYTES, self.receive)
        self._controls, self._text = Controls(visit.state, [self._choose]), Text(markup.paragraph(_WELCOME, css="soft"))
        self.view = stack(self._controls, self._text, **PADDED)

    def receive(self, data: bytes, name: str) -> None:
        """Read a file that the visitor has chosen."""
        self.name, self._data, self._options, self._is_new = name, data, {}, True
        self._read()

    def restore(self, spectrum: Spectrum, name: str, chain: str) -> None:
        """Take the copy of the file `name` that is stored with a chain."""
        self.spectrum, self.name, self._data, self.is_reading = spectrum, name, b"", False
        self.readings += 1
        self._controls.show([self._choose])
        self._text.show(markup.paragraph(markup.tag("b", f"{name}, as stored with {chain}: "), _channels(spectrum)))
        self._on_change()

    def holds(self, spectrum: Spectrum, low_mhz: float | None, high_mhz: float | None) -> bool:
        """Whether `spectrum` is this file between two frequencies."""
        with suppress(ValueError):
            return self.spectrum is not None and self.spectrum.band(low_mhz, high_mhz) == spectrum
        return False

    def _set(self, option: str, value: str) -> None:
        self._options = {name: chosen for name, chosen in (self._options | {option: value}).items() if chosen}
        self._read()

    def _read(self) -> None:
        self.spectrum, self.is_reading = None, True
        self.readings += 1
        self._text.show(markup.progress(0, 1))
        self._on_replace()
        self._on_change()
        work = partial(preview, self._data, self.name, **self._options)
        self._visit.background("upload", work, partial(self._show, self.readings))

    def _show(self, reading: int, seen: Preview | ValueError) -> None:
        if reading != self.readings:
            return
        if isinstance(seen, ValueError):
            seen = Preview((), [], ReadOptions(), None, str(seen))
        self.spectrum = seen.spectrum
        self._controls.show(
            [self._choose, *(self._choice(option, seen) for option in fields(ReadOptions) if seen.columns)]
        )
        head = markup.table(seen.columns[:12], [[cell[:24] for cell in row[:12]] for row in seen.head])
        if seen.spectrum:
            read = " ".join([_channels(seen.spectrum), *seen.spectrum.notes])
            self._text.show(
                markup.paragraph(markup.tag("b", f"{self.name}: "), read), markup.folded("First rows", head)
            )
            if self._is_new:
                self._is_new = False
                with suppress(ValueError):  # the page's band may not suit the export's case
                    self._visit.state.assign(**experiment.recorded_settings(seen.spectrum))
        else:
            self._text.show(markup.message("bad", f"{self.name} was not read.", seen.problem or ""), head)
        self.is_reading = False
        self._on_change()

    def _choice(self, option: Any, seen: Preview) -> Any:
        role, _, kind = option.name.partition("_")
        taken = getattr(seen.taken, option.name)
        columns = {str(i): name[:30] for i, name in enumerate(seen.columns, 1)} | (
            {OFF: OFF} if role in OPTIONAL else {}
        )
        options = {unit: unit for unit in option.metadata["choices"]} if kind == "unit" else columns
        automatic = f"auto: {str(taken)[:30]}" if taken and option.name not in self._options else "auto"
        label = f"{role.capitalize()} unit" if kind == "unit" else role.capitalize()
        shown = self._options.get(option.name, "")
        action = partial(self._set, option.name)
        return select(option.name, label, {"": automatic} | options, shown, action, help=option.metadata["help"])


def _channels(spectrum: Spectrum) -> str:
    freq = spectrum.freq_mhz
    return f"{freq.size:,} channels from {freq[0]:.2f} to {freq[-1]:.2f} MHz."
