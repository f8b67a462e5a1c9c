"""Models from parts on every tab, without a browser."""

from urllib.parse import parse_qs, urlencode

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from g21dash import ForwardModel, Spectrum, TrainingConfig, records, train
from g21dash.paper.scoreboard import Scoreboard
from g21dash.physics import parts
from g21dash.plots import printing
from g21dash.plots.results import papers_losses
from g21dash.plots.tables import plot_csv
from g21dash.release import RELEASE
from g21dash.ui import experiment, link, pins
from g21dash.ui.layout import EXPLANATIONS, Text
from g21dash.ui.session import open_link
from g21dash.ui.sidebar import Sidebar
from g21dash.ui.signal_file import SignalFile
from g21dash.ui.state import State
from g21dash.ui.telescope_fields import REGIONS

PARTS = st.fixed_dictionaries(
    {
        "signal": st.sampled_from(list(parts.SIGNALS)),
        "foreground": st.just("none") | st.sampled_from(list(parts.FOREGROUNDS)),
        "ionosphere": st.sampled_from(list(parts.IONOSPHERES)),
        "instrument": st.lists(st.sampled_from(list(parts.INSTRUMENT)), unique=True),
        "cmb": st.booleans(),
    }
)
NOTHING = {"signal": "none", "foreground": "none", "ionosphere": "none", "instrument": [], "cmb": False}
FREQ = np.linspace(50, 120, 36)
FILE = "freq_mhz,signal_mk\n" + "".join(f"{f},{-200 * np.exp(-(((f - 80) / 9) ** 2))}\n" for f in FREQ)


def opened(query):
    return open_link(parse_qs(query))


def words(tab):
    return " ".join(text.object for text in tab.view.select(Text))


def plots(page):
    return [plot for grid in page.tabs[page.visit.state.tab].grids for plot in grid.plots]


def names(controls, kind):
    return [field["name"] for field in controls.fields if field["kind"] == kind]


def send(controls, name, value=""):
    controls._handle_msg({"name": name, "value": value})
    assert not controls.errors


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(PARTS)
@example(NOTHING)
@example(NOTHING | {"ionosphere": "refraction", "instrument": ["offset"]})
def test_any_parts_draw_or_say_why_not_on_every_tab(caplog, chosen):
    page = opened(urlencode(chosen | {"channels": 48, "spread": 1}, doseq=True))
    state, sidebar = page.visit.state, Sidebar(page.visit).view
    assert (state.model.parts.names, page.visit.notice) == (chosen, None)
    folded = {"D_share", *(p.name for p in REGIONS)}
    assert set(names(sidebar, "slider")) - folded == {*state.values, "hours"} - folded
    for tab in ("Explore", "Telescope", "Sensitivity", "Train", "Results"):
        state.tab = tab
        assert plots(page) or "no parameter to study" in words(page.tabs[tab])
        for plot in plots(page):
            assert plot.series, plot.title
            assert np.isfinite([plot.x_extent(), plot.y_extent()]).all(), plot.title
            assert plot.key in EXPLANATIONS
            assert RELEASE.encode() in plot_csv(plot)
    assert "Background work failed" not in caplog.text
    scene, found = link.scene_of(state), {"print": lambda *_, **__: None}
    exec(records.script(scene), found)
    np.testing.assert_array_equal(found["observed"], scene.observed)


@pytest.mark.parametrize("chosen", [NOTHING, NOTHING | {"signal": "gaussian", "instrument": ["sinusoid"], "cmb": True}])
def test_the_ionosphere_recover_and_the_mystery_take_any_parts(chosen, caplog):
    page = opened(urlencode(chosen | {"channels": 48, "tab": "Ionosphere"}, doseq=True))
    assert "averaging" in [plot.key for plot in plots(page)]
    assert "its own case" in words(page.tabs["Ionosphere"])
    page.visit.state.tab = "Recover"
    assert plots(page) or "Every parameter is fixed" in words(page.tabs["Recover"])
    page.visit.state.assign(tab="Explore", mystery=3, reveal=True)
    assert len(plots(page)) == 2
    assert "T_z0" in names(Sidebar(page.visit).view, "slider")
    assert "Background work failed" not in caplog.text


@given(PARTS, st.booleans())
def test_a_models_settings_give_the_page_that_model(chosen, conserve):
    model, state = ForwardModel.build(**chosen, conserve_brightness=conserve), State(case="2b", foreground="poly5")
    state.assign(**experiment.settings_of(model))
    assert state.model.parts == model.parts
    assert experiment.changed_priors(model) == []


def test_the_parts_stay_folded_until_one_is_replaced():
    page = opened("")
    state, sidebar = page.visit.state, Sidebar(page.visit).view
    assert names(sidebar, "select") == ["case"]
    assert "D_share" not in names(sidebar, "slider")
    assert plots(page)[2].title.endswith("(no CMB)")
    send(sidebar, "Parts")
    send(sidebar, "D_share", "night")
    send(sidebar, "signal", "gaussian")
    send(sidebar, "instrument", ["sinusoid"])
    assert link.encode(state) == "v=2&signal=gaussian&instrument=sinusoid&D_share=6e-05"
    assert [plot.key for plot in plots(page)] == ["profile", "sky", "refraction", "excess", "instrument", "leftover"]
    assert f"g21dash {RELEASE}".encode() in printing.figure(plots(page)[4:5], "png")
    send(sidebar, "Reset")
    assert state.signal == "gaussian"
    send(sidebar, "case", "1d")
    assert link.encode(state) == "v=2"
    assert "signal" in names(Sidebar(opened("foreground=edges5").visit).view, "select")


def test_the_band_follows_the_parts():
    state = State(signal="gaussian", fmin=12, fmax=400)
    assert state.model.freq_mhz[[0, -1]].tolist() == [12, 400]
    state.assign(signal="tanh")
    assert state.model.preset == "1d"
    with pytest.raises(ValueError, match="every part of this model"):
        state.assign(fmax=400)


@pytest.mark.parametrize("tab", ["Explore", "Sensitivity"])
def test_values_that_cannot_be_computed_are_explained(tab):
    page = opened(f"tab={tab}&signal=gaussian&fmin=8&TEC=90&channels=32")
    assert "opaque" in words(page.tabs[tab])
    page.visit.state.TEC = 5
    assert "opaque" not in words(page.tabs[tab])
    assert plots(page)


def test_a_signal_from_a_file_is_drawn_pinned_and_exported_but_not_linked():
    page = opened("channels=36")
    state, file = page.visit.state, SignalFile(page.visit, lambda: None)
    file.receive(FILE.replace("signal_mk", "signal_k").encode(), "sim.csv")
    assert state.model.preset == "1d"
    assert "sim.csv was not read" in file.fields()[1].spec["label"]
    file.fields()[-1].action("mK")
    np.testing.assert_allclose(state.model.freq_mhz, FREQ)
    state.assign(pin=pins.add(state), scale=2)
    file.receive(FILE.replace(",-", ",").encode(), "other.csv")
    pinned, now = plots(page)[0].series[:2]
    assert pinned.label.startswith("sim.csv")
    np.testing.assert_allclose([pinned.y.min(), now.y.max()], [-200, 400])

    saved = Spectrum.from_bytes(records.spectrum_of(link.scene_of(state)).to_bytes(".csv"), "sky.csv")
    other = State()
    other.assign(**experiment.recorded_settings(saved))
    assert other.model.parts.signal.temperature_k == state.model.parts.signal.temperature_k
    state.tab = "Sensitivity"
    assert "Time to measure scale" in words(page.tabs["Sensitivity"])

    again = opened(link.encode(state, tab="Explore")).visit
    assert (again.state.model.preset, again.state.pin, again.state.scale) == ("1d", [], 2)
    assert "choose the file again" in again.notice[2]
    assert "The pin 'sim.csv" in again.notice[2]


def test_a_number_in_other_priors_fixes_the_parameter():
    page = opened("tab=Train&signal=gaussian&priors=w=12,D_share=night")
    assert "w (MHz) = 12" in words(page.tabs["Train"])
    model = experiment.model_to_train(page.visit.state)
    assert ([p.name for p in model.signal_parameters], model.fiducial["D_share"]) == (["A", "nu0"], 6e-5)


@pytest.mark.parametrize("signal", ["gaussian", "none"])
def test_results_show_a_network_of_any_parts(signal):
    model = ForwardModel.build(signal=signal, foreground="linlog3", channels=32)
    page = opened("tab=Results&signal=gaussian")
    assert "No pretrained network has the parts" in words(page.tabs["Results"])
    page.visit.runs.uploaded = "mine.zip", train(TrainingConfig(model, spectra=600, layers=(8,), epochs=2))
    page.visit.state.network = "uploaded"
    said = words(page.tabs["Results"])
    assert f"spectra of {model.name}" in said
    assert "The paper has no figures for these parts" in said
    assert "Paper&#x27;s R²" not in said


def test_the_papers_losses_put_a_signals_cases_in_one_plot():
    entries = [
        {"case": case, "method": "covarying", "scores": {"history": [[seed + 1, 2], [0.5, 0.6]]}}
        for case in ("1b", "1a", "2d")
        for seed in (0, 1)
    ]
    tanh, physical = papers_losses(Scoreboard([*entries, {"case": "1a", "method": "limit", "scores": {}}]))
    assert [(s.label, s.y[0]) for s in tanh.series if s.listed] == [("Case 1a", 1), ("Case 1b", 1)]
    assert "Figure 11" in physical.note
