"""The sidebar's inputs for a telescope, or for a galaxy that was chosen under Parts."""

from collections.abc import Callable, Iterable

from g21dash.parameters import Parameter
from g21dash.physics.beam import Dipole
from g21dash.physics.causes import BEAM
from g21dash.physics.forward import ForwardModel
from g21dash.physics.galaxy import GALAXY
from g21dash.physics.instrument import INTERFERENCE
from g21dash.physics.ionosphere import DAY_SHARE
from g21dash.ui.controls import Field, disclosure, heading, setting, slider
from g21dash.ui.own_inputs import InputFile
from g21dash.ui.parsing import parse
from g21dash.ui.settings import telescope
from g21dash.ui.settings.telescope import INPUTS, TELESCOPE
from g21dash.ui.state import DEFAULTS, SLIDERS
from g21dash.ui.visit import Visit

REGIONS = [p for p in GALAXY.parameters if p.prior]
_OF_THE_BEAM = [*(p.name for p in Dipole.parameters), "azimuth"]


class TelescopeFields:
    """`on_change` is called when its fields change for a reason that is not in the state."""

    def __init__(self, visit: Visit, on_change: Callable[[], None]) -> None:
        self._state, self._on_change = visit.state, on_change
        self._files = {name: InputFile(visit, name, on_change) for name in INPUTS}
        self._shows_regions = False

    def _toggle(self) -> None:
        self._shows_regions = not self._shows_regions
        self._on_change()

    def _choose_site(self, site: str) -> None:
        self._state.assign(site=parse("site", site), fmin=None, fmax=None)

    def site(self) -> Field:
        return setting("site", action=self._choose_site)

    def switches(self) -> list[Field | None]:
        """A switch for each effect that the site can have."""
        state = self._state
        is_flaggable = INTERFERENCE.name in telescope.effects_of(state.pick(*TELESCOPE))
        return [setting("effects", telescope.possible_effects(state.site)), setting("flag") if is_flaggable else None]

    def files(self) -> list[Field]:
        return [field for file in self._files.values() for field in file.fields()]

    def fields(self, model: ForwardModel, is_telescope: bool, without: Iterable[str] = ()) -> list[Field | None]:
        """The sliders and files of `model`, but for its signal's and those named in `without`."""
        state, parts = self._state, model.parts
        chosen = state.pick(*TELESCOPE, "lst")
        hidden = {*without, *(telescope.implied(chosen) if is_telescope else ())}

        def sliders(parameters: Iterable[Parameter], trained: bool = False) -> list[Field]:
            shown = (p for p in parameters if p.name in SLIDERS and p.name not in hidden)
            return [slider(p, trained and bool(p.prior)) for p in shown]

        held = [p for p in parts.foreground.parameters if p not in REGIONS]
        found: list[Field | None] = [heading("Beam"), *sliders(p for p in held if p.name in _OF_THE_BEAM)]
        if not is_telescope or BEAM in state.effects:
            found += self._files["beam"].fields()
        found += [heading("Sky"), *sliders(p for p in held if p.name not in _OF_THE_BEAM)]
        about = "The brightness and the spectral index of six regions of the map, which fits leave free."
        found += [
            *self._files["sky_map"].fields(),
            disclosure("Regions", self._shows_regions, self._toggle, help=about),
        ]
        found += sliders(
            (p for p in REGIONS if self._shows_regions or getattr(state, p.name) != DEFAULTS[p.name]), True
        )
        if model.has_refraction:
            found.append(heading("Ionosphere"))
            if is_telescope and telescope.has_climate(chosen):
                found += [setting("climate"), *((setting("month"), setting("activity")) if state.climate else ())]
            found += sliders(parts.ionosphere.parameters)
        is_flagged = is_telescope and state.flag and INTERFERENCE.name in telescope.effects_of(chosen)
        effects = [*parts.instrument, INTERFERENCE] if is_flagged else parts.instrument
        if instrument := sliders((p for effect in effects for p in effect.parameters), True):
            found += [heading("Instrument"), *instrument]
        return found


def ionosphere_words(values: dict[str, float]) -> str:
    """Such as "TEC is 4.2 TECU, by night", for the values that a site implies; empty if they have no TEC."""
    if "TEC" not in values:
        return ""
    return f"TEC is {values['TEC']:.1f} TECU, by {'day' if values['D_share'] == DAY_SHARE else 'night'}."
