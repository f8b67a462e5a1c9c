"""One signal fitted at several sidereal times: to the sliders' sky, or to the spectra in a file."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from g21dash.analysis.season import Season
from g21dash.analysis.sidereal import by_sidereal_time
from g21dash.inference.estimate import Estimate
from g21dash.jobs import tasks
from g21dash.parameters import Values
from g21dash.physics.forward import ForwardModel
from g21dash.physics.overhead import galaxy_of
from g21dash.physics.scene import Scene
from g21dash.plots import recover as plots
from g21dash.records import recorded_hours, spectrum_of
from g21dash.spectrum import Spectrum
from g21dash.ui import answers, assumed, experiment, findings, markup
from g21dash.ui.answers import Job, Shown
from g21dash.ui.state import State

_JOB = Job("Fit together", "The joint fit", "Fitting the times together")


def _model(
    state: State, spectrum: Spectrum, like: ForwardModel | None, values: Values
) -> tuple[ForwardModel, list[str]]:
    """The model for one time, with `values` for what a joint fit cannot search for; and sentences on it."""
    model, words = assumed.model(state, spectrum, like, values)
    known = {p.name: values.get(p.name) for p in model.searched if p not in model.signal_parameters}
    galaxy = galaxy_of(model)
    free = {p.name for p in model.parameters}
    antenna = [p.name for p in galaxy.beam.parameters if p.name in free] if galaxy else []
    shared = f"one signal and the antenna's {', '.join(antenna)}" if antenna else "one signal"
    words.insert(0, f"They share {shared}, and each has a sky of its own.")
    if known:
        words.append(f"A joint fit cannot search for {', '.join(known)}, so it takes the sidebar's values as known.")
    return model.with_priors(known), words


def planned(state: State, like: ForwardModel | None) -> tuple[Shown, list[str]]:
    """The answer that waits for the joint fit, and sentences on what it assumes. `like` is as for `model_to_fit`."""
    count, scenes, models = state.times, [], []
    for i in range(count):
        values = state.values_with(lst=round((state.lst + 24 * i / count) % 24, 6))
        scenes.append(Scene(state.model, values, state.hours / count, (state.seed + i) % 2**32))
    spectra = [spectrum_of(scene) for scene in scenes]
    for scene, spectrum in zip(scenes, spectra, strict=True):
        model, words = _model(state, spectrum, like, scene.values)
        models.append(model)
    listed = ", ".join(f"{scene.values['lst']:.1f}" for scene in scenes)
    words.insert(0, f"The sidereal times are {listed} h, each observed for {state.hours / count:,.4g} h.")
    waiting = markup.message("plain", "Pending.", f"Fitting {count} times together takes a few seconds for each.")
    work, answer = [tasks.of_joint(spectra, models)], partial(_answer, models, scenes[0], ())
    return Shown(markup.join(waiting, markup.progress(0, 1)), tasks=work, then=answer), words


def of_season(state: State, season: Season, like: ForwardModel | None) -> Shown:
    """The answer that waits for its button, for spectra with sidereal times. It is slow, so `state` is a snapshot."""
    if not galaxy_of(state.model):
        raise ValueError("The sidebar's model has no beam: set Case to The telescope, and choose the site.")
    channels = replace(season.mean, sigma_k=None)

    def at(lst: float) -> tuple[ForwardModel, list[str]]:
        return _model(state, channels, like, state.values_with(lst=lst))

    averages, models = by_sidereal_time(season, lambda lst: at(lst)[0], state.time_bins)
    if len(models) < 2:
        raise ValueError("The spectra all have one sidereal time: average them.")
    spectra = [replace(one, settings={"hours": recorded_hours(one, state.hours)}) for one in averages]
    words = [
        f"The {len(season.spectra):,} spectra are averaged about the times {', '.join(plots.time_labels(models))}.",
        *at(models[0].fiducial["lst"])[1],
        f"The model is {experiment.called(models[0])}, with the sidebar's site and antenna.",
    ]
    if any(one.sigma_k is None for one in spectra):
        words.append(
            f"A spectrum alone in its bin has the radiometer's noise after {spectra[0].settings['hours']:,g} h."
        )
    work, size = [tasks.of_joint(spectra, models)], f"a fit of {len(models)} times, which takes a few seconds for each"
    return answers.waiting(_JOB, work, partial(_answer, models, None, words), size, _soft(words))


def _soft(words: Sequence[str]) -> str:
    return markup.paragraph(" ".join(words), css="soft") if words else ""


def _answer(
    models: Sequence[ForwardModel], truth: Scene | None, words: Sequence[str], results: Sequence[tasks.Result]
) -> Shown:
    (found,) = (result[tasks.JOINT] for result in results)
    verdict, model = found["verdict"], models[0]
    tone, heading = ("good", "Trusted.") if verdict["trusted"] else ("bad", "Not trusted.")
    files = {"result.json": lambda: json.dumps(verdict, indent=1).encode()}
    left = plots.joint_residuals(models, found["pulls"])
    if not verdict["parameters"]:
        return Shown(markup.join(markup.message(tone, heading, verdict["reason"]), _soft(words)), [left], files=files)

    freq, signals = plots.drawn_signals(model, found["draws"])
    depth = Estimate.of_depth(signals)
    true_k = np.interp(freq, model.freq_mhz, truth.parts.signal) if truth else None
    bias = "" if true_k is None else findings.bias_words(depth, max(-float(true_k.min()), 0))
    rows = []
    for p in (p for p in model.parameters if p.name in verdict["parameters"]):  # the signal's, and the antenna's
        estimate = Estimate(**verdict["parameters"][p.name])
        true = [estimate.rounded(truth.values[p.name]) if p.name in truth.values else "–"] if truth else []
        rows.append([p.label, *true, str(estimate)])
    header = ["", *(["Truth"] if truth else []), "All times (68% interval)"]
    each = zip(plots.time_labels(models), verdict["chi2"], models, strict=True)
    table = markup.join(
        markup.tag("h3", "Parameters" if verdict["trusted"] else "Parameters, which are not a measurement"),
        markup.table(header, rows, "" if verdict["trusted"] else "doubted"),
        markup.table(
            ["Sidereal time", "χ² at the shared values", "Channels"],
            [[time, f"{chi2:,.0f}", f"{one.freq_mhz.size:,}"] for time, chi2, one in each],
        ),
    )
    finding = f"{len(models)} times together find a depth of {findings.measured(depth, 'mK', 1e3)}."
    headline = markup.message(tone, heading, f"{finding} {verdict['reason']}")
    shown = [plots.joint_signal(freq, signals, true_k, verdict["trusted"]), left]
    return Shown(markup.join(headline, bias, _soft(words)), shown, table, files=files)
