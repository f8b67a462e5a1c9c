"""What the paper leaves out, added to case 1d: what each effect costs its network, and what retraining wins back."""

from typing import Any

import numpy as np

from g21dash.networks import dataset, metrics
from g21dash.networks.config import TrainingConfig
from g21dash.networks.network import Network
from g21dash.networks.training import train
from g21dash.physics.cases import PRACTICAL_PRIORS
from g21dash.physics.forward import ForwardModel

CASE = "1d"
_TESTED = 2000
_NIGHTS = {name: PRACTICAL_PRIORS[name] for name in ("TEC", "T_e")}
_BEAM = {"height": (0.8, 0.9)}
# Each rung's title, and the arguments that it gives to `ForwardModel.case`.
RUNGS: dict[str, tuple[str, dict[str, Any]]] = {
    "paper": ("The paper's world", {}),
    "receiver": ("Receiver noise", {"instrument": ["receiver"]}),
    "cmb": ("The CMB", {"cmb": True}),
    "gain": ("Gain error", {"instrument": ["gain"]}),
    "practice": ("Priors as known in practice", {"priors": PRACTICAL_PRIORS}),
    "ripple": ("Cable ripple", {"instrument": ["ripple"]}),
    "beam": ("Galaxy through a beam", {"foreground": "galaxy", "priors": _BEAM}),
    "all": (
        "All together",
        {"foreground": "galaxy", "instrument": ["receiver", "ripple", "gain"], "cmb": True, "priors": _BEAM | _NIGHTS},
    ),
}
NETWORKS = {"pretrained": "Pretrained 1d network", "retrained": "Retrained, default run"}


def model_of(rung: str) -> ForwardModel:
    options: dict[str, Any] = {"cmb": False} | RUNGS[rung][1]
    return ForwardModel.case(CASE, **options)


def signal_r2(network: Network, model: ForwardModel, hours: float, seed: int) -> dict[str, float]:
    """A network's R² for each of the signal's parameters, on noisy spectra from the prior of another model."""
    rng, free = np.random.default_rng([seed, 1]), model.signal_parameters
    cube = dataset.draw(model, _TESTED, rng)
    inputs = network.estimator.inputs(dataset.simulate(model, cube, hours, rng))[0]
    found = network.estimator.point(np.nan_to_num(inputs))[:, network.model.columns(free)]
    return dict(zip((p.name for p in free), metrics.r2(cube[:, model.columns(free)], found).tolist(), strict=True))


def scores(rung: str, hours: float, seed: int = 0) -> dict[str, dict[str, float]]:
    """`signal_r2` of each of `NETWORKS` on the same spectra of one rung."""
    model = model_of(rung)
    networks = Network.pretrained(CASE), train(TrainingConfig(model, hours=hours, seed=seed))
    return {name: signal_r2(network, model, hours, seed) for name, network in zip(NETWORKS, networks, strict=True)}
