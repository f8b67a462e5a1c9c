"""A foreground whose shapes are learned from a training set (Tauscher et al. 2018, ApJ 853, 187)."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from g21dash import checks
from g21dash.checks import Array
from g21dash.parameters import Parameter, Range
from g21dash.physics.foregrounds import LinearForeground

LEARNED = "svd"
MAX_TERMS = 20
_KNOTS = 512


def _term(n: int) -> Parameter:
    words = f"Mode {n}", f"Coefficient of the training set's mode {n}, as a share of its typical spectrum."
    return Parameter(f"m{n}", f"<i>m</i><sub>{n}</sub>", "", *words, 0.0 if n else 1.0, (-10.0, 10.0), (-10.0, 10.0))


@dataclass(frozen=True)
class Learned(LinearForeground):
    """A sum of the leading singular vectors of a training set.

    Attributes
    ----------
    freq_mhz, typical_k : tuple, shape (F,)
        The training set's RMS spectrum, by which each channel was weighted.
    modes : tuple, shape (K, F)
        The singular vectors, as shares of that. Those past the last parameter are kept for `extended`.
    """

    freq_mhz: tuple[float, ...] = field(default=(), repr=False)
    typical_k: tuple[float, ...] = field(default=(), repr=False)
    modes: tuple[tuple[float, ...], ...] = field(default=(), repr=False)

    settings = ("freq_mhz", "typical_k", "modes")

    @classmethod
    def of(cls, freq_mhz: Any, spectra_k: Any, terms: int) -> "Learned":
        """Learn a foreground.

        Parameters
        ----------
        freq_mhz : array_like, shape (F,)
            Ascending.
        spectra_k : array_like, shape (N, F)
            Foregrounds in K as the instrument would see them, with no noise and no 21-cm signal.
        terms : int
            How many modes to use.
        """
        freq = checks.numbers("freq_mhz", freq_mhz, 0.1, 1e5, "MHz")
        spectra = checks.numbers("A training temperature", spectra_k, 1e-6, 1e12, "K")
        if freq.ndim != 1 or (np.diff(freq) <= 0).any() or spectra.ndim != 2 or spectra.shape[1] != freq.size:
            raise ValueError("The training set is not allowed: give rising frequencies, and a row for each spectrum")
        count = checks.whole("terms", terms, 1, min(MAX_TERMS, *spectra.shape))
        knots = np.unique(np.linspace(0, freq.size - 1, _KNOTS).round().astype(int))
        typical = np.sqrt(np.mean(spectra[:, knots] ** 2, axis=0))
        modes = np.linalg.svd(spectra[:, knots] / typical, full_matrices=False)[2][: count + 1] * np.sqrt(knots.size)
        return cls._with(count, freq[knots], typical, modes * np.sign(modes[:, :1]))

    @classmethod
    def _with(cls, count: int, freq: Any, typical: Any, modes: Any) -> "Learned":
        parameters = tuple(map(_term, range(count)))
        arrays = tuple(map(float, freq)), tuple(map(float, typical)), tuple(tuple(map(float, mode)) for mode in modes)
        return cls(LEARNED, f"Learned by SVD, {count}", parameters, tuple(p.name for p in parameters), *arrays)

    def restored(self, stored: Mapping[str, Any]) -> "Learned":
        whole = self._with(len(stored["parameters"]), *(stored[name] for name in self.settings))
        return replace(whole, parameters=LinearForeground.restored(whole, stored).parameters)

    @property
    def valid_mhz(self) -> Range:
        return self.freq_mhz[0], self.freq_mhz[-1]

    def basis(self, freq_mhz: Array) -> Array:
        from scipy.interpolate import make_interp_spline

        rows = np.array([np.log(self.typical_k), *self.modes[: len(self.linear)]])
        spline = make_interp_spline(np.log(self.freq_mhz), rows.T, k=min(5, len(self.freq_mhz) - 1))
        values = spline(np.log(freq_mhz))
        return np.exp(values[:, :1]) * values[:, 1:]

    def extended(self) -> "Learned | None":
        if len(self.linear) == len(self.modes):
            return None
        term = _term(len(self.linear))
        return replace(self, parameters=(*self.parameters, term), linear=(*self.linear, term.name))
