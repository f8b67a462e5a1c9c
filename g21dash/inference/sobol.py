"""Which parameter matters most over the whole prior, at each frequency."""

import numpy as np
from scipy import stats

from g21dash import checks
from g21dash.checks import Array
from g21dash.parameters import from_cube
from g21dash.physics.forward import ForwardModel

QUANTITIES = {"signal": "21-cm signal", "excess": "Ionospheric excess"}


def total_indices(model: ForwardModel, quantity: str = "signal", draws: int = 1024) -> dict[str, Array]:
    """{name: (F,) total Sobol index}: the share of the variance that each parameter has a part in."""
    checks.choice("quantity", quantity, QUANTITIES)

    def outputs(cube: Array) -> Array:
        return getattr(model.components(**from_cube(model.parameters, cube.T)), quantity).T

    priors = [stats.uniform()] * len(model.parameters)
    result = stats.sobol_indices(func=outputs, n=draws, dists=priors, rng=np.random.default_rng(0))
    indices = np.reshape(result.total_order, (model.freq_mhz.size, -1))
    return {p.name: column for p, column in zip(model.parameters, indices.T, strict=True)}
