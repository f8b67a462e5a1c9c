"""The lower part of Results: a network's table of scores and its curves, then the ladder and the scoreboard."""

from functools import cache, partial

from g21dash.networks.metrics import LEVELS
from g21dash.networks.network import Network
from g21dash.paper import published
from g21dash.paper.scoreboard import Scoreboard, Table
from g21dash.plots import results as plots
from g21dash.ui import markup, score_notes
from g21dash.ui.internals import Row
from g21dash.ui.layout import Grid, Text, stack
from g21dash.ui.markup import Markup, number
from g21dash.ui.visit import Visit

_READING = markup.tag("h3", "Reading the scores")
_LADDER = (
    "The test spectra get one effect at a time, and then several together. The pretrained network has never met them. "
    "The retrained one is a default run that learned with them."
)


class ScoreDetails:
    def __init__(self, visit: Visit) -> None:
        self._visit, board = visit, Scoreboard.bundled()
        self._ladder = Grid(visit, height=24, most=1, linked=False)
        self._curves = Grid(visit, height=21, linked=False)
        papers = Grid(visit, height=21, most=4, linked=False)
        papers.show(plots.papers_losses(board))
        self.grids = [self._ladder, self._curves, papers]
        self._scores, self._reasons = Text(card=True), Text(card=True)
        self.view = stack(
            stack(
                stack(self._scores, flex="5 1 45em", width="auto"),
                stack(self._reasons, flex="2 1 18em", width="auto"),
                flex_direction="row",
                flex_wrap="wrap",
            ),
            self._curves.view,
            *self._show_ladder(board.ladder()),
            Text(_scoreboard(), card=True),
            papers.view,
        )

    def _show_ladder(self, table: Table) -> list[Row]:
        """The ladder's plot beside its table, or nothing if the scoreboard has no rungs."""
        self._ladder.show(plots.ladder(table))
        if not table.rows:
            return []
        words = Text(markup.tag("h3", table.title), markup.paragraph(_LADDER, css="soft"), _as_markup(table), card=True)
        words.stylesheets = [*words.stylesheets, "table td:first-child { white-space: normal; }"]
        halves = (stack(half, flex="1 1 30em", width="auto") for half in (self._ladder.view, words))
        return [stack(*halves, flex_direction="row", flex_wrap="wrap")]

    def show(self, network: Network) -> None:
        self._scores.show(_scores(network))
        self._reasons.show(_READING, markup.progress(0, 1))
        self._visit.background("score notes", partial(score_notes.notes, network), self._show_notes)
        self._curves.show(plots.learning(network))

    def _show_notes(self, notes: list[Markup | str] | ValueError) -> None:
        if isinstance(notes, ValueError):
            notes = [f"No forecast can be made for this network's spectra. {notes}"]
        self._reasons.show(_READING, markup.bullets(notes))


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
