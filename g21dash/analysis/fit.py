"""EDGES-style fits: a foreground, a signal and a sinusoid on any channels, with priors so wide that only data count."""

import time
from typing import Any

from g21dash.analysis import open_models, rivals, verdict
from g21dash.analysis.result import LEAST_SQUARES, Recovery, least_squares_answer
from g21dash.networks.metrics import rms
from g21dash.parallel import one_thread
from g21dash.parameters import Priors
from g21dash.physics.forward import ForwardModel
from g21dash.physics.signals.troughs import Trough
from g21dash.physics.smooth_fits import smooth_terms
from g21dash.spectrum import Spectrum

DEFAULT_FOREGROUND, DEFAULT_SIGNAL = "edges5", "flattened-gaussian"
_TAU_RANGE = (0.01, 100.0)
_DEPTH_REACH = 300.0  # the deepest trough tried, over the RMS that the foreground leaves alone


def _any_shape(model: ForwardModel, spectrum: Spectrum) -> dict[str, Any]:
    """Priors that allow every trough and sinusoid that the channels resolve."""
    freq, data = spectrum.freq_mhz, spectrum.temperature_k
    smooth = smooth_terms(model.parts.foreground, freq, data, 1 / open_models.noise_shape(spectrum))[1]
    sizes, left = rivals.resolvable(freq), max(rms(data - smooth), verdict.rounding(data))
    wide: dict[str, Any] = (
        {"amplitude": (0, rivals.RIPPLE_REACH * left), "period": sizes} if model.parts.instrument else {}
    )
    if isinstance(model.parts.signal, Trough):
        wide |= {"A": (0, _DEPTH_REACH * left), "nu0": (freq[0], freq[-1]), "w": sizes, "tau": _TAU_RANGE}
    return model.own(wide)


def begin(
    spectrum: Spectrum,
    foreground: Any = DEFAULT_FOREGROUND,
    signal: Any = DEFAULT_SIGNAL,
    *,
    band: tuple[float | None, float | None] = (None, None),
    sinusoid: bool = False,
    priors: Priors | None = None,
) -> Recovery:
    """The quick part of `fit`: least squares, with the verdict pending."""
    started = time.thread_time()
    if not isinstance(band, tuple | list) or len(band) != 2:
        raise ValueError(f"band = {band!r} is not allowed: give (low, high) in MHz, with None for an open end")
    spectrum = spectrum.band(*band)
    model = open_models.open_model(spectrum, foreground, signal, sinusoid)
    likelihood, best = open_models.fitted(spectrum, model.with_priors(_any_shape(model, spectrum) | dict(priors or {})))
    answer = least_squares_answer(likelihood, best, time.thread_time() - started, "Searched for with no guess")
    doubts = (
        verdict.disagreement(spectrum) + verdict.fit_doubts(likelihood, best) + verdict.quiet_doubts(likelihood, best)
    )
    shapes = verdict.edge_doubts(likelihood.model, best)
    if (depth := answer.parameters.get("A")) and depth.value < 3 * (depth.high - depth.value):
        shapes.append("the depth is not significant: it is less than three times its error")
    notes = verdict.unphysical_notes(likelihood.model, answer.draws)
    return Recovery(spectrum, likelihood, best, {LEAST_SQUARES: answer}, doubts, shapes, notes, quotes_best=True)


@one_thread()
def fit(
    spectrum: Spectrum,
    foreground: Any = DEFAULT_FOREGROUND,
    signal: Any = DEFAULT_SIGNAL,
    *,
    band: tuple[float | None, float | None] = (None, None),
    sinusoid: bool = False,
    priors: Priors | None = None,
) -> Recovery:
    """Fit a foreground and a signal together by least squares with no starting guess, as in Bowman et al. 2018.

    The model has no ionosphere and no CMB: as in that analysis, the foreground's terms stand in for both. Channels are
    weighted by `spectrum.sigma_k`. Without it they count equally, and the residual sets the noise.

    Parameters
    ----------
    spectrum : Spectrum
    foreground, signal : as for `ForwardModel.build`
        The foreground may also be "svd3" to "svd9", or a `Learned` one.
    band : (float or None, float or None)
        The channels to use, in MHz. None leaves an end open.
    sinusoid : bool
        Whether to fit a ripple too.
    priors : dict, optional
        As for `ForwardModel.build`. Signals other than the two troughs otherwise keep their usual priors.

    Returns
    -------
    Recovery
        Its values are the best fit's, and its intervals the exact posterior's.
    """
    return begin(spectrum, foreground, signal, band=band, sinusoid=sinusoid, priors=priors).finished()
