"""Seeded draws from the prior, and the spectra that they give."""

from collections.abc import Callable, Iterator

import numpy as np
from joblib import delayed

from g21dash.checks import Array
from g21dash.networks.features import Features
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


def _chunk(
    model: ForwardModel, cube: Array, hours: float | None, rng: np.random.Generator, features: Features | None
) -> Array:
    spectra = model.evaluate(from_cube(model.parameters, cube))
    if hours is not None:
        spectra = model.add_noise(spectra, hours, rng)
    return spectra if features is None else features.transform(spectra)[0]


def chunks(
    model: ForwardModel, cube: Array, hours: float | None, rng: np.random.Generator, features: Features | None = None
) -> Iterator[Array]:
    """Spectra at the points `cube`, or only their features, a chunk at a time. `hours=None` adds no noise.

    The chunks run under the current `joblib.parallel_config`. Each has its own random stream, so the result does not
    depend on the number of workers.
    """
    rows = max(1, _CHUNK // model.freq_mhz.size)
    starts = range(0, len(cube), rows)
    calls = [
        delayed(_chunk)(model, cube[start : start + rows], hours, stream, features)
        for start, stream in zip(starts, rng.spawn(len(starts)), strict=True)
    ]
    yield from in_rounds(calls, per_worker=4)


def simulate(
    model: ForwardModel,
    cube: Array,
    hours: float | None,
    rng: np.random.Generator,
    features: Features | None = None,
    progress: Callable[[int], None] = lambda done: None,
) -> Array:
    """`chunks`, joined. `progress` is called with how many spectra are done."""
    result, done = np.zeros((0, 0)), 0
    for chunk in chunks(model, cube, hours, rng, features):
        if not done:
            result = np.empty((len(cube), chunk.shape[1]))
        result[done : done + len(chunk)] = chunk
        done += len(chunk)
        progress(done)
    return result


def fit_features(model: ForwardModel, hours: float, rng: np.random.Generator) -> Features:
    """Fit the feature transform to a sample of the whole prior."""
    count = int(np.clip(4_000_000 // model.freq_mhz.size, 500, 4000))
    clean = simulate(model, draw(model, count, rng), None, rng)
    return Features.fit(model, clean, model.add_noise(clean, hours, rng))
