"""Results: what a network recovers from unseen spectra, beside the paper's figures."""

from g21dash.networks.files import MAX_ARCHIVE_BYTES
from g21dash.networks.metrics import LEVELS
from g21dash.networks.network import OVERCONFIDENT, Network
from g21dash.paper import published
from g21dash.paper.scoreboard import Scoreboard, Table
from g21dash.plots import results as plots
from g21dash.ui import markup
from g21dash.ui.controls import Controls, button, setting, upload
from g21dash.ui.layout import Grid, Text, columns
from g21dash.ui.markup import Markup, number
from g21dash.ui.state import NO_NETWORK, UPLOADED
from g21dash.ui.tabs.base import Tab
from g21dash.ui.visit import Visit

_LOW = 0.85
_PRODUCTS = "The spectrum depends on f_star only through its products with the other three, so it fixes the products."
_WHY_LOW = {
    "J_ref": "Once Lyman-α coupling saturates more light changes nothing, and an earlier start mimics a stronger one.",
    "T_e": "A change of 1% in the D layer's glow is smooth, and the foreground's four terms absorb it.",
    "a3": "Its range is only ±1%, and the signal and the ionosphere can imitate so small a change.",
    "f_star": _PRODUCTS,
    "f_esc": "Only f_star × f_esc is measured, so f_esc inherits the uncertainty of f_star.",
}


class Results(Tab):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self._controls, self._waiting, self._summary = Controls(self.state), Text(), Text()
        self._scatters = Grid(visit, width=17.5, height=18.5, most=7, linked=False)
        self._curves = Grid(visit, height=21, linked=False)
        self._scores, self._reasons = Text(card=True), Text(card=True)
        self.view.objects = [
            self._controls,
            self._waiting,
            self._summary,
            self._scatters.view,
            columns(self._scores, self._reasons, widths="minmax(0, 5fr) minmax(0, 2fr)"),
            self._curves.view,
            Text(_scoreboard(Scoreboard.bundled()), card=True),
        ]

    def refresh(self) -> None:
        choices, waiting = self.runs.choices(), ""
        key = "" if self.state.network == NO_NETWORK else self.state.network
        try:
            self._network = self.runs.network(key)
        except ValueError as error:
            key, self._network = "", self.runs.network("")
            waiting = markup.message("warn", str(error), "Below is the pretrained network.")
        self._key = key
        self._waiting.show(waiting)
        if self.changed("controls", "network", also=choices):
            self._controls.show(
                [
                    setting("network", choices, shown=self.state.network if self.state.network in choices else ""),
                    button("Download", self._download, help="A zip that Network.load and this page can read."),
                    upload("network file", "Upload a network", MAX_ARCHIVE_BYTES, self._upload),
                ]
            )
        if self.changed("network", also=self._network):
            self._show(self._network)

    def _download(self) -> None:
        network, keras_file = self._network, self.runs.keras_file(self._key)
        self.visit.download(f"network-{network.model.name}.zip", lambda: network.to_zip(keras_file))

    def _upload(self, data: bytes, name: str) -> None:
        self.runs.uploaded = name, Network.from_zip(data)
        self.state.assign(network=UPLOADED)

    def _show(self, network: Network) -> None:
        self._summary.show(_summary(network))
        self._scatters.show(plots.predicted_against_true(network))
        self._scores.show(_scores(network))
        self._reasons.show(markup.tag("h3", "Reading the scores"), markup.bullets(_reasons(network)))
        calibration = [plots.calibration(network)] if network.config.is_tuned else []
        self._curves.show([plots.losses({"": network.history}), *calibration])


def _summary(network: Network) -> Markup:
    config, scores = network.config, network.scores
    headline = f"Signal R² {number(network.signal_mean(scores.r2), '.3f')}"
    tested = f"on {scores.count:,} unseen noisy spectra of case {config.model.name} ({config.hours:,g} h)"
    if config.is_covarying:
        fair = number(network.signal_mean(scores.independent_r2), ".3f")
        return markup.message(
            "warn",
            f"{headline} with co-varying draws,",
            f"{tested}. All parameters rise together, so any one gives away the rest. On independent draws the same "
            f"network scores {fair}.",
        )
    error = f"The rebuilt signal's median error is {scores.signal_error_mk:.2g} mK RMS."
    if scores.overconfident:
        return markup.message("warn", headline, f"{tested}. {error} Do not trust this network: {OVERCONFIDENT}.")
    return markup.message("plain", headline, f"{tested}, with independent draws. {error}")


def _scores(network: Network) -> Markup:
    scores, case = network.scores, network.model.name
    label = " (co-varying)" * network.config.is_covarying
    held = {
        level: {n: 100 * shares[LEVELS.index(level)] for n, shares in scores.coverage.items()} for level in (0.68, 0.95)
    }
    table = {
        f"R²{label}": (scores.r2, ".3f"),
        "R² on independent draws": (scores.independent_r2, ".3f"),
        "Paper's R²": (published.R2[case], ".3f"),
        f"RMSE, min-max{label}": (scores.rmse_scaled, ".3f"),
        f"RMSE, relative{label}": (scores.rmse_relative, ".3f"),
        "Paper's RMSE": (published.RMSE[case], ".3f"),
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


def _reasons(network: Network) -> list[Markup | str]:
    config, scores = network.config, network.scores
    reasons: list[Markup | str] = ["R² is 1 for a perfect answer, and 0 for always guessing the prior's mean."]
    if config.is_covarying:
        return [*reasons, "Co-varying scores say nothing about a real sky, whose parameters do not move in step."]
    if not config.is_tuned and config.model.has_foreground:
        reasons.append(
            "The paper's recipe is given raw spectra, in which the signal is a hundred-thousandth of the variance. "
            "Low scores here are the recipe's limit; the tuned recipe removes the foreground first."
        )
    for name, why in _WHY_LOW.items():
        # With no foreground the noise is negligible, and only an exact degeneracy hides a parameter.
        if scores.r2.get(name, 1) < _LOW and (config.model.has_foreground or not config.model.is_tanh):
            reasons.append(markup.join(markup.tag("b", f"{name} is low. "), why))
    return [*reasons, "The paper's figures appear here only with co-varying draws: see the scoreboard below."]


def _as_markup(table: Table) -> Markup:
    rows = ([cell if isinstance(cell, str) else number(cell, ".3f") for cell in row] for row in table.rows)
    return markup.table(table.header, rows)


def _scoreboard(board: Scoreboard) -> Markup:
    summary = board.summary()
    return markup.join(
        markup.tag("h2", f"Scoreboard: {summary.title[0].lower()}{summary.title[1:]}"),
        markup.paragraph(
            "Stored output of ",
            markup.tag("code", "g21dash reproduce"),
            ". Under our reconstruction of the model, the published scores appear with co-varying draws and not with "
            "independent ones. We do not have the authors' data, and cannot know how it was drawn. The forecast limit "
            "is a local estimate; for the physical signal it ignores the prior's edges, and is too low.",
            css="soft",
        ),
        _as_markup(summary),
        *(markup.folded(table.title, _as_markup(table)) for table in board.tables()),
    )
