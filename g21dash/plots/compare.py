"""How the recovered signal moves from model to model."""

import numpy as np

from g21dash.analysis.compare import Comparison, Fitted
from g21dash.plots.palette import cycle
from g21dash.plots.spec import FREQUENCY, Plot, Series

_MOST_NAMED = 6


def _named(fits: list[Fitted]) -> list[Fitted]:
    """Of fits in order of evidence: the best, the shallowest, the deepest, each foreground's best, then the next."""
    by_depth = sorted(fits, key=lambda fit: fit.signal_k.min())
    firsts = [fit for i, fit in enumerate(fits) if fit.foreground not in {other.foreground for other in fits[:i]}]
    wanted = list(dict.fromkeys([*fits[:1], *by_depth[:1], *by_depth[-1:], *firsts, *fits]))[:_MOST_NAMED]
    return [fit for fit in fits if fit in wanted]


def signals(comparison: Comparison) -> Plot:
    """Each model's median signal under its best noise model. A few are named, with their Δ ln Z, and the rest grey.

    Parameters
    ----------
    comparison : Comparison

    Returns
    -------
    Plot
    """
    best = [max(row.values(), key=Fitted.evidence) for row in comparison.rows]
    fits, freq = [fit for fit in best if fit.depth_k], comparison.freq_mhz
    named, series = _named(fits), []
    if others := [1e3 * fit.signal_k for fit in fits if fit not in named]:
        series.append(Series("Other models", "grey", np.array(others), freq, width=1, alpha=0.6))

    def label(fit: Fitted) -> str:
        if fit.ln_evidence is None:
            return fit.label
        return f"{fit.label} ({fit.ln_evidence - best[0].evidence():z,.1f})".replace("(-", "(−")

    for i, fit in enumerate(named):
        series.append(Series(label(fit), cycle(i), 1e3 * fit.signal_k, width=3 if fit is best[0] else 1.8))
    if empty := next((fit for fit in best if not fit.depth_k), None):
        series.append(Series(label(empty), "ink", np.zeros_like(freq), dash="dashed", width=1.5))
    note = "Median signals; in brackets, ln Z less the best model's"
    return Plot("compare", "The signal under each model", FREQUENCY, "Brightness (mK)", series, freq, note)
