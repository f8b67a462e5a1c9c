"""What the Recover tab is asked, and the work that answers it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from g21dash.analysis import agreement, compare, fit, recover, verdict
from g21dash.analysis.result import Recovery
from g21dash.analysis.season import Season
from g21dash.jobs import chains, tasks
from g21dash.jobs.store import Run
from g21dash.networks.network import Network
from g21dash.paper import appendix
from g21dash.physics import parts
from g21dash.physics.component import NONE
from g21dash.physics.forward import ForwardModel
from g21dash.physics.instrument import SINUSOID
from g21dash.records import recorded_hours, spectrum_of
from g21dash.spectrum import Spectrum
from g21dash.ui import answers, assumed, experiment, joint, link, markup
from g21dash.ui.answers import Job, Shown
from g21dash.ui.preparing import Prepared
from g21dash.ui.settings.recover import AUTO, BEAM, BY_TIME, CASE, COMPARE, COMPARED, EDGES, FIT, OF_A_FILE, RIPPLES
from g21dash.ui.state import MODEL, State

SETTINGS = (*MODEL, "source", "method", "priors", "fit_from", "fit_to", *FIT, *COMPARED, *OF_A_FILE, *assumed.SETTINGS)
Work = Callable[[Sequence[Run]], Shown]


@dataclass(frozen=True)
class Plan:
    """How the page's settings will be answered.

    Attributes
    ----------
    work : gives the quick part of the answer, from the page's stored chains. It runs on another thread, so it does not
        read the state.
    assumptions : sentences on the model and the noise.
    unused : why the chosen network is not used, if it is not.
    remedy : the settings with which it would be, if there are any.
    """

    work: Work
    assumptions: Sequence[str] = ()
    unused: str = ""
    remedy: dict[str, Any] | None = None


def fits_own_model(state: State) -> bool:
    """Whether the sidebar's model is what gets fitted."""
    return state.source not in appendix.TABLES and state.method in (AUTO, CASE)


def sought(state: State) -> ForwardModel:
    """The sidebar's model, or for a sky with no signal the same with its case's, since a signal is what is sought."""
    if state.model.parts.signal.name == NONE:
        with suppress(ValueError):  # that signal is not defined in this band
            return state.model_with(signal="", cmb=state.model.parts.cmb)
    return state.model


def relevant(state: State, use: str) -> dict[str, Any]:
    """The settings that the answer depends on. A change to any other leaves it, and a job under way, alone.

    Those that prepare a file are not among them. `use` is that of `Preparing`.
    """
    if use:
        bins = ("time_bins",) if use in (BY_TIME, BEAM) else ()
        fitted = [name for name in MODEL if name != "lst"] if use == BEAM else FIT  # the file gives the times
        return state.pick("season", "priors", *bins, *fitted)
    if state.source in appendix.TABLES:
        return state.pick("source", "seed")
    sky = MODEL if state.source == "sliders" or fits_own_model(state) or state.correct else ()
    own = {EDGES: FIT, COMPARE: COMPARED}.get(state.method, ("left_out", "times"))
    return state.pick("source", "priors", "fit_from", "fit_to", "correct", "assumed_height", *sky, *own)


def plan(state: State, file: Prepared, use: str, network: Network | None) -> Plan:
    """The plan for the page's settings, its file with the `use` of its spectra, and its chosen network."""
    if file.problem:
        raise ValueError(file.problem)
    if use and file.season:
        return _beam_plan(state, file.season) if use == BEAM else _parts_plan(state, file.season, use)
    if state.source in appendix.TABLES:
        case, seed = state.source, state.seed
        return Plan(lambda _: answers.of_appendix(case, seed))
    if assumed.times(state) > 1:
        waiting, words = joint.planned(state, None if sought(state) is state.model else sought(state))
        return Plan(lambda _: waiting, words)
    simulated = state.source == "sliders"
    given = spectrum_of(link.scene_of(state)) if simulated else file.spectrum
    if not given:
        return Plan(lambda _: Shown(markup.join()))
    spectrum = given if simulated and fits_own_model(state) else given.band(state.fit_from, state.fit_to)
    spectrum, words = assumed.corrected(state, spectrum)
    if fits_own_model(state):
        found = _recovery_plan(state, spectrum, network)
    else:
        found = _fit_plan(state, spectrum) if state.method == EDGES else _comparison_plan(state, spectrum)
    return replace(found, assumptions=[*words, *found.assumptions])


def following(shown: Shown, results: Sequence[tasks.Result]) -> Work:
    """The work that gives the next answer, from the results of this one's tasks."""
    checked, then = shown.checked, shown.then
    if then:
        return lambda _: then(results)
    assert checked
    return lambda stored: _with_chains(tasks.checked(checked, results), stored)


def _open_priors(
    state: State, foregrounds: Iterable[str], signals: Iterable[str], ripple: bool
) -> tuple[dict[str, Any], list[str]]:
    """The page's priors for some parts, and a sentence on those that are for other parts, such as the ionosphere."""
    chosen = [*map(parts.FOREGROUNDS.get, foregrounds), *map(parts.SIGNALS.get, signals), SINUSOID if ripple else None]
    own, priors = {p.name for part in chosen if part for p in part.parameters}, experiment.priors_of(state)
    others = [name for name in priors if name in parts.declared() and name not in own]
    words = [f"Other priors on {', '.join(others)} do not apply to these parts."] if others else []
    return {name: prior for name, prior in priors.items() if name not in others}, words


def _fit_plan(state: State, spectrum: Spectrum) -> Plan:
    foreground, signal, sinusoid = state.pick(*FIT).values()
    priors, ignored = _open_priors(state, [foreground], [signal], sinusoid)
    begin = partial(fit.begin, spectrum, foreground, signal, sinusoid=sinusoid, priors=priors)
    model = "The foreground's terms can take any value, and stand in for the ionosphere and the CMB."
    noise = "Channels count equally, and the residual sets the noise."
    if spectrum.sigma_k is not None:
        noise = f"The noise is {_errors(spectrum)}."
    return Plan(lambda stored: _with_chains(begin(), stored), [model, noise, *ignored])


def _comparison_plan(state: State, spectrum: Spectrum) -> Plan:
    foregrounds, signals, ripple, noises = state.pick(*COMPARED).values()
    if not (foregrounds and signals and noises):
        raise ValueError("Choose at least one foreground, one signal and one noise model.")
    priors, ignored = _open_priors(state, foregrounds, signals, any(RIPPLES[ripple]))

    def work(_: Sequence[Run]) -> Shown:
        planned, trials = compare.plan(spectrum, foregrounds, signals, RIPPLES[ripple], noises, priors)
        size = f"{len(trials)} fits, each about a second of one core" if len(trials) > 1 else "one fit"
        return answers.waiting(
            answers.COMPARING,
            tasks.of_trials(spectrum, trials),
            lambda results: answers.of_comparison(
                tasks.compared(planned, results), "".join(verdict.disagreement(spectrum))
            ),
            size,
            markup.paragraph(planned.assumptions, css="soft"),
        )

    return Plan(work, ignored)


def _parts_plan(state: State, season: Season, by: str) -> Plan:
    (foreground, signal, sinusoid), bins = state.pick(*FIT).values(), state.time_bins
    if foreground != season.foreground:
        raise ValueError(f"Spectra cannot be averaged about {foreground}: choose edges5, a linlog or a poly.")
    priors, ignored = _open_priors(state, [foreground], [signal], sinusoid)
    job = Job("Fit each" if by == agreement.EACH else "Fit the parts", "The fitting", "Fitting")

    def work(_: Sequence[Run]) -> Shown:
        groups = agreement.groups_of(season, by, bins)
        return answers.waiting(
            job,
            tasks.of_parts(season, groups, signal, {"sinusoid": sinusoid, "priors": priors}),
            lambda results: answers.of_agreement(tasks.agreed(season, groups, results)),
            f"{len(groups):,} fits and one of the whole average, each a few seconds of one core",
        )

    return Plan(work, ignored)


def _beam_plan(state: State, season: Season) -> Plan:
    frozen, like = (
        state.snapshot(*MODEL, "priors", "time_bins"),
        None if sought(state) is state.model else sought(state),
    )
    return Plan(lambda _: joint.of_season(frozen, season, like))


def _recovery_plan(state: State, spectrum: Spectrum, network: Network | None) -> Plan:
    simulated, like = state.source == "sliders", None if sought(state) is state.model else sought(state)
    model, departures = assumed.model(state, spectrum, like)
    unused, remedy = "", None
    if network:
        asked = model
        # For the sliders, the sidebar makes the sky, which a network of another model may be tried on.
        if simulated and state.recover_with and network.model.name != model.name and not (state.priors or departures):
            asked = experiment.model_to_fit(state, spectrum, like=network.model)
        elsewhere = network.channel_mismatch(spectrum.freq_mhz)
        unused = elsewhere or experiment.mismatch(network.model, asked, state)
        band = experiment.band_of(network.model) if simulated else {}
        if unused and (band or not elsewhere):
            with suppress(ValueError):  # the page does not offer one of its parts
                remedy = (
                    experiment.settings_of(network.model)
                    | band
                    | {"priors": "", "left_out": "", "assumed_height": None}
                )
    using = network if network and not unused else model
    fitted = using.model if isinstance(using, Network) else using
    hours = recorded_hours(spectrum, state.hours)
    is_stand_in = assumed.can_correct(state) and using is model  # a series in place of the beam can take any value
    described = _model_sentence(fitted, fitted.parts.foreground.linear if is_stand_in else ())
    assumptions = [*departures, described, experiment.held_fixed(fitted, state)]
    if like:
        assumptions.insert(0, "The sidebar's sky has no signal, so its case's signal is looked for.")
    if not simulated:
        assumptions.append(_noise_sentence(spectrum, hours))
    return Plan(lambda stored: _with_chains(recover.begin(spectrum, using, hours), stored), assumptions, unused, remedy)


def _model_sentence(model: ForwardModel, open_terms: Sequence[str]) -> str:
    changed = [p for p in experiment.changed_priors(model) if p.name not in open_terms]
    ranges = [f"{p.name} from {p.prior[0]:g} to {p.prior[1]:g}" for p in changed if p.prior]
    usual = "the paper's ranges" if model.preset else "the usual ranges"
    priors = f"{', '.join(ranges)}, and otherwise {usual}" if ranges else usual
    return f"The model is {experiment.called(model)}, with {priors}."


def _errors(spectrum: Spectrum) -> str:
    return "from the scatter between the spectra" if "averaged" in spectrum.settings else "the file's error column"


def _noise_sentence(spectrum: Spectrum, hours: float) -> str:
    if spectrum.sigma_k is not None:
        return f"The noise is {_errors(spectrum)}, so Observing time does not apply."
    noise = f"The noise is the radiometer's after {hours:,g} h"
    return (
        f"{noise}, as the file records, so Observing time does not apply."
        if spectrum.settings.get("hours")
        else f"{noise}."
    )


def _with_chains(checked: Recovery, stored: Sequence[Run]) -> Shown:
    """A recovery as it stands, with the answer of the newest finished chain that was run on the same problem."""
    recovery, lost = checked, markup.join()
    own = [run for run in stored if chains.belongs_to(run, recovery)]
    if finished := [run for run in own if run.finished]:
        try:
            recovery = recovery.with_chain(chains.result(finished[-1]))
        except ValueError:
            lost = markup.message("warn", "The stored chain cannot be read.", "Run it again.")
    shown = answers.of_recovery(recovery)
    verdict, ids = markup.join(shown.verdict, lost), [run.id for run in own]
    return replace(shown, verdict=verdict, chains=ids, tasks=tasks.of_recovery(recovery), checked=checked)
