"""Files of many spectra on the Recover tab, with the workers' tasks done in this process."""

import csv
import io
import json
import re

import numpy as np
import pytest

from g21dash import ForwardModel, Season, Spectrum, split
from g21dash.jobs import tasks
from g21dash.plots import printing
from g21dash.plots import season as plots
from g21dash.plots.tables import plot_csv
from g21dash.ui import link
from g21dash.ui.visit import Visit
from tests.conftest import ROOT
from tests.inference.test_season import FREQ, season, trough
from tests.ui.test_answers import press
from tests.ui.test_recover_tab import Page

FILES = ROOT / "tests" / "data" / "files"
FIT = "method=edges&fit_signal=gaussian"


def npz(made, **more):
    stream = io.BytesIO()
    np.savez(stream, freq_mhz=made.freq_mhz, sky_k=made.temperature_k, **more)
    return stream.getvalue()


def opened(query, data, name="nights.npz"):
    page = Page(f"source=file&{query}")
    page.tab._upload.receive(data, name)
    return page


@pytest.fixture(autouse=True)
def through_json(monkeypatch):
    """Tasks and results travel as they do to a worker."""
    perform = tasks.perform
    monkeypatch.setattr(tasks, "perform", lambda task: json.loads(json.dumps(perform(json.loads(json.dumps(task))))))


@pytest.fixture
def unchecked(monkeypatch):
    monkeypatch.setattr(Visit, "offload", lambda *_: None)


def test_a_season_opens_on_its_average_which_is_green_only_if_its_days_agree(monkeypatch):
    page = opened(FIT, npz(season(12)))
    assert page.is_green
    assert re.search("12 spectra of up to.*Trusted.*Averaged 12 spectra.*The spectra agree", page.text)
    assert page.tab._shown.recovery.parameters["A"].value == pytest.approx(0.5, abs=0.05)
    assert len(page.tab._season.plots) == 3

    page.tab._upload.receive(npz(season(12, trough(np.resize([0.2, 0.8], 12)))), "nights.npz")
    assert re.search("Not trusted.*spectra in this average disagree", page.text)
    assert json.loads(page.saved("result.json"))["trusted"] is False
    monkeypatch.setattr(Visit, "offload", lambda *_: None)
    page.tab._upload.receive(page.saved("spectrum.csv"), "average.csv")
    assert "disagree" in page.tab._shown.recovery.reason
    assert page.tab._season.plots == []


def test_one_spectrum_is_picked_by_the_link_and_a_new_file_forgets_it(unchecked):
    made = season(5)
    page = opened(f"{FIT}&spectrum=3", npz(made))
    assert np.array_equal(page.tab._shown.recovery.spectrum.temperature_k, made.spectra[2].temperature_k)
    assert "spectrum=3" in link.encode(page.state)
    page.state.assign(spectrum=6)
    assert "no usable spectrum 6: its last is number 5" in page.text
    assert len(page.tab._season.plots) == 3
    page.tab._upload.receive(npz(made), "other.npz")
    assert page.tab._shown.recovery.spectrum.settings["averaged"] == 5


def test_spikes_and_bins_say_what_they_changed_and_a_stored_copy_is_not_binned_again(unchecked):
    sky = Spectrum.read(FILES / "reference.csv").temperature_k + 30 * (FREQ == 70)
    page = Page(f"{FIT}&flag_spikes=yes&bin_channels=2", Spectrum(FREQ, sky))
    assert re.search("Flagged 1 of 101 values .* at 70.00 MHz. Binned 100 channels into 51", page.text)
    binned = page.tab._shown.recovery.spectrum
    page.tab._upload.restore(binned, "sky.csv", "Chain 1")
    assert page.tab._shown.recovery.spectrum == binned


def test_frequencies_come_from_a_band_or_a_second_file(unchecked):
    page, reference = (
        opened(FIT, (FILES / "pair_temp.npy").read_bytes(), "t.npy"),
        Spectrum.read(FILES / "reference.csv"),
    )
    upload = page.tab._upload
    assert "frequencies are missing" in page.text
    for name, value in (("first_mhz", "50"), ("last_mhz", "100,0")):
        upload._controls._handle_msg({"name": name, "value": value})
    assert upload.spectra == (reference,)
    upload._set_axis((FILES / "pair_freq.npy").read_bytes(), "f.npy")
    assert (upload.spectra, upload._controls.values["first_mhz"]) == ((reference,), None)


def test_a_split_is_that_of_python_and_is_kept_for_its_settings():
    made = season(8, trough(np.repeat([0.3, 0.7], 4)))
    page = opened("season=halves&fit_signal=gaussian&priors=w=5:20", npz(made))
    assert press(page.tab.view, "Fit the parts") is None
    assert "The signal's depth differs between the 2 parts" in page.text
    assert "A (K)nu0 (MHz)w (MHz)" in page.text
    rows = list(csv.DictReader(page.saved("fits.csv").decode().splitlines()[2:]))
    expected = split(made, "halves", "gaussian", priors={"w": (5, 20)})
    assert [float(row["depth_k"]) for row in rows] == pytest.approx([part.depth_k.value for part in expected.parts])
    assert [(row["label"], row["spectra"]) for row in rows] == [("first half", "4"), ("second half", "4")]
    (plot,) = page.tab._comparison.plots
    assert plot.series[-1].x == pytest.approx([300, 700], abs=70)
    assert b"Depth" in plot_csv(plot)
    assert printing.figure([plot], "png")
    assert expected.plot()
    page.state.assign(TEC=20, season="time")
    assert "Not every spectrum has a time" in page.text
    page.state.assign(season="halves")
    assert page.buttons == ["Save…"]


def test_sidereal_times_go_through_the_beam_and_share_the_antenna():
    query = "telescope=yes&signal=gaussian&ionosphere=none&fmin=50&fmax=100&channels=48&effects=beam"
    page = Page(f"source=file&season=beam&time_bins=2&{query}")
    model, times = page.state.model, np.array([1, 1.2, 1.4, 13, 13.2, 13.4])
    nights = [
        Spectrum(model.freq_mhz, model.observe(hours=100, seed=i, **page.state.values_with(lst=lst, A=0.3)))
        for i, lst in enumerate(times)
    ]
    height = page.state.values["height"]
    page.state.assign(priors=f"height={height - 0.02}:{height + 0.03}")
    page.tab._upload.receive(npz(Season(nights), lst=times), "nights.npz")
    assert "about the times 1.2 h, 13.2 h. They share one signal and the antenna's height" in page.text
    assert press(page.tab.view, "Fit together") is None
    found = json.loads(page.saved("result.json"))["parameters"]
    for name, true in (("A", 0.3), ("height", height)):
        assert abs(found[name]["value"] - true) < 2 * (found[name]["high"] - found[name]["low"]) < 0.2
        assert next(p.label for p in model.inputs if p.name == name) in page.text


def test_a_waterfall_keeps_its_gaps_and_pools_what_it_cannot_show():
    first, second = season(2).spectra
    made = Season(
        [Spectrum(s.freq_mhz, s.temperature_k, settings={"spectrum": n}) for s, n in ((first, 1), (second, 3))]
    )
    (mark,) = plots.waterfall(made).series
    assert np.isnan(mark.extra[1]).all()
    assert np.allclose(mark.x[np.isfinite(mark.extra[2])], second.freq_mhz)
    assert np.array_equal(mark.extra[2][np.isfinite(mark.extra[2])], second.temperature_k)
    fine = ForwardModel.build(band=(50, 100), channels=2000)
    (mark,) = plots.waterfall(Season([Spectrum(fine.freq_mhz, fine.spectrum())] * 2)).series
    assert np.allclose(mark.extra, np.interp(mark.x, fine.freq_mhz, fine.spectrum()), rtol=2e-3)
