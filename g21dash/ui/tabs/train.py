"""Train: the settings of a run, its progress, and its losses beside those of earlier runs."""

from dataclasses import replace
from functools import partial
from typing import Any

from g21dash.networks.config import TrainingConfig, recipe_defaults
from g21dash.networks.network import Network
from g21dash.plots.results import losses
from g21dash.ui import markup
from g21dash.ui.controls import Controls, Field, button, heading, select, setting
from g21dash.ui.layout import PADDED, Grid, Text, columns, stack
from g21dash.ui.sidebar import band_fields
from g21dash.ui.state import State
from g21dash.ui.tabs.base import Tab
from g21dash.ui.visit import Visit

_SETTINGS = ("recipe", "draws", "spectra", "layers", "activation", "epochs", "learning_rate")
PRESETS: dict[str, dict[str, Any]] = {
    "Default": {},
    "Quick": {"spectra": 20_000, "layers": "64, 64, 64", "epochs": 15},
    "Paper": {"recipe": "paper"},
    "Paper, co-varying": {"recipe": "paper", "draws": "covarying"},
}
_OVERLAID = 6
_HINT = "An empty box takes the recipe's value, shown in grey. The default run takes about a minute."


def config_of(state: State) -> TrainingConfig:
    given: dict[str, Any] = {name: value or None for name, value in state.pick(*_SETTINGS).items()}
    model = replace(state.model, **state.own_priors)
    return TrainingConfig(model, hours=state.hours, seed=state.train_seed, **given)


class Train(Tab):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self._form = Controls(self.state, look="form", hint=_HINT)
        self._status, self._actions, self._table = Text(), Controls(self.state), Text(card=True)
        self._grid = Grid(visit, height=24, linked=False, fill=True)
        right = stack(self._status, self._actions, self._grid.view, self._table)
        self.view.objects = [columns(stack(self._form, **PADDED), right, widths="30em minmax(0, 1fr)", flex="1 0 auto")]

    def refresh(self) -> None:
        if self.changed("form", "case", "recipe"):
            self._form.show(self._fields())
        if self.changed("runs", "case", "run", also=self.runs.statuses):
            self._show_runs()

    def _fields(self) -> list[Field | None]:
        usual = recipe_defaults(self.state.recipe, self.state.case)
        return [
            button("Train", self._train, primary=True, help="Start a run with the settings below."),
            heading("Or start a preset"),
            *(button(name, partial(self._preset, name)) for name in PRESETS),
            heading("Network"),
            setting("case"),
            setting("recipe"),
            setting("draws"),
            setting("spectra", placeholder=str(usual["spectra"])),
            setting("layers", placeholder=", ".join(map(str, usual["layers"]))),
            setting("activation"),
            setting("epochs", placeholder=str(usual["epochs"])),
            setting("learning_rate", placeholder=str(usual["learning_rate"])),
            setting("train_seed"),
            heading("Experiment"),
            setting("hours", label="Observing time (h)"),
            *band_fields(self.state.case),
            setting("conserve") if self.state.model.has_refraction else None,
            setting("priors", placeholder="TEC=4:12, TEC_rms=0:3"),
        ]

    def _preset(self, name: str) -> None:
        self.state.reset(*_SETTINGS, **PRESETS[name])
        self._train()

    def _train(self) -> None:
        if self._form.errors:
            raise ValueError(f"Correct {', '.join(self._form.errors)} first")
        self.state.assign(network=self.runs.train(config_of(self.state)))

    def _show_runs(self) -> None:
        runs, labels = self.runs, self.runs.trainings
        active = [run_id for run_id in labels if runs.statuses[run_id].active]
        ended = {run_id: label for run_id, label in labels.items() if run_id not in active}
        current = active or list(labels)[-1:]
        welcome = markup.message(
            "plain",
            "Press Train.",
            "Runs go on in the background while you use the other tabs, and this page's link finds them again.",
        )
        self._status.show(*([runs.status_markup(run_id) for run_id in current] or [welcome]))

        fields = [button(f"Cancel {labels[i].partition(':')[0].lower()}", partial(runs.cancel, i)) for i in active]
        if done := [run_id for run_id in ended if runs.statuses[run_id].state == "finished"]:
            fields.append(button("See the results", partial(self.state.assign, tab="Results", network=done[-1])))
        if ended:
            options, ask = {"": "Delete a run…"} | ended, "Delete this run and its network for good?"
            fields.append(select("delete", "", options, "", runs.delete, help="Delete a run", confirm=ask))
        self._actions.show(fields)

        histories, rows = {}, []
        for run_id, label in labels.items():
            config, status = runs.config(run_id), runs.statuses[run_id]
            history, outcome = status.losses, status.state
            if status.state == "finished":
                history, outcome = self._outcome(run_id)
            if len(history):
                histories[label] = history
            layers = "-".join(map(str, config.layers))
            rows.append(
                [label, f"{config.spectra:,}", layers, config.epochs, config.learning_rate, config.seed, outcome]
            )
        header = ["Run", "Spectra", "Layers", "Epochs", "Rate", "Seed", "Signal R² on unseen spectra"]
        self._table.show(markup.table(header, rows[::-1]) if rows else "")
        plot = losses(dict(list(histories.items())[-_OVERLAID:]) or {"": Network.pretrained(self.state.case).history})
        if len({runs.config(run_id).recipe for run_id, label in labels.items() if label in histories}) > 1:
            plot = replace(plot, note=f"{plot.note} The two recipes' losses differ in kind: compare their R² below.")
        elif len(histories) == 1:
            plot = replace(plot, note=next(iter(histories)))
        elif not histories:
            plot = replace(
                plot, title=f"Loss of the pretrained {self.state.case} network", note="Yours will replace it"
            )
        self._grid.show([plot])

    def _outcome(self, run_id: str) -> tuple[Any, str]:
        try:
            network = self.runs.network(run_id)
        except ValueError as error:
            return (), str(error)
        score = markup.number(network.signal_mean(network.scores.r2), ".3f")
        return network.history, score + " (co-varying draws)" * network.config.is_covarying
