"""The Recover tab's verdicts, plots, files and comparisons, with the checks done in this process."""

import csv
import html
import io
import json
import re
import zipfile
from urllib.parse import parse_qs

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from g21dash import ForwardModel, Spectrum
from g21dash.inference import sampler
from g21dash.inference.posterior import Posterior
from g21dash.physics.scene import Scene
from g21dash.plots import printing
from g21dash.plots.corner import Axis
from g21dash.records import spectrum_of
from g21dash.ui import link
from g21dash.ui.session import open_link
from g21dash.ui.visit import Visit
from tests.conftest import ROOT
from tests.ui.test_answers import press, text_of

SPECTRA = ROOT / "tests" / "data" / "spectra"
MODEL = ForwardModel.case("1d")
TROUGH = "signal=gaussian&foreground=linlog3&ionosphere=none&cmb=no&fmin=60&fmax=95&channels=48"
WIDENED = "priors=a2=-0.5:0.5,a3=-0.5:0.5,TEC=1:12,T_e=200:2000"


class Page:
    def __init__(self, query="", file=None):
        source = "&source=file" if file else ""
        dashboard = open_link(parse_qs(f"v=2&tab=Recover&{query}{source}"))
        assert dashboard.visit.notice is None
        self.tab, self.state = dashboard.tabs["Recover"], dashboard.visit.state
        if file:
            self.upload(file)

    def upload(self, file):
        self.tab._upload.receive(file.to_bytes(".csv") if isinstance(file, Spectrum) else file.read_bytes(), "sky.csv")

    @property
    def text(self):
        return html.unescape(text_of(self.tab.view))

    @property
    def is_green(self):
        return "message good" in self.tab._notes.object

    @property
    def buttons(self):
        return [field["name"] for field in self.tab._actions.fields]

    def saved(self, name):
        return self.tab._shown.files[name]()


@pytest.fixture(scope="module")
def usual():
    return Page()


@pytest.fixture
def unchecked(monkeypatch):
    """No worker ever answers."""
    monkeypatch.setattr(Visit, "offload", lambda *_: None)


def test_the_finding_comes_first_then_the_numbers_and_the_rivals(usual):
    found = re.search(r"Trusted\. The network finds .* of (\S+) mK \((\S+) to (\S+)\) at (\S+) MHz", usual.text)
    depth, low, high, centre = map(float, found.groups())
    true_centre, true_depth = link.scene_of(usual.state).trough
    assert abs(depth + true_depth) < high - low < 10
    assert centre == pytest.approx(true_centre, abs=0.5)
    assert usual.is_green
    assert re.search("Rival models.*No signalRuled out.*Wider priorsAnswer survives", usual.text)
    assert "<details" not in usual.tab._table.object
    assert usual.buttons == ["Run MCMC", "Save…"]


def test_draws_are_saved_by_name_for_getdist_too(usual):
    rows = [row for row in csv.reader(io.StringIO(usual.saved("draws.csv").decode())) if not row[0].startswith("#")]
    with zipfile.ZipFile(io.BytesIO(usual.saved("draws-getdist.zip"))) as archive:
        chain = np.loadtxt(io.BytesIO(archive.read("chain.txt")))
        names = [line.split()[0] for line in archive.read("chain.paramnames").decode().splitlines()]
    assert rows[0] == [*names, "logL"]
    assert np.array_equal(chain[:, 2:], np.array(rows[1:], float)[:, :-1])
    assert chain[:, 2 + names.index("T_z0")].mean() == pytest.approx(usual.state.T_z0, abs=0.4)


def test_the_corner_plot_is_in_physical_units_everywhere(usual):
    corner, found = usual.tab.corner.corner, usual.tab._shown.recovery.parameters
    svg = printing.corner_figure(corner, "svg").decode()
    assert svg.count('<g id="axes_') == 28
    for axis, p in zip(corner.axes, MODEL.signal_parameters, strict=True):
        assert axis.limits[0] < found[p.name].low < found[p.name].high < axis.limits[1]
        for label in (p.label, *axis.ticks.values()):
            assert f">{label}<" in usual.tab.corner.drawing
            assert f"<!-- {label} -->" in svg
    rows = list(csv.reader(io.StringIO(corner.to_csv().decode())))
    contour = np.array([row[3:] for row in rows if row[:3] == ["Network", "J_z0 (z)", "T_z0 (z)"] and row[3]], float)
    assert np.allclose(contour.mean(axis=0), [found["J_z0"].value, found["T_z0"].value], rtol=0.02)
    assert ["Truth", "J_z0 (z)", "T_z0 (z)", str(usual.state.J_z0), str(usual.state.T_z0)] in rows


@given(st.floats(-1e4, 1e4), st.floats(-6, 6), st.booleans())
def test_every_axis_has_two_or_three_ticks_that_say_their_values(low, decades, log):
    low = abs(low) + 1e-3 if log else low
    axis = Axis("x", "", (low, low + 10**decades), log)
    assert len(axis.ticks) in (2, 3)
    for value, label in axis.ticks.items():
        assert 0 < axis.share(value) < 1
        assert float(label.replace("−", "-")) == pytest.approx(value, abs=1e-3 * 10**decades)


@pytest.mark.parametrize("query", ["", "recover_with=none", f"{TROUGH}&method=edges"])
def test_nothing_is_green_saved_or_given_curvature_errors_while_pending(query, unchecked):
    page = Page(query)
    assert re.search(r"Pending\. The (network finds|best fit has) a trough", page.text)
    assert not page.is_green
    assert page.tab._actions.fields[-1] | {"name": "Save…", "disabled": True} == page.tab._actions.fields[-1]
    assert re.search(r"\[[^]]* to ", page.text) is None
    signal = page.tab.grids[0].plots[0]
    assert signal.note.startswith("Pending")
    has_network = not query
    assert any(series.kind == "band" for series in signal.series) == bool(page.tab.corner.corner) == has_network


def test_a_failed_sampler_keeps_the_other_answers_and_is_not_green(monkeypatch):
    monkeypatch.setattr(sampler, "sample", lambda *_: Posterior({}, np.zeros(0), problem="it failed"))
    page = Page(TROUGH)
    assert re.search("Not trusted. The best fit has a trough .* did not converge: it failed", page.text)
    assert not page.is_green
    assert "draws.csv" not in page.tab._shown.files
    assert json.loads(page.saved("result.json"))["trusted"] is False


def test_a_file_that_records_a_built_model_is_fitted_with_it(runs_folder):
    model = ForwardModel.build(signal="gaussian", foreground="linlog3", cmb=False, band=(60, 95), channels=48)
    page = Page(file=spectrum_of(Scene(model, {"A": 0.3}, 100, 0)))
    assert re.search(r"Trusted\. The exact posterior finds a trough with a depth of (29|30)\d", page.text)
    assert re.search(r"ln Z = [\d.]+ ± ", page.text)
    assert page.state.file_sets_noise
    assert not runs_folder.exists()


def test_a_fit_takes_priors_and_shows_the_truth_of_another_model(unchecked):
    page = Page("method=edges&channels=64&fmin=50&fmax=100&priors=tau=7,A=0:0.05,TEC=4:12")
    model = page.tab._shown.recovery.model
    assert {p.name: p.prior for p in model.signal_parameters}.keys() == {"A", "nu0", "w"}
    assert model.signal_parameters[0].prior == (0, 0.05)
    assert "Other priors on TEC do not apply" in page.text
    (truth,) = (series for series in page.tab.grids[0].plots[0].series if series.label == "Truth")
    assert np.allclose(truth.y, 1e3 * link.scene_of(page.state).parts.signal)
    page.state.assign(priors="depth=1")
    assert "Nothing was recovered" in page.text


@pytest.mark.parametrize(
    ("query", "file", "words"),
    [
        ("", SPECTRA / "no_signal.csv", r"No signal is detected: .* any trough is less than \S+ mK deep"),
        ("signal=none&channels=64", None, "No signal is detected"),
        (f"hours=300&{WIDENED}", SPECTRA / "cmb_no_signal.csv", "No signal is detected.*with the CMB"),
        ("", SPECTRA / "ripple_no_signal.csv", r"Not trusted\. .* A ripple of \d+ mK .* and no signal explains"),
        ("J_ref=60", None, r"Not trusted\. .*true J_ref = 60 is outside its prior"),
        ("", Spectrum(MODEL.freq_mhz, MODEL.observe(seed=0), 1e3 * MODEL.noise(MODEL.spectrum())), "times the scatter"),
    ],
    ids=["no signal", "no signal on the sliders", "CMB", "ripple", "J_ref", "errors too large"],
)
def test_what_is_not_a_measurement_is_not_green(query, file, words):
    page = Page(query, file)
    assert re.search(words, page.text)
    assert not page.is_green
    assert json.loads(page.saved("result.json"))["trusted"] is False


def test_a_value_that_the_prior_holds_back_is_shown_as_a_limit():
    page = Page(file=Spectrum(MODEL.freq_mhz, MODEL.observe(seed=0, J_ref=25)))
    assert re.search(r"J_ref \(J₂₁\)> [\d.]+ \(95%; the prior ends at 17.54\)", page.text)


def test_under_widened_priors_the_exact_posterior_is_quoted_and_holds_the_truth():
    page = Page("channels=64&priors=a2=-0.2:0.2,a3=-0.1:0.1,TEC=2:15,T_e=400:1600")
    result = json.loads(page.saved("result.json"))
    assert (result["method"], page.is_green) == ("MCMC", True)
    for name in ("TEC", "T_e", "T_z0"):
        found = result["parameters"][name]
        assert abs(found["value"] - getattr(page.state, name)) < 1.5 * (found["high"] - found["low"])
    assert "Run MCMC" not in page.buttons


def test_a_measured_sky_opens_on_the_fit_unless_a_method_was_chosen(unchecked):
    ripple = SPECTRA / "ripple_no_signal.csv"
    page = Page(file=ripple)
    assert page.state.method == "edges"
    assert "Opened on the EDGES-style fit. This file records no model, and case 1d cannot fit it" in page.text
    page.upload(Spectrum(MODEL.freq_mhz, MODEL.observe(seed=0)))
    assert "The network finds" in page.text
    page.state.assign(priors="a0=1:2")
    assert page.state.method == "auto"

    page = Page("method=case", ripple)
    assert (page.state.method, page.buttons) == ("case", ["Save…"])
    assert "Not trusted" in page.text


def test_a_comparison_waits_for_its_button_and_is_current_only_for_its_settings():
    choices = "compare_foregrounds=linlog3&compare_foregrounds=msf5&compare_signals=none&compare_signals=gaussian"
    page = Page(f"{TROUGH}&method=compare&{choices}&compare_ripple=no&compare_noises=sky&priors=A=0:1")
    assert re.search("Press Compare to start 4 fits.*Priors: A 0 to 1, ", page.text)
    assert page.buttons == ["Compare"]
    assert press(page.tab.view, "Compare") is None
    assert "The evidence is highest for linlog3, gaussian" in page.text
    best, *others = csv.DictReader(io.StringIO(page.saved("comparison.csv").decode()))
    assert (len(others), float(best["depth_k"])) == (3, pytest.approx(page.state.A, rel=0.02))
    assert json.loads(page.saved("comparison.json"))["models"][0]["ln_evidence"] == float(best["ln_evidence"])

    page.state.assign(A=0.3)
    assert re.search("Not compared yet.*Out of date", page.text)
    assert "evidence is highest" not in page.text
    assert page.buttons == ["Compare"]
    assert [plot.title for grid in page.tab.grids for plot in grid.plots] == [
        "The signal under each model (out of date)"
    ]
    page.state.reset("A")
    assert "Out of date" not in page.text
    assert page.buttons == ["Save…"]
    page.state.assign(compare_signals=[])
    assert "Choose at least one" in page.text
