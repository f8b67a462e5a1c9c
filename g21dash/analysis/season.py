"""Many spectra on one set of channels, such as one for each day with its own flags, and their average."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from g21dash import checks
from g21dash.analysis import verdict
from g21dash.analysis.fit import DEFAULT_FOREGROUND, begin
from g21dash.analysis.stacking import SmoothFits, Stack, compare_parts
from g21dash.checks import Array
from g21dash.display import Displayed, Summary
from g21dash.inference.progress import Report, silent
from g21dash.networks.metrics import rms
from g21dash.physics.foregrounds import LinearForeground
from g21dash.physics.parts import FOREGROUNDS
from g21dash.spectrum import MAX_CHANNELS, MAX_FILE, Spectrum

SMOOTH_MODELS = [name for name, part in FOREGROUNDS.items() if isinstance(part, LinearForeground)]
SPIKE_SIGMAS = 6.0
_FEWEST_TESTED = 32  # channels; with fewer, a trough cannot be told from the smooth model


class Integration(NamedTuple):
    """For the first `spectra` averaged: the RMS after a smooth fit, and what their noise alone would leave."""

    spectra: list[int]
    rms_mk: list[float]
    noise_mk: list[float]


@dataclass(frozen=True, eq=False)
class Season(Displayed):
    """Spectra that share their channels, although each may lack some.

    Parameters
    ----------
    spectra : list of Spectrum
        Those with fewer than two channels for each term of the smooth model are left out, with a note.
    foreground : str
        Each spectrum's smooth model: "edges5", "linlog3" to "linlog9", or "poly3" to "poly9".
    notes : tuple of str
        What was left out, flagged or binned.
    """

    spectra: Sequence[Spectrum] = field(repr=False)
    foreground: str = DEFAULT_FOREGROUND
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        least = 2 * len(FOREGROUNDS[checks.choice("foreground", self.foreground, SMOOTH_MODELS)].linear)
        kept = tuple(spectrum for spectrum in self.spectra if spectrum.freq_mhz.size >= least)
        if not kept:
            raise ValueError(f"No spectrum has the {least} channels that {self.foreground} needs")
        if few := len(self.spectra) - len(kept):
            note = f"Left out {few:,} of {len(self.spectra):,} spectra with fewer than {least} channels."
            object.__setattr__(self, "notes", (*self.notes, note))
        object.__setattr__(self, "spectra", kept)

    @cached_property
    def freq_mhz(self) -> Array:
        """Every channel that any spectrum has, shape (F,)."""
        grid, longest = self.spectra[0].freq_mhz, max(spectrum.freq_mhz.size for spectrum in self.spectra)
        for spectrum in self.spectra[1:]:
            grid = np.union1d(grid, spectrum.freq_mhz)
            if grid.size > 4 * longest:
                raise ValueError(
                    "The spectra are on different channels, and are never interpolated: give them the same"
                )
        checks.at_most(grid.size * len(self.spectra), MAX_FILE // 8, "values in a season")
        return grid

    def _gridded(self, rows: Sequence[Any], gap: float) -> Array:
        block = np.full((len(self.spectra), self.freq_mhz.size), gap, float)
        for line, spectrum, row in zip(block, self.spectra, rows, strict=True):
            line[np.searchsorted(self.freq_mhz, spectrum.freq_mhz)] = row
        return block

    @property
    def temperature_k(self) -> Array:
        """The waterfall, shape (N, F), with NaN where a spectrum lacks a channel."""
        return self._gridded([spectrum.temperature_k for spectrum in self.spectra], np.nan)

    @property
    def residual_k(self) -> Array:
        """The waterfall less the smooth fit to each of its spectra."""
        data, fits = self.temperature_k, SmoothFits(self._basis(self.freq_mhz), self._weights())
        return data - fits.terms(np.nan_to_num(data)) @ fits.basis.T

    @property
    def numbers(self) -> list[Any]:
        """Each spectrum's number in its file, or else its place here, from 1."""
        recorded = [spectrum.settings.get("spectrum") for spectrum in self.spectra]
        is_sound = all(isinstance(number, int) for number in recorded) and len(set(recorded)) == len(recorded)
        return recorded if is_sound else list(range(1, len(recorded) + 1))

    @property
    def lst_h(self) -> Array | None:
        """The sidereal times, shape (N,), if every spectrum has one."""
        times = [spectrum.settings.get("lst") for spectrum in self.spectra]
        return np.array(times, float) % 24 if all(isinstance(time, int | float) for time in times) else None

    def _basis(self, freq_mhz: Array) -> Array:
        return FOREGROUNDS[self.foreground].basis(freq_mhz)

    def _weights(self) -> Array:
        """Inverse variances where every spectrum has errors, and otherwise 1; 0 where a channel is missing."""
        errors = [spectrum.sigma_k for spectrum in self.spectra if spectrum.sigma_k is not None]
        return self._gridded(
            [e**-2.0 for e in errors] if len(errors) == len(self.spectra) else [1] * len(self.spectra), 0
        )

    @cached_property
    def stack(self) -> Stack:
        """The fit of each spectrum's smooth model together with the residual that they share."""
        data = self._gridded([spectrum.temperature_k for spectrum in self.spectra], 0)
        return Stack.of(data, self._weights(), self._basis(self.freq_mhz))

    @cached_property
    def average(self) -> Spectrum:
        """`mean`, with the chance `agreement_p` in its settings that one signal would differ so much.

        The spectra are compared one by one, and as halves, which shows a slow drift sooner. The signal is the
        flattened Gaussian that best fits the mean. No fit of it is trusted if they disagree, even after an export.
        """
        mean, places = self.mean, np.arange(len(self.spectra))
        if len(places) < 2 or self.freq_mhz.size < _FEWEST_TESTED:
            return mean
        if not (signal_k := begin(mean, self.foreground).signal_k).any():
            return mean
        groupings = list(places[:, None]), np.array_split(places, 2)
        p_value = min(2 * min(compare_parts(self.stack, self.freq_mhz, g, signal_k)[0] for g in groupings), 1.0)
        outcome = "agree" if p_value >= verdict.FALSE_ALARM else "disagree"
        note = f"The spectra {outcome} on the best-fitting trough ({verdict.chance(p_value)})."
        return replace(mean, settings=mean.settings | {"agreement_p": p_value}, notes=(*mean.notes, note))

    @cached_property
    def mean(self) -> Spectrum:
        """The mean smooth model plus the shared residual, with errors from the scatter between the spectra."""
        first, count = self.spectra[0], len(self.spectra)
        if count == 1:
            return replace(first, notes=(*first.notes, *self.notes))
        stack = self.stack
        notes = [
            f"Averaged {count:,} spectra as residuals about each one's {self.foreground}, with errors from their "
            f"scatter: {1e3 * np.median(stack.sigma_k):.3g} mK in a typical channel."
        ]
        if stack.correlation > 0.2:
            notes.append(
                f"The scatter is correlated between neighbouring channels ({stack.correlation:.2f}), so these errors "
                "understate that of a broad feature."
            )
        return Spectrum(self.freq_mhz, stack.mean_k, stack.sigma_k, {"averaged": count}, (*self.notes, *notes))

    def integration(self) -> Integration:
        """How the residual falls as more spectra are averaged, in order. Noise falls; a signal or a fault stays."""
        if len(self.spectra) == 1:
            return Integration([], [], [])
        stack, result = self.stack, Integration([], [], [])
        counts = np.unique(np.geomspace(1, len(self.spectra), 16).round().astype(int))
        weights, sums = (
            np.add.reduceat(block, np.r_[0, counts[:-1]]).cumsum(axis=0)
            for block in (stack.fits.weights, stack.fits.weights * stack.scatter_k)
        )
        for count, weight, total in zip(counts.tolist(), weights, sums, strict=True):
            seen = weight > 0
            axes = np.linalg.qr(stack.fits.basis[seen])[0]
            mean = stack.shared_k[seen] + total[seen] / weight[seen]
            result.spectra.append(count)
            result.rms_mk.append(1e3 * rms(mean - axes @ (mean @ axes)))
            result.noise_mk.append(1e3 * float(np.sqrt(np.mean((1 - np.sum(axes**2, axis=1)) / weight[seen]))))
        return result

    def part(self, indices: Sequence[int] | Any) -> "Season":
        """The spectra at these places, counted from 0."""
        return Season([self.spectra[i] for i in indices], self.foreground)

    def band(self, low_mhz: float | None = None, high_mhz: float | None = None) -> "Season":
        """The channels from `low_mhz` to `high_mhz`, as for `Spectrum.band`."""
        low, high = Spectrum(self.freq_mhz, np.ones_like(self.freq_mhz)).band(low_mhz, high_mhz).freq_mhz[[0, -1]]
        inside = [s.band(low, high) for s in self.spectra if np.any((s.freq_mhz >= low) & (s.freq_mhz <= high))]
        lost = len(self.spectra) - len(inside)
        notes = [f"Left out {lost:,} spectra with no channel in the band."] if lost else []
        return Season(inside, self.foreground, (*self.notes, *notes))

    def flagged(self, sigmas: float = SPIKE_SIGMAS, report: Report = silent) -> "Season":
        """Without the spikes: channels that stand `sigmas` times the local noise from the median of nine neighbours."""
        sigmas, spectra, hit = checks.number("sigmas", sigmas, 3, 1000), [], []
        for done, spectrum in enumerate(self.spectra):
            report("Flagging spikes", done, len(self.spectra))
            freq, sigma = spectrum.freq_mhz, spectrum.sigma_k
            keep = _calm(self._basis(freq), spectrum.temperature_k, sigmas)
            arrays = freq[keep], spectrum.temperature_k[keep], None if sigma is None else sigma[keep]
            spectra.append(spectrum if keep.all() else Spectrum(*arrays, spectrum.settings, spectrum.notes))
            hit.append(freq[~keep])
        where, counts = np.unique(np.concatenate(hit), return_counts=True)
        note = f"Flagged {counts.sum():,} of {sum(s.freq_mhz.size for s in self.spectra):,} values as spikes of over "
        commonest = ", ".join(f"{freq:.2f}" for freq in np.sort(where[np.argsort(-counts, kind="stable")[:8]]))
        places = f", {'most often ' if where.size > 8 else ''}at {commonest} MHz" if where.size else ""
        return Season(spectra, self.foreground, (*self.notes, f"{note}{sigmas:g} sigma{places}."))

    def binned(self, channels: int) -> "Season":
        """In bins `channels` wide: the smooth model at the centre plus the mean residual, so gaps cause no steps."""
        channels, freq = checks.whole("The channels in a bin", channels, 2, MAX_CHANNELS), self.freq_mhz
        step = float(np.median(np.diff(freq)))
        places = np.r_[0, np.maximum(np.round(np.diff(freq) / step), 1).cumsum()]
        _, starts, sizes = np.unique(places // channels, return_index=True, return_counts=True)
        centres = np.add.reduceat(freq, starts) / sizes
        data, basis = np.nan_to_num(self.temperature_k), self._basis(np.r_[freq, centres])
        fits = SmoothFits(basis[: freq.size], self._weights())
        terms = fits.terms(data)
        smooth = terms @ np.linalg.lstsq(basis[: freq.size], fits.basis, rcond=1e-15)[0].T @ basis[freq.size :].T
        weights = np.add.reduceat(fits.weights, starts, axis=1)
        sums = np.add.reduceat(fits.weights * (data - terms @ fits.basis.T), starts, axis=1)
        has_errors, spectra = all(spectrum.sigma_k is not None for spectrum in self.spectra), []
        for spectrum, model, total, weight in zip(self.spectra, smooth, sums, weights, strict=True):
            seen = weight > 0
            arrays = (
                centres[seen],
                model[seen] + total[seen] / weight[seen],
                weight[seen] ** -0.5 if has_errors else None,
            )
            spectra.append(Spectrum(*arrays, spectrum.settings, spectrum.notes))
        note = f"Binned {freq.size:,} channels into {centres.size:,}, each {channels * step:.3g} MHz wide."
        return Season(spectra, self.foreground, (*self.notes, note))

    def summary(self) -> Summary:
        title = f"{len(self.spectra):,} spectra on {self.freq_mhz.size:,} channels."
        rows = [[f"{n:,}", f"{left:.1f}", f"{noise:.1f}"] for n, left, noise in zip(*self.integration(), strict=True)]
        header = ["Spectra averaged", f"RMS after {self.foreground} (mK)", "Noise alone (mK)"]
        return Summary(" ".join([title, *self.average.notes]), header, rows)


def _calm(basis: Array, kelvin: Array, sigmas: float) -> Any:
    """Which channels are no spike. A tall one bends the smooth fit, so each pass takes only the tallest."""
    keep = np.ones(len(kelvin), bool)
    while keep.sum() >= max(2 * basis.shape[1], len(keep) / 2):
        axes = np.linalg.qr(basis[keep])[0]
        left = kelvin[keep] - axes @ (kelvin[keep] @ axes)
        # Where the residual is steep, as on the wall of a trough, the steps between neighbours set the scale.
        steps = median_filter(np.abs(np.diff(left, append=left[-2])), 9, mode="mirror")
        sky = np.maximum(np.abs(kelvin[keep] - left), 1.0)  # the noise may be even, or follow a bright sky
        noise = np.max([verdict.scatter(left), sky * verdict.scatter(left / sky), steps], axis=0)
        noise += verdict.rounding(kelvin)
        height = np.abs(left - median_filter(left, 9, mode="mirror"))
        if not (spikes := height > sigmas * noise).any():
            break
        keep[keep] = ~(spikes & (height > height[spikes].max() / 10))
    return keep
