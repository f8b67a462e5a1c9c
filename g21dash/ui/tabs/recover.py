"""Recover: from the sliders' spectrum or a visitor's own to parameters, a signal and a verdict."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from g21dash.analysis import fit as empirical_fit
from g21dash.analysis.recover import model_for, recorded_hours, recover
from g21dash.jobs import chains, store
from g21dash.networks.config import TrainingConfig
from g21dash.networks.network import Network
from g21dash.paper import appendix
from g21dash.spectrum import Spectrum
from g21dash.ui import answers, link, markup
from g21dash.ui.answers import Shown
from g21dash.ui.controls import Controls, Field, button, menu, setting
from g21dash.ui.layout import Grid, Text
from g21dash.ui.state import MODEL, NO_NETWORK
from g21dash.ui.tabs.base import Tab
from g21dash.ui.upload import Upload
from g21dash.ui.visit import Visit

_QUESTION = (*MODEL, "source", "method", "priors", "fit_from", "fit_to", "foreground", "signal", "sinusoid")


class Recover(Tab):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self._shown = Shown(markup.progress(0, 1))
        self._needs_network = ""  # why no network is used, where training one would help
        self._controls, self._actions = Controls(self.state), Controls(self.state)
        self._upload = Upload(visit, self.refresh)
        self._notes, self._table = Text(), Text(card=True)
        self._grid, self._corner = Grid(visit), Grid(visit, height=48, linked=False)
        self._corner_choice = Controls(self.state, [setting("corner")])
        self.view.objects = [
            self._controls,
            self._upload.view,
            self._notes,
            self._actions,
            self._grid.view,
            self._table,
            self._corner_choice,
            self._corner.view,
        ]
        if self.state.source == "file" and (run := self.runs.chain):  # a reload finds the chain's spectrum again
            with suppress(OSError):  # another page with this link has deleted it
                self._upload.receive((run.folder / store.SPECTRUM).read_bytes(), store.SPECTRUM)

    def refresh(self) -> None:
        state = self.state
        if state.dragging:
            return
        choices = self.runs.choices() | {NO_NETWORK: "None: least squares alone"}
        if self.changed("controls", "source", "method", "recover_with", also=choices):
            self._controls.show(self._fields(choices))
            self._upload.view.visible = state.source == "file"
        network, chain = self._network(), self.runs.chain
        finished = chain if chain and self.runs.statuses[chain.id].state == "finished" else None
        if self.changed("answer", *_QUESTION, also=(id(self._upload.spectrum), network, finished)):
            try:
                self.visit.background("recover", self._work(network, finished), self._heard)
            except ValueError as error:
                self.visit.background("recover", partial(_refusal, error), self._heard)
        self._show()

    def _fields(self, choices: dict[str, str]) -> list[Field | None]:
        state = self.state
        if state.source in appendix.TABLES:
            return [setting("source"), setting("seed")]
        band = [setting("fit_from", placeholder="lowest"), setting("fit_to", placeholder="highest")]
        if state.method == "edges":
            return [*map(setting, ("source", "method", "foreground", "signal", "sinusoid")), *band]
        network = setting("recover_with", choices, shown=state.recover_with if state.recover_with in choices else "")
        priors = setting("priors", placeholder="a0=3:3.5", css="wide")
        return [setting("source"), setting("method"), network, priors, *(band if state.source == "file" else ())]

    def _network(self) -> Network | None:
        """The chosen network, if it is ready."""
        self._unready = ""
        try:
            return None if self.state.recover_with == NO_NETWORK else self.runs.network(self.state.recover_with)
        except ValueError as error:
            self._unready = str(error)
            return None

    def _spectrum(self) -> tuple[Spectrum | None, float]:
        """The spectrum to recover, and its hours: those that it records, or else the slider's."""
        state, spectrum = self.state, self._upload.spectrum
        if state.source == "sliders":
            spectrum = link.scene_of(state).spectrum()
        if spectrum and (state.source == "file" or state.method == "edges"):
            spectrum = spectrum.band(state.fit_from, state.fit_to)
        return spectrum, recorded_hours(spectrum, state.hours) if spectrum else state.hours

    def _work(self, network: Network | None, chain: store.Run | None) -> Callable[[], Shown]:
        """The job for the current settings. It runs on another thread, so it must not read the state."""
        state, self._needs_network = self.state, ""
        if state.source in appendix.TABLES:
            return partial(answers.of_appendix, state.source, state.seed)
        spectrum, hours = self._spectrum()
        if not spectrum:
            return partial(Shown, markup.join())
        if state.method == "edges":
            options = state.pick("foreground", "signal", "sinusoid")
            return lambda: answers.of_fit(empirical_fit.fit(spectrum, **options))
        model = model_for(spectrum, state.case, **state.own_priors)
        if network:
            self._needs_network = network.channel_mismatch(spectrum.freq_mhz) or ""
            if not state.recover_with and (state.priors or (state.conserve and model.has_refraction)):
                self._needs_network = "The pretrained network knows only the paper's priors and refraction"
        using = network if network and not self._needs_network else model

        def work() -> Shown:
            recovery = recover(spectrum, using, hours)
            try:
                if chain and chains.belongs_to(chain, recovery):
                    recovery = recovery.with_chain(chains.result(chain))
            except (ValueError, OSError):
                shown = answers.of_recovery(recovery)
                lost = markup.message("warn", "The stored chain cannot be read.", "Run it again.")
                return replace(shown, verdict=markup.join(shown.verdict, lost))
            return answers.of_recovery(recovery)

        return work

    def _heard(self, shown: Shown | ValueError) -> None:
        self._shown = _refusal(shown) if isinstance(shown, ValueError) else shown
        self._grid.show(self._shown.plots)
        self._table.show(self._shown.table)
        self._show()

    def _show(self) -> None:
        state, shown, runs = self.state, self._shown, self.runs
        recovery, notes = shown.recovery, [shown.verdict]
        fields: list[Field | None] = []
        if recovery:
            notes.append(self._provenance(recovery.spectrum))
            chained = runs.statuses.get(state.chain)
            if chained and chained.state != "finished":
                notes.append(runs.status_markup(state.chain))
            if chained and chained.active:
                fields.append(button("Cancel the chain", partial(runs.cancel, state.chain)))
            else:
                fields.append(button("Run MCMC", self._run_chain, primary=True, help="Sample the exact posterior."))
            if self._needs_network or not all(answer.usable for answer in recovery.answers.values()):
                fields.append(button("Train a network for this spectrum", self._train))
        if runs.chain and not runs.statuses[state.chain].active:
            ask = "Delete the last chain and its copy of the spectrum for good?"
            fields.append(button("Delete the chain", partial(runs.delete, state.chain), confirm=ask))
        if shown.files:
            saves = {name: partial(self.visit.download, name, make) for name, make in shown.files.items()}
            fields.append(menu("Save…", dict(saves)))
        self._notes.show(*notes)
        self._actions.show(fields)
        self._corner_choice.visible = len(shown.corners) > 1
        if self.changed("corner", "corner", also=shown.corners):
            self._corner.show(
                [shown.corners[state.corner]] if state.corner in shown.corners else [*shown.corners.values()]
            )

    def _provenance(self, spectrum: Spectrum) -> markup.Markup:
        """Which noise was assumed, and why no network answered, if none did."""
        parts, key = [], self.state.recover_with
        if self.state.source == "file":
            noise = f"the radiometer's after {recorded_hours(spectrum, self.state.hours):,g} h"
            origin = noise if spectrum.sigma_k is None else "the file's error column"
            parts.append(markup.paragraph(f"The noise is {origin}.", css="soft"))
        if key in self.runs.trainings and self.runs.statuses[key].active:
            parts.append(self.runs.status_markup(key))
        elif reason := self._unready or (self._needs_network and f"{self._needs_network}."):
            parts.append(markup.message("warn", reason, "The answer below is from least squares, with no network."))
        return markup.join(*parts)

    def _run_chain(self) -> None:
        if self._shown.recovery:
            self.state.assign(chain=self.runs.submit("chain", *chains.job(self._shown.recovery)))

    def _train(self) -> None:
        if recovery := self._shown.recovery:
            model = replace(recovery.model, sigma_k=recovery.spectrum.sigma_k)
            config = TrainingConfig(model, hours=recorded_hours(recovery.spectrum, self.state.hours))
            self.state.assign(recover_with=self.runs.train(config))


def _refusal(error: Any) -> Shown:
    return Shown(markup.message("bad", "Nothing was recovered.", str(error)))
