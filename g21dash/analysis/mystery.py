"""A hidden signal for students to match."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from g21dash.checks import Array
from g21dash.networks.network import Network
from g21dash.parameters import Parameter, Values, from_cube
from g21dash.physics import cases
from g21dash.physics.component import Signal

EASY = {"tanh": ("J_z0", "T_z0", "X_z0")}  # each moves its own stretch of the curve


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
        guess = model.evaluate(model.own(values), signal_only=True)
        return (self.signal_k - guess) / self.sigma_k

    def chi2_per_channel(self, values: Values) -> float:
        return float(np.mean(self.residual(values) ** 2))


def hidden_parameters(signal: Signal, easy: bool = False) -> list[Parameter]:
    """What students must find. At the easy level the signal's other parameters keep their fiducial values."""
    few = EASY.get(signal.name) if easy else None
    return [p for p in signal.parameters if not few or p.name in few]


@lru_cache(32)
def mystery(signal: str, seed: int, easy: bool = False) -> Mystery:
    """The mystery for a seed, with the tanh or the physical signal. It is the same for every visitor."""
    network = Network.pretrained(cases.fullest(signal))
    model, rng = network.model, np.random.default_rng(seed)
    truth = from_cube(model.signal_parameters, rng.uniform(0.1, 0.9, len(model.signal_parameters)))
    truth = {p.name: truth[p.name] for p in hidden_parameters(model.parts.signal, easy) if p.name in truth}
    clean, transmission = model.spectrum(**truth), model.transfer(truth)[0]
    observed = model.add_noise(clean, network.config.hours, rng)
    seen = model.signal(**truth) + (observed - clean) / transmission
    answer = network.predict(observed)
    sigma = model.noise(clean, network.config.hours) / transmission
    return Mystery(network, truth, seen, sigma, {p.name: answer[p.name] for p in model.signal_parameters})
