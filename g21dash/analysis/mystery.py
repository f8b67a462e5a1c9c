"""A hidden signal for students to match."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from g21dash.checks import Array
from g21dash.networks.network import Network
from g21dash.parameters import Values, from_unit


@dataclass(frozen=True, eq=False)
class Mystery:
    """A noisy spectrum with a seeded signal.

    Students get `signal_k`, from which the known foreground and ionosphere are already removed, with its noise
    `sigma_k`. The network gets the raw spectrum and is told neither.
    """

    network: Network
    truth: dict[str, float]
    signal_k: Array
    sigma_k: Array
    network_answer: dict[str, float]

    def residual(self, values: Values) -> Array:
        """What a guess leaves, in units of the noise."""
        model = self.network.model
        guess = model.evaluate({p.name: values[p.name] for p in model.inputs if p.name in values}, signal_only=True)
        return (self.signal_k - guess) / self.sigma_k

    def chi2_per_channel(self, values: Values) -> float:
        return float(np.mean(self.residual(values) ** 2))


@lru_cache(32)
def mystery(case: str, seed: int) -> Mystery:
    """The mystery for a seed, in the signal family of `case`. It is the same for every visitor."""
    network = Network.pretrained(f"{case[0]}d")
    model, rng = network.model, np.random.default_rng(seed)
    truth = from_unit(model.signal_parameters, rng.uniform(0.1, 0.9, len(model.signal_parameters)))
    clean, transmission = model.spectrum(**truth), model.transfer(model.fiducial["TEC"])[1]
    observed = model.add_noise(clean, network.config.hours, rng)
    signal = model.signal(**truth) + (observed - clean) / transmission
    answer = network.predict(observed)
    sigma = model.noise(clean, network.config.hours) / transmission
    return Mystery(network, truth, signal, sigma, {name: answer[name] for name in truth})
