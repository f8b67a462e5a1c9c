"""The Telescope tab, and its telescope on the other tabs, without a browser."""

import csv
import html
import io
import json
from urllib.parse import urlencode

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from g21dash import ForwardModel, Spectrum, forecast, records
from g21dash.networks.metrics import rms
from g21dash.physics import causes, drift, overhead, sites, sky
from g21dash.physics.cases import PRACTICAL_PRIORS
from g21dash.physics.galaxy import GALAXY
from g21dash.physics.parts import FOREGROUNDS
from g21dash.plots import printing
from g21dash.plots.spec import Shades, image
from g21dash.plots.tables import plot_csv
from g21dash.records import script
from g21dash.ui import experiment, link, pins
from g21dash.ui.own_inputs import InputFile
from g21dash.ui.settings.telescope import EFFECTS
from g21dash.ui.sidebar import Sidebar
from g21dash.ui.state import State
from g21dash.ui.tabs.train import config_of
from g21dash.ui.visit import Visit
from tests.ui.test_parts_on_the_page import names, opened, plots, send, words

SERIES = FOREGROUNDS["linlog5"]
TROUGH = "telescope=1&signal=gaussian&A=0.15&nu0=80&w=23.5&fmax=130&channels=48&hours=300"
TELESCOPES = st.fixed_dictionaries(
    {
        "site": st.sampled_from(State.param.site.objects),
        "effects": st.lists(st.sampled_from(list(EFFECTS)), unique=True, min_size=1),
        "flag": st.booleans(),
        "climate": st.booleans(),
        "lst": st.floats(0, 24),
        "lst_span": st.sampled_from([0, 2]),
        "height": st.floats(0, 2),
        "waterfall": st.sampled_from(["residual", "temperature"]),
    }
)


def said(page):
    return html.unescape(words(page.tabs[page.visit.state.tab]))


def npz(**arrays):
    stream = io.BytesIO()
    np.savez(stream, **arrays)
    return stream.getvalue()


def cos2_table(low=40):
    freq, elevation, azimuth = np.linspace(low, 120, 5), np.linspace(0, 90, 31), np.arange(0, 360, 15)
    gain = np.ones((5, 1, 24)) * np.sin(np.radians(elevation))[:, None] ** 2
    return npz(freq_mhz=freq, elevation_deg=elevation, azimuth_deg=azimuth, gain=gain)


def uniform_map():
    x, y, z = sky.grid()
    place = {"ra_deg": np.degrees(np.arctan2(y, x)), "dec_deg": np.degrees(np.arcsin(z))}
    return npz(**place, t75_k=np.full_like(z, 1000), beta=np.full_like(z, -2.5))


def test_the_tab_leaves_the_case_alone_until_one_click_and_one_more_goes_back():
    page = opened("tab=Telescope")
    state, tab, sidebar = page.visit.state, page.tabs["Telescope"], Sidebar(page.visit).view
    assert [plot.key for plot in plots(page)] == ["overhead", "drift", "causes"]
    assert "fitted to GSM2016" in said(page)
    assert "5 to 10 times" in said(page)
    send(sidebar, "site", "reach")
    send(sidebar, "effects", ["beam", "ripple"])
    assert (state.model, state.values) == (State().model, State().values)
    send(tab._use, "Use this telescope everywhere")
    assert state.model.name == "tanh+galaxy+ripple+cmb"
    assert state.model.freq_mhz[[0, -1]].tolist() == [50, 170]
    assert state.values["latitude"] == -30.8388
    send(tab._use, "Go back to case 1d")
    assert (state.model, state.values) == (State().model, State().values)


@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(TELESCOPES)
def test_any_telescope_is_drawn_linked_and_scripted_and_its_causes_add_up(chosen):
    page = opened(urlencode(chosen | {"tab": "Telescope", "telescope": 1, "channels": 96}, doseq=True))
    state, scene = page.visit.state, link.scene_of(page.visit.state)
    assert (len(plots(page)), page.visit.notice) == (3, None)
    whole = causes.less_smooth(SERIES, scene.model.freq_mhz, scene.parts.antenna, scene.parts.antenna)
    np.testing.assert_allclose(sum(causes.residuals(scene, SERIES).values()), whole, atol=1e-6)
    np.testing.assert_array_equal(
        link.scene_of(State(**link.decode_text(link.encode(state))[0])).observed, scene.observed
    )
    found = {"print": lambda *_, **__: None}
    exec(script(scene), found)
    np.testing.assert_array_equal(found["observed"], scene.observed)
    shown = names(Sidebar(page.visit).view, "slider")
    assert ("latitude" in shown, "height" in shown) == (state.site == "anywhere", "beam" in state.effects)


def test_each_switch_removes_its_own_cause():
    def left(*effects):
        found = causes.residuals(link.scene_of(State(telescope=True, effects=list(effects))), SERIES)
        return {name for name, kelvin in found.items() if rms(kelvin) > 1e-6} - {"galaxy", "signal"}

    assert left() == left("receiver") == set()
    for effect in ("beam", "ionosphere", "ripple", "rfi"):
        assert left(effect) == {effect}


def test_the_sky_is_drawn_the_right_way_round():
    """At 26.7° south the Galactic centre rises in the east, which is on the left, and passes overhead at 17.8 h."""

    def brightest(lst):
        kelvin = overhead.visible_sky(GALAXY, {"latitude": -26.7, "lst": lst}, 75)[0]
        north, west = np.unravel_index(np.nanargmax(kelvin), kelvin.shape)
        return overhead.PIXELS_DEG[[west, north]]

    assert np.hypot(*brightest(17.76)) < 8
    assert brightest(13.76)[0] < -45 < 45 < brightest(21.76)[0]
    kelvin = overhead.visible_sky(GALAXY, {"latitude": 20, "lst": 17.76}, 75)[0]
    assert overhead.PIXELS_DEG[np.nanargmax(kelvin) // len(kelvin)] == pytest.approx(-49, abs=8)
    assert overhead.galactic_centre(GALAXY, {"latitude": -28.94, "lst": 17.761})[0] < 0.1


def test_the_contours_are_those_of_the_dipoles_formula():
    values = {"height": 1.2, "dipole": 1.0, "taper": 0.0, "azimuth": 30.0}
    west, north, power = overhead.beam_pattern(GALAXY, values, 90)
    mu, azimuth = np.cos(np.radians(np.hypot(west, north))), np.arctan2(-west, north)
    dipole = np.sin(2 * np.pi * 90 / 299.792458 * 1.2 * mu) ** 2 * (1 - (1 - mu**2) * np.cos(azimuth - np.pi / 6) ** 2)
    np.testing.assert_allclose(power, dipole / dipole.max(), atol=1e-9)


def test_each_row_of_the_scan_is_the_spectrum_at_that_time_under_that_ionosphere():
    page = opened("tab=Telescope&waterfall=temperature&site=prizm&month=june&activity=active")
    scan = plots(page)[1].series[0]
    for row in (3, 40, 71):
        options = sites.telescope("prizm", drift.TIMES_H[row], "june", "active")
        np.testing.assert_allclose(scan.extra[row], ForwardModel.build(**options, freq_mhz=scan.x).spectrum(), 1e-9)
    page.visit.state.assign(lst=3, view_mhz=60)
    assert plots(page)[1].series[0] is scan


def test_images_are_saved_as_figures_and_tables():
    overhead_plot, scan, _ = plots(opened("tab=Telescope&channels=32"))
    for plot in (overhead_plot, scan):
        assert printing.figure([plot], "png").startswith(b"\x89PNG")
        assert printing.figure([plot], "pdf").startswith(b"%PDF")
    header, *rows = list(csv.reader(plot_csv(scan).decode().splitlines()[2:]))
    assert header[:3] == ["Frequency (MHz)", "Sidereal time (h)", "Residual (mK)"]
    cells = scan.series[0]
    assert list(map(float, rows[len(cells.x) + 2][:3])) == [cells.x[2], cells.y[1], cells.extra[1, 2]]
    with pytest.raises(ValueError, match="evenly spaced"):
        image(np.array([1, 2, 4]), np.arange(2), np.zeros((2, 3)), Shades("K", "heat", (0, 1)))


def test_the_regions_are_folded_away_until_asked_for_or_moved():
    page = opened("telescope=1&sky2=1.1")
    sidebar = Sidebar(page.visit).view
    assert [name for name in names(sidebar, "slider") if name.startswith(("sky", "index"))] == ["sky2"]
    send(sidebar, "Regions")
    assert len([name for name in names(sidebar, "slider") if name.startswith(("sky", "index"))]) == 12


def test_a_visitors_map_and_beam_are_used_pinned_and_exported_but_not_linked():
    page = opened("tab=Telescope&telescope=1&effects=beam&signal=none&channels=32")
    state, files = page.visit.state, [InputFile(page.visit, name, lambda: None) for name in ("sky_map", "beam")]
    files[1].receive(uniform_map(), "wrong.npz")
    assert "wrong.npz is not used. The beam has no" in files[1].fields()[-1].spec["label"]
    files[0].receive(uniform_map(), "flat.npz")
    files[1].receive(cos2_table(low=60), "cos2.npz")
    scene = link.scene_of(state)
    assert scene.model.freq_mhz[[0, -1]].tolist() == [60, 100]
    np.testing.assert_allclose(scene.parts.antenna, 1000 * (scene.model.freq_mhz / 75) ** -2.5 + 2.725, 1e-6)
    assert "your own map" in said(page)
    assert "flatters" not in said(page)
    state.assign(pin=pins.add(state), tab="Explore")
    assert link.unpin(state.pin[0], state.tables)[1].model.parts == scene.model.parts

    found, other = {"print": lambda *_, **__: None}, State()
    exec(script(scene), found)
    np.testing.assert_array_equal(found["observed"], scene.observed)
    other.assign(
        **experiment.recorded_settings(Spectrum.from_bytes(records.spectrum_of(scene).to_bytes(".csv"), "a.csv"))
    )
    assert (other.model.parts, other.values) == (scene.model.parts, scene.values)
    again = opened(link.encode(state)).visit
    assert "cannot hold a sky map" in again.notice[2]
    assert (again.state.telescope, again.state.beam) == (True, "")


def test_settings_that_cannot_be_drawn_are_explained_and_can_be_undone():
    page = opened("tab=Telescope&channels=32")
    page.visit.state.taper = 10
    assert "taper is not allowed" in said(page)
    assert all(card.pending for grid in page.tabs["Telescope"].grids for card in grid.cards)
    page.visit.state.taper = 0
    assert "not allowed" not in said(page)
    assert not any(card.pending for grid in page.tabs["Telescope"].grids for card in grid.cards)


def test_the_site_and_the_time_reach_training_fits_and_the_ionosphere(monkeypatch):
    monkeypatch.setattr(Visit, "offload", lambda *_: None)
    page = opened(f"{TROUGH}&site=mist&lst=9&height=1.1&T_rx=500&tab=Recover")
    state, there = page.visit.state, sites.ionosphere_over("mist", 9)
    wanted = {"latitude": 79.3798, "lst": 9, "height": 1.1, "T_rx": 500, "D_share": there["D_share"]}
    recovery = page.tabs["Recover"]._shown.recovery
    for model in (config_of(state).model, recovery.model):
        assert {name: model.fiducial[name] for name in wanted} == wanted
        assert next(p for p in model.parameters if p.name == "TEC").in_prior(there["TEC"])
    assert recovery.chi2 < 1.5 * recovery.channels
    other = State()
    other.assign(**experiment.recorded_settings(recovery.spectrum))
    assert other.pick(*wanted, "TEC") == wanted | there
    state.tab = "Ionosphere"
    uniform = opened(f"tab=Ionosphere&{urlencode(there)}&fmin=25&signal=gaussian&fmax=130&channels=48")
    np.testing.assert_array_equal(plots(page)[2].series[0].y, plots(uniform)[2].series[0].y)


def test_a_network_that_learned_other_fixed_values_is_not_used(monkeypatch):
    monkeypatch.setattr(Visit, "offload", lambda *_: None)
    page = opened("tab=Recover&D_share=night")
    assert "It learned D_share fixed at 0.0008, unlike the sidebar" in said(page)
    assert page.tabs["Recover"]._shown.recovery.chi2 < 1200
    send(page.tabs["Recover"]._actions, "Use the network's settings")
    assert page.visit.state.D_share == 8e-4
    page.visit.state.assign(telescope=True, channels=64, recover_with="1d")
    send(page.tabs["Recover"]._actions, "Use the network's settings")
    assert link.encode(page.visit.state) == "v=2&tab=Recover&recover_with=1d"


def test_a_fit_never_knows_the_interference_but_flagging_removes_it(monkeypatch):
    monkeypatch.setattr(Visit, "offload", lambda *_: None)
    page = opened(f"{TROUGH}&effects=beam&effects=rfi&fm_share=0.5&tab=Recover")
    assert page.tabs["Recover"]._shown.recovery.chi2 > 1e4
    page.visit.state.flag = True
    found = page.tabs["Recover"]._shown.recovery
    assert found.chi2 / 1.5 < found.channels < 48


def test_several_times_share_one_signal():
    page = opened(f"{TROUGH}&effects=beam&lst=2.5&times=2&tab=Recover")
    result = json.loads(page.tabs["Recover"]._shown.files["result.json"]())
    assert "2.5, 14.5 h, each observed for 150 h" in said(page)
    assert "Bias: " in said(page)
    depth = result["parameters"]["A"]
    assert abs(depth["value"] - 0.15) < 1.5 * (depth["high"] - depth["low"]) < 0.05
    assert result["channels"] == 96


def test_a_forecast_says_which_priors_it_took():
    page = opened("tab=Sensitivity&focus=J_ref&channels=64")
    state = page.visit.state
    assert "(the paper's)" in said(page)
    assert "TEC ±0.1 TECU" in said(page)
    for changes, priors in (
        ({"knowledge": "practice"}, {}),
        ({"priors": "TEC=9:11, a0=fixed"}, {"TEC": (9, 11), "a0": None}),
    ):
        state.assign(**changes)
        sigma = forecast(state.model.with_priors(PRACTICAL_PRIORS | priors)).sigma["J_ref"]
        assert f"the error is ±{sigma:.2g};" in said(page)
    assert "TEC ±1 TECU; T_e ±600 K" in said(page)
    state.priors = "nothing=1:2"
    assert "No forecast." in said(page)


@pytest.mark.parametrize(("reflection", "helps"), [(4e-5, False), (0, True)])
def test_longer_does_not_help_against_a_ripple_that_is_left_out(reflection, helps):
    page = opened(f"tab=Sensitivity&instrument=ripple&left_out=ripple&reflection={reflection}&channels=128")
    assert ("Longer will not help." in said(page), "never" in said(page)) == (not helps, not helps)


def test_a_bias_that_only_passes_through_zero_does_not_meet_the_goal():
    page = opened(f"{TROUGH}&channels=128&lst=2.5&climate=no&TEC=3&tab=Sensitivity&left_out=beam&focus=A")
    assert "Longer will not help." in said(page)
