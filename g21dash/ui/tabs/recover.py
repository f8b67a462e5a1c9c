"""Recover: from the sliders' spectrum or a visitor's own to parameters, a signal and a verdict."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from g21dash.analysis.result import NETWORK, Recovery
from g21dash.jobs import chains
from g21dash.jobs.store import Origin, Run
from g21dash.jobs.tasks import Result
from g21dash.networks.config import TrainingConfig
from g21dash.networks.network import Network
from g21dash.records import recorded_hours, recorded_model
from g21dash.ui import answers, experiment, findings, link, markup, networks, question, recover_fields
from g21dash.ui.answers import Job, Shown
from g21dash.ui.checking import Checking
from g21dash.ui.controls import Controls, Field, button, menu, setting
from g21dash.ui.corner import STYLES, CornerCard
from g21dash.ui.layout import Grid, Text
from g21dash.ui.parsing import parse
from g21dash.ui.preparing import Prepared, Preparing
from g21dash.ui.run_list import RunList, status_box
from g21dash.ui.settings.recover import AUTO, BEAM, EDGES
from g21dash.ui.state import NO_NETWORK
from g21dash.ui.tabs.base import Tab
from g21dash.ui.upload import Upload
from g21dash.ui.visit import Visit

_OF_A_CHAIN = (*question.SETTINGS, "recover_with")


class _Step(NamedTuple):
    """A question, its plan, and the work that gives its latest answer."""

    asked: Any
    plan: question.Plan
    work: question.Work


class Recover(Tab):
    """An answer is shown as one only while the settings are those that it was worked out for."""

    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self._shown = Shown(markup.join())
        self._asked: Any = None  # the question on the page
        self._started: _Step | None = None  # the newest work
        self._answered: _Step | None = None  # the work that gave `_shown`
        self._done: dict[Job | None, tuple[_Step, Shown]] = {}  # the last answer of each job, which was slow to get
        self._readings: dict[str, int] = {}  # the reading of the file that each chain was started on
        self._matched: list[str] = []  # the chains that `_shown` was matched against
        self._unready = ""  # why the chosen network cannot be loaded
        self._is_opening = False  # a new file has had no answer yet
        self._switched = ""  # why the page chose the method, if it did
        self._controls, self._actions = Controls(self.state), Controls(self.state)
        self._upload = Upload(visit, self.refresh, self._replace_file)
        self._preparing, self._of_file = Preparing(visit, self._upload, self.refresh), Controls(self.state)
        self._checking = Checking(visit, self._continue, self._show)
        self._chains = RunList(self.runs, "chain", self._show)
        self._notes, self._table = Text(), Text(card=True)
        self._table.stylesheets = list(STYLES)
        self._grid, self._comparison, self.corner = Grid(visit), Grid(visit, height=30), CornerCard(visit)
        self._season = Grid(visit)
        self._corner_choice = Controls(self.state, [setting("corner")])
        self.view.objects = [
            self._controls,
            self._upload.view,
            self._of_file,
            self._notes,
            self._actions,
            self._grid.view,
            self._comparison.view,
            self._season.view,
            self._table,
            self.below_the_fold(self._corner_choice, self.corner.view),
        ]
        if self.state.source == "file" and self.runs.linked_chain in self.runs.ids("chain"):
            run = self.runs[self.runs.linked_chain]
            if run.origin.file or not run.origin.link:  # a reload finds the spectrum of a file's chain again
                with suppress(ValueError):  # another page with this link has deleted it
                    self._restore_spectrum(run)

    @property
    def _pending(self) -> bool:
        return not self._answered or self._asked != self._answered.asked

    def refresh(self) -> None:
        self._preparing.follow()
        state, runs, file, use = self.state, self.runs, self._preparing.result, self._preparing.use
        choices = networks.choices(self.visit) | {NO_NETWORK: "None: a direct fit"}
        if self.changed("controls", *recover_fields.SHAPED_BY, also=(choices, use)):
            self._controls.show(recover_fields.fields(state, use, choices, self._choose))
            self._upload.view.visible = state.source == "file"
        self._show_file(file)
        network, spectrum = self._network(), file and file.spectrum
        state.file_sets_noise = bool(spectrum and (spectrum.sigma_k is not None or spectrum.settings.get("hours")))
        self._asked = question.relevant(state, use), self._preparing.key, network
        if file and not state.dragging:
            finished = {run_id: runs.statuses[run_id].state == "finished" for run_id in runs.ids("chain")}
            has_news = self.changed("chains", also=finished) and question.fits_own_model(state)
            if not self._started or self._started.asked != self._asked:
                self._start(self._first_step(file, network))
            elif has_news:
                self._start(self._started)
        self._show()

    def _show_file(self, file: Prepared | None) -> None:
        """What can be done to a file's spectra, and their pictures, which are veiled until `file` is ready."""
        upload, has_many, use = self._upload, self._preparing.has_many, self._preparing.use
        is_offered = self.state.source == "file" and bool(upload.spectra) and not upload.is_restored
        if self.changed("file", "spectrum", also=(is_offered, has_many, use, file and file.plots)):
            self._of_file.visible = is_offered
            self._of_file.show(
                recover_fields.of_file(self.state, has_many, use, self._choose_use) if is_offered else []
            )
            plots = file.plots if file else self._season.plots if has_many else []
            self._season.show(plots, pending=() if file else plots)

    def _choose(self, name: str, value: str) -> None:
        settings = {name: parse(name, value)}
        if name == "recover_with" and value and self.state.source == "file":
            with suppress(ValueError):  # there is no network, or none yet
                # For a file, the sidebar describes only the model, so it follows the network.
                settings |= experiment.settings_of(networks.load(self.visit, value).model)
        self.state.assign(**self._switch_back() | settings)

    def _choose_use(self, value: str) -> None:
        settings = {"season": parse("season", value)}
        if settings["season"] == BEAM:  # the other methods hide the sidebar, which describes the beam
            settings["method"], self._is_opening, self._switched = AUTO, True, ""
        self.state.assign(**settings)

    def _network(self) -> Network | None:
        """The chosen network, if it is ready."""
        self._unready, key = "", self.state.recover_with
        if key == NO_NETWORK or self._preparing.use or not question.fits_own_model(self.state):
            return None
        try:
            return networks.load(self.visit, key or question.sought(self.state).preset or "")
        except ValueError as error:
            self._unready = str(error)
            return None

    def _first_step(self, file: Prepared, network: Network | None) -> _Step:
        if done := next((step for step, _ in self._done.values() if step.asked == self._asked), None):
            return done
        self.visit.warm_up()
        try:
            plan = question.plan(self.state, file, self._preparing.use, network)
        except ValueError as error:
            refusal = answers.refusal(error)
            plan = question.Plan(lambda _: refusal)
        return _Step(self._asked, plan, plan.work)

    def _continue(self, shown: Shown, results: Sequence[Result]) -> None:
        if self._answered:
            self._start(self._answered._replace(work=question.following(shown, results)))

    def _start(self, step: _Step) -> None:
        self._started, stored = step, self.runs.ids("chain")
        work = partial(step.work, [self.runs[run_id] for run_id in stored])
        self.visit.background("recover", work, partial(self._receive, step, stored))

    def _receive(self, step: _Step, matched: list[str], outcome: Shown | ValueError) -> None:
        shown = answers.refusal(outcome) if isinstance(outcome, ValueError) else outcome
        if step.asked == self._asked and (misfit := self._opening_misfit(shown)):
            self._switched = misfit
            self.state.assign(method=EDGES)
            return
        self._shown, self._answered, self._matched = shown, step, matched
        if shown.job and not shown.planned:
            self._done[shown.job] = step, shown
        self._show()

    def _opening_misfit(self, shown: Shown) -> str:
        """Why a new file should open on the EDGES-style fit, if its first answer says so and nothing was chosen."""
        state, file = self.state, self._preparing.result
        if not (self._is_opening and file and (spectrum := file.spectrum)) or self._preparing.use:
            return ""
        self._is_opening = False
        if state.method != AUTO or state.recover_with or recorded_model(spectrum):
            return ""
        misfits = findings.is_gross(shown.recovery) if shown.recovery else not state.priors
        return f"This file records no model, and {experiment.called(state.model)} cannot fit it." if misfits else ""

    def _switch_back(self) -> dict[str, str]:
        """The setting that undoes the page's own choice of method, if it made one."""
        switched, self._switched = self._switched, ""
        return {"method": AUTO} if switched and self.state.method == EDGES else {}

    def _show(self) -> None:
        self._checking.follow(None if self._pending else self._shown)
        shown, pending = self._shown, self._pending
        if self.changed("results", "corner", "theme", "plot", also=(shown, pending)):
            older = self._done[shown.planned][1] if shown.planned in self._done else None
            current = answers.out_of_date(older or shown) if older or pending else shown
            used = self._comparison if shown.job and len(current.plots) == 1 else self._grid
            for grid in (self._grid, self._comparison):
                grid.show(current.plots if grid is used else [], pending=current.plots if pending else ())
            self._table.show(current.table, pending=current is not shown)
            corners = current.corners
            self._corner_choice.visible = len(corners) > 1
            self.corner.show(corners.get(self.state.corner) or next(iter(corners.values()), None), pending)
        verdict = answers.PENDING if pending else self._checking.status() or shown.verdict
        self._notes.show(verdict, *self._assumptions(), *self._chain_notes())
        self._actions.show(self._buttons())

    def _assumptions(self) -> list[markup.Markup]:
        """Which model and noise were assumed, and why no network answered, if none did."""
        key, parts = self.state.recover_with, []
        if not self._answered or not (self._shown.files or self._shown.tasks):
            return []
        plan, file, use = self._answered.plan, self._preparing.result, self._preparing.use
        if file and (changes := file.season.notes if use and file.season else file.notes):
            parts.append(markup.paragraph(" ".join(changes)))
        if self._switched and not use and (self.state.source, self.state.method) == ("file", EDGES):
            words = (
                f"{self._switched} To see how far the answer depends on the foreground, set Model to Compare models."
            )
            parts.append(markup.paragraph(markup.tag("b", "Opened on the EDGES-style fit. "), words))
        if plan.assumptions:
            words = "Working out the answer for the new settings." if self._pending else " ".join(plan.assumptions)
            parts.append(markup.paragraph(words, css="soft"))
        if key in self.runs.active("train"):
            parts.append(status_box(self.runs, key))
        elif self._shown.recovery and not self._pending and (reason := self._unready or plan.unused):
            words = f"{reason.rstrip('.')}. The model is fitted directly."
            parts.append(markup.message("warn" if key or plan.remedy else "plain", "The network is not used.", words))
        return parts

    def _is_elsewhere(self, run_id: str) -> bool:
        """Whether a chain is known to be of another spectrum, noise or model than the answer on the page."""
        is_known = run_id in self._matched or not question.fits_own_model(self.state)
        return is_known and run_id not in self._shown.chains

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

    def _model_buttons(self, recovery: Recovery, plan: question.Plan) -> list[Field]:
        """What would help an answer from the sidebar's model."""
        fields, pending, own = [], self._pending, self._shown.chains
        fits, states = (
            not findings.is_gross(recovery),
            {self.runs.statuses[i].state for i in own if i in self.runs.statuses},
        )
        is_sampled = recovery.chain or recovery.needs_chain
        if fits and not is_sampled:
            about = "Sample the exact posterior, and find the evidence."
        elif fits and self._file_name() and not (recovery.chain and "finished" in states):
            about = "Store the exact posterior with a copy of the spectrum, so that this page's link brings both back."
        else:
            about = ""
        if about:
            busy = pending or bool(states & {"queued", "running"})
            fields.append(button("Run MCMC", self._run_chain, primary=not is_sampled, disabled=busy, help=about))
        if plan.remedy:
            remedy = partial(self.state.assign, **plan.remedy)
            fields.append(button("Use the network's settings", remedy, disabled=pending))
        network = recovery.answers.get(NETWORK)
        is_training = self.state.recover_with in self.runs.active("train")
        lacks_network = plan.unused or self._unready or (network and not network.usable)
        if fits and lacks_network and not is_training and not recovery.undetected:
            fields.append(button("Train a network for this spectrum", self._train, disabled=pending))
        return fields

    def _buttons(self) -> list[Field | None]:
        shown, chosen = self._shown, self._chains.chosen
        fields: list[Field | None] = [*self._checking.fields()]
        if shown.planned and self._pending:
            fields.append(button(shown.planned.button, self._require_answer, primary=True, disabled=True))
        if shown.recovery and self._answered and not shown.recovery.quotes_best:
            fields += self._model_buttons(shown.recovery, self._answered.plan)
        if shown.files and (self._pending or (shown.tasks and not self._checking.failure)):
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
            self._readings[run_id] = self._upload.readings
            self.runs.set_chain(run_id)

    def _replace_file(self) -> None:
        """The file has changed, so nothing of the one before may come back, even with a reload."""
        self._is_opening, self._done = True, {}
        self.state.assign(**self._switch_back())
        if self.state.chain:
            self.runs.set_chain("")

    def _restore_spectrum(self, run: Run) -> None:
        self._is_opening, self._switched = False, ""
        self._upload.restore(chains.spectrum(run), run.origin.file or "spectrum", self.runs.title(run.id))

    def _go_back(self, run: Run) -> None:
        if run.origin.link:
            settings = link.decode_text(run.origin.link, self.state.tables)[0]
        else:  # the run holds only its model and its spectrum
            model = chains.model(run)
            settings = experiment.settings_of(model) | {"source": "file", "priors": experiment.priors_text(model)}
        from_file = settings.get("source") == "file"
        is_same = self._readings.get(run.id) == self._upload.readings
        band = settings.get("fit_from"), settings.get("fit_to")
        if from_file and not (is_same or self._upload.holds(chains.spectrum(run), *band)):
            self._restore_spectrum(run)
        self.state.reset(*_OF_A_CHAIN, **settings)
        if from_file:
            self.runs.set_chain(run.id)

    def _train(self) -> None:
        recovery = self._recovery()
        model = experiment.with_errors(recovery.model, recovery.spectrum)
        config = TrainingConfig(model, hours=recorded_hours(recovery.spectrum, self.state.hours))
        self.state.assign(recover_with=self.runs.train(config, self._file_name()))
