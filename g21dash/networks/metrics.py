"""Scores of predictions against the truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from g21dash.checks import Array

LEVELS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.68, 0.8, 0.9, 0.95, 0.99)


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))


def r2(truth: Array, predicted: Array) -> Array:
    """1 - SS_res / SS_tot for each column."""
    return 1 - np.mean((predicted - truth) ** 2, axis=0) / np.var(truth, axis=0)


def coverage(rank: Array) -> Array:
    """How often the central intervals of `LEVELS` hold the truth, shape (D, levels), from its posterior ranks."""
    return np.mean(np.abs(2 * rank - 1)[..., None] < LEVELS, axis=0)


@dataclass(frozen=True)
class Scores:
    """A network's scores on unseen noisy spectra, by name, on the scale that each quantity is drawn on.

    Attributes
    ----------
    rmse_scaled : RMS error over the range of the true values, the size of the paper's Tables 5 and 7.
    rmse_relative : RMS of error over truth, the paper's Eq. 15.
    mape : mean absolute percentage error.
    coverage : for each of `LEVELS`, how often that interval holds the truth. Empty for point estimates.
    signal_error_mk : median over spectra of the RMS error of the rebuilt 21-cm signal.
    independent_r2 : R² on independent draws, for a network that was trained and tested on co-varying ones.
    """

    count: int
    r2: dict[str, float]
    rmse_scaled: dict[str, float]
    rmse_relative: dict[str, float]
    mape: dict[str, float]
    coverage: dict[str, list[float]]
    signal_error_mk: float
    independent_r2: dict[str, float]

    @property
    def overconfident(self) -> bool:
        """Whether some parameter's 68% or 95% interval holds the truth far less often than it claims."""
        held = [(shares[LEVELS.index(0.68)], shares[LEVELS.index(0.95)]) for shares in self.coverage.values()]
        return any(narrow < 0.58 or wide < 0.88 for narrow, wide in held)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Scores":
        """Scores from a file, with every value forced to be a number."""
        tables = ("r2", "rmse_scaled", "rmse_relative", "mape", "independent_r2")
        return cls(
            count=int(stored["count"]),
            coverage={
                name: [float(share) for share, _ in zip(shares, LEVELS, strict=True)]
                for name, shares in stored["coverage"].items()
            },
            signal_error_mk=float(stored["signal_error_mk"]),
            **{table: {name: float(value) for name, value in stored[table].items()} for table in tables},
        )


def errors(names: Sequence[str], truth: Array, predicted: Array) -> dict[str, Any]:
    """The four tables of `Scores` that compare `predicted` with `truth`, both (N, names)."""
    error = predicted - truth
    tables = {
        "r2": r2(truth, predicted),
        "rmse_scaled": np.sqrt(np.mean(error**2, axis=0)) / np.ptp(truth, axis=0),
        "rmse_relative": np.sqrt(np.mean((error / truth) ** 2, axis=0)),
        "mape": 100 * np.mean(np.abs(error / truth), axis=0),
    }
    return {table: dict(zip(names, values.tolist(), strict=True)) for table, values in tables.items()}
