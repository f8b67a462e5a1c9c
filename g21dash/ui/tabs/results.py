"""Results: what a network recovers from unseen spectra, beside the paper's figures."""

from functools import partial
from statistics import fmean

from g21dash.networks.files import MAX_ARCHIVE_BYTES
from g21dash.networks.network import OVERCONFIDENT, Network
from g21dash.parameters import HOURS
from g21dash.ui import experiment, markup, networks
from g21dash.ui.controls import Controls, button, setting, upload
from g21dash.ui.examples import Examples
from g21dash.ui.layout import Grid, Text, stack
from g21dash.ui.markup import Markup, number
from g21dash.ui.score_details import ScoreDetails
from g21dash.ui.state import NO_NETWORK, UPLOADED
from g21dash.ui.tabs.base import Tab
from g21dash.ui.visit import Visit


class Results(Tab):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        self._controls, self._waiting, self._summary = Controls(self.state), Text(), Text()
        self._scatters, self._lower = Examples(visit), stack()
        self._details: ScoreDetails | None = None  # slow to build and below the fold, so it waits until it is due
        self._is_due = False
        self.view.objects = [self._controls, self._waiting, self._summary, self._scatters.view, self._lower]
        visit.shortly(self._fall_due)

    @property
    def grids(self) -> list[Grid]:
        return [*self._scatters.grids, *(self._details.grids if self._details else ())]

    def _fall_due(self) -> None:
        self._is_due = True
        if self.state.tab == "Results":
            self.refresh()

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
            self._summary.show(_summary(network))
            self._scatters.show(network)
        if self._is_due and not self._details:
            self._details = ScoreDetails(self.visit)
            self._lower.append(self._details.view)
        if self._details and self.changed("details", also=network):
            self._details.show(network)

    def _upload(self, data: bytes, name: str) -> None:
        self.runs.uploaded = name, Network.from_zip(data)
        self.state.assign(network=UPLOADED)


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
