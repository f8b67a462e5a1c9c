"""What the Recover tab is asked, and the work that answers it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from g21dash.analysis.fit import fit
from g21dash.analysis.recover import recover
from g21dash.jobs import chains
from g21dash.jobs.store import Run
from g21dash.networks.network import Network
from g21dash.paper import appendix
from g21dash.physics.forward import ForwardModel
from g21dash.records import recorded_hours, spectrum_of
from g21dash.spectrum import Spectrum
from g21dash.ui import answers, experiment, link, markup
from g21dash.ui.answers import Shown
from g21dash.ui.state import MODEL, State

SETTINGS = (*MODEL, "source", "method", "priors", "fit_from", "fit_to", "fit_foreground", "fit_signal", "sinusoid")
_SIDEBAR = "Case, Observing time and Conserve brightness"


@dataclass(frozen=True)
class Plan:
    """How the page's settings will be answered.

    Attributes
    ----------
    work : gives the answer. It runs on another thread, so it does not read the state.
    assumptions : sentences on the model and the noise.
    unused : why the chosen network is not used, if it is not.
    remedy : the settings with which it would be, if there are any.
    """

    work: Callable[[], Shown]
    assumptions: Sequence[str] = ()
    unused: str = ""
    remedy: dict[str, Any] | None = None


def plan(state: State, upload: Spectrum | None, network: Network | None, stored: Sequence[Run]) -> Plan:
    """The plan for the page's settings, its file and its chosen network. `stored` are its chains, oldest first."""
    if state.source in appendix.TABLES:
        return Plan(partial(answers.of_appendix, state.source, state.seed), [f"{_SIDEBAR} do not apply to it."])
    simulated = state.source == "sliders"
    given = spectrum_of(link.scene_of(state)) if simulated else upload
    if not given:
        return Plan(partial(Shown, markup.join()))
    spectrum = given if simulated and state.method != "edges" else given.band(state.fit_from, state.fit_to)
    if state.method == "edges":
        options = {"foreground": state.fit_foreground, "signal": state.fit_signal, "sinusoid": state.sinusoid}
        ignored = [] if simulated else [f"{_SIDEBAR} do not apply to an EDGES-style fit."]
        return Plan(lambda: answers.of_recovery(fit(spectrum, **options)), ignored)

    # For the sliders, Case chooses the sky, which a network of another case may be tried on.
    model = experiment.model_to_fit(state, spectrum)
    unused, remedy = "", None
    if network:
        asked = model
        if simulated and network.model.name != model.name and not state.priors:
            asked = experiment.model_to_fit(state, spectrum, like=network.model)
        unused = network.channel_mismatch(spectrum.freq_mhz) or ""
        if not unused and (unused := experiment.mismatch(network.model, asked, state)):
            with suppress(ValueError):  # the page does not offer one of its parts
                remedy = experiment.settings_of(network.model) | {"priors": ""}
    using = network if network and not unused else model
    fitted = using.model if isinstance(using, Network) else using
    hours = recorded_hours(spectrum, state.hours)
    assumptions = [_model_sentence(fitted), experiment.held_fixed(fitted, state)]
    if not simulated:
        assumptions.append(_noise_sentence(spectrum, hours))
    return Plan(partial(_recover, spectrum, using, hours, stored), assumptions, unused, remedy)


def _model_sentence(model: ForwardModel) -> str:
    ranges = [f"{p.name} from {p.prior[0]:g} to {p.prior[1]:g}" for p in experiment.changed_priors(model) if p.prior]
    usual = "the paper's ranges" if model.preset else "the usual ranges"
    priors = f"{', '.join(ranges)}, and otherwise {usual}" if ranges else usual
    return f"The model is {experiment.called(model)}, with {priors}."


def _noise_sentence(spectrum: Spectrum, hours: float) -> str:
    if spectrum.sigma_k is not None:
        return "The noise is the file's error column, so Observing time does not apply."
    noise = f"The noise is the radiometer's after {hours:,g} h"
    return (
        f"{noise}, as the file records, so Observing time does not apply."
        if spectrum.settings.get("hours")
        else f"{noise}."
    )


def _recover(spectrum: Spectrum, using: Network | ForwardModel, hours: float, stored: Sequence[Run]) -> Shown:
    """Recover a spectrum, with the answer of the newest finished chain that was run on the same problem."""
    recovery, unreadable = recover(spectrum, using, hours), False
    own = [run for run in stored if chains.belongs_to(run, recovery)]
    if finished := [run for run in own if run.finished]:
        try:
            recovery = recovery.with_chain(chains.result(finished[-1]))
        except ValueError:
            unreadable = True
    shown = replace(answers.of_recovery(recovery), chains=[run.id for run in own])
    if unreadable:
        lost = markup.message("warn", "The stored chain cannot be read.", "Run it again.")
        return replace(shown, verdict=markup.join(shown.verdict, lost))
    return shown
