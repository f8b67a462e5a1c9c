"""Seconds of work as JSON types: a recovery's checks, one fit of a comparison or of a season, or a joint fit."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from g21dash.analysis import agreement, rivals
from g21dash.analysis.agreement import Agreement, Groups, Part
from g21dash.analysis.compare import Comparison, Fitted, Trial
from g21dash.analysis.joint import recover_jointly
from g21dash.analysis.result import Recovery
from g21dash.analysis.season import Season
from g21dash.inference import sampler
from g21dash.inference.estimate import Estimate
from g21dash.inference.likelihood import Likelihood
from g21dash.inference.posterior import Posterior
from g21dash.physics.forward import ForwardModel
from g21dash.spectrum import Spectrum

Task = dict[str, Any]
Result = dict[str, Any]
RIVALS, POSTERIOR, FIT, JOINT = "rivals", "posterior", "fit", "joint"
PART, COMMON = "part", "common"


def _packed(spectrum: Spectrum) -> dict[str, Any]:
    arrays = [a.tolist() for a in (spectrum.freq_mhz, spectrum.temperature_k, spectrum.sigma_k) if a is not None]
    return {"arrays": arrays, "settings": spectrum.settings}


def _unpacked(packed: dict[str, Any]) -> Spectrum:
    freq, kelvin, *sigma = packed["arrays"]
    return Spectrum(freq, kelvin, sigma[0] if sigma else None, packed["settings"])


def of_recovery(recovery: Recovery) -> list[Task]:
    """The tasks that a verdict is known to wait for. Their results may call for another."""
    needed = {RIVALS: recovery.rivals is None, POSTERIOR: recovery.needs_chain}
    if not any(needed.values()):
        return []
    likelihood = recovery.likelihood
    problem = {
        "model": likelihood.model.to_dict(),
        "arrays": [array.tolist() for array in (likelihood.data_k, likelihood.sigma_k, recovery.best)],
        "noise": {name: getattr(likelihood, name) for name in ("known_noise", "correlation", "rest")},
    }
    return [{"kind": kind, **problem} for kind, is_needed in needed.items() if is_needed]


def checked(recovery: Recovery, results: Sequence[Result]) -> Recovery:
    """A recovery with the results of its tasks."""
    for result in results:
        if RIVALS in result:
            recovery = replace(recovery, rivals=[rivals.Rival(**rival) for rival in result[RIVALS]])
        else:
            chain = result[POSTERIOR]
            draws = {name: np.array(column) for name, column in chain["draws"].items()}
            arrays = {"draws": draws, "log_likelihood": np.array(chain["log_likelihood"])}
            recovery = recovery.with_chain(Posterior(**chain | arrays))
    return recovery


def of_trials(spectrum: Spectrum, trials: Sequence[Trial]) -> list[Task]:
    """One task for each fit of a comparison."""
    packed = _packed(replace(spectrum, settings={}))
    models = {model: model.to_dict() for model in {trial.model for trial in trials}}
    return [{"kind": FIT, **packed, **vars(trial), "model": models[trial.model]} for trial in trials]


def compared(planned: Comparison, results: Sequence[Result]) -> Comparison:
    """A planned comparison with the results of its tasks."""

    def fitted(fit: dict[str, Any]) -> Fitted:
        depth = fit["depth_k"] and Estimate(*fit["depth_k"])
        return replace(Fitted(**fit), depth_k=depth, signal_k=np.array(fit["signal_k"]), notes=tuple(fit["notes"]))

    return replace(planned, fits=[fitted(result[FIT]) for result in results])


def of_parts(season: Season, groups: Groups, signal: str, options: dict[str, Any]) -> list[Task]:
    """One task for the signal in a season's average, then one for each part. `options` are those of `fit`."""
    how = {"foreground": season.foreground, "signal": signal, "options": options}
    each = [{"kind": PART, **_packed(season.part(rows).mean), **how} for rows in groups.values()]
    return [{"kind": COMMON, **_packed(season.mean), **how}, *each]


def agreed(season: Season, groups: Groups, results: Sequence[Result]) -> Agreement:
    """The agreement of a season's parts, from the results of their tasks."""
    parts = []
    for (label, rows), result in zip(groups.items(), results[1:], strict=True):
        found = {name: Estimate(*estimate) for name, estimate in result[PART]["parameters"].items()}
        parts.append(replace(Part(**result[PART]), label=label, spectra=len(rows), parameters=found))
    return agreement.judged(season, groups, parts, np.array(results[0][COMMON]))


def _of_season(task: Task) -> Any:
    spectrum, how = _unpacked(task), (task["foreground"], task["signal"], task["options"])
    if task["kind"] == COMMON:
        return agreement.common_signal(spectrum, *how).tolist()
    return vars(agreement.fit_part("", [spectrum], *how))


def of_joint(spectra: Sequence[Spectrum], models: Sequence[ForwardModel]) -> Task:
    """The task of `recover_jointly`, for spectra that have errors or record their hours."""
    each = [{"model": model.to_dict(), **_packed(spectrum)} for spectrum, model in zip(spectra, models, strict=True)]
    return {"kind": JOINT, "each": each}


def _joint(each: Sequence[dict[str, Any]]) -> Result:
    """The verdict, the shared draws, and what each spectrum's own best fit leaves, in units of its noise."""
    found = recover_jointly([*map(_unpacked, each)], [ForwardModel.from_dict(one["model"]) for one in each])
    return {
        "verdict": found.to_dict(),
        "draws": {name: column.tolist() for name, column in found.posterior.draws.items()},
        "pulls": [one.likelihood.residual(one.best).tolist() for one in found.each],
    }


def perform(task: Task) -> Result:
    """Do a task in this process."""
    if task["kind"] == JOINT:
        return {JOINT: _joint(task["each"])}
    if task["kind"] in (PART, COMMON):
        return {task["kind"]: _of_season(task)}
    model = ForwardModel.from_dict(task["model"])
    if task["kind"] == FIT:
        fit = Trial(task["foreground"], model, task["noise"], task["seed"]).fit(_unpacked(task))
        return {FIT: vars(fit) | {"signal_k": fit.signal_k.tolist()}}
    data, sigma, best = (np.array(values, float) for values in task["arrays"])
    likelihood = Likelihood(model, data, sigma, **task["noise"])
    if task["kind"] == RIVALS:
        return {RIVALS: [asdict(rival) for rival in rivals.contest(likelihood, best)]}
    chain = sampler.sample(likelihood, best)
    draws = {name: column.tolist() for name, column in chain.draws.items()}
    return {POSTERIOR: vars(chain) | {"draws": draws, "log_likelihood": chain.log_likelihood.tolist()}}
