"""Telescope: the sky over a site with the beam on it, the drift scan, and what a smooth fit leaves."""

from functools import partial
from typing import Any

import numpy as np

from g21dash.physics import drift, overhead, sites
from g21dash.physics.beam import Tabulated
from g21dash.physics.component import Foreground
from g21dash.physics.forward import ForwardModel
from g21dash.physics.galaxy import Galaxy
from g21dash.physics.parts import FOREGROUNDS
from g21dash.physics.scene import Scene
from g21dash.plots import telescope as plots
from g21dash.plots.spec import Plot
from g21dash.ui import experiment, link, markup, tab_sliders
from g21dash.ui.controls import Controls, Field, button, note, setting
from g21dash.ui.layout import Grid, Text, stack
from g21dash.ui.settings import telescope
from g21dash.ui.settings.telescope import TELESCOPE
from g21dash.ui.state import BAND, MODEL
from g21dash.ui.tabs.base import Tab
from g21dash.ui.telescope_fields import ionosphere_words
from g21dash.ui.visit import Visit

_OF_THE_SCAN = [name for name in MODEL if name not in ("lst", "lst_span", "hours", "seed")]
_FLATTERS = "The analytic beam flatters: a simulated one leaves 5 to 10 times more."


class Telescope(Tab):
    """It always shows the telescope. The other tabs do once the setting `telescope` is on."""

    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self._use, self._controls = Controls(self.state, look="offer"), Controls(self.state, look="dials")
        self._problem, self._caveats = Text(), Text()
        self._sky = Grid(visit, height=30, most=1, linked=False, fill=True)
        self._spectra = Grid(visit, height=21, most=1, fill=True)
        self._plots: dict[str, Plot] = {}
        halves = (
            stack(grid.view, flex=f"{share} 1 21em", width="auto")
            for grid, share in ((self._sky, 1), (self._spectra, 1.3))
        )
        panels = stack(*halves, flex_direction="row", flex_wrap="wrap", flex="1 0 auto")
        self.view.objects = [self._use, self._controls, self._problem, panels, self._caveats]

    def refresh(self) -> None:
        state = self.state
        if self.changed("use", *BAND):
            self._use.show(self._offer())
        if not self.changed("plots", *MODEL, "view_mhz", "waterfall", "terms"):
            return
        try:
            self._draw(state.for_telescope)
            self._problem.show()
        except ValueError as error:
            self._plots.pop("scan", None)
            self._problem.show(markup.message("bad", "Nothing can be drawn for these settings.", f"{error}."))
            for grid in self.grids:
                grid.show(grid.plots, pending=grid.plots)

    def _offer(self) -> list[Field]:
        state = self.state
        if not state.telescope:
            use = button("Use this telescope everywhere", partial(state.assign, telescope=True), primary=True)
            return [use, note("use", f"The other tabs still use {experiment.called(state.model)}.")]
        without = state.model_with(telescope=False, **state.band_for({"telescope": False}))
        back = button(f"Go back to {experiment.called(without)}", partial(state.assign, telescope=False))
        return [back, note("use", "Explore, Ionosphere, Sensitivity, Train and Recover use this telescope.")]

    def _draw(self, settings: dict[str, Any]) -> None:
        state, model = self.state, self.state.model_with(**settings)
        galaxy, values = overhead.galaxy_of(model), state.values_for(model, **settings)
        assert galaxy
        low, high = model.freq_mhz[[0, -1]].tolist()
        if self.changed("controls", also=(low, high)):
            self._controls.show([*tab_sliders.dials(model), setting("waterfall"), setting("terms")])
        scene, series = link.computed(Scene(model, values, state.hours)), FOREGROUNDS[f"linlog{state.terms}"]
        if self.changed("scan", *_OF_THE_SCAN, "waterfall", "terms") or "scan" not in self._plots:
            self._plots["scan"] = self._scan(model, values, series)
        if self.changed("causes", *MODEL, "terms"):
            self._plots["causes"] = plots.by_cause(scene, series)
        site = sites.SITES.get(state.site)
        where = (
            site.title.replace("Lunar", "the lunar") if site else f"latitude {markup.number(state.latitude, '.0f')}°"
        )
        self._sky.show([plots.sky(galaxy, values, float(np.clip(state.view_mhz, low, high)), where)])
        self._spectra.show([plots.with_times(self._plots["scan"], state.lst, state.lst_span), self._plots["causes"]])
        self._caveats.show(markup.paragraph(" ".join(self._sources(galaxy, model)), css="soft"))

    def _scan(self, model: ForwardModel, values: dict[str, float], series: Foreground) -> Plot:
        chosen = self.state.pick(*TELESCOPE)
        rows = [telescope.implied(chosen | {"lst": lst}) for lst in drift.TIMES_H.tolist()]
        changing = {name: np.array([row[name] for row in rows]) for name in ("TEC", "D_share") if name in rows[0]}
        scan = drift.drift_scan(model, values | changing)
        return plots.drift_residual(*scan, series) if self.state.waterfall == "residual" else plots.drift(*scan)

    def _sources(self, galaxy: Galaxy, model: ForwardModel) -> list[str]:
        state = self.state
        flagged = state.channels - model.freq_mhz.size
        return [
            "The sky is your own map." if galaxy.t75_k else "The Galaxy is a formula fitted to GSM2016.",
            "The beam is your own table." if isinstance(galaxy.beam, Tabulated) else _FLATTERS,
            ionosphere_words(telescope.implied(state.pick(*TELESCOPE, "lst"))),
            f"Flagged: {flagged:,} of {state.channels:,} channels." if flagged else "",
        ]
