"""Features of noisy spectra from a few dozen channels, so that a training set costs the same for any number of them.

Every feature is a weighted sum over the channels of something smooth, which Gaussian quadrature gives from its nodes.
The noise of a node is that of all the channels that it stands for.
"""

from dataclasses import dataclass, replace

import numpy as np

from g21dash.checks import Array
from g21dash.inference.compression import quadratures
from g21dash.networks.features import Features, precision
from g21dash.parameters import from_cube

_CHECKED = 64
_TOLERANCE = 0.15  # RMS error of the worst feature, over its noise. If no rule meets it, twice that will do.


@dataclass(frozen=True)
class StandIn:
    """Features on some channels, and the factor on each one's noise that gives them their true scatter."""

    features: Features
    noise_factor: Array | float = 1.0

    def observe(self, cube: Array, hours: float | None, rng: np.random.Generator) -> Array:
        """The features (N, C + P) of spectra at points of the unit cube. `hours=None` adds no noise."""
        model = self.features.model
        spectra = model.evaluate(from_cube(model.parameters, cube))
        if hours is not None:
            spectra += self.noise_factor * model.noise(spectra, hours) * rng.standard_normal(spectra.shape)
        return self.features.transform(spectra)[0]


def _on_nodes(features: Features, nodes: Array, projection: Array) -> StandIn:
    whole, weight = features.model, features.weight @ projection
    model = whole.on(nodes, None if whole.sigma_k is None else np.ones_like(nodes))
    design = projection.T @ (features.weight[:, None] * features.design) / weight[:, None]
    arrays = {
        "design": design,
        "weight": weight,
        "mean": features.mean @ projection,
        "axes": features.axes @ projection,
    }
    factor = precision(model, features.values) / (precision(whole, features.values) @ projection)
    return StandIn(replace(features, model=model, **arrays), factor)


def coarsest(features: Features, hours: float, rng: np.random.Generator) -> StandIn:
    """The fewest nodes that give every feature to a small share of its noise, or else all the channels."""
    whole, model = StandIn(features), features.model
    if not model.has_foreground:  # and so next to no noise
        return whole
    cube = rng.random((_CHECKED, len(model.parameters)))
    exact = whole.observe(cube, None, rng)
    noise = np.std(whole.observe(cube, hours, rng) - exact, axis=0)
    chosen = whole
    for rule in quadratures(model.freq_mhz, features.weight):
        stand_in = _on_nodes(features, *rule)
        error = np.sqrt(np.mean((stand_in.observe(cube, None, rng) - exact) ** 2, axis=0))
        noise_kept = np.linalg.norm(stand_in.features.axes, axis=1)
        if np.all(error < 2 * _TOLERANCE * noise) and noise_kept.min() > 0.99:
            chosen = stand_in
            if np.all(error < _TOLERANCE * noise):
                break
    return chosen
