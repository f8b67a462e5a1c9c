"""Train: the settings of a run, and the network as it learns."""

from contextlib import suppress
from functools import partial
from typing import Any

from g21dash.networks.config import QUICK, TrainingConfig, recipe_defaults
from g21dash.ui import experiment, markup, networks
from g21dash.ui.controls import Controls, Field, button, heading, setting
from g21dash.ui.layout import PADDED, Grid, Text, stack
from g21dash.ui.learning import LearningView
from g21dash.ui.parsing import parse
from g21dash.ui.parts_choice import PartsChoice
from g21dash.ui.run_list import TrainingList, status_box
from g21dash.ui.sidebar import band_fields
from g21dash.ui.state import DEFAULTS, MODEL, State
from g21dash.ui.tabs.base import Tab
from g21dash.ui.visit import Visit

_SETTINGS = ("recipe", "draws", "spectra", "layers", "activation", "epochs", "learning_rate", "gaussians")
PRESETS: dict[str, dict[str, Any]] = {
    "Default": {},
    "Quick": QUICK | {"layers": ", ".join(map(str, QUICK["layers"]))},
    "Paper": {"recipe": "paper"},
    "Paper, co-varying": {"recipe": "paper", "draws": "covarying"},
}
_HINT = "An empty box takes the recipe's value, shown in grey. The default run takes about 20 s, and Quick about 5 s."
_WELCOME = "Until then, see how a finished network learned."
# Beside the plots, a long form scrolls by itself, so that it does not stretch them past the window.
_SCROLLING = "@media (min-width: 1120px) { :host { contain: size; overflow-y: auto; } }"
_COMPACT = "div.controls { gap: .4em; } .field button { padding: 0 .6em; } .field select { max-width: 13em; }"


def config_of(state: State) -> TrainingConfig:
    """The run that the form describes."""
    given: dict[str, Any] = {name: value or None for name, value in state.pick(*_SETTINGS).items()}
    if not given["gaussians"] or state.recipe != "tuned":
        del given["gaussians"]
    return TrainingConfig(experiment.model_to_train(state), hours=state.hours, seed=state.train_seed, **given)


class Train(Tab):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        presets = (button(name, partial(self._preset, name), help="Start this preset now.") for name in PRESETS)
        start = button("Train", self._train, primary=True, help="Start a run with the form's settings.")
        self._start = Controls(self.state, [start, *presets], look="form")
        self._form = Controls(self.state, look="form settings", hint=_HINT)
        self._status, self._actions, self._table = Text(), Controls(self.state), Text(card=True)
        self._held, self._list = Text(), TrainingList(self.runs, self.state)
        self._learning = LearningView(visit)
        self._parts = PartsChoice(visit, self._show_form)
        buttons = (stack(row, flex="0 1 auto", width="auto", max_width="100%") for row in (self._start, self._actions))
        top = stack(*buttons, flex_direction="row", flex_wrap="wrap", justify_content="space-between")
        stage = stack(top, self._status, *self._learning.parts, flex="999 1 36em", width="auto", gap=".4em")
        form = stack(self._form, self._held, flex="1 1 27em", width="auto", box_sizing="border-box", **PADDED)
        # The form is at the left of a wide screen, and under the plots on a narrow one.
        both = stack(stage, form, flex_direction="row-reverse", flex_wrap="wrap", flex="1 0 auto")
        for part, style in ((form, _SCROLLING), (self._start, _COMPACT), (self._actions, _COMPACT)):
            part.stylesheets = [*part.stylesheets, style]
        self.view.objects = [both, self._table]

    @property
    def grids(self) -> list[Grid]:
        return [self._learning.grid]

    def refresh(self) -> None:
        self.runs.warm()
        if self.changed("form", "recipe"):
            self._show_form()
        if self.changed("held", *MODEL, "priors"):
            self._show_held()
        if self.changed("runs", "run", "network", also=self.runs.statuses):
            self._show_runs()
        self._learning.show(self._list.chosen)

    def _show_form(self) -> None:
        self._form.show(self._fields())

    def _fields(self) -> list[Field | None]:
        model = self.state.model
        usual = recipe_defaults(self.state.recipe, model.name)
        return [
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
            setting("gaussians", placeholder=str(TrainingConfig.gaussians)) if self.state.recipe == "tuned" else None,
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
        self.state.assign(network=self.runs.train(config_of(self.state)), epoch=None)

    def _show_runs(self) -> None:
        runs, chosen = self.runs, self._list.chosen
        welcome = markup.message("plain", "Press Train, or a preset.", _WELCOME)
        current = [i for i in runs.ids("train") if i == chosen or runs.statuses[i].active]
        self._status.show(*([status_box(runs, run_id) for run_id in current] or [welcome]))
        actions = []
        if chosen and runs.statuses[chosen].state == "finished":
            see = partial(self.state.assign, tab="Results", network=chosen)
            actions.append(button("See the results", see, help=runs.label(chosen)))
        self._actions.show(self._list.fields(actions))

        rows = []
        for run_id in runs.ids("train"):
            sizes: list[Any] = ["–"] * 6
            with suppress(ValueError, LookupError, TypeError):  # its label says that it is damaged
                config = runs.config(run_id)
                layers = f"{'-'.join(map(str, config.layers))} {config.activation}"
                gaussians = config.gaussians if config.is_tuned else "–"
                sizes = [f"{config.spectra:,}", layers, config.epochs, config.learning_rate, gaussians, config.seed]
            rows.append([runs.title(run_id), runs.description(run_id), *sizes, self._outcome(run_id)])
        header = ["Run", "Trained on", "Spectra", "Layers", "Epochs", "Rate", "Gaussians", "Seed"]
        header.append("Signal R² on unseen spectra")
        failures = [
            markup.paragraph(markup.tag("b", f"{runs.title(run_id)} failed."), " ", runs.statuses[run_id].message)
            for run_id in reversed(runs.ids("train"))
            if runs.statuses[run_id].state == "failed"
        ]
        self._table.show(markup.table(header, rows[::-1]) if rows else "", *failures)

    def _outcome(self, run_id: str) -> str:
        """A run's score, or else its state."""
        status = self.runs.statuses[run_id]
        if status.state != "finished":
            return status.state.capitalize()
        try:
            network = networks.load(self.visit, run_id)
        except ValueError as error:
            return str(error)
        signal = network.signal_mean(network.scores.r2)
        score = "No free signal" if signal is None else markup.number(signal, ".3f")
        return f"{score} (co-varying draws)" if network.config.is_covarying else score


def _compact(value: Any) -> str:
    return str(value).replace(" ", "")
