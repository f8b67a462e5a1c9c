"""What a network's scores mean, worked out from its own model, training and limit."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from g21dash.inference.fisher import forecast_limit
from g21dash.networks.config import TrainingConfig
from g21dash.networks.network import Network
from g21dash.paper import published
from g21dash.paper.scoreboard import Scoreboard
from g21dash.physics.cases import fullest
from g21dash.physics.forward import ForwardModel
from g21dash.ui import experiment, markup
from g21dash.ui.markup import Markup, number

_LOW = 0.85
_SHORT = 0.1  # a smaller gap is within the error of a forecast
_FORECAST_DRAWS = 150
_PHYSICAL = ("f_star", "fx_fxh", "f_esc", "N_alpha")
# Each cause holds only while the parameters beside it are free, and its own parameter has the paper's range.
_CAUSES = {
    "J_ref": (
        ("J_z0",),
        "Once Lyman-α coupling saturates more light changes nothing, and an earlier start mimics a stronger one.",
    ),
    "T_e": (
        ("a0", "a1", "a2", "a3"),
        "A change of 1% in the D layer's glow is smooth, and the foreground's terms absorb it.",
    ),
    "a3": (("TEC",), "Its range is only ±1%, and the signal and the ionosphere can imitate so small a change."),
    "f_star": (
        _PHYSICAL,
        "The spectrum depends on f_star only through its products with the other three, so it fixes the products.",
    ),
    "f_esc": (_PHYSICAL, "Only f_star × f_esc is measured, so f_esc inherits the uncertainty of f_star."),
}


def notes(network: Network) -> list[Markup | str]:
    """The points of "Reading the scores". Spectra unlike the paper's need a forecast, which takes about a second."""
    config, r2 = network.config, network.scores.r2
    found: list[Markup | str] = ["R² is 1 for a perfect answer, and 0 for always guessing the prior's mean."]
    if config.is_covarying:
        return [*found, "Co-varying scores say nothing about a real sky, whose parameters do not move in step."]
    limit = reachable(config)
    short = [name for name in limit if r2[name] < limit[name] - _SHORT]
    if short:
        gaps = ", ".join(f"{name} {_two(r2[name])} against {_two(limit[name])}" for name in short[:3])
        more = f", and {len(short) - 3} more" if len(short) > 3 else ""
        doubt = "" if _is_stored(config) else " That limit is a local forecast, and can be too high."
        text = f"{gaps}{more}.{doubt} {_effort(config)}"
        found.append(_point("The network falls short of what these spectra allow:", text))
    unexplained = []
    for name in limit:
        if name not in short and max(r2[name], limit[name]) < _LOW:
            if cause := _cause(name, config.model):
                found.append(_point(f"{name} is low: its limit is about {_two(limit[name])}.", cause))
            else:
                unexplained.append(f"{name} (limit about {_two(limit[name])})")
    if unexplained:
        noise = "this noise and these channels"
        found.append(_point("The spectra say little more", f"of {', '.join(unexplained)}, with {noise}."))
    if not short:
        found.append(f"No parameter's R² is more than {_SHORT:g} below what these spectra allow.")
    return [*found, _against_paper(network, limit)]


def _point(heading: str, text: str) -> Markup:
    return markup.join(markup.tag("b", heading), " ", text)


def _two(value: float) -> str:
    return number(value, "z.2f")


def _is_stored(config: TrainingConfig) -> bool:
    """Whether the scoreboard has the limit for a run's spectra."""
    return bool(config.model.preset) and not experiment.departures(config)


def reachable(config: TrainingConfig) -> dict[str, float]:
    """The R² that each parameter can reach: the exact limit where it is stored, or else the forecast's.

    Both are estimates, so the pretrained network's score stands where that is higher.
    """
    if not _is_stored(config):
        return _forecast(_Spectra(json.dumps(config.model.to_dict()), config.hours, config.model))
    case = config.model.name
    board, reached = Scoreboard.bundled(), Network.pretrained(case).scores.r2
    is_exact = any((entry["case"], entry["method"]) == (case, "exact") for entry in board.entries)
    stored = board.r2(case, "exact" if is_exact else "limit")
    return {p.name: max(stored[p.name], reached[p.name]) for p in config.model.parameters}


@dataclass(frozen=True)
class _Spectra:
    """Equal for all runs on the same spectra, so that a class shares one forecast."""

    described: str
    hours: float
    model: ForwardModel = field(compare=False)


@lru_cache(16)
def _forecast(spectra: _Spectra) -> dict[str, float]:
    return forecast_limit(spectra.model, spectra.hours, _FORECAST_DRAWS)


def _cause(name: str, model: ForwardModel) -> str:
    needs, cause = _CAUSES.get(name, ((), ""))
    free, changed = {p.name for p in model.parameters}, {p.name for p in experiment.changed_priors(model)}
    return cause if free.issuperset(needs) and name not in changed else ""


def _effort(config: TrainingConfig) -> str:
    """Why a network may fall short, from how it was trained."""
    if not config.is_tuned and config.model.has_foreground:
        return (
            "The paper's recipe is given raw spectra, in which the foreground swamps the signal. "
            "The tuned recipe removes the foreground first."
        )
    best = Network.pretrained(config.model.preset or fullest(config.model.parts.signal.name)).config
    own = f"It learned from {config.split[0]:,} spectra for {config.epochs:,} epoch{'s' if config.epochs > 1 else ''}"
    if config.split[0] < best.spectra or config.epochs < best.epochs:
        return f"{own}; the pretrained {best.model.name} network had {best.spectra:,} for {best.epochs}."
    return f"{own}, no less than the pretrained networks, so try other layers or another learning rate."


def _against_paper(network: Network, limit: Mapping[str, float]) -> str:
    if not network.model.preset:
        return "The paper has no figures for these parts."
    if departures := experiment.departures(network.config):
        return f"The paper's figures are for other spectra: this network has {', '.join(departures)}."
    ours, paper, most = (
        network.signal_mean(dict(table)) or 0.0
        for table in (network.scores.r2, published.R2[network.model.preset], limit)
    )
    if ours >= paper:
        return f"Its signal R² reaches the paper's {paper:.3f}, on independent draws."
    if most >= paper:
        return f"The paper's signal R² of {paper:.3f} is within what these spectra allow."
    return (
        f"The paper's signal R² of {paper:.3f} is above the limit of about {most:.2f}. "
        "We reach it only with co-varying draws: see the scoreboard below."
    )
