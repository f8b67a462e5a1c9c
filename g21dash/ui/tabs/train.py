"""Train: the settings of a run, its progress, and its losses beside those of earlier runs."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from g21dash.networks.config import TrainingConfig, recipe_defaults
from g21dash.networks.network import Network
from g21dash.plots.results import losses
from g21dash.ui import experiment, markup, networks
from g21dash.ui.controls import Controls, Field, button, heading, setting
from g21dash.ui.layout import PADDED, Grid, Text, stack
from g21dash.ui.parsing import parse
from g21dash.ui.parts_choice import PartsChoice
from g21dash.ui.run_list import RunList, status_box
from g21dash.ui.sidebar import band_fields
from g21dash.ui.state import DEFAULTS, MODEL, State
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
    """The run that the form describes."""
    given: dict[str, Any] = {name: value or None for name, value in state.pick(*_SETTINGS).items()}
    return TrainingConfig(experiment.model_to_train(state), hours=state.hours, seed=state.train_seed, **given)


class Train(Tab):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self._form = Controls(self.state, look="form", hint=_HINT)
        self._status, self._actions, self._table = Text(), Controls(self.state), Text(card=True)
        self._held, self._list = Text(), RunList(self.runs, "train", self._show_runs)
        self._grid = Grid(visit, height=24, linked=False, fill=True)
        self._parts = PartsChoice(visit, self._show_form)
        right = stack(self._status, self._actions, self._grid.view, self._table, flex="999 1 30em", width="auto")
        left = stack(self._form, self._held, flex="1 1 30em", width="auto", box_sizing="border-box", **PADDED)
        self.view.objects = [stack(left, right, flex_direction="row", flex_wrap="wrap", flex="1 0 auto")]

    def refresh(self) -> None:
        if self.changed("form", "recipe"):
            self._show_form()
        if self.changed("held", *MODEL, "priors"):
            self._show_held()
        if self.changed("runs", "run", also=(self.runs.statuses, self._nearest_case())):
            self._show_runs()

    def _nearest_case(self) -> str:
        return self.state.model.preset or self.state.case

    def _show_form(self) -> None:
        self._form.show(self._fields())

    def _fields(self) -> list[Field | None]:
        model = self.state.model
        usual = recipe_defaults(self.state.recipe, model.name)
        return [
            button("Train", self._train, primary=True, help="Start a run with the settings below."),
            heading("Or start a preset"),
            *(button(name, partial(self._preset, name)) for name in PRESETS),
            heading("Network"),
            self._parts.toggle(),
            self._parts.case(),
            *self._parts.fields(),
            setting("recipe", action=self._choose_recipe),
            setting("draws"),
            setting("spectra", placeholder=str(usual["spectra"])),
            setting("layers", placeholder=", ".join(map(str, usual["layers"]))),
            setting("activation"),
            setting("epochs", placeholder=str(usual["epochs"])),
            setting("learning_rate", placeholder=str(usual["learning_rate"])),
            setting("train_seed"),
            heading("Experiment"),
            setting("hours", label="Observing time (h)"),
            *band_fields(self.state),
            setting("conserve") if model.has_refraction else None,
            setting("priors", placeholder=experiment.priors_example(model)),
        ]

    def _show_held(self) -> None:
        try:
            held = experiment.held_fixed(experiment.model_to_train(self.state), self.state)
            self._held.show(markup.paragraph(held, css="soft") if held else "")
        except ValueError as error:
            self._held.show(markup.message("bad", "Other priors:", str(error)))

    def _choose_recipe(self, recipe: str) -> None:
        """Change the recipe. Sizes that Quick put in the form are the tuned recipe's, so they go."""
        sizes = PRESETS["Quick"]
        quick = [name for name in sizes if _compact(getattr(self.state, name)) == _compact(sizes[name])]
        self.state.reset(*quick, recipe=parse("recipe", recipe))

    def _preset(self, name: str) -> None:
        self.state.reset(*_SETTINGS, **PRESETS[name])
        self._train()

    def _train(self) -> None:
        labels = {field.spec["name"]: field.spec["label"] for field in self._fields() if field}
        if wrong := [labels[name] for name in self._form.errors if name in labels and name in DEFAULTS]:
            raise ValueError(f"Correct {', '.join(wrong)} first")
        self.state.assign(network=self.runs.train(config_of(self.state)))

    def _show_runs(self) -> None:
        runs, chosen = self.runs, self._list.chosen
        welcome = markup.message(
            "plain",
            "Press Train.",
            "Runs go on in the background while you use the other tabs, and this page's link finds them again.",
        )
        current = [i for i in runs.ids("train") if i == chosen or runs.statuses[i].active]
        self._status.show(*([status_box(runs, run_id) for run_id in current] or [welcome]))
        actions = []
        if chosen and runs.statuses[chosen].state == "finished":
            see = partial(self.state.assign, tab="Results", network=chosen)
            actions.append(button("See the results", see, help=runs.label(chosen)))
        self._actions.show(self._list.fields(actions))

        histories, recipes, rows = {}, set(), []
        for run_id in runs.ids("train"):
            history, outcome = self._outcome(run_id)
            sizes: list[Any] = ["–"] * 5
            with suppress(ValueError, LookupError, TypeError):  # its label says that it is damaged
                config = runs.config(run_id)
                layers = "-".join(map(str, config.layers))
                sizes = [
                    f"{config.spectra:,}",
                    f"{layers} {config.activation}",
                    config.epochs,
                    config.learning_rate,
                    config.seed,
                ]
                if len(history):
                    histories[runs.label(run_id)] = history
                    recipes.add(config.recipe)
            rows.append([runs.title(run_id), runs.description(run_id), *sizes, outcome])
        header = ["Run", "Trained on", "Spectra", "Layers", "Epochs", "Rate", "Seed", "Signal R² on unseen spectra"]
        failures = [
            markup.paragraph(markup.tag("b", f"{runs.title(run_id)} failed."), " ", runs.statuses[run_id].message)
            for run_id in reversed(runs.ids("train"))
            if runs.statuses[run_id].state == "failed"
        ]
        self._table.show(markup.table(header, rows[::-1]) if rows else "", *failures)
        case = self._nearest_case()
        plot = losses(dict(list(histories.items())[-_OVERLAID:]) or {"": Network.pretrained(case).history})
        if len(recipes) > 1:
            plot = replace(plot, note=f"{plot.note} The two recipes' losses differ in kind: compare their R² below.")
        elif len(histories) == 1:
            plot = replace(plot, note=next(iter(histories)))
        elif not histories:
            plot = replace(plot, title=f"Loss of the pretrained {case} network", note="Yours will replace it")
        self._grid.show([plot])

    def _outcome(self, run_id: str) -> tuple[Any, str]:
        """A run's losses so far, and its score or else its state."""
        status = self.runs.statuses[run_id]
        if status.state != "finished":
            return status.losses, status.state.capitalize()
        try:
            network = networks.load(self.visit, run_id)
        except ValueError as error:
            return (), str(error)
        signal = network.signal_mean(network.scores.r2)
        score = "No free signal" if signal is None else markup.number(signal, ".3f")
        return network.history, f"{score} (co-varying draws)" if network.config.is_covarying else score


def _compact(value: Any) -> str:
    return str(value).replace(" ", "")
