"""`.plot()` and the table that each object shows in a notebook."""

import holoviews as hv
import numpy as np
import pytest
from bokeh import models

from g21dash import ForwardModel, Network, Season, Spectrum, compare, fit, forecast
from g21dash.analysis.agreement import Agreement, Part
from g21dash.analysis.joint import recover_jointly
from g21dash.plots import printing
from g21dash.plots.explore import Panels
from g21dash.ui import link
from g21dash.ui.state import State

MODEL = ForwardModel.build(signal="gaussian", foreground="linlog3", band=(50, 100), channels=40)
SKY = Spectrum(MODEL.freq_mhz, MODEL.observe(hours=10, seed=0), MODEL.noise(MODEL.spectrum(), 10))
NIGHTS = [Spectrum(MODEL.freq_mhz, MODEL.observe(hours=10, seed=seed), SKY.sigma_k) for seed in range(4)]
OBJECTS = {
    "model": lambda: ForwardModel.case("1d", instrument=["sinusoid", "offset"], channels=64),
    "nothing": lambda: ForwardModel.build(signal="none", foreground="none", cmb=False),
    "telescope": lambda: ForwardModel.build(foreground="galaxy", band=(50, 100), channels=32),
    "spectrum": lambda: SKY,
    "season": lambda: Season(NIGHTS),
    "no signal to agree on": lambda: Agreement([Part("1", 1, False, "", 20.0), Part("2", 1, False, "")], None, "None."),
    "joint": lambda: recover_jointly(NIGHTS[:2], [MODEL] * 2),
    "network": lambda: Network.pretrained("2a"),
    "forecast": lambda: forecast(MODEL),
    "recovery": lambda: fit(SKY, foreground="linlog3", signal="gaussian"),
    "comparison": lambda: compare(
        SKY, foregrounds=["linlog3"], signals=["none", "gaussian"], sinusoids=[False], noises=["white"]
    ),
}


def figures(drawn):
    return list(hv.render(drawn, backend="bokeh").select({"type": models.Plot}))


def legend(figure):
    return [item.label.value for box in figure.legend for item in box.items]


@pytest.mark.parametrize("name", OBJECTS)
def test_each_object_has_a_table_and_labelled_plots_that_combine(name):
    shown = OBJECTS[name]()
    assert all(cell in shown._repr_html_() for cell in ("<table>", *shown.summary().header[:1]))
    drawn = shown.plot()
    found = figures(drawn + hv.Curve([1, 2]))
    assert len(found) == 1 + (len(drawn) if isinstance(drawn, hv.Layout) else 1)
    labels = [axis.axis_label for figure in found for axis in figure.axis]
    assert all(labels)
    assert sorted(label for label in labels if len(label) == 1) == ["x", "y"]  # those of the added curve


def test_a_models_plots_are_the_pages_and_keep_their_look_in_an_overlay():
    drawn, page = ForwardModel.case("1d").plot(T_z0=11, hours=10), Panels(link.scene_of(State(T_z0=11, hours=10))).all()
    for overlay, plot in zip(drawn, page, strict=True):
        for layer, series in zip(overlay, plot.series, strict=False):
            np.testing.assert_array_equal(layer.dimension_values(1), series.y)
    (thermal,) = figures(drawn[1] * hv.Curve([(50, 10), (90, 20)], label="Mine"))
    assert legend(thermal) == ["Ionised", "Radio", "Gas", "Spin", "Mine"]
    assert {axis.axis_label for axis in thermal.axis} == {
        "Frequency (MHz)",
        "Temperature (K)",
        "Redshift",
        "Ionised fraction",
    }
    assert isinstance(thermal.y_scale, models.LogScale)
    assert printing.figure(page[:1], "pdf").startswith(b"%PDF")  # the two backends do not disturb each other


def test_bad_values_are_named():
    with pytest.raises(ValueError, match="T_z0"):
        MODEL.plot(T_z0=11)
    with pytest.raises(ValueError, match="only a model's plot"):
        SKY.plot(A=1)
