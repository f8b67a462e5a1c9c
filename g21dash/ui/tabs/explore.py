"""Explore: the live forward model, pins, ARES and the mystery."""

import random
from collections.abc import Callable
from typing import Any

from g21dash import records
from g21dash.analysis.mystery import EASY, Mystery, hidden_parameters, mystery
from g21dash.physics import ares_bridge
from g21dash.physics.cases import CASES, fullest
from g21dash.physics.scene import Scene
from g21dash.plots import mystery as mystery_plots
from g21dash.plots.explore import Panels, with_ares
from g21dash.plots.spec import Plot
from g21dash.records import script
from g21dash.ui import experiment, link, markup, pins
from g21dash.ui.controls import Controls, Field, button, menu, setting
from g21dash.ui.layout import Grid, Text
from g21dash.ui.load import is_crowded
from g21dash.ui.state import BAND, MODEL
from g21dash.ui.tabs.base import Tab
from g21dash.ui.visit import Visit


class Explore(Tab):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self._label = ""
        self._ares: Any = None  # ARES's last signal, or its error
        self._of_signal: list[Plot] = []
        self._toolbar, self._text = Controls(self.state), Text()
        self._grid = Grid(visit, fill=True)
        self.view.objects = [self._toolbar, self._text, self._grid.view]

    def refresh(self) -> None:
        state = self.state
        if self.changed("toolbar", "case", "signal", "mystery", "pin", also=self._label):
            self._toolbar.show(self._tools() if state.mystery is None else self._mystery_tools())
        if state.mystery is None:
            self._show_panels()
        elif self.changed("plots", *MODEL, "pin", "mystery", "easy", "reveal"):
            self._show_mystery(mystery(state.model.parts.signal.name, state.mystery, state.easy))

    def _pinned(self) -> list[tuple[str, Scene]]:
        return [link.unpin(text, self.state.tables) for text in self.state.pin]

    def _show_panels(self) -> None:
        state, scene = self.state, link.scene_of(self.state)
        if wants_ares := state.ares and scene.model.parts.signal.name == "tanh":
            self.ask("ares", *BAND, *ares_bridge.KEYWORDS, job=self._ares_job, then=self._show_ares)
        answer = self._ares if wants_ares else None
        # In a crowd, the smooth fit waits for the slider to rest, and is veiled until then.
        held = [plot for plot in self._grid.plots if plot.key == "leftover"] if state.dragging and is_crowded() else []
        shown = scene.model, scene.values, wants_ares, id(answer), "ares" in self.pending, bool(held)
        if not self.changed("plots", "hours", "seed", "spread", "pin", also=shown):
            return
        try:
            spread = experiment.as_set(state) if state.spread else None
            panels = Panels(link.computed(scene), self._pinned(), spread)
            values = [scene.values.get(p.name) for p in scene.model.parts.signal.parameters]
            if self.changed("signal", "pin", also=(scene.model, values, spread)):
                self._of_signal = panels.of_signal()
            plots, words = [*self._of_signal, *panels.of_sky(*held)], ""
        except ValueError as error:
            self._text.show(markup.message("bad", "Nothing can be drawn.", f"{error}."))
            self._grid.show([])
            return
        if isinstance(answer, ValueError):
            words = markup.message("warn", "ARES cannot be used.", str(answer))
        elif wants_ares:
            plots[:1] = with_ares(plots[0], scene, None if "ares" in self.pending else answer)
        self._text.show(words)
        self._grid.show(plots, pending=held)

    def _tools(self) -> list[Field | None]:
        label = {"kind": "text", "name": "label", "label": "", "placeholder": "Label for a pin", "css": "wide"}
        saves = {
            "Noisy spectrum (CSV)": lambda: self._save_spectrum(".csv"),
            "Noisy spectrum (NPZ)": lambda: self._save_spectrum(".npz"),
            "Python script": lambda: self.visit.browser.download("spectrum.py", script(link.scene_of(self.state))),
            "All panels (PDF)": self._save_panels,
        }
        return [
            setting("spread"),
            setting("ares") if self.state.model.parts.signal.name == "tanh" else None,
            Field(label | {"shown": self._label, "submits": "Pin"}, self._set_label),
            button("Pin", self._pin, help="Keep these curves as a reference."),
            button("Unpin", self._unpin, repeats=True, help="Remove the newest pin.") if self.state.pin else None,
            button("Mystery", self._new_mystery, help="Match a hidden signal with the sliders."),
            menu("Save…", saves),
        ]

    def _set_label(self, text: str) -> None:
        self._label = text.strip()
        self.refresh()

    def _pin(self) -> None:
        pinned, self._label = pins.add(self.state, self._label), ""
        self.state.assign(pin=pinned)
        self.refresh()

    def _unpin(self) -> None:
        self.state.assign(pin=self.state.pin[:-1])

    def _save_spectrum(self, suffix: str) -> None:
        self.visit.browser.download(
            f"spectrum{suffix}", records.spectrum_of(link.computed(link.scene_of(self.state))).to_bytes(suffix)
        )

    def _save_panels(self) -> None:
        plots = [card.on_screen for card in self._grid.cards]
        if not plots:
            raise ValueError("There is no panel to save")

        def make() -> bytes:
            from g21dash.plots import printing

            return printing.figure(plots, "pdf", columns=2, size=(6, 3.2))

        self.visit.download("panels.pdf", make)

    def _ares_job(self) -> Callable[[], Any]:
        freq, values = self.state.model.freq_mhz, self.state.pick(*ares_bridge.KEYWORDS)
        return lambda: ares_bridge.ares_signal(freq, values).signal_k

    def _show_ares(self, answer: Any) -> None:
        self._ares = answer
        self.refresh()

    def _new_mystery(self) -> None:
        easy = self.state.easy or self.state.mystery is None  # a first one starts easy
        self.state.assign(mystery=random.randrange(1, 10_000), easy=easy, reveal=False)

    def _mystery_tools(self) -> list[Field | None]:
        leave = button("Leave the mystery", lambda: self.state.reset("mystery", "easy", "reveal"))
        easy = setting("easy") if CASES[fullest(self.state.model.parts.signal.name)].signal in EASY else None
        return [setting("mystery"), easy, setting("reveal"), button("Another", self._new_mystery), leave]

    def _show_mystery(self, hidden: Mystery) -> None:
        state, model = self.state, hidden.network.model  # it has its own band and parts, whatever the sidebar's were
        guess = Scene(
            model, state.pick(*(p.name for p in hidden_parameters(model.parts.signal, state.easy))), state.hours
        )
        words = [
            markup.paragraph(
                "Move the sliders in turn until χ² per channel is near 1; Shift and an arrow key take fine steps. "
                "The grey points are a 1000 h spectrum with its foreground and ionosphere removed for you. "
                "The network gets the raw spectrum."
            )
        ]
        if state.reveal:
            rows = {"You": guess.values, "Network": hidden.network_answer, "Truth": hidden.truth}
            cells = [
                [
                    who,
                    *(markup.number(values[name]) for name in hidden.truth),
                    f"{hidden.chi2_per_channel(values):,.2f}",
                ]
                for who, values in rows.items()
            ]
            words.append(markup.table(["", *hidden.truth, "χ² per channel"], cells))
        plots: list[Plot] = [
            mystery_plots.over_signal(Panels(guess, self._pinned()).signal(), hidden, guess.values, state.reveal),
            mystery_plots.mismatch(hidden, guess.values),
        ]
        self._text.show(*words)
        self._grid.show(plots)
