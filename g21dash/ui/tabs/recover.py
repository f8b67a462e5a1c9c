"""Recover: from the sliders' spectrum or a visitor's own to parameters, a signal and a verdict."""

from contextlib import suppress
from functools import partial
from typing import Any

from g21dash.analysis.result import Recovery
from g21dash.jobs import chains
from g21dash.jobs.store import Origin, Run
from g21dash.networks.config import TrainingConfig
from g21dash.networks.network import Network
from g21dash.paper import appendix
from g21dash.records import recorded_hours
from g21dash.ui import answers, experiment, link, markup, networks, question
from g21dash.ui.answers import Shown
from g21dash.ui.controls import Controls, Field, button, menu, setting
from g21dash.ui.layout import Grid, Text
from g21dash.ui.parsing import parse
from g21dash.ui.run_list import RunList, status_box
from g21dash.ui.state import NO_NETWORK
from g21dash.ui.tabs.base import Tab
from g21dash.ui.upload import Upload
from g21dash.ui.visit import Visit

_OF_A_CHAIN = (*question.SETTINGS, "recover_with")


class Recover(Tab):
    """An answer is shown as one only while the settings are those that it was worked out for."""

    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self._shown = Shown(markup.join())
        self._plan: question.Plan | None = None
        self._asked: Any = None  # the question on the page
        self._answered: Any = None  # the question that `_shown` answers
        self._compared: list[str] = []  # the chains that `_shown` was compared with
        self._unready = ""  # why the chosen network cannot be loaded
        self._controls, self._actions = Controls(self.state), Controls(self.state)
        self._upload = Upload(visit, self.refresh, self._forget_chain)
        self._chains = RunList(self.runs, "chain", self._show)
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
        if self.state.source == "file" and self.runs.linked_chain in self.runs.ids("chain"):
            run = self.runs[self.runs.linked_chain]
            if run.origin.file or not run.origin.link:  # a reload finds the spectrum of a file's chain again
                with suppress(ValueError):  # another page with this link has deleted it
                    self._restore_spectrum(run)

    @property
    def _pending(self) -> bool:
        return self._asked != self._answered

    def refresh(self) -> None:
        state, runs = self.state, self.runs
        choices = networks.choices(self.visit) | {NO_NETWORK: "None: least squares alone"}
        if self.changed("controls", "source", "method", "recover_with", also=choices):
            self._controls.show(self._fields(choices))
            self._upload.view.visible = state.source == "file"
        network, from_file = self._network(), state.source == "file"
        self._asked = state.pick(*question.SETTINGS), self._upload.readings if from_file else None, network
        stored = {run_id: runs.statuses[run_id].state == "finished" for run_id in runs.ids("chain")}
        waiting = state.dragging or (from_file and self._upload.is_reading)
        if not waiting and self.changed("answer", also=(self._asked, stored)):
            self._ask(network, list(stored))
        self._show()

    def _fields(self, choices: dict[str, str]) -> list[Field | None]:
        state = self.state
        if state.source in appendix.TABLES:
            return [setting("source"), setting("seed")]
        band = [setting("fit_from", placeholder="lowest"), setting("fit_to", placeholder="highest")]
        if state.method == "edges":
            return [*map(setting, ("source", "method", "fit_foreground", "fit_signal", "sinusoid")), *band]
        shown = state.recover_with if state.recover_with in choices else ""
        network = setting("recover_with", choices, self._choose_network, shown=shown)
        priors = setting("priors", placeholder="a0=3:3.5", css="wide")
        return [setting("source"), setting("method"), network, priors, *(band if state.source == "file" else ())]

    def _choose_network(self, key: str) -> None:
        """For a file, Case and Conserve brightness describe only the model, so they follow the network."""
        settings = {"recover_with": parse("recover_with", key)}
        if key and self.state.source == "file":
            with suppress(ValueError):  # there is no network, or none yet
                settings |= experiment.settings_of(networks.load(self.visit, key).model)
        self.state.assign(**settings)

    def _network(self) -> Network | None:
        """The chosen network, if it is ready."""
        self._unready, key = "", self.state.recover_with
        try:
            return None if key == NO_NETWORK else networks.load(self.visit, key)
        except ValueError as error:
            self._unready = str(error)
            return None

    def _ask(self, network: Network | None, stored: list[str]) -> None:
        try:
            plan = question.plan(self.state, self._upload.spectrum, network, [self.runs[i] for i in stored])
        except ValueError as error:
            plan = question.Plan(partial(answers.refusal, error))
        self.visit.background("recover", plan.work, partial(self._receive, self._asked, plan, stored))

    def _receive(self, asked: Any, plan: question.Plan, compared: list[str], shown: Shown | ValueError) -> None:
        self._shown = answers.refusal(shown) if isinstance(shown, ValueError) else shown
        self._answered, self._plan, self._compared = asked, plan, compared
        self._show()

    def _show(self) -> None:
        shown, pending = self._shown, self._pending
        if self.changed("results", "corner", also=(shown, pending)):
            current = answers.out_of_date(shown) if pending else shown
            corners = current.corners
            self._grid.show(current.plots, pending=current.plots if pending else ())
            self._table.show(current.table, pending=pending)
            self._corner_choice.visible = len(corners) > 1
            chosen = [corners[self.state.corner]] if self.state.corner in corners else [*corners.values()]
            self._corner.show(chosen, pending=chosen if pending else ())
        verdict = answers.PENDING if pending else shown.verdict
        self._notes.show(verdict, *self._assumptions(), *self._chain_notes())
        self._actions.show(self._buttons())

    def _assumptions(self) -> list[markup.Markup]:
        """Which model and noise were assumed, and why no network answered, if none did."""
        plan, key, parts = self._plan, self.state.recover_with, []
        if not plan or not self._shown.files:
            return []
        if plan.assumptions:
            words = "Working out the answer for the new settings." if self._pending else " ".join(plan.assumptions)
            parts.append(markup.paragraph(words, css="soft"))
        if key in self.runs.active("train"):
            parts.append(status_box(self.runs, key))
        elif self._shown.recovery and not self._pending and (reason := self._unready or plan.unused):
            words = f"{reason.rstrip('.')}. The answer below is from least squares."
            parts.append(markup.message("warn", "The network is not used.", words))
        return parts

    def _is_elsewhere(self, run_id: str) -> bool:
        """Whether a chain is known to be of another spectrum, noise or model than the answer on the page."""
        return run_id in self._compared and run_id not in self._shown.chains

    def _chain_notes(self) -> list[markup.Markup]:
        runs, chosen = self.runs, self._chains.chosen
        listed = [i for i in runs.ids("chain") if i == chosen or runs.statuses[i].active]
        notes = [status_box(runs, i) for i in listed if runs.statuses[i].state != "finished"]
        if chosen and self._is_elsewhere(chosen) and runs.statuses[chosen].state == "finished":
            words = "It has finished, but belongs to other settings, so it is not in the answer below."
            notes.append(markup.message("plain", f"{runs.label(chosen)}.", words))
        if self.state.chain and self.state.chain not in runs.statuses and not self._shown.files:
            notes.append(markup.message("warn", "This link's chain is not on the server:", "it was deleted."))
        return notes

    def _buttons(self) -> list[Field | None]:
        shown, plan, pending, chosen = self._shown, self._plan, self._pending, self._chains.chosen
        fields: list[Field | None] = []
        if shown.recovery and plan:
            busy = pending or any(run_id in shown.chains for run_id in self.runs.active("chain"))
            sample = "Sample the exact posterior."
            fields.append(button("Run MCMC", self._run_chain, primary=True, disabled=busy, help=sample))
            if plan.remedy:
                remedy = partial(self.state.assign, **plan.remedy)
                fields.append(button("Use the network's settings", remedy, disabled=pending))
            if plan.unused or not all(answer.usable for answer in shown.recovery.answers.values()):
                fields.append(button("Train a network for this spectrum", self._train, disabled=pending))
        if shown.files and pending:
            fields.append(button("Save…", self._require_answer, disabled=True))
        elif shown.files:
            saves = {name: partial(self.visit.download, name, make) for name, make in shown.files.items()}
            fields.append(menu("Save…", dict(saves)))
        back = []
        if chosen and self._is_elsewhere(chosen):
            label, about = f"Go back to {self.runs.title(chosen).lower()}", "Bring back its settings and its spectrum."
            back.append(button(label, partial(self._go_back, self.runs[chosen]), help=about))
        return [*fields, *self._chains.fields(back)]

    def _require_answer(self, *_: str) -> None:
        if self._pending:
            raise ValueError("The settings have changed: wait for their answer")

    def _recovery(self) -> Recovery:
        self._require_answer()
        if not self._shown.recovery:
            raise ValueError("Nothing has been recovered")
        return self._shown.recovery

    def _file_name(self) -> str:
        return self._upload.name if self.state.source == "file" else ""

    def _run_chain(self) -> None:
        origin = Origin(link=link.encode(self.state, _OF_A_CHAIN), file=self._file_name())
        run_id = self.runs.sample(self._recovery(), origin)
        if origin.file:
            self.runs.set_chain(run_id)

    def _forget_chain(self) -> None:
        """The file has changed, so a reload must not bring back the one before."""
        if self.state.chain:
            self.runs.set_chain("")

    def _restore_spectrum(self, run: Run) -> None:
        self._upload.restore(chains.spectrum(run), run.origin.file or "spectrum", self.runs.title(run.id))

    def _go_back(self, run: Run) -> None:
        if run.origin.link:
            settings = link.decode_text(run.origin.link, self.state.tables)[0]
        else:  # the run holds only its model and its spectrum
            model = chains.model(run)
            settings = experiment.settings_of(model) | {"source": "file", "priors": experiment.priors_text(model)}
        from_file = settings.get("source") == "file"
        if from_file and not self._upload.holds(chains.spectrum(run), settings.get("fit_from"), settings.get("fit_to")):
            self._restore_spectrum(run)
        self.state.reset(*_OF_A_CHAIN, **settings)
        if from_file:
            self.runs.set_chain(run.id)

    def _train(self) -> None:
        recovery = self._recovery()
        model = experiment.with_errors(recovery.model, recovery.spectrum)
        config = TrainingConfig(model, hours=recorded_hours(recovery.spectrum, self.state.hours))
        self.state.assign(recover_with=self.runs.train(config, self._file_name()))
