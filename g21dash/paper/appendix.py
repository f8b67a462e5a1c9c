"""The paper's Appendix A: classical fits without bounds or a good start, beside the network and a seeded fit."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
from scipy.optimize import leastsq

from g21dash import checks
from g21dash.analysis.recover import begin
from g21dash.analysis.result import LEAST_SQUARES, NETWORK, Recovery
from g21dash.checks import Array
from g21dash.networks.metrics import rms
from g21dash.networks.network import Network
from g21dash.paper import published
from g21dash.parameters import HOURS, Values, from_cube
from g21dash.physics.scene import Scene
from g21dash.records import spectrum_of

TABLES = {"1b": 10, "1d": 11}
AFTER_ALL, AFTER_FOREGROUND, AFTER_BOTH = (
    "After the simultaneous fit",
    "After the foreground alone",
    "After both in turn",
)


@dataclass(frozen=True)
class Attempt:
    """One method's values, the signal that they give, and its RMS distance from the true one.

    `residuals_k` are what a classical fit leaves of the data after each of its stages.
    """

    values: Values
    signal_k: Array
    error_mk: float
    seconds: float
    residuals_k: dict[str, Array] = field(default_factory=dict)


def _unconstrained(curve: Callable[[Values], Array], names: list[str], data: Array) -> dict[str, float]:
    """Unweighted Levenberg-Marquardt from all ones, with the parameters unscaled.

    The paper names only SciPy. These are the defaults of `least_squares(method="lm")` before SciPy 1.16, which changed
    its scaling, its differences and how it counts calls. `leastsq` calls the same MINPACK routine in every release.
    """

    def residual(point: Array) -> Array:
        return np.nan_to_num(curve(dict(zip(names, point, strict=True))) - data, nan=1e30, posinf=1e30, neginf=-1e30)

    count = len(names)
    best, *_ = leastsq(
        residual,
        np.ones(count),
        full_output=True,  # else running out of calls, which is expected here, is a warning
        ftol=1e-8,
        xtol=1e-8,
        gtol=1e-8,
        maxfev=100 * count * (count + 1),
        epsfcn=np.finfo(float).eps,
        factor=100,
        diag=np.ones(count),
    )
    return dict(zip(names, best.tolist(), strict=True))


@lru_cache(8)
def compare(case: str, seed: int = 0) -> tuple[Recovery, dict[str, Attempt]]:
    """Fit one noisy spectrum of case 1b (Table 10) or 1d (Table 11) in four ways."""
    network = Network.pretrained(checks.choice("case", case, TABLES))
    model = network.model
    names, signal_names = ([p.name for p in group] for group in (model.parameters, model.signal_parameters))
    truth = {name: published.APPENDIX_TRUTH.get(name, model.fiducial[name]) for name in names}
    scene = Scene(model, truth, HOURS.fiducial, seed)
    data, recovery = scene.observed, begin(spectrum_of(scene), network)

    def smooth(values: Values) -> Array:
        return model.evaluate(values, signal_k=np.zeros_like(data))

    def in_turn() -> dict[str, float]:
        first = _unconstrained(smooth, [name for name in names if name not in signal_names], data)
        left = data - smooth(first)
        return _unconstrained(lambda values: model.evaluate(values, signal_only=True), signal_names, left) | first

    def attempt(method: Callable[[], Values]) -> Attempt:
        started = time.thread_time()
        with np.errstate(all="ignore"):  # unbounded fits wander through values that overflow
            values = method()
            signal = np.nan_to_num(model.evaluate(values, signal_only=True))
        error = 1e3 * rms(signal - model.signal(**truth))
        return Attempt(values, signal, error, time.thread_time() - started)

    guessed = {name: estimate.value for name, estimate in recovery.answers[NETWORK].parameters.items()}
    together, turns = attempt(lambda: _unconstrained(model.evaluate, names, data)), attempt(in_turn)
    with np.errstate(all="ignore"):
        after_all, left = data - model.evaluate(together.values), data - smooth(turns.values)
    return recovery, {
        "Unconstrained, all at once": replace(together, residuals_k={AFTER_ALL: after_all}),
        "Foreground first, then signal": replace(
            turns, residuals_k={AFTER_FOREGROUND: left, AFTER_BOTH: left - turns.signal_k}
        ),
        NETWORK: replace(attempt(lambda: guessed), seconds=recovery.answers[NETWORK].seconds),
        "Bounded, from the network": replace(
            attempt(lambda: from_cube(model.parameters, recovery.best)), seconds=recovery.answers[LEAST_SQUARES].seconds
        ),
    }
