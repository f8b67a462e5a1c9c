"""One spectrum under many models: foreground × signal × ripple × noise, ranked by their evidence."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from joblib import delayed

from g21dash import checks
from g21dash.analysis import open_models, verdict
from g21dash.analysis.open_models import NOISES
from g21dash.analysis.smooth import TERMS, smooth_fit
from g21dash.checks import Array
from g21dash.display import Displayed, Summary
from g21dash.inference import sampler
from g21dash.inference.estimate import Estimate
from g21dash.inference.likelihood import Likelihood
from g21dash.inference.progress import Report, silent
from g21dash.networks.metrics import rms
from g21dash.parallel import in_rounds, one_thread
from g21dash.parameters import Priors, Range, from_cube, to_cube
from g21dash.physics.forward import ForwardModel
from g21dash.release import RELEASE
from g21dash.spectrum import Spectrum

VERSION = 1
FOREGROUNDS = ("edges5", "linlog5", "poly6")
SIGNALS = ("none", "gaussian", "flattened-gaussian")
SMOOTH_TERMS = {f"msf{terms}": terms for terms in range(TERMS[0], TERMS[1] + 1)}
MAX_FITS = 600
TERM_SCALE_K, TIGHTER = 1e4, 100.0
_LEVELS = 1e8  # an unknown noise level is uniform in its logarithm over this factor, as from 1 µK to 100 K
_CURVE_POINTS = 256


def foreground_titles() -> dict[str, str]:
    """Every foreground that `compare` takes by name."""
    return open_models.foreground_titles() | {name: f"Maximally smooth, {n}" for name, n in SMOOTH_TERMS.items()}


@dataclass(frozen=True, eq=False)
class Fitted:
    """One model under one noise model.

    Attributes
    ----------
    ln_evidence, ln_evidence_error : float or None
        None if the method gives none, or the sampler did not converge.
    terms : int
        How many of the foreground's terms have the common prior of `TERM_SCALE_K`.
    depth_k : Estimate or None
        The depth of the signal's deepest absorption in the band: the median, with its 68% interval.
    signal_k : ndarray
        The median signal, on the comparison's `freq_mhz`.
    """

    foreground: str
    signal: str
    sinusoid: bool
    noise: str
    ln_evidence: float | None
    ln_evidence_error: float | None
    terms: int
    rms_mk: float
    depth_k: Estimate | None
    signal_k: Array = field(repr=False)
    notes: tuple[str, ...]

    @property
    def model(self) -> tuple[str, str, bool]:
        return self.foreground, self.signal, self.sinusoid

    @property
    def label(self) -> str:
        return f"{self.foreground}, {self.signal}" + (", ripple" if self.sinusoid else "")

    def evidence(self, tighter: bool = False) -> float:
        """ln Z, or what it would be if each term but the first had a prior `TIGHTER` times narrower."""
        if self.ln_evidence is None:
            return -np.inf
        return self.ln_evidence + (max(self.terms - 1, 0) * np.log(TIGHTER) if tighter else 0)

    def to_dict(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in ("ln_evidence", "ln_evidence_error", "rms_mk")}
        return plain | {"depth_k": self.depth_k and self.depth_k._asdict(), "notes": list(self.notes)}


@dataclass(frozen=True, eq=False)
class Comparison(Displayed):
    """Every fit of a comparison.

    Attributes
    ----------
    fits : list of Fitted
    priors : dict
        The range or the fixed value of each parameter that is not a term of a series.
    freq_mhz : ndarray
        The frequencies of each fit's `signal_k`.
    """

    fits: list[Fitted]
    priors: dict[str, Range | float]
    freq_mhz: Array = field(repr=False)

    @property
    def noises(self) -> list[str]:
        return list(dict.fromkeys(fit.noise for fit in self.fits))

    @property
    def rows(self) -> list[dict[str, Fitted]]:
        """For each model, its fits by noise model; the best evidence first."""
        models: dict[tuple[str, str, bool], dict[str, Fitted]] = {}
        for fit in self.fits:
            models.setdefault(fit.model, {})[fit.noise] = fit
        return sorted(models.values(), key=lambda row: -max(fit.evidence() for fit in row.values()))

    @property
    def finding(self) -> str:
        """What the table comes to, in a few sentences."""
        best = max(self.fits, key=Fitted.evidence)
        if best.ln_evidence is None:
            return "None of these fits gives an evidence, so they are not ranked."
        words = [f"The evidence is highest for {best.label}, with {NOISES[best.noise].lower()} noise."]
        with_signal, without = ([f for f in self.fits if bool(f.depth_k) == wanted] for wanted in (True, False))
        if with_signal and without:
            lead = max(f.evidence() for f in with_signal) - max(f.evidence() for f in without)
            if np.isfinite(lead):
                side = "with" if lead > 0 else "without"
                strength = "which settles nothing" if abs(lead) < 3 else "among these models"
                words.append(f"The best model {side} a signal leads by {abs(lead):,.1f} in ln Z, {strength}.")
        close = [1e3 * f.depth_k.value for f in with_signal if f.depth_k and f.evidence() > best.ln_evidence - 10]
        if len(close) > 1:
            words.append(f"Within 10 of the best, the depth runs from {min(close):,.0f} to {max(close):,.0f} mK.")
        return " ".join(words)

    @property
    def notes(self) -> list[str]:
        """What there is to say of each model's best fit."""
        best = (max(row.values(), key=Fitted.evidence) for row in self.rows)
        failed = [f"{fit.label}, {fit.noise}: {fit.notes[-1]}" for fit in self.fits if fit.ln_evidence is None]
        return [f"{fit.label}: {note}" for fit in best if fit.ln_evidence is not None for note in fit.notes] + failed

    @property
    def assumptions(self) -> str:
        """The priors, in words."""
        stated = ", ".join(
            f"{name} {prior[0]:g} to {prior[1]:g}" if isinstance(prior, tuple) else f"{name} = {prior:g}"
            for name, prior in self.priors.items()
        )
        return (
            f"Priors: {stated or 'none but the following'}. In every series, each orthonormal term may add up to "
            f"±{TERM_SCALE_K:,g} K RMS; the last column ranks the models again with all but the first "
            f"{TIGHTER:g} times tighter. A noise level that the file does not state has a Jeffreys prior, and a "
            "correlation between neighbouring channels is uniform from 0 to 0.95."
        )

    def summary(self) -> Summary:
        top, rows = max(fit.evidence() for fit in self.fits), self.rows
        tighter = sorted(rows, key=lambda row: -max(fit.evidence(tighter=True) for fit in row.values()))

        def cell(fit: Fitted | None) -> str:
            return "–" if not fit or fit.ln_evidence is None else f"{fit.ln_evidence - top:,.1f}"

        lines = []
        for rank, row in enumerate(rows, 1):
            best = max(row.values(), key=Fitted.evidence)
            depth = str(Estimate(*(1e3 * np.array(best.depth_k)).tolist())) if best.depth_k else "–"
            ranks = "–" if best.ln_evidence is None else f"{rank}, {tighter.index(row) + 1}"
            evidences = (cell(row.get(noise)) for noise in self.noises)
            lines.append(
                [*best.model[:2], "yes" if best.sinusoid else "no", *evidences, f"{best.rms_mk:.1f}", depth, ranks]
            )
        noises = (f"Δ ln Z, {noise}" for noise in self.noises)
        return Summary(
            self.finding,
            ["Foreground", "Signal", "Ripple", *noises, "RMS (mK)", "Depth (mK)", "Rank, and if tighter"],
            lines,
        )

    def to_dict(self) -> dict[str, Any]:
        """JSON types. A model's own figures are those of the first noise model, and `noises` has every one's."""
        models = [
            dict(zip(("foreground", "signal", "sinusoid"), first.model, strict=True))
            | {"noise": first.noise, **first.to_dict(), "noises": {noise: fit.to_dict() for noise, fit in row.items()}}
            for row in self.rows
            for first in [next(iter(row.values()))]
        ]
        words = {"finding": self.finding, "assumptions": self.assumptions}
        return {"version": VERSION, "release": RELEASE, **words, "priors": self.priors, "models": models}


def _common_prior(likelihood: Likelihood) -> tuple[int, float]:
    """The number of a series' terms, and the log of their common prior's density over that of their open ranges."""
    model, foreground = likelihood.model, likelihood.model.parts.foreground
    if not foreground.linear or foreground.series is not foreground:
        return 0, 0.0
    kelvin = foreground.basis(model.freq_mhz) * foreground.stretch(np.abs(likelihood.data_k))[:, None]
    volume = np.log(np.abs(np.diag(np.linalg.qr(kelvin, mode="r"))) / (2 * TERM_SCALE_K * np.sqrt(len(kelvin)))).sum()
    return len(foreground.linear), float(volume + sum(np.log(np.ptp(p.prior or ())) for p in foreground.parameters))


def _sampled(spectrum: Spectrum, name: str, model: ForwardModel, noise: str, curve_mhz: Array, seed: int) -> Fitted:
    likelihood, best = open_models.fitted(spectrum, model, noise)
    posterior = sampler.sample(likelihood, best, seed)
    draws = to_cube(model.parameters, posterior.draws)[:1000] if posterior.log_likelihood.size else best[None]
    signals = model.on(curve_mhz).evaluate(from_cube(model.parameters, draws), signal_only=True)
    depth = Estimate.of_depth(signals)
    terms, change = _common_prior(likelihood)
    change -= 0 if likelihood.known_noise else np.log(np.log(_LEVELS))
    evidence: tuple[float | None, float | None] = (
        (posterior.ln_evidence + change, posterior.ln_evidence_error) if posterior.converged else (None, None)
    )
    notes = verdict.unphysical_notes(model, draws) + (() if posterior.converged else (posterior.summary,))
    left = 1e3 * rms(spectrum.temperature_k - model.evaluate(from_cube(model.parameters, best)))
    names = name, model.parts.signal.name, bool(model.parts.instrument), noise
    return Fitted(*names, *evidence, terms, left, depth if signals.any() else None, np.median(signals, axis=0), notes)


def _smooth(spectrum: Spectrum, name: str, model: ForwardModel, noise: str, curve_mhz: Array, seed: int) -> Fitted:
    found = smooth_fit(spectrum, SMOOTH_TERMS[name], model.parts.signal)
    depth = Estimate(*[max(-float(found.signal_k.min()), 0)] * 3) if found.signal_k.any() else None
    curve, note = (
        np.interp(curve_mhz, spectrum.freq_mhz, found.signal_k),
        "A best fit only, with no evidence or errors.",
    )
    return Fitted(name, model.parts.signal.name, False, noise, None, None, 0, found.rms_mk, depth, curve, (note,))


def _models(
    spectrum: Spectrum, foregrounds: Sequence[Any], signals: Sequence[Any], sinusoids: Sequence[bool], priors: Priors
) -> list[tuple[str, ForwardModel]]:
    low, high = spectrum.freq_mhz[[0, -1]]
    models, unused = [], set(priors)
    for foreground, signal, sinusoid in itertools.product(foregrounds, signals, sinusoids):
        name = (
            checks.choice("foreground", foreground, foreground_titles())
            if isinstance(foreground, str)
            else foreground.name
        )
        if name in SMOOTH_TERMS and sinusoid:
            continue
        model = open_models.open_model(spectrum, "none" if name in SMOOTH_TERMS else foreground, signal, sinusoid)
        part = model.parts.foreground
        if part.series is part and (terms := set(priors) & set(part.linear)):
            raise ValueError(f"A prior on {min(terms)} is not allowed: the terms of every series share one, to be fair")
        centre = next((p.prior for p in model.parameters if p.name == "nu0"), None)
        inside = {"nu0": (low, high)} if centre and not low <= centre[0] < centre[1] <= high else {}
        models.append((name, model.with_priors(inside | model.own(priors))))
        unused -= set(model.fiducial)
    if unused:
        raise ValueError(f"A prior on {min(unused)!r} is not allowed: none of these models has that parameter")
    return models


def _curve_mhz(spectrum: Spectrum) -> Array:
    return np.linspace(spectrum.freq_mhz[0], spectrum.freq_mhz[-1], _CURVE_POINTS)


@dataclass(frozen=True)
class Trial:
    """One fit that a comparison needs. `foreground` is the name that was asked for."""

    foreground: str
    model: ForwardModel
    noise: str
    seed: int

    def fit(self, spectrum: Spectrum) -> Fitted:
        method = _smooth if self.foreground in SMOOTH_TERMS else _sampled
        return method(spectrum, self.foreground, self.model, self.noise, _curve_mhz(spectrum), self.seed)


def plan(
    spectrum: Spectrum,
    foregrounds: Sequence[Any],
    signals: Sequence[Any],
    sinusoids: Sequence[bool],
    noises: Sequence[str],
    priors: Priors | None = None,
    seed: int = 0,
) -> tuple[Comparison, list[Trial]]:
    """The quick part of `compare`, with its arguments: a comparison with no fits yet, and the fits that it needs."""
    lists = [
        [given] if isinstance(given, str | bool) else list(given) for given in (foregrounds, signals, sinusoids, noises)
    ]
    checks.whole("The number of fits", int(np.prod([len(given) for given in lists])), 1, MAX_FITS)
    chosen, seed = list(dict.fromkeys(checks.choice("noise", noise, NOISES) for noise in lists[3])), checks.seed(seed)
    models = _models(spectrum, *lists[:3], priors or {})  # type: ignore[call-arg, arg-type]
    if not models:
        raise ValueError("A maximally smooth foreground is fitted without a ripple: allow that, or add another")
    trials = [
        Trial(name, model, noise, seed)
        for name, model in models
        for noise in (chosen[:1] if name in SMOOTH_TERMS else chosen)
    ]
    stated = {
        p.name: p.prior or p.fiducial
        for _, model in models
        for p in model.inputs
        if p.name not in model.parts.foreground.series.linear
    }
    return Comparison([], stated, _curve_mhz(spectrum)), trials


@one_thread()
def compare(
    spectrum: Spectrum,
    foregrounds: Sequence[Any] = FOREGROUNDS,
    signals: Sequence[Any] = SIGNALS,
    *,
    sinusoids: Sequence[bool] = (False, True),
    noises: Sequence[str] = tuple(NOISES),
    priors: Priors | None = None,
    seed: int = 0,
    report: Report = silent,
) -> Comparison:
    """Find the evidence of every combination of parts, under `joblib.parallel_config`.

    Parameters
    ----------
    spectrum : Spectrum
    foregrounds : list
        As for `fit`, or "msf3" to "msf12" for maximally smooth ones, which have no evidence.
    signals : list
        As for `ForwardModel.build`.
    sinusoids : list of bool
        Without a ripple, with one, or both.
    noises : list of str
        "white" is the file's errors or else one unknown level, "sky" is an unknown share of the temperature, and
        "correlated" is white noise of an unknown level that is correlated between neighbouring channels.
    priors : dict, optional
        As for `ForwardModel.build`, for each model that has the parameter. `nu0` takes the band if 60 to 90 MHz is not
        inside it.
    seed : int
    report : callable
        Is told of progress.

    Returns
    -------
    Comparison
    """
    planned, trials = plan(spectrum, foregrounds, signals, sinusoids, noises, priors, seed)
    fits: list[Fitted] = []
    report("Comparing", 0, len(trials))
    for fit in in_rounds([delayed(trial.fit)(spectrum) for trial in trials], per_worker=3, least=12):
        fits.append(fit)
        report("Comparing", len(fits), len(trials))
    return replace(planned, fits=fits)
