import numpy as np
import pytest

from g21dash.paper import appendix
from g21dash.plots import recover as plots


@pytest.mark.parametrize(("case", "ends_mk", "in_turn_mk"), [("1b", (51, 112), 40.6), ("1d", (272,), 39.3)])
def test_the_unconstrained_fit_does_not_follow_scipys_defaults(case, ends_mk, in_turn_mk):
    """With their parameters scaled, the same fits find no signal at all, which is an error of 39.2 mK.

    In 1b the processor's rounding decides between two ends.
    """
    together, in_turn, *_ = appendix.compare(case)[1].values()
    assert together.error_mk in [pytest.approx(end, rel=0.1) for end in ends_mk]
    assert in_turn.error_mk == pytest.approx(in_turn_mk, abs=0.3)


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
