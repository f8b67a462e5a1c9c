"""Other models that might explain a spectrum as well.

No test of the residual can see a systematic that looks like the model. So a signal is believed only if it survives
these fits: without it, and with an offset, one more foreground term, a ripple or wider priors.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from g21dash.analysis import verdict
from g21dash.checks import Array
from g21dash.inference import compression, least_squares, starter
from g21dash.inference.likelihood import Likelihood
from g21dash.inference.progress import Report, silent
from g21dash.networks.metrics import rms
from g21dash.parameters import Range, Values, from_cube, to_cube
from g21dash.physics.component import NONE
from g21dash.physics.forward import ForwardModel
from g21dash.physics.instrument import OFFSET, SINUSOID
from g21dash.physics.parts import SIGNALS
from g21dash.physics.smooth_fits import open_priors

NO_SIGNAL, OFFSET_RIVAL, TERM, RIPPLE, WIDER = (
    "no signal",
    "an offset",
    "one more foreground term",
    "a ripple",
    "wider priors",
)
ANOTHER_TROUGH = "another trough"
DETECTION = 25.0  # fall in chi-square; high because the search tries many signals on the same noise
_AS_WELL = 12.0  # a different explanation that is worse by less chi-square than this is not ruled out
# The fall in chi-square that noise alone gives an extended model about once in 400 spectra.
_CHANCE = {OFFSET_RIVAL: 9.0, TERM: 9.0, RIPPLE: 23.0, WIDER: 16.0}
# A smaller fall is enough if the answer then moves by many sigmas: (fall, sigmas).
_FAR = {OFFSET_RIVAL: (2.0, 3.0), TERM: (2.0, 3.0), WIDER: (8.0, 5.0)}
_MOVED = 1.0
_FINEST = 50  # the shortest period of a ripple is this fraction of the band
_REACH_K = 100.0
RIPPLE_REACH = 20.0  # the largest amplitude tried, over the RMS that the foreground leaves alone
_CHANNELS = 1024


@dataclass(frozen=True)
class Rival:
    """How another model fits.

    Attributes
    ----------
    name : str
        What it adds or changes.
    has_signal : bool
    gain : float
        How much lower its chi-square is.
    parameter, shift : str and float
        The signal's parameter that moves furthest, and how far in its own errors.
    change_mk : float
        The largest change of the signal at any frequency.
    detail : str
        What the added part came out as.
    """

    name: str
    has_signal: bool
    gain: float
    parameter: str
    shift: float
    change_mk: float
    detail: str

    @property
    def doubt(self) -> str:
        """Why this rival forbids trusting the signal, or nothing."""
        what = f"{self.name}{self.detail}"
        if self.name == NO_SIGNAL:
            lowers = f"one lowers chi-square by {max(-self.gain, 0):.1f}, and {DETECTION:g} is needed"
            return f"no signal is detected: {lowers}" if -self.gain < DETECTION else ""
        fits = (
            f"lowers chi-square by {self.gain:,.1f}" if self.gain > 0 else f"raises chi-square by only {-self.gain:.1f}"
        )
        if not self.has_signal:
            return f"{what} and no signal explains the data: it {fits}" if -self.gain < _AS_WELL else ""
        moves = f"moves {self.parameter} by {self.shift:,.1f} sigma and the signal by up to {self.change_mk:,.0f} mK"
        if self.name == ANOTHER_TROUGH:
            return f"the trough is ambiguous: {what} {fits}, and {moves}" if -self.gain < 9 and self.shift > 4 else ""
        thresholds = (_CHANCE[self.name], _MOVED), _FAR.get(self.name, (np.inf, np.inf))
        preferred = any(self.gain > fall and self.shift > sigmas for fall, sigmas in thresholds)
        return f"the answer does not survive {what}: that {fits}, and {moves}" if preferred else ""


def resolvable(freq_mhz: Array) -> Range:
    """The widths of troughs and the periods of ripples, in MHz, that these channels can tell from noise and a slope."""
    span = float(freq_mhz[-1] - freq_mhz[0])
    return span / min(_FINEST, len(freq_mhz) / 3), span


def _widened(model: ForwardModel) -> ForwardModel:
    """Each prior three times as wide, and a solved parameter's at least as wide as its slider."""
    for p in model.parameters:
        assert p.prior
        low, high = p.from_cube(np.array([-1.0, 2.0])).tolist()
        low, high = p.slider if p in model.solved else (max(low, p.slider[0]), min(high, p.slider[1]))
        with suppress(ValueError):  # the band or another prior forbids it
            model = model.with_priors({p.name: (min(low, p.prior[0]), max(high, p.prior[1]))})
    return model


def _extensions(likelihood: Likelihood, unexplained_k: float) -> Iterator[tuple[str, ForwardModel]]:
    model = likelihood.model
    freq, effects = model.freq_mhz, model.parts.instrument
    if "T_offset" not in model.fiducial:
        yield (
            OFFSET_RIVAL,
            model.with_parts(instrument=(*effects, OFFSET.with_priors({"T_offset": (-_REACH_K, _REACH_K)}))),
        )
    if richer := model.parts.foreground.extended():
        term = richer.linear[-1]
        wide = open_priors(richer, freq, likelihood.data_k, 1 / likelihood.sigma_k)[term]
        reach = max(map(abs, wide))
        yield TERM, model.with_parts(foreground=richer.with_priors({term: (-reach, reach)}))
    if "period" not in model.fiducial and len(freq) > 2 * len(model.parameters) + 6:
        ripple = SINUSOID.with_priors({"amplitude": (0, RIPPLE_REACH * unexplained_k), "period": resolvable(freq)})
        yield RIPPLE, model.with_parts(instrument=(*effects, ripple))


def _fitted(likelihood: Likelihood, values: Values) -> Array:
    """A rival's best fit, from the values of the model that it extends."""
    model = likelihood.model
    known = {p.name: values.get(p.name, 0.0 if p in model.amplitudes else p.fiducial) for p in model.parameters}
    if not model.parameters:
        return np.zeros(0)
    start = np.clip(to_cube(model.parameters, known), 0, 1)
    starts = [start]
    if starter.scanned(model):
        scanned = starter.minima(likelihood, start)[0]
        starts = [start, scanned] if set(known) <= set(values) else [scanned]
    return least_squares.best_of(likelihood, (least_squares.refine(likelihood, cube) for cube in starts))


def _detail(name: str, values: Values) -> str:
    if name == OFFSET_RIVAL:
        return f" of {1e3 * values['T_offset']:,.0f} mK"
    if name == RIPPLE:
        return f" of {1e3 * values['amplitude']:,.0f} mK with a period of {values['period']:.1f} MHz"
    return f" at {values['nu0']:.1f} MHz" if name == ANOTHER_TROUGH else ""


def contest(whole: Likelihood, best: Array, report: Report = silent) -> list[Rival]:
    """Fit every rival of a model.

    Parameters
    ----------
    whole : Likelihood
    best : ndarray, shape (D,)
        The model's least-squares fit, on the unit cube.
    report : callable
        Is called before each fit.

    Returns
    -------
    list of Rival
        Those without a signal first.
    """
    likelihood = compression.binned(whole, best, _CHANNELS)
    model, chi2 = likelihood.model, float(likelihood.chi2(best))
    values, errors = from_cube(model.parameters, best), likelihood.forecast(best).sigma
    signal = model.evaluate(values, signal_only=True)
    rivals: list[Rival] = []

    def enter(name: str, other: ForwardModel, cube: Array | None = None) -> None:
        report("Trying rivals", len(rivals), 9)
        theirs = likelihood.of(other)
        cube = _fitted(theirs, values) if cube is None else cube
        found = from_cube(other.parameters, cube)
        shifts = {p.name: abs(found[p.name] - values[p.name]) / errors[p.name] for p in other.signal_parameters}
        furthest = max(shifts, key=shifts.__getitem__, default="")
        change = 1e3 * float(np.abs(other.evaluate(found, signal_only=True) - signal).max())
        gain, has_signal = chi2 - float(theirs.chi2(cube)), other.parts.signal.name != NONE
        rivals.append(Rival(name, has_signal, gain, furthest, shifts.get(furthest, 0.0), change, _detail(name, found)))

    if not model.signal_parameters:
        return []
    empty = likelihood.of(model.with_parts(signal=SIGNALS[NONE]))
    smooth = _fitted(empty, values)
    enter(NO_SIGNAL, empty.model, smooth)
    extensions = list(_extensions(likelihood, max(rms(empty.residual(smooth) * empty.sigma_k), 1e-9)))
    if not whole.known_noise:
        # Equal weights flatter a trough in the noisiest part of the band, so weighting by the local noise must agree.
        local = replace(whole, sigma_k=verdict.local_noise(whole, best))
        bare = local.of(whole.model.with_parts(signal=SIGNALS[NONE]))
        rivals[0] = replace(
            rivals[0], gain=max(rivals[0].gain, float(local.chi2(best) - bare.chi2(_fitted(bare, values))))
        )
    for name, other in extensions:
        enter(name, other.with_parts(signal=SIGNALS[NONE]))
    for name, other in [*extensions, (WIDER, _widened(model))]:
        enter(name, other)
    if "nu0" in values and starter.scanned(model):
        apart = (
            c
            for c in starter.minima(likelihood, best)
            if abs(from_cube(model.parameters, c)["nu0"] - values["nu0"]) > 4 * errors["nu0"]
        )
        if (cube := next(apart, None)) is not None:
            enter(ANOTHER_TROUGH, model, least_squares.solve_linear(likelihood, np.clip(cube, 0, 1)))
    return rivals


def doubts(rivals: list[Rival]) -> list[str]:
    """The telling doubts: that there is no signal, else the best explanation without one, else the best with one."""
    serious = [rival for rival in rivals if rival.doubt]
    for group in ([r for r in serious if r.name == NO_SIGNAL], [r for r in serious if not r.has_signal], serious):
        if group:
            first, *others = sorted(group, key=lambda rival: _CHANCE.get(rival.name, 0) - rival.gain)
            alike = f" (much the same goes for {' or '.join(rival.name for rival in others)})" if others else ""
            return [first.doubt + alike]
    return []
