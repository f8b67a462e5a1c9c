"""The choice of a case, and behind a disclosure the parts that can replace its own."""

from collections.abc import Callable
from functools import partial

from g21dash import checks
from g21dash.physics import parts
from g21dash.physics.cases import CASES
from g21dash.physics.ionosphere import FULL
from g21dash.physics.signals.supplied import TABLE
from g21dash.ui.controls import Field, disclosure, note, setting
from g21dash.ui.parsing import parse
from g21dash.ui.settings.model import signal_tables, titles
from g21dash.ui.settings.telescope import EFFECTS
from g21dash.ui.signal_file import SignalFile
from g21dash.ui.state import BAND, DEFAULTS
from g21dash.ui.visit import Visit

_BUILT = "built"  # what Case shows for a model that is none of the cases
_WITH_PRESETS = [p.name for p in FULL.parameters if p.presets]


class PartsChoice:
    """Opens when a link, a lesson or a file departs from the case. `on_change` is called when its fields change."""

    def __init__(self, visit: Visit, on_change: Callable[[], None]) -> None:
        self._state, self._on_change = visit.state, on_change
        self._file = SignalFile(visit, on_change)
        self.is_open = self._departed = self._departs()
        self._state.param.watch(self._follow, [*BAND, "tables", *_WITH_PRESETS])

    def _departs(self) -> bool:
        state = self._state
        return not state.telescope and (not state.model.preset or any(map(self._is_moved, _WITH_PRESETS)))

    def _is_moved(self, name: str) -> bool:
        return getattr(self._state, name) != DEFAULTS[name]

    def hides(self, name: str) -> bool:
        """Whether a slider is behind the disclosure: one with presets is, until it is moved."""
        return name in _WITH_PRESETS and not self.is_open and not self._is_moved(name)

    def _follow(self, *_: object) -> None:
        before, self._departed = self._departed, self._departs()
        if self._departed and not before:
            self.is_open = True
        self._on_change()

    def _toggle(self) -> None:
        self.is_open = not self.is_open
        self._on_change()

    def case(self) -> Field:
        """The Case menu, from which the case that a built model began as can be chosen again."""
        state = self._state
        if preset := state.model.preset:
            return setting("case") if preset == state.case else setting("case", shown=preset)
        cases = {name: text for text, name in state.param.case.names.items()}
        built = "The telescope" if state.telescope else f"{state.case}, with other parts"
        return setting("case", {_BUILT: built} | cases, self._choose_case, shown=_BUILT)

    def _choose_case(self, name: str) -> None:
        if name != _BUILT:
            self._state.assign(case=parse("case", name))

    def toggle(self) -> Field:
        """The button that shows and hides `fields`."""
        about = "Replace the signal, the foreground or the ionosphere, or add the CMB or an instrument."
        return disclosure("Parts", self.is_open, self._toggle, help=about)

    def fields(self, ionosphere: bool = True) -> list[Field]:
        """A control for each part, showing the one in use; none while closed. `ionosphere=False` leaves that out.

        A telescope has its own foreground, ionosphere and effects, so those are left out too.
        """
        if not self.is_open:
            return []
        state, model = self._state, self._state.model
        names = model.parts.names | ({"signal": state.table} if state.signal == TABLE else {})
        menus = {"signal": titles(parts.SIGNALS) | titles(signal_tables(state.tables))}
        if not state.telescope:
            menus["foreground"] = titles(parts.FOREGROUNDS)
        if ionosphere and not state.telescope:
            menus["ionosphere"] = titles(parts.IONOSPHERES)
        signal, *others = (
            setting(role, options, partial(self._choose, role, options), shown=names[role], css="part")
            for role, options in menus.items()
        )
        cmb = setting("cmb", action=self._choose_cmb, shown=model.parts.cmb, css="part")
        said = [note("no_cmb", "The paper's cases have no CMB. Replacing a part brings it.")] if model.preset else []
        offered = {name: e for name, e in parts.INSTRUMENT.items() if not (state.telescope and name in EFFECTS)}
        effects = setting("instrument", titles(offered), css="part")
        return [signal, *self._file.fields(), *others, effects, cmb, *said]

    def _choose(self, role: str, options: dict[str, str], name: str) -> None:
        state, name = self._state, checks.choice(role, name, options)
        chosen = {role: "" if name == CASES[state.case].parts[role] else name}
        if role == "signal":
            chosen = {"signal": TABLE, "table": name} if name in state.tables else chosen | {"table": ""}
        state.assign(**chosen)

    def _choose_cmb(self, typed: str) -> None:
        wanted = parse("cmb", typed)
        self._state.assign(cmb=None if wanted == self._state.model_with(cmb=None).parts.cmb else wanted)
