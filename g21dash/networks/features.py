"""From a spectrum to a few dozen numbers that a network can learn from.

The signal is 1e-5 of a spectrum, so the foreground and the ionosphere are fitted and taken out first. What is left is
projected on its principal components. All of it is float64, and is stored as plain arrays.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from g21dash.checks import Array
from g21dash.parameters import from_unit
from g21dash.physics import foreground
from g21dash.physics.forward import ForwardModel

COMPONENTS = 24
SIGNAL_COMPONENTS = 48  # with no foreground the noise is negligible, and more of them carry information
_SIGNAL_SCALE_K = 0.01
_WIDE_TECU = 0.5  # over a wider prior the ionosphere is no longer linear in TEC
_PASSES = 4
_BLOCK = 65_536


@dataclass(frozen=True)
class Features:
    """The transform for one model.

    Attributes
    ----------
    design : (F, C) columns fitted to log10 of the sky: the cubic, then derivatives by TEC.
    weight : (F,) inverse noise of log10 of the sky.
    centre : (6,) a0 to a3, TEC and T_e at the middle of the prior.
    passes : how often the fit is repeated at the TEC that the last one found.
    mean, axes : (F,) and (P, F), the principal components of what the fit leaves.
    limits : (2, C + P + 1) the range, with a margin, of each feature and of the misfit over the prior.
    """

    model: ForwardModel
    design: Array
    weight: Array
    centre: Array
    passes: Array
    mean: Array
    axes: Array
    limits: Array

    @classmethod
    def fit(cls, model: ForwardModel, clean: Array, noisy: Array) -> "Features":
        """Fit to spectra drawn from the whole prior, without and with their noise."""
        from sklearn.decomposition import PCA

        empty = np.zeros(0)
        features = cls(model, *_design(model), empty, empty, empty)
        count = min(COMPONENTS if model.has_foreground else SIGNAL_COMPONENTS, model.freq_mhz.size // 2)
        pca = PCA(count, svd_solver="randomized", random_state=0).fit(features._separate(clean)[1])
        features = replace(features, mean=pca.mean_, axes=pca.components_)
        seen = np.column_stack(features.transform(noisy))
        low, high = seen.min(axis=0), seen.max(axis=0)
        margin = 0.5 * (high - low)
        margin[: features.design.shape[1]] *= 0.1  # the coefficients have hard edges; the components have tails
        limits = np.array([low - margin, high + margin])
        limits[0, -1] = 0  # a spectrum may be quieter than expected
        return replace(features, limits=limits)

    @cached_property
    def _solve(self) -> Array:
        """(F, C), from log10 of the sky to the weighted fit's coefficients."""
        return np.linalg.pinv(self.design * self.weight[:, None]).T * self.weight[:, None]

    def _separate(self, spectra: Array) -> tuple[Array, Array, Array]:
        """The fit's coefficients, the residual on the scale of the signal, and that scale."""
        if not self.model.has_foreground:
            return spectra[:, :0], np.arcsinh(spectra / _SIGNAL_SCALE_K), np.ones(1)
        tec, t_e = self.centre[4:]
        for _ in range(int(self.passes)):
            _, transmission, absorbed = self.model.transfer(tec)
            sky = np.log10((spectra - absorbed * t_e) / transmission)
            coefficients = sky @ self._solve
            residual = sky - coefficients @ self.design.T
            if self.design.shape[1] > 4:
                coefficients[:, 4:5] += tec
                tec = np.clip(coefficients[:, 4:5], 0, 4 * self.centre[4])
        brightness = np.exp(np.log(10) * (coefficients[:, :4] - self.centre[:4]) @ self.design[:, :4].T)
        return coefficients, residual * self.weight * brightness, brightness

    def transform(self, spectra: Array) -> tuple[Array, Array]:
        """Features (N, C + P) of spectra (N, F), and the mean square (N,) of what they leave unexplained.

        A row that no sky could give, such as a negative one, has NaN for both.
        """
        features = np.empty((len(spectra), self.design.shape[1] + len(self.axes)))
        misfit = np.empty(len(spectra))
        rows = max(1, _BLOCK // spectra.shape[1])
        with np.errstate(all="ignore"):
            for start in range(0, len(spectra), rows):
                block = slice(start, start + rows)
                coefficients, residual, brightness = self._separate(spectra[block])
                residual -= self.mean
                scores = residual @ self.axes.T
                features[block] = np.hstack([coefficients, scores])
                misfit[block] = np.mean(((residual - scores @ self.axes) / brightness) ** 2, axis=1)
        return features, misfit

    def unfamiliar(self, features: Array, misfit: Array) -> np.ndarray:
        """Why each row is unlike the training set: an array of reasons, empty where it is not."""
        seen = np.column_stack([features, misfit])
        outside = ~((seen >= self.limits[0]) & (seen <= self.limits[1]))
        fitted = self.design.shape[1]
        reasons = {
            "its temperatures cannot come from this model": ~np.isfinite(seen).all(axis=1),
            "its foreground or ionosphere is outside the training range": outside[:, :fitted].any(axis=1),
            "it holds more noise or finer structure than any training spectrum": outside[:, -1],
            "its shape is unlike that of any training spectrum": outside.any(axis=1),
        }
        return np.select(list(reasons.values()), list(reasons), "")


def _design(model: ForwardModel) -> tuple[Array, Array, Array, np.ndarray]:
    freq = model.freq_mhz
    middle = {**model.fiducial, **from_unit(model.parameters, np.full(len(model.parameters), 0.5))}
    centre = np.array([middle.get(name, 0.0) for name in ("a0", "a1", "a2", "a3", "TEC", "T_e")])
    if not model.has_foreground:
        return np.zeros((freq.size, 0)), np.ones(freq.size), centre, np.array(0)
    parts = model.components(**middle)
    weight = (parts.antenna - parts.emission) / model.noise(parts.antenna)
    columns, passes = [foreground.basis(freq)], 1
    prior = next((p.prior for p in model.parameters if p.name == "TEC"), None)
    if prior and (model.has_absorption or not model.conserve_brightness):
        # How log10 of the recovered sky changes if the true TEC is not the one that was undone.
        step = 0.01 * centre[4]
        _, transmission, absorbed = model.transfer(centre[4] + step * np.array([[-1.0], [0.0], [1.0]]))
        seen = (parts.sky * transmission + (absorbed - absorbed[1]) * centre[5]) / (parts.sky * transmission[1])
        columns.append((seen[2] - seen[0]) / (2 * step * np.log(10)))
        if prior[1] - prior[0] > _WIDE_TECU:
            passes = _PASSES
        if any(p.name == "TEC_rms" for p in model.parameters):
            columns.append((seen[2] - 2 * seen[1] + seen[0]) / (2 * step**2 * np.log(10)))
    return np.column_stack(columns), weight / weight.mean(), centre, np.array(passes)
