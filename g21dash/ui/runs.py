"""One visitor's training runs and chains: those whose ids are in their link."""

import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import panel as pn
import param

from g21dash.analysis.result import Recovery
from g21dash.jobs import chains, queue, store
from g21dash.jobs.store import Origin, Run
from g21dash.networks.config import TrainingConfig
from g21dash.parameters import Values
from g21dash.ui import experiment
from g21dash.ui.batch import batch
from g21dash.ui.state import MAX_RUNS, State

MAX_ACTIVE = 3
MAX_WORK = 4e13  # about half an hour of one core: see TrainingConfig.work
_POLL_MS = 400
_NOUNS = {"train": "Run", "chain": "Chain"}


class Runs(param.Parameterized):
    """Every run that the page starts is listed in `state.run` until it is deleted, so none is ever out of reach.

    While any run is active, `statuses` is refreshed a few times a second.
    """

    statuses = param.Dict({}, doc="{run id: Status}, oldest first, of the page's runs that are on the server.")
    uploaded = param.Parameter(None, doc="(file name, Network)")

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._poller = state, None
        self.linked_chain = state.chain  # the one that the page was opened with
        self._known: dict[str, Run] = {}
        self._configs: dict[str, TrainingConfig] = {}
        self._descriptions: dict[str, str] = {}
        self.poll()
        state.param.watch(lambda *_: self.poll(), ["run", "chain"])

    def __getitem__(self, run_id: str) -> Run:
        if run_id not in self._known:
            self._known[run_id] = Run.find(run_id)
        return self._known[run_id]

    def poll(self) -> None:
        """Bring `statuses` up to date."""
        statuses = {}
        for run_id in filter(None, [*self._state.run, self._state.chain]):
            old = self.statuses.get(run_id)
            with suppress(ValueError):  # it has been deleted
                statuses[run_id] = old if old and not old.active else queue.shared().status(self[run_id])
        active = any(status.active for status in statuses.values())
        if active and not self._poller:
            self._poller = pn.state.add_periodic_callback(self._tick, _POLL_MS)  # Panel stops it with the session
        elif self._poller and not active:
            self._poller, _ = None, self._poller.stop()
        if statuses != self.statuses:
            self.statuses = statuses

    def _tick(self) -> None:
        if pn.state.loaded:  # until then, Panel would drop the changes
            with batch():
                self.poll()

    def ids(self, kind: str) -> list[str]:
        """The page's runs of one kind, "train" or "chain", oldest first."""
        return [run_id for run_id in self.statuses if self[run_id].kind == kind]

    def active(self, kind: str) -> list[str]:
        """Those of `ids` that are queued or running."""
        return [run_id for run_id in self.ids(kind) if self.statuses[run_id].active]

    def title(self, run_id: str) -> str:
        """Such as "Run 2". The start of the id stands in for a missing number, and tells two pages' Run 2 apart."""
        run = self[run_id]
        noun, number = _NOUNS[run.kind], run.origin.number
        if not number:
            return f"{noun} {run_id[:6]}"
        shared = Counter(self[other].origin.number for other in self.ids(run.kind))[number] > 1
        return f"{noun} {number} ({run_id[:6]})" if shared else f"{noun} {number}"

    def description(self, run_id: str) -> str:
        """What a run is of, with all that sets its spectra apart from the paper's."""
        if run_id not in self._descriptions:
            run = self[run_id]
            try:
                words = (
                    _describe(self.config(run_id)) if run.kind == "train" else [experiment.called(chains.model(run))]
                )
            except (ValueError, LookupError, TypeError):
                words = ["damaged"]
            if run.origin.file:
                words.append(f"for {run.origin.file}")
            self._descriptions[run_id] = ", ".join(words)
        return self._descriptions[run_id]

    def label(self, run_id: str) -> str:
        """The title and the description."""
        return f"{self.title(run_id)}: {self.description(run_id)}"

    def config(self, run_id: str) -> TrainingConfig:
        """A training run's settings."""
        if run_id not in self._configs:
            self._configs[run_id] = TrainingConfig.from_dict(self[run_id].settings)
        return self._configs[run_id]

    def warm(self) -> None:
        """Have a worker ready to train, if this page is being served."""
        if pn.state.curdoc and pn.state.curdoc.session_context:
            queue.shared().warm()

    def train(self, config: TrainingConfig, file: str = "") -> str:
        """Start a training run and return its id, or that of the same run if it is already under way.

        Its replay follows the spectrum of the sliders, each moved into its training range.
        """
        if config.work > MAX_WORK:
            raise ValueError(
                f"This run is {config.work / MAX_WORK:.1f} times the largest that a shared server takes, about half an "
                "hour. Use fewer spectra, epochs or neurons, or run `g21dash train` on your own machine."
            )
        settings = json.loads(json.dumps(config.to_dict()))  # as it reads back from the disk
        same = [run_id for run_id in self.active("train") if self[run_id].settings == settings]
        watched = json.dumps(_in_priors(config, self._state.all_values)).encode()
        return same[0] if same else self._submit("train", settings, {store.WATCHED: watched}, Origin(file=file))

    def sample(self, recovery: Recovery, origin: Origin) -> str:
        """Start a chain and return its id, or that of the same chain if it is already under way."""
        same = [run_id for run_id in self.active("chain") if chains.belongs_to(self[run_id], recovery)]
        return same[0] if same else self._submit("chain", *chains.job(recovery), origin)

    def _submit(self, kind: str, settings: dict[str, Any], files: Mapping[str, bytes], origin: Origin) -> str:
        if sum(status.active for status in self.statuses.values()) >= MAX_ACTIVE:
            raise ValueError(f"You have {MAX_ACTIVE} runs under way, which is the limit: wait for one, or cancel it.")
        if len(self.statuses) >= MAX_RUNS:
            raise ValueError(f"This page holds {MAX_RUNS} runs and chains, which is the limit: delete one.")
        last = max((run.origin.number for run in self._known.values() if run.kind == kind), default=0)
        run = queue.shared().submit(kind, settings, files, replace(origin, number=last + 1))
        self._state.run = [*self.statuses, run.id]
        return run.id

    def set_chain(self, run_id: str) -> None:
        """Say whose spectrum a reload brings back; "" for none. The chain that this replaces stays listed."""
        self._state.assign(run=list(self.statuses)[-MAX_RUNS:], chain=run_id)

    def cancel(self, run_id: str) -> None:
        """Stop a run."""
        queue.shared().cancel(self[run_id])
        self.poll()

    def delete(self, run_id: str) -> None:
        """Remove one of the page's runs from the server, once it has ended."""
        if run_id not in self.statuses:
            raise ValueError("Only a run of this page can be deleted")
        queue.shared().delete(self[run_id])
        chosen = {
            name: "" for name in ("network", "beside", "recover_with", "chain") if getattr(self._state, name) == run_id
        }
        self._state.assign(run=[other for other in self._state.run if other != run_id], **chosen)


def _in_priors(config: TrainingConfig, values: Values) -> dict[str, float]:
    return {p.name: float(np.clip(values.get(p.name, p.fiducial), *p.prior)) for p in config.model.inputs if p.prior}


def _describe(config: TrainingConfig) -> list[str]:
    recipe = TrainingConfig(config.model, config.recipe, config.draws, hours=config.hours, seed=config.seed)
    modified = not config.is_tuned and config != recipe
    return [f"{config.label} (modified)" if modified else config.label, *experiment.departures(config)]
