"""From a spectrum to a few dozen numbers that a network can learn from.

The signal is 1e-5 of a spectrum, so the foreground and the ionosphere are fitted and taken out first. What is left is
projected on its principal components. All of it is float64, and is stored as plain arrays.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from g21dash.checks import Array
from g21dash.parameters import Values, from_cube
from g21dash.physics.forward import CMB_K, ForwardModel

_COMPONENTS = 4, 48  # the fewest and the most
_FAINT = 0.15  # a component that varies by less than this share of its noise is left out
_SIGNAL_SCALE_K = 0.01
_WIDE = 0.05  # over a prior wider than this share of its middle, a tracked effect is no longer linear
_FAINTEST = 0.01  # of the spectrum
_PASSES = 4
_BLOCK = 65_536


@dataclass(frozen=True)
class Features:
    """The transform for one model.

    Attributes
    ----------
    design : (F, C) columns fitted to the straightened sky: the foreground's, then derivatives by the tracked parameter.
    weight : (F,) inverse noise of the straightened sky.
    centre : the values of the model's inputs at which its effects are undone.
    tracked : the index among those of the effect's parameter that is fitted with the foreground, or -1.
    passes : how often the fit is repeated at the value of it that the last one found.
    mean, axes : (F,) and (P, F), the principal components of what the fit leaves.
    limits : (2, C + P + 1) the range, with a margin, of each feature and of the misfit over the prior.
    """

    model: ForwardModel
    design: Array
    weight: Array
    centre: Array
    tracked: Array
    passes: Array
    mean: Array
    axes: Array
    limits: Array

    @classmethod
    def fit(cls, model: ForwardModel, clean: Array, noisy: Array) -> "Features":
        """Fit to spectra (N, F) drawn from the whole prior, without and with their noise."""
        from sklearn.decomposition import PCA

        empty = np.zeros(0)
        features = cls(model, *_design(model), empty, empty, empty)
        count = min(_COMPONENTS[1], model.freq_mhz.size // 2)
        with np.errstate(all="ignore"):
            residual = check_finite(features._separate(clean)[1])
            noise = check_finite(features._separate(noisy[:200])[1]) - residual[:200]
            pca = PCA(count, svd_solver="randomized", iterated_power=2, random_state=0).fit(residual)
        kept = np.sqrt(pca.explained_variance_) > _FAINT * np.std(noise @ pca.components_.T, axis=0)
        kept[: _COMPONENTS[0]] = True
        features = replace(features, mean=pca.mean_, axes=pca.components_[kept])
        seen = check_finite(np.column_stack(features.transform(noisy)))
        low, high = seen.min(axis=0), seen.max(axis=0)
        margin = 0.5 * (high - low)
        margin[: features.design.shape[1]] *= 0.1  # the coefficients have hard edges; the components have tails
        limits = np.array([low - margin, high + margin])
        limits[0, -1] = 0  # a spectrum may be quieter than expected
        return replace(features, limits=limits)

    @cached_property
    def _solve(self) -> Array:
        """(F, C), from the straightened sky to the weighted fit's coefficients."""
        columns = self.design * self.weight[:, None]
        norms = np.linalg.norm(columns, axis=0)
        return np.linalg.pinv(columns / norms).T / norms * self.weight[:, None]

    @cached_property
    def values(self) -> dict[str, Any]:
        """`centre`, by name."""
        return dict(zip(self.model.fiducial, self.centre, strict=True))

    @cached_property
    def _transfer(self) -> tuple[Array, Array]:
        return self.model.transfer(self.values)

    def _sky(self, spectra: Array, gain: Array, offset: Array) -> Array:
        """The foreground and the signal. Effects undone at the wrong values must not turn a real sky negative."""
        sky = (spectra - (offset + gain * CMB_K if self.model.parts.cmb else offset)) / gain
        return np.maximum(sky, _FAINTEST * spectra, out=sky, where=spectra > 0) if self.model.has_foreground else sky

    def _separate(self, spectra: Array) -> tuple[Array, Array, Array]:
        """The fit's coefficients, the residual on the scale of the signal, and that scale."""
        foreground, transfer = self.model.parts.foreground.series, self._transfer
        if not self.model.has_foreground:
            return spectra[:, :0], np.arcsinh(self._sky(spectra, *transfer) / _SIGNAL_SCALE_K), np.ones(1)
        terms, tracked = len(foreground.linear), self.model.inputs[int(self.tracked)].name
        value = middle = self.values[tracked]
        for done in range(int(self.passes)):
            if done:
                transfer = self.model.transfer(self.values | {tracked: value})
            sky = foreground.straightened(self._sky(spectra, *transfer))
            coefficients = sky @ self._solve
            if self.tracked >= 0:
                found = coefficients[:, terms] + value
                value = np.clip(found, 0, 4 * middle)
        residual = sky - coefficients @ self.design.T
        if self.tracked >= 0:
            coefficients[:, terms] = found
        usual = np.array([self.values.get(name, 0.0) for name in foreground.linear])
        change = foreground.unstraightened((coefficients[:, :terms] - usual) @ self.design[:, :terms].T)
        brightness = foreground.stretch(change) / foreground.stretch(foreground.unstraightened(np.zeros(1)))
        brightness = np.clip(brightness, 1e-4, 1e4)  # a fit far from the centre can have wild coefficients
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


def check_finite(features: Array) -> Array:
    """Return the features of simulated spectra, if every spectrum gave some."""
    if not np.isfinite(features).all():
        raise ValueError(
            "Some simulated spectra are too faint or too noisy to take a logarithm of: "
            "observe for more hours, or raise the foreground's prior"
        )
    return features


def precision(model: ForwardModel, values: Values) -> Array:
    """The inverse noise (F,) of the straightened sky at `values`, for the usual observing time."""
    parts, gain = model.components(**values), model.transfer(values)[0]
    return gain * model.parts.foreground.series.stretch(parts.sky) / model.noise(parts.antenna)


def _design(model: ForwardModel) -> tuple[Array, Array, Array, np.ndarray, np.ndarray]:
    """The leading fields of `Features`."""
    freq, foreground = model.freq_mhz, model.parts.foreground.series
    middle = model.fiducial | from_cube(model.parameters, np.full(len(model.parameters), 0.5))
    middle |= {p.name: 0.0 for p in model.amplitudes}  # a shape that varies over the prior cannot be undone
    centre, untracked = np.array(list(middle.values())), np.array(-1)
    if not model.has_foreground:
        return np.zeros((freq.size, 0)), np.ones(freq.size), centre, untracked, np.array(0)
    parts, (gain, offset) = model.components(**middle), model.transfer(middle)
    stretch, weight = gain * foreground.stretch(parts.sky), precision(model, middle)
    weight, basis = weight / weight.mean(), foreground.basis(freq)
    names = [effect.tracked for effect in model.parts.effects]
    if tracked := next((p for p in model.parameters if p.name in names), None):
        # How the straightened sky changes if the true value is not the one that was undone.
        step = 0.01 * middle[tracked.name]
        gains, offsets = model.transfer(middle | {tracked.name: middle[tracked.name] + step * np.array([-1.0, 1.0])})
        low, high = np.broadcast_to((parts.sky * (gains - gain) + offsets - offset) / stretch, (2, freq.size))
        if np.any(high != low):
            wide = np.ptp(tracked.to_scale(tracked.prior)) > _WIDE * middle[tracked.name]
            slopes = [(high - low) / (2 * step), (high + low) / (2 * step**2)] if wide else [(high - low) / (2 * step)]
            index, passes = model.inputs.index(tracked), _PASSES if wide else 1
            return np.column_stack([basis, *slopes]), weight, centre, np.array(index), np.array(passes)
    return basis, weight, centre, untracked, np.array(1)
