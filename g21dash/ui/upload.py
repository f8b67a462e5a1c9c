"""A visitor's own spectrum: the file, how it was read, and the choices that change that."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from functools import partial

from g21dash.spectrum import MAX_BYTES, Preview, ReadOptions, Spectrum, preview
from g21dash.ui import experiment, markup
from g21dash.ui.controls import Controls, Field, upload
from g21dash.ui.layout import PADDED, Text, stack
from g21dash.ui.parsing import parse
from g21dash.ui.reading import read_option
from g21dash.ui.settings.recover import AVERAGE
from g21dash.ui.visit import Visit

_WELCOME = (
    "One spectrum or many, as text (CSV, ECSV, IPAC or EDGES's), .xlsx, .fits, .h5, .gsh5, .mat, .npy or .npz, "
    f"compressed or not, up to {MAX_BYTES // 10**6} MB. If the file has no frequencies, you will be asked for them. "
    "It is kept only in memory. Run MCMC stores a copy on the server, and a network trained for it stores its "
    "channels and errors, until you delete the chain here or the run on the Train tab."
)
_EDGES = {"first_mhz": "or first channel (MHz)", "last_mhz": "last"}


class Upload:
    """`spectra` is empty until a file has been read whole.

    `on_change` is called when a reading begins and when it ends, and `on_replace` when the visitor gives a new file or
    reads theirs in a new way. `readings` counts the readings that there have been.
    """

    def __init__(self, visit: Visit, on_change: Callable[[], None], on_replace: Callable[[], None]) -> None:
        self._visit, self._on_change, self._on_replace = visit, on_change, on_replace
        self.spectra: tuple[Spectrum, ...] = ()
        self.name, self._data = "", b""
        self.readings, self.is_reading, self.is_restored = 0, False, False
        self._is_new = False  # until the file has been read whole once
        self._options: dict[str, str] = {}
        self._axis: tuple[bytes, str] | None = None  # a file of frequencies
        self._edges: dict[str, float | None] = dict.fromkeys(_EDGES)
        self._choose = upload("spectrum file", "Choose a file", MAX_BYTES, self.receive)
        self._controls, self._text = Controls(visit.state, [self._choose]), Text(markup.paragraph(_WELCOME, css="soft"))
        self.view = stack(self._controls, self._text, **PADDED)

    def receive(self, data: bytes, name: str) -> None:
        """Read a file that the visitor has chosen. The first takes the link's choice of spectra; a later one, none."""
        self.is_reading = True
        if self.name:
            self._visit.state.assign(spectrum=None, season=AVERAGE)
        self.name, self._data, self._options, self._is_new = name, data, {}, True
        self._axis, self._edges = None, dict.fromkeys(_EDGES)
        self._read()

    def restore(self, spectrum: Spectrum, name: str, chain: str) -> None:
        """Take the copy of the file `name` that is stored with a chain."""
        self.spectra, self.name, self._data, self.is_reading, self.is_restored = (spectrum,), name, b"", False, True
        self.readings += 1
        self._controls.show([self._choose])
        self._text.show(markup.paragraph(markup.tag("b", f"{name}, as stored with {chain}: "), _size(self.spectra)))
        self._on_change()

    def holds(self, spectrum: Spectrum, low_mhz: float | None, high_mhz: float | None) -> bool:
        """Whether `spectrum` is this file between two frequencies."""
        with suppress(ValueError):
            return len(self.spectra) == 1 and self.spectra[0].band(low_mhz, high_mhz) == spectrum
        return False

    def _set(self, option: str, value: str) -> None:
        self._options = {name: chosen for name, chosen in (self._options | {option: value}).items() if chosen}
        self._read()

    def _set_axis(self, data: bytes, name: str) -> None:
        self._axis, self._edges = (data, name), dict.fromkeys(_EDGES)
        self._read()

    def _set_edge(self, name: str, typed: str) -> None:
        self._axis, self._edges[name] = None, parse("fit_from", typed, "The frequency")
        self._controls.show(self._fields)
        self._read()

    def _read(self) -> None:
        self.spectra, self.is_reading, self.is_restored = (), True, False
        self.readings += 1
        self._text.show(markup.progress(0, 1))
        self._on_replace()
        self._on_change()
        band = None if None in self._edges.values() else tuple(self._edges.values())
        work = partial(preview, self._data, self.name, frequencies=self._axis or band, **self._options)
        self._visit.background("upload", work, partial(self._show, self.readings))

    @property
    def _fields(self) -> list[Field]:
        seen = self._seen
        found = [self._choose]
        if self._axis or any(self._edges.values()) or (seen.columns and not seen.taken.frequency_column):
            about = "For a file that has no frequencies: a second file with one for each channel."
            found.append(upload("frequency file", "Frequencies…", MAX_BYTES, self._set_axis, help=about))
            for name, label in _EDGES.items():
                spec = {"kind": "text", "name": name, "label": label, "shown": self._edges[name]}
                found.append(Field(spec | {"help": "The channels are spread evenly."}, partial(self._set_edge, name)))
        return found + [
            read_option(option, seen, self._options, self._set) for option in fields(ReadOptions) if seen.columns
        ]

    def _show(self, reading: int, seen: Preview | ValueError) -> None:
        if reading != self.readings:
            return
        self._seen = seen = Preview((), [], ReadOptions(), None, str(seen)) if isinstance(seen, ValueError) else seen
        self.spectra = spectra = (seen.spectrum,) if seen.spectrum else seen.spectra
        self._controls.show(self._fields)
        head = markup.table(seen.columns[:12], [[cell[:24] for cell in row[:12]] for row in seen.head])
        if spectra:
            notes = [note for note in spectra[0].notes if len(spectra) == 1 or not note.startswith("Dropped")]
            name = f"{self.name}, with {self._axis[1]}: " if self._axis else f"{self.name}: "
            read = markup.paragraph(markup.tag("b", name), " ".join([_size(spectra), *notes]))
            self._text.show(read, markup.folded("First rows", head))
            if self._is_new:
                self._is_new = False
                with suppress(ValueError):  # the page's band may not suit the export's case
                    self._visit.state.assign(**experiment.recorded_settings(spectra[0]))
        else:
            self._text.show(markup.message("bad", f"{self.name} was not read.", seen.problem or ""), head)
        self.is_reading = False
        self._on_change()


def _size(spectra: tuple[Spectrum, ...]) -> str:
    axes = [spectrum.freq_mhz for spectrum in spectra]
    many = f"{len(axes):,} spectra of up to " if len(axes) > 1 else ""
    band = f"{min(freq[0] for freq in axes):.2f} to {max(freq[-1] for freq in axes):.2f} MHz"
    return f"{many}{max(freq.size for freq in axes):,} channels from {band}."
