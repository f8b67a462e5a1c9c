"""One visitor's runs and networks: the ones whose ids are in their link, and the one that they uploaded."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import panel as pn
import param

from g21dash.jobs import queue
from g21dash.jobs.queue import Status
from g21dash.jobs.store import ID, Run
from g21dash.networks.config import TrainingConfig
from g21dash.networks.files import KERAS
from g21dash.networks.network import WIDE_TEC, Network
from g21dash.physics.forward import CASES
from g21dash.ui import markup
from g21dash.ui.batch import batch
from g21dash.ui.state import MAX_RUNS, UPLOADED, State

MAX_ACTIVE = 3
MAX_WORK = 4e13  # about half an hour of one core: see TrainingConfig.work
_WORK_PER_SECOND, _SET_UP_SECONDS = 1.5e10, 2  # a first guess at the time left, until a run shows its own pace
_POLL_MS = 400
_load = lru_cache(16)(Network.load)


class Runs(param.Parameterized):
    """While any run is active, `statuses` is refreshed a few times a second."""

    statuses = param.Dict({}, doc="{run id: Status}")
    uploaded = param.Parameter(None, doc="(file name, Network)")

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._poller = state, None
        self._known: dict[str, Run] = {}
        self._configs: dict[str, TrainingConfig] = {}
        self.poll()
        state.param.watch(lambda *_: self.poll(), ["run", "chain"])

    def __getitem__(self, run_id: str) -> Run:
        if run_id not in self._known:
            self._known[run_id] = Run.find(run_id)
        return self._known[run_id]

    def poll(self) -> None:
        statuses = {}
        for run_id in filter(None, [*self._state.run, self._state.chain]):
            old = self.statuses.get(run_id)
            try:
                statuses[run_id] = old if old and not old.active else queue.shared().status(self[run_id])
            except ValueError as error:
                statuses[run_id] = Status("failed", str(error))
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

    def submit(self, kind: str, settings: dict[str, Any], files: Mapping[str, bytes] | None = None) -> str:
        if sum(status.active for status in self.statuses.values()) >= MAX_ACTIVE:
            raise ValueError(f"You have {MAX_ACTIVE} runs under way, which is the limit: wait for one, or cancel it.")
        return queue.shared().submit(kind, settings, files).id

    def train(self, config: TrainingConfig) -> str:
        if config.work > MAX_WORK:
            raise ValueError(
                f"This run is {config.work / MAX_WORK:.1f} times the largest that a shared server takes, about half an "
                "hour. Use fewer spectra, epochs or neurons, or run `g21dash train` on your own machine."
            )
        if len(self._state.run) >= MAX_RUNS:
            raise ValueError(f"This page holds {MAX_RUNS} runs, which is the limit: delete one, or open a new page.")
        run_id = self.submit("train", config.to_dict())
        self._state.run = [*self._state.run, run_id]
        return run_id

    def cancel(self, run_id: str) -> None:
        queue.shared().cancel(self[run_id])
        self.poll()

    def delete(self, run_id: str) -> None:
        if run_id not in self.statuses or self.statuses[run_id].active:
            raise ValueError("Only a run of this page that has ended can be deleted")
        self[run_id].delete()
        chosen = {name: "" for name in ("network", "recover_with", "chain") if getattr(self._state, name) == run_id}
        self._state.assign(run=[other for other in self._state.run if other != run_id], **chosen)

    @property
    def trainings(self) -> dict[str, str]:
        """{run id: label}, oldest first."""
        ids = [run_id for run_id in self._state.run if self[run_id].kind == "train"]
        return {run_id: f"Run {number}: {self.config(run_id).label}" for number, run_id in enumerate(ids, 1)}

    @property
    def chain(self) -> Run | None:
        run = self._known.get(self._state.chain)
        return run if run and run.kind == "chain" else None

    def config(self, run_id: str) -> TrainingConfig:
        if run_id not in self._configs:
            self._configs[run_id] = TrainingConfig.from_dict(self[run_id].settings)
        return self._configs[run_id]

    def choices(self) -> dict[str, str]:
        """{key: label} of every network that this visitor can use. The key "" follows the case."""
        choices = {"": f"Pretrained, for case {self._state.case}"}
        choices |= {case: f"Pretrained {case}: {text}" for case, text in CASES.items()}
        choices[WIDE_TEC] = "Pretrained 1d: varying TEC of 4 to 12"
        choices |= {key: label for key, label in self.trainings.items() if self.statuses[key].state != "failed"}
        return choices | ({UPLOADED: f"Uploaded: {self.uploaded[0]}"} if self.uploaded else {})

    def network(self, key: str) -> Network:
        if key == UPLOADED and self.uploaded:
            return self.uploaded[1]
        if key == UPLOADED:
            raise ValueError("An uploaded network is not kept on the server: upload it again on the Results tab.")
        if key not in self.trainings and ID.fullmatch(key):
            raise ValueError(f"Run {key[:6]} is not among this page's runs.")
        if key not in self.trainings:
            return Network.pretrained(key or self._state.case)
        if (status := self.statuses[key]).state != "finished":
            raise ValueError(f"{self.trainings[key]} has no network{' yet' * status.active}. {_describe(status)}")
        try:
            return _load(self[key].folder)
        except ValueError as error:  # without the server's own paths
            raise ValueError(str(error).replace(str(self[key].folder), "this run's folder")) from None

    def status_markup(self, run_id: str) -> markup.Markup:
        """A box that says where a run stands, with a bar while it is active."""
        status, later = self.statuses[run_id], 0.0
        if run_id in self.trainings and status.stage != "Testing":
            paced = status.stage == "Training" and status.seconds_left is not None
            later = _SET_UP_SECONDS if paced else 3 * _SET_UP_SECONDS + self.config(run_id).work / _WORK_PER_SECOND
        tone = {"finished": "good", "failed": "warn" if status.message == queue.CANCELLED else "bad"}.get(status.state)
        box = markup.message(tone or "plain", f"{self.trainings.get(run_id, 'MCMC')}.", _describe(status, later))
        return markup.join(box, markup.progress(status.done, status.total)) if status.active else box

    def keras_file(self, key: str) -> Path | None:
        return path if key in self.trainings and (path := self[key].folder / KERAS).exists() else None


def _describe(status: Status, later_seconds: float = 0) -> str:
    """A run's status in a sentence. `later_seconds` estimates the stages still to come."""
    if status.state == "queued":
        return f"Waiting for a worker: number {status.place} in the queue."
    if status.state != "running":
        return status.message or "Finished."
    count = f": {status.done:,} of {status.total:,}" if status.total > 1 else ""
    seconds = (status.seconds_left or 0) + later_seconds
    left = f"{seconds / 60:.0f} min" if seconds > 100 else f"{max(seconds, 1):.0f} s"
    return f"{status.stage}{count}." + f" About {left} left." * bool(seconds)
