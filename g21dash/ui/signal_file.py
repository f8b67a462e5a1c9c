"""A signal from a visitor's file, such as their own simulation's."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial

from g21dash.physics.signals.supplied import TABLE, Table
from g21dash.spectrum import MAX_BYTES, Preview, ReadOptions, preview
from g21dash.ui.controls import Field, note, upload
from g21dash.ui.reading import read_option
from g21dash.ui.settings.model import signal_tables, table_key
from g21dash.ui.visit import Visit

_OPTIONS = [option for option in fields(ReadOptions) if option.name.startswith(("frequency", "temperature"))]
_KEPT = 5  # earlier files that stay in the Signal menu, besides those that are pinned


class SignalFile:
    """Reads a file, and makes it the model's signal. `on_change` is called when its fields change."""

    def __init__(self, visit: Visit, on_change: Callable[[], None]) -> None:
        self._visit, self._state, self._on_change = visit, visit.state, on_change
        self._name, self._data = "", b""
        self._options: dict[str, str] = {}
        self._seen: Preview | None = None
        self._key = self._problem = ""

    def fields(self) -> list[Field]:
        """The button, and while the file is the signal or has failed to be, how it was read."""
        about = "A table of frequency and the 21-cm signal alone, in K or mK. It stays in this page's memory."
        found = [upload("signal file", "File…", MAX_BYTES, self.receive, help=about)]
        seen = self._seen
        if seen and self._problem:
            found.append(note("signal_read", f"{self._name} was not read. {self._problem}", css="bad"))
        elif seen and seen.spectrum and self._key == self._state.table:
            freq = seen.spectrum.freq_mhz
            rows = f"{freq.size:,} rows from {freq[0]:.1f} to {freq[-1]:.1f} MHz."
            found.append(note("signal_read", " ".join([rows, *seen.spectrum.notes, "A link cannot hold the file."])))
        else:
            return found
        for option in _OPTIONS if seen.columns else ():
            field = read_option(option, seen, self._options, self._set)
            found.append(replace(field, spec=field.spec | {"name": f"signal_{option.name}", "css": "part"}))
        return found

    def receive(self, data: bytes, name: str) -> None:
        """Read a file that the visitor has chosen."""
        self._name, self._data, self._options, self._key = name, data, {}, ""
        self._read()

    def _set(self, option: str, value: str) -> None:
        self._options = {name: chosen for name, chosen in (self._options | {option: value}).items() if chosen}
        self._read()

    def _read(self) -> None:
        self._visit.background("signal file", partial(preview, self._data, self._name, **self._options), self._use)

    def _use(self, seen: Preview | ValueError) -> None:
        self._seen = seen = Preview((), [], ReadOptions(), None, str(seen)) if isinstance(seen, ValueError) else seen
        self._problem = seen.problem or ""
        if seen.spectrum:
            try:
                self._choose(Table.of(seen.spectrum.freq_mhz, seen.spectrum.temperature_k))
            except ValueError as error:
                self._problem = f"{error}."
        self._on_change()

    def _choose(self, table: Table) -> None:
        """Make `table` the signal, in place of any earlier reading of the same file."""
        state, key, misread = self._state, table_key(table), self._key
        state.assign(signal=TABLE, table=key, tables={key: replace(table, title=self._name[-40:])})
        self._key = key
        recent = [other for other in signal_tables(state.tables) if other not in (key, misread)][-_KEPT:]
        needed = " ".join([key, *recent, *state.pin, state.before, state.sky_map, state.beam])
        state.tables = {other: kept for other, kept in state.tables.items() if other in needed}
