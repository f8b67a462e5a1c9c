"""Seeded draws from the prior, and the spectra that they give."""

from collections.abc import Callable
from functools import partial

import numpy as np
from joblib import delayed

from g21dash.checks import Array
from g21dash.networks.features import Features
from g21dash.networks.stand_in import StandIn
from g21dash.parallel import in_rounds
from g21dash.parameters import from_cube
from g21dash.physics.forward import ForwardModel

DRAWS = ("independent", "covarying")
_CHUNK = 1_000_000  # values simulated by one task


def draw(model: ForwardModel, count: int, rng: np.random.Generator, draws: str = "independent") -> Array:
    """Points of the prior's unit cube, shape (count, D).

    Co-varying draws sort each parameter before pairing them, so every histogram is uniform but all rise together.
    """
    cube = rng.random((count, len(model.parameters)))
    return cube if draws == "independent" else rng.permutation(np.sort(cube, axis=0))


def spectra(model: ForwardModel, cube: Array, hours: float | None, rng: np.random.Generator) -> Array:
    """Spectra (N, F) at points of the unit cube. `hours=None` adds no noise."""
    clean = model.evaluate(from_cube(model.parameters, cube))
    return clean if hours is None else model.add_noise(clean, hours, rng)


def simulate(
    source: ForwardModel | StandIn,
    cube: Array,
    hours: float | None,
    rng: np.random.Generator,
    progress: Callable[[int], None] = lambda done: None,
) -> Array:
    """A model's spectra at the points `cube`, or a stand-in's features. `progress` is told how many are done.

    Chunks run under the current `joblib.parallel_config`. Each has its own random stream, so the result does not
    depend on the number of workers.
    """
    model, make = (
        (source, partial(spectra, source))
        if isinstance(source, ForwardModel)
        else (source.features.model, source.observe)
    )
    rows = max(1, _CHUNK // model.freq_mhz.size)
    starts = range(0, len(cube), rows)
    streams = zip(starts, rng.spawn(len(starts)), strict=True)
    result, done = np.zeros((0, 0)), 0
    for chunk in in_rounds([delayed(make)(cube[i : i + rows], hours, stream) for i, stream in streams], per_worker=4):
        if not done:
            result = np.empty((len(cube), chunk.shape[1]))
        result[done : done + len(chunk)] = chunk
        done += len(chunk)
        progress(done)
    return result


def fit_features(model: ForwardModel, hours: float, rng: np.random.Generator) -> Features:
    """Fit the feature transform to a sample of the whole prior."""
    count = int(np.clip(2_000_000 // model.freq_mhz.size, 400, 2000))
    clean = simulate(model, draw(model, count, rng), None, rng)
    return Features.fit(model, clean, model.add_noise(clean, hours, rng))
