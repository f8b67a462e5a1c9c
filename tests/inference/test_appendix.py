import numpy as np
import pytest

from g21dash.paper import appendix
from g21dash.plots import recover as plots


@pytest.mark.parametrize(("case", "error_mk"), [("1b", 111), ("1d", 272)])
def test_the_unconstrained_fit_does_not_follow_scipys_defaults(case, error_mk):
    """With its parameters scaled, the same fit finds no signal at all, which is an error of 39 mK."""
    assert appendix.compare(case)[1]["Unconstrained, all at once"].error_mk == pytest.approx(error_mk, rel=0.1)


@pytest.mark.parametrize("case", appendix.TABLES)
def test_the_plots_have_every_residual_of_figures_21_and_22(case):
    recovery, attempts = appendix.compare(case)
    curves = {s.label: s.y / 1e3 for plot in plots.appendix(recovery, attempts)[2:] for s in plot.series}
    together, in_turn, network, _ = attempts.values()
    model, data = recovery.model, recovery.spectrum.temperature_k
    with np.errstate(all="ignore"):
        assert np.allclose(curves[appendix.AFTER_ALL] + model.evaluate(together.values), data, rtol=0, atol=1e-6)
        foreground = model.evaluate(in_turn.values, signal_k=np.zeros_like(data))
    assert np.allclose(curves[appendix.AFTER_FOREGROUND] + foreground, data, rtol=0, atol=1e-6)
    assert np.allclose(curves[appendix.AFTER_BOTH] + foreground + in_turn.signal_k, data, rtol=0, atol=1e-6)
    assert np.allclose(curves["True signal less the network's"] + network.signal_k, curves["True signal"])
