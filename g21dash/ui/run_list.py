"""A visitor's runs on the page: where each stands, and the controls that choose, cancel and delete one."""

from collections.abc import Callable, Iterable
from functools import partial

from g21dash import checks
from g21dash.jobs.status import Status
from g21dash.ui import markup
from g21dash.ui.controls import Field, button, select
from g21dash.ui.runs import Runs
from g21dash.ui.state import State

# A first guess at the time left, until a run shows its own pace.
_WORK_PER_SECOND, _EPOCH_SECONDS, _SET_UP_SECONDS = 1e10, 0.005, 1
_TONES = {"finished": "good", "cancelled": "warn", "failed": "bad"}
_STORED = {"train": "its network", "chain": "its copy of the spectrum"}


class RunList:
    """The runs of one kind, of which one is chosen: the newest, until the visitor picks another."""

    def __init__(self, runs: Runs, kind: str, on_change: Callable[[], None]) -> None:
        self._runs, self._kind, self._on_change = runs, kind, on_change
        self._picked = self._newest_when_picked = ""

    @property
    def chosen(self) -> str:
        """A run's id, or "" if there is none."""
        ids = self._runs.ids(self._kind)
        if self._picked in ids and ids[-1] == self._newest_when_picked:
            return self._picked
        return ids[-1] if ids else ""

    def _pick(self, run_id: str) -> None:
        ids = self._runs.ids(self._kind)
        self._picked, self._newest_when_picked = checks.choice("The run", run_id, ids), ids[-1]
        self._on_change()

    def fields(self, actions: Iterable[Field] = ()) -> list[Field]:
        """Cancel for each active run, the choice of a run, the `actions` on it, and Delete."""
        runs, chosen = self._runs, self.chosen
        fields = [button(f"Cancel {runs.title(i).lower()}", partial(runs.cancel, i)) for i in runs.active(self._kind)]
        if len(ids := runs.ids(self._kind)) > 1:
            options = {run_id: runs.label(run_id) for run_id in reversed(ids)}
            fields.append(select(f"chosen_{self._kind}", "", options, chosen, self._pick, help="The run to act on"))
        fields += actions
        if chosen and not runs.statuses[chosen].active:
            ask = f"Delete {runs.title(chosen)} ({runs.description(chosen)}) and {_STORED[self._kind]} for good?"
            fields.append(button(f"Delete {runs.title(chosen).lower()}", partial(runs.delete, chosen), confirm=ask))
        return fields


class TrainingList(RunList):
    """The training runs. The chosen one is the state's network, so it is in the link and Results shows it too."""

    def __init__(self, runs: Runs, state: State) -> None:
        super().__init__(runs, "train", lambda: None)
        self._state = state

    @property
    def chosen(self) -> str:
        return self._state.network if self._state.network in self._runs.ids("train") else super().chosen

    def _pick(self, run_id: str) -> None:
        self._state.network = checks.choice("The run", run_id, self._runs.ids("train"))


def status_box(runs: Runs, run_id: str) -> markup.Markup:
    """A box that says where a run stands, with a bar while it is active."""
    status, later = runs.statuses[run_id], 0.0
    if runs[run_id].kind == "train" and status.active and status.stage != "Testing":
        paced = status.stage == "Training" and status.seconds_left is not None
        config = runs.config(run_id)
        training = config.work / _WORK_PER_SECOND + config.epochs * _EPOCH_SECONDS
        later = _SET_UP_SECONDS if paced else 2 * _SET_UP_SECONDS + training
    box = markup.message(_TONES.get(status.state, "plain"), f"{runs.label(run_id)}.", describe(status, later))
    return markup.join(box, markup.progress(status.done, status.total)) if status.active else box


def describe(status: Status, later_seconds: float = 0) -> str:
    """A run's status in a sentence. `later_seconds` estimates the stages still to come."""
    if status.state == "queued":
        return f"Waiting for a worker: number {status.place} in the queue."
    if status.state != "running":
        return status.message or "Finished."
    stage = f"{status.stage}: {status.done:,} of {status.total:,}." if status.total > 1 else f"{status.stage}."
    seconds = (status.seconds_left or 0) + later_seconds
    left = f"{seconds / 60:.0f} min" if seconds > 100 else f"{max(seconds, 1):.0f} s"
    return f"{stage} About {left} left." if seconds else stage
