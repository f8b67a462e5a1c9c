"""A visitor's own sky map or beam."""

from collections.abc import Callable
from functools import partial

from g21dash.npz import read_npz
from g21dash.physics.beam import Tabulated
from g21dash.physics.inputs import MAX_BYTES
from g21dash.physics.sky import SkyMap
from g21dash.ui.controls import Field, button, note, upload
from g21dash.ui.settings.telescope import INPUTS, OwnInput, input_settings
from g21dash.ui.visit import Visit

_MAX_UPLOAD = 100_000_000
_READERS: dict[str, Callable[..., SkyMap | Tabulated]] = {"sky_map": SkyMap.from_arrays, "beam": Tabulated.from_arrays}
_FORMATS = {
    "sky_map": "ra_deg, dec_deg, t75_k and beta; or freq_mhz and Galactic HEALPix maps_k",
    "beam": "gain, in linear power, on the grid of freq_mhz, elevation_deg and azimuth_deg",
}


class InputFile:
    """Reads a .npz file into the setting `name`, one of `INPUTS`. `on_change` is called when its fields change."""

    def __init__(self, visit: Visit, name: str, on_change: Callable[[], None]) -> None:
        self._visit, self._state, self._name, self._on_change = visit, visit.state, name, on_change
        self._problem = ""

    def fields(self) -> list[Field]:
        """The button, with the file that is in use or why the last one is not."""
        name, called = self._name, INPUTS[self._name]
        about = f"A .npz file with {_FORMATS[name]}. It stays in this page's memory."
        found = [upload(f"{called} file", f"Own {called}…", _MAX_UPLOAD, self.receive, help=about)]
        if own := self._state.tables.get(getattr(self._state, name)):
            found.append(button(f"Remove the {called}", self._remove))
            found.append(note(f"{name}_read", f"The {called} is from {own.title}. A link cannot hold it."))
        return [*found, note(f"{name}_problem", self._problem, css="bad")] if self._problem else found

    def receive(self, data: bytes, title: str) -> None:
        """Read a file that the visitor has chosen."""
        read = _READERS[self._name]
        self._visit.background(self._name, lambda: read(read_npz(data, MAX_BYTES)), partial(self._use, title[-40:]))

    def _use(self, title: str, value: SkyMap | Tabulated | ValueError) -> None:
        state, self._problem = self._state, ""
        try:
            if isinstance(value, ValueError):
                raise value
            state.assign(**input_settings(self._name, OwnInput(title, value)))
        except ValueError as error:
            self._problem = f"{title} is not used. {str(error).rstrip('.')}."
        needed = " ".join([getattr(state, self._name), *state.pin, state.before])
        state.tables = {key: kept for key, kept in state.tables.items() if key in needed or self._name not in key}
        self._on_change()

    def _remove(self) -> None:
        self._problem = ""
        self._state.assign(**{self._name: ""})
