"""An ionosphere that changes during the observation."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from g21dash import checks, paths
from g21dash.checks import Array
from g21dash.physics.forward import ForwardModel

STEP_HOURS, STEPS = 0.25, 4000
_NODES = chebyshev.chebpts1(32)


@dataclass(frozen=True, eq=False)
class Weather:
    """TEC in TECU and T_e in K, every 15 minutes. Equal settings give one shared series."""

    tec: Array
    t_e: Array

    @classmethod
    @lru_cache(32)
    def uniform(cls, tec: float, t_e: float, percent: float, seed: int = 0) -> "Weather":
        """1000 hours of independent, uniform draws within ±`percent` of the given values."""
        share = checks.number("fluctuation", percent, 0, 100, "%") / 100
        offsets = np.random.default_rng(checks.seed(seed)).uniform(-share, share, (2, STEPS))
        return cls(tec * (1 + offsets[0]), t_e * (1 + offsets[1]))

    @classmethod
    @lru_cache(8)
    def measured(cls, t_e: float) -> "Weather":
        """Two days of TEC above LOFAR, from the UQRG maps of UPC-IonSAT and the IGS. T_e is held constant."""
        tec = np.loadtxt(paths.ASSETS / "tec_lofar_2019-04-25_15min.csv", delimiter=",", skiprows=1, usecols=1)
        return cls(tec, np.full_like(tec, t_e))

    @property
    def hours(self) -> Array:
        return STEP_HOURS * np.arange(len(self.tec), dtype=float)

    @property
    def means(self) -> dict[str, float]:
        return {"TEC": float(self.tec.mean()), "T_e": float(self.t_e.mean())}

    @cached_property
    def _quadrature(self) -> tuple[Array, Array, Array]:
        """Nodes in TEC, and the weights that average a smooth function of TEC: alone, and multiplied by T_e."""
        middle, half = (self.tec.max() + self.tec.min()) / 2, max(np.ptp(self.tec) / 2, 1e-9)
        basis = chebyshev.chebvander((self.tec - middle) / half, len(_NODES) - 1)
        averages = np.array([basis.mean(axis=0), self.t_e @ basis / len(basis)])
        plain, heated = averages @ np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1))
        return middle + half * _NODES, plain, heated

    def average_spectrum(self, model: ForwardModel, **values: Any) -> Array:
        """The mean of the spectra of every step, which is not the spectrum of the mean ionosphere.

        The transfer is smooth in TEC, so it is computed at 32 Chebyshev nodes and interpolated to each step. That
        equals the step-by-step mean to rounding error.
        """
        if not model.has_absorption:
            raise ValueError(f"The model {model.name} is not allowed: a varying ionosphere needs the full one")
        model.check({"TEC": self.tec, "T_e": self.t_e})
        nodes, plain, heated = self._quadrature
        gain, (cold, warm) = model.transfer(values | {"TEC": nodes, "T_e": np.array([[0.0], [1.0]])})
        return model.components(**values).sky * (plain @ gain) + plain @ cold + heated @ (warm - cold)
