"""The plots of a network as it learns: live, replayed, or beside another."""

from functools import partial

import numpy as np

from g21dash.networks.network import PRETRAINED, TELESCOPES, Network
from g21dash.plots import learning
from g21dash.plots.learning import Learning
from g21dash.plots.spec import Plot
from g21dash.ui import markup, networks, score_notes
from g21dash.ui.controls import Controls, setting
from g21dash.ui.layout import Grid, Text, stack
from g21dash.ui.player import Player
from g21dash.ui.state import UPLOADED
from g21dash.ui.visit import Visit

_HEIGHT = 16  # in em: two rows fit a projector


class LearningView:
    """Each plot is built once for a frame, and a live run's frames are read once for an epoch."""

    def __init__(self, visit: Visit) -> None:
        self._visit, self._state, self._runs = visit, visit.state, visit.runs
        self._player, self._choices, self._remarks = Player(self._state, self._draw), Controls(self._state), Text()
        self._choices.stylesheets = [*self._choices.stylesheets, ".field select { max-width: 10em; }"]
        self.grid = Grid(visit, width=19, height=_HEIGHT, most=2, linked=False, fill=True)
        self.grid.view.stylesheets = [*self.grid.view.stylesheets, ".card.enlarged { padding-bottom: 3em; }"]
        choices = stack(self._choices, flex="0 1 auto", width="auto", max_width="100%")
        bar = stack(self._player, choices, flex_direction="row", flex_wrap="wrap", gap=".4em 1em")
        self.parts = [bar, self._remarks, self.grid.view]
        self._shown: dict[str, Learning] = {}
        self._read_at: dict[str, object] = {}
        self._limits: dict[str, dict[str, float]] = {}
        self._drawn: object = None
        self._is_waiting = False

    def show(self, run_id: str) -> None:
        """Show a run, or a finished network for "", beside the one that the state compares it with."""
        state, offered = self._state, networks.choices(self._visit)
        own = self._learning(run_id) if run_id else None
        self._is_waiting = bool(run_id and not own and self._runs.statuses[run_id].active)
        key = run_id if own else self._stand_in()
        offered = {other: label for other, label in offered.items() if other not in ("", key)}
        found = {key: own or self._learning(key)}
        if state.beside in offered and not self._is_waiting:
            found[state.beside] = self._learning(state.beside)
        self._shown = {key: run for key, run in found.items() if run}

        runs = list(self._shown.values())
        together = "The signal's" if runs[0].config.model.signal_parameters else "All"
        names = {"": together} | {p.name: p.name for run in runs for p in run.config.model.parameters}
        self.grid.set_height(_HEIGHT + 0.7 * max(max(map(len, names)) - 5, 0))  # long names stand under the bars
        self._choices.show(
            [
                setting("scattered", names, shown=state.scattered if state.scattered in names else ""),
                setting("beside", {"": "Nothing"} | offered, shown=state.beside if len(runs) > 1 else ""),
            ]
        )
        lacking = [run.title for run in runs if not run.replay]
        self._remarks.show(
            *(markup.paragraph(f"{title} kept only its loss, so it has no replay.") for title in lacking)
        )
        epochs = [] if self._is_waiting else sorted({epoch for run in runs for epoch in run.epochs})
        total = self._runs.config(run_id).epochs if self._is_waiting else max(run.config.epochs for run in runs)
        introduces = not run_id and state.epoch is None and bool(epochs)
        self._player.show(" ".join([run_id, *self._shown]), epochs, total, introduces)
        for key, run in self._shown.items():
            if run.replay and key not in self._limits:
                self._limits[key] = {}
                work = partial(score_notes.reachable, run.config)
                self._visit.background(f"limit {key}", work, partial(self._take_limit, key), slow=True)
        self._draw()

    def _stand_in(self) -> str:
        """The network to show in place of a run: the one chosen on Results, or the nearest pretrained one."""
        state = self._state
        if state.network in PRETRAINED or (state.network == UPLOADED and self._runs.uploaded):
            return state.network
        return state.site if state.telescope and state.site in TELESCOPES else state.model.preset or state.case

    def _learning(self, key: str) -> Learning | None:
        """What there is to show for a network's key; None if there is nothing, or nothing yet."""
        status = self._runs.statuses.get(key)
        version = (status.state, status.stage, status.done) if status else key == UPLOADED and self._runs.uploaded
        old = self._shown.get(key)
        if old and self._read_at.get(key) == version:
            return old
        self._read_at[key] = version
        title = self._runs.title(key) if status else "Upload" if key == UPLOADED else f"Pretrained {key}"
        try:
            if not status or status.state == "finished":
                network: Network = networks.load(self._visit, key)
                return Learning(title, network.config, network.replay, network.history)
            replay = self._runs[key].replay or (old and old.replay)  # the file goes just before the run ends
            history = np.reshape(status.losses, (-1, 2)) if status.active or not old else old.history
            return Learning(title, self._runs.config(key), replay, history) if replay else None
        except (ValueError, LookupError, TypeError):  # the table of runs says that it is damaged
            return None

    def _take_limit(self, key: str, limit: dict[str, float] | ValueError) -> None:
        if not isinstance(limit, ValueError):  # the bars stand without it
            self._limits[key] = limit
            self._draw()

    def _draw(self) -> None:
        epoch, scattered = self._player.epoch, self._state.scattered
        runs = [(run, self._limits.get(key, {})) for key, run in self._shown.items()]
        if self._drawn == (drawn := (runs, epoch, scattered, self._is_waiting)):
            return
        self._drawn = drawn
        sides = [learning.at_epoch(run, epoch, limit, scattered) for run, limit in runs]
        keys = sorted({key: None for side in sides for key in side}, key=lambda key: not all(key in s for s in sides))
        plots: list[Plot] = [side[key] for key in keys for side in sides if key in side]  # pairs first, level
        self.grid.show(plots, pending=plots if self._is_waiting else ())
