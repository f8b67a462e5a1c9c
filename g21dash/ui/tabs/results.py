"""Results: what a network recovers from unseen spectra, beside the paper's figures."""

from functools import cache, partial
from statistics import fmean

from g21dash.networks.files import MAX_ARCHIVE_BYTES
from g21dash.networks.metrics import LEVELS
from g21dash.networks.network import OVERCONFIDENT, Network
from g21dash.paper import published
from g21dash.paper.scoreboard import Scoreboard, Table
from g21dash.parameters import HOURS
from g21dash.plots import results as plots
from g21dash.ui import experiment, markup, networks, score_notes
from g21dash.ui.controls import Controls, button, setting, upload
from g21dash.ui.examples import Examples
from g21dash.ui.internals import Row
from g21dash.ui.layout import Grid, Text, stack
from g21dash.ui.markup import Markup, number
from g21dash.ui.state import NO_NETWORK, UPLOADED
from g21dash.ui.tabs.base import Tab
from g21dash.ui.visit import Visit

_READING = markup.tag("h3", "Reading the scores")
_LADDER = (
    "The test spectra get one effect at a time, and then several together. The pretrained network has never met them. "
    "The retrained one is a default run that learned with them."
)


class Results(Tab):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self._controls, self._waiting, self._summary = Controls(self.state), Text(), Text()
        self._scatters, board = Examples(visit), Scoreboard.bundled()
        self._ladder = Grid(visit, height=24, most=1, linked=False)
        self._curves = Grid(visit, height=21, linked=False)
        self._papers = Grid(visit, height=21, most=4, linked=False)
        self._scores, self._reasons = Text(card=True), Text(card=True)
        rest = self.below_the_fold(
            stack(
                stack(self._scores, flex="5 1 45em", width="auto"),
                stack(self._reasons, flex="2 1 18em", width="auto"),
                flex_direction="row",
                flex_wrap="wrap",
            ),
            self._curves.view,
            *self._show_ladder(board.ladder()),
            Text(_scoreboard(), card=True),
            self._papers.view,
        )
        self.view.objects = [self._controls, self._waiting, self._summary, self._scatters.view, rest]
        self._papers.show(plots.papers_losses(board))

    @property
    def grids(self) -> list[Grid]:
        return [*self._scatters.grids, *super().grids]

    def _show_ladder(self, table: Table) -> list[Row]:
        """The ladder's plot beside its table, or nothing if the scoreboard has no rungs."""
        self._ladder.show(plots.ladder(table))
        if not table.rows:
            return []
        words = Text(markup.tag("h3", table.title), markup.paragraph(_LADDER, css="soft"), _as_markup(table), card=True)
        words.stylesheets = [*words.stylesheets, "table td:first-child { white-space: normal; }"]
        halves = (stack(half, flex="1 1 30em", width="auto") for half in (self._ladder.view, words))
        return [stack(*halves, flex_direction="row", flex_wrap="wrap")]

    def refresh(self) -> None:
        choices, waiting = networks.choices(self.visit), ""
        key = "" if self.state.network == NO_NETWORK else self.state.network
        try:
            network = networks.load(self.visit, key)
        except ValueError as error:
            case = self.state.model.preset or self.state.case
            network = Network.pretrained(case)
            waiting = markup.message("warn", str(error), f"Below is the pretrained network of case {case}.")
        self._waiting.show(waiting)
        self._scatters.key = case if waiting else key
        if self.changed("controls", "network", also=(choices, bool(waiting))):
            if key not in choices:
                choices = choices | {key: "Not available"}
            download = partial(networks.download, self.visit, key)
            about = "A zip that Network.load and this page can read."
            self._controls.show(
                [
                    setting("network", choices, shown=key),
                    button("Download", download, disabled=bool(waiting), help=about),
                    upload("network file", "Upload a network", MAX_ARCHIVE_BYTES, self._upload),
                ]
            )
        if self.changed("network", also=network):
            self._show(network)

    def _upload(self, data: bytes, name: str) -> None:
        self.runs.uploaded = name, Network.from_zip(data)
        self.state.assign(network=UPLOADED)

    def _show(self, network: Network) -> None:
        self._summary.show(_summary(network))
        self._scatters.show(network)
        self._scores.show(_scores(network))
        self._reasons.show(_READING, markup.progress(0, 1))
        self.visit.background("score notes", partial(score_notes.notes, network), self._show_notes)
        self._curves.show(plots.learning(network))

    def _show_notes(self, notes: list[Markup | str] | ValueError) -> None:
        if isinstance(notes, ValueError):
            notes = [f"No forecast can be made for this network's spectra. {notes}"]
        self._reasons.show(_READING, markup.bullets(notes))


def _mean(network: Network, r2: dict[str, float]) -> str:
    """The mean over the signal's parameters, or over all if it has none."""
    signal = network.signal_mean(r2)
    return number(fmean(r2.values()) if signal is None else signal, ".3f")


def _summary(network: Network) -> Markup:
    config, scores = network.config, network.scores
    headline = f"{'Signal' if network.model.signal_parameters else 'Mean'} R² {_mean(network, scores.r2)}"
    hours = [f"{config.hours:,g} h"] if config.hours == HOURS.fiducial and config.model.sigma_k is None else []
    details = ", ".join(hours + experiment.departures(config))
    tested = f"on {scores.count:,} unseen noisy spectra of {experiment.called(config.model)} ({details})"
    if config.is_covarying:
        fair = _mean(network, scores.independent_r2)
        return markup.message(
            "warn",
            f"{headline} with co-varying draws,",
            f"{tested}. All parameters rise together, so any one gives away the rest. On independent draws the same "
            f"network scores {fair}.",
        )
    error = f"The rebuilt signal's median error is {scores.signal_error_mk:.2g} mK RMS."
    if not network.model.signal_parameters:
        error = "The signal has no free parameter."
    if scores.overconfident:
        return markup.message("warn", headline, f"{tested}. {error} Do not trust this network: {OVERCONFIDENT}.")
    return markup.message("plain", headline, f"{tested}, with independent draws. {error}")


def _scores(network: Network) -> Markup:
    scores, case = network.scores, network.model.preset or ""
    label = " (co-varying)" if network.config.is_covarying else ""
    held = {
        level: {n: 100 * shares[LEVELS.index(level)] for n, shares in scores.coverage.items()} for level in (0.68, 0.95)
    }
    table = {
        f"R²{label}": (scores.r2, "z.3f"),
        "R² on independent draws": (scores.independent_r2, ".3f"),
        "Paper's R²": (published.R2.get(case, {}), ".3f"),
        f"RMSE, min-max{label}": (scores.rmse_scaled, ".3f"),
        f"RMSE, relative{label}": (scores.rmse_relative, ".3f"),
        "Paper's RMSE": (published.RMSE.get(case, {}), ".3f"),
        f"MAPE (%){label}": (scores.mape, ".2f"),
        "Paper's MAPE (%)": (published.MAPE.get(case, {}), ".2f"),
        **{f"{level:.0%} holds (%)": (shares, ".1f") for level, shares in held.items()},
    }
    table = {title: column for title, column in table.items() if column[0]}
    linear = {p.name for p in network.model.parameters if not p.log}
    rows = [
        [
            name if name in linear else f"log10 {name}",
            *(number(values.get(name), form) for values, form in table.values()),
        ]
        for name in scores.r2
    ]
    words = (markup.join(markup.tag("span", word), " ") for word in network.command.split())  # a line never ends in --
    made = markup.paragraph("Made by ", markup.tag("code", *words), css="soft")
    return markup.join(markup.table(["", *table], rows), made)


def _cell(value: str | float | None) -> str:
    """Text is set to the left, with a line for each of its clauses."""
    if isinstance(value, str):
        return markup.join(*(markup.tag("div", line, css="text") for line in value.split("; ")))
    return number(value, "z.3f" if value is None or abs(value) < 10 else ",.1f" if abs(value) < 1e6 else ".2e")


def _as_markup(table: Table) -> Markup:
    is_text = [any(isinstance(cell, str) for cell in column) for column in zip(*table.rows, strict=True)]
    header = [_cell(title) if text else title for title, text in zip(table.header, is_text, strict=True)]
    return markup.table(header, (list(map(_cell, row)) for row in table.rows))


@cache
def _scoreboard() -> Markup:
    board = Scoreboard.bundled()
    summary = board.summary()
    return markup.join(
        markup.tag("h2", f"Scoreboard: {summary.title[0].lower()}{summary.title[1:]}"),
        markup.paragraph(
            "Stored output of ",
            markup.tag("code", "g21dash reproduce"),
            ". Under our reconstruction of the model, the paper's recipe gives the published scores with co-varying "
            "draws and not with independent ones. We do not have the authors' data, and cannot know how it was drawn. "
            "The exact limit is the score of the exact posterior's mean, which no method beats on average; it is "
            "measured on fewer spectra, so a network can pass it by chance. The forecast limit is a local estimate of "
            "it, which for the physical signal ignores the prior's edges and is too low.",
            css="soft",
        ),
        _as_markup(summary),
        *(markup.folded(table.title, _as_markup(table)) for table in board.tables()),
    )
