"""Tests an estimator on unseen noisy spectra."""

from dataclasses import dataclass

import numpy as np

from g21dash.checks import Array
from g21dash.networks import dataset, metrics
from g21dash.networks.estimator import Estimator
from g21dash.networks.stand_in import StandIn
from g21dash.parameters import from_cube
from g21dash.physics.forward import ForwardModel

EXAMPLES = 400
_SIGNAL_DRAWS, _SIGNAL_CHANNELS = 32, 128


@dataclass(frozen=True)
class Evaluation:
    """Scores, and for the first few test spectra the (4, N, names) truth, estimate and ends of the 68% interval."""

    scores: metrics.Scores
    examples: Array


def _factors(model: ForwardModel) -> dict[str, list[int]]:
    """The columns of the two factors of each product that is all a spectrum can fix."""
    factor = next((p for p in model.parameters if p.name == model.parts.signal.common_factor), None)
    if not factor:
        return {}
    multiplied = [p for p in model.signal_parameters if p.name in model.parts.signal.scored_products]
    return {f"{factor.name}*{p.name}": model.columns([factor, p]) for p in multiplied}


def scored_names(model: ForwardModel) -> list[str]:
    """The parameters, then the products."""
    return [p.name for p in model.parameters] + list(_factors(model))


def _log_products(model: ForwardModel, cube: Array) -> Array:
    """log10 of each product. A point estimate can fall below zero, so it is first moved into the prior."""
    factors = _factors(model)
    logs = np.zeros((*cube.shape[:-1], len(factors)))
    for i, columns in enumerate(factors.values()):
        for c in columns:
            logs[..., i] += np.log10(np.maximum(model.parameters[c].from_cube(np.clip(cube[..., c], 0, 1)), 1e-30))
    return logs


def _on_scale(model: ForwardModel, cube: Array, products: Array | None = None) -> Array:
    low, high = np.array([p.to_scale(p.prior) for p in model.parameters]).T
    return np.concatenate([low + (high - low) * cube, _log_products(model, cube) if products is None else products], -1)


def _inputs(estimator: Estimator, source: ForwardModel | StandIn, cube: Array, rng: np.random.Generator) -> Array:
    return estimator.completed(dataset.simulate(source, cube, estimator.config.hours, rng), source)


def _signal_error_mk(estimator: Estimator, inputs: Array, cube: Array, draws: Array) -> float:
    """Median RMS distance of the true signal from the rebuilder's, or from the mean one at `draws` (N, count, D)."""
    model = estimator.config.model.thinned(_SIGNAL_CHANNELS)

    def signals(points: Array) -> Array:
        return model.evaluate(from_cube(model.parameters, np.clip(points, 0, 1)), signal_only=True)

    rebuilt = estimator.rebuilt(inputs, model.freq_mhz)
    found = rebuilt[0][:, 2] if rebuilt else np.array([signals(drawn).mean(axis=0) for drawn in draws])
    return float(1e3 * np.median([metrics.rms(error) for error in found - signals(cube)]))


def evaluate(estimator: Estimator, source: ForwardModel | StandIn, cube: Array, rng: np.random.Generator) -> Evaluation:
    """Score an estimator on noisy spectra from `source`, at the points `cube` of the prior's cube."""
    config, model = estimator.config, estimator.config.model
    names, inputs, truth = scored_names(model), _inputs(estimator, source, cube, rng), _on_scale(model, cube)
    shown, coverage = max(EXAMPLES, len(cube) // 10), {}
    if config.is_tuned:
        posterior = estimator.posterior(inputs)
        products = sum(np.sum(w * _log_products(model, points), axis=1) for w, points in posterior.quadrature())
        predicted = _on_scale(model, posterior.mean(), np.asarray(products))
        coverage = dict(zip(names, metrics.coverage(posterior.rank(cube)).tolist(), strict=False))
        draws = estimator.posterior(inputs[:shown]).sample(400, rng)
    else:
        draws = estimator.point(inputs)[:, None]
        predicted, draws = _on_scale(model, draws[:, 0]), draws[:shown]
    ends = np.quantile(_on_scale(model, draws[:EXAMPLES]), [0.16, 0.84], axis=1)

    independent = {}
    if config.is_covarying:
        fresh = dataset.draw(model, len(cube), rng)
        guessed = _on_scale(model, estimator.point(_inputs(estimator, source, fresh, rng)))
        independent = metrics.errors(names, _on_scale(model, fresh), guessed)["r2"]
    scores = metrics.Scores(
        count=len(cube),
        coverage=coverage,
        signal_error_mk=_signal_error_mk(estimator, inputs[:shown], cube[:shown], draws[:, :_SIGNAL_DRAWS]),
        independent_r2=independent,
        **metrics.errors(names, truth, predicted),
    )
    return Evaluation(scores, np.stack([truth[:EXAMPLES], predicted[:EXAMPLES], *ends]))
