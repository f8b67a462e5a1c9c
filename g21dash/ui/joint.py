"""One signal fitted to the sliders' sky at several sidereal times."""

import json
from collections.abc import Sequence
from functools import partial

import numpy as np

from g21dash.analysis.result import BAND_LEVELS
from g21dash.inference.estimate import Estimate
from g21dash.jobs import tasks
from g21dash.physics.forward import ForwardModel
from g21dash.physics.scene import Scene
from g21dash.plots import recover as plots
from g21dash.records import spectrum_of
from g21dash.ui import assumed, findings, markup
from g21dash.ui.answers import Shown
from g21dash.ui.state import State

_DRAWS = 1000


def planned(state: State, like: ForwardModel | None) -> tuple[Shown, list[str]]:
    """The answer that waits for the joint fit, and sentences on what it assumes. `like` is as for `model_to_fit`."""
    count, scenes, models = state.times, [], []
    for i in range(count):
        values = state.values_with(lst=round((state.lst + 24 * i / count) % 24, 6))
        scenes.append(Scene(state.model, values, state.hours / count, (state.seed + i) % 2**32))
    spectra = [spectrum_of(scene) for scene in scenes]
    for scene, spectrum in zip(scenes, spectra, strict=True):
        model, words = assumed.model(state, spectrum, like, scene.values)
        known = {p.name: scene.values.get(p.name) for p in model.searched if p not in model.signal_parameters}
        models.append(model.with_priors(known))
    listed = ", ".join(f"{scene.values['lst']:.1f}" for scene in scenes)
    words.insert(0, f"The sidereal times are {listed} h, each observed for {state.hours / count:,.4g} h.")
    words.insert(1, "They share one signal, and each has a sky of its own.")
    if known:
        words.append(f"A joint fit searches only for the signal, so it takes {', '.join(known)} as known.")
    waiting = markup.message("plain", "Pending.", f"Fitting {count} times together takes a few seconds for each.")
    answer = partial(_answer, scenes, models[0])
    return Shown(
        markup.join(waiting, markup.progress(0, 1)), tasks=[tasks.of_joint(spectra, models)], then=answer
    ), words


def _answer(scenes: Sequence[Scene], model: ForwardModel, results: Sequence[tasks.Result]) -> Shown:
    (found,) = (result[tasks.JOINT] for result in results)
    verdict, true_k = found["verdict"], scenes[0].parts.signal
    tone, heading = ("good", "Trusted.") if verdict["trusted"] else ("bad", "Not trusted.")
    files = {"result.json": lambda: json.dumps(verdict, indent=1).encode()}
    times = [f"{scene.values['lst']:.1f} h" for scene in scenes]
    shown = [plots.joint_residuals(model.freq_mhz, dict(zip(times, map(np.array, found["pulls"]), strict=True)))]
    if not verdict["parameters"]:
        return Shown(markup.message(tone, heading, verdict["reason"]), shown, files=files)

    coarse = model.on(model.freq_mhz[:: -(-model.freq_mhz.size // 256)])
    signals = coarse.evaluate({name: np.array(d[:_DRAWS]) for name, d in found["draws"].items()}, signal_only=True)
    depth = Estimate(*np.quantile(np.maximum(-signals.min(axis=1), 0), [0.5, 0.16, 0.84]).tolist())
    true_k = np.interp(coarse.freq_mhz, model.freq_mhz, true_k)
    bands, true_depth = np.quantile(signals, BAND_LEVELS, axis=0), max(-float(true_k.min()), 0)
    shown.insert(0, plots.joint_signal(coarse.freq_mhz, bands, true_k, verdict["trusted"]))
    finding = f"{len(scenes)} times together find a depth of {findings.measured(depth, 'mK', 1e3)}."
    rows = []
    for p in model.signal_parameters:
        estimate, true = Estimate(**verdict["parameters"][p.name]), scenes[0].values.get(p.name)
        rows.append([p.label, "–" if true is None else estimate.rounded(true), str(estimate)])
    each = [
        [time, f"{chi2:,.0f}", f"{model.freq_mhz.size:,}"] for time, chi2 in zip(times, verdict["chi2"], strict=True)
    ]
    table = markup.join(
        markup.tag("h3", "Parameters" if verdict["trusted"] else "Parameters, which are not a measurement"),
        markup.table(["", "Truth", "All times (68% interval)"], rows, "" if verdict["trusted"] else "doubted"),
        markup.table(["Sidereal time", "χ² at the shared signal", "Channels"], each),
    )
    headline = markup.message(tone, heading, f"{finding} {verdict['reason']}")
    return Shown(markup.join(headline, findings.bias_words(depth, true_depth)), shown, table, files=files)
