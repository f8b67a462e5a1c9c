"""The commands' options for telescopes, and for files of many spectra."""

import numpy as np
import pytest

from g21dash import ForwardModel, Spectrum, corrected, forecast_without, telescope
from g21dash.physics.sky import pixels
from tests.conftest import ROOT
from tests.test_cli import run  # noqa: F401

# ruff: noqa: F811
FILES = ROOT / "tests" / "data" / "files"
EDGES = "--site edges --signal gaussian --channels 64"
MODEL = ForwardModel.build(**telescope("edges"), signal="gaussian", channels=64)


def test_a_site_with_flagged_interference(run):
    run("simulate --site reach --lst 4 --signal gaussian --instrument rfi --channels 128 --flag --noiseless -o sky.csv")
    clean = ForwardModel.build(**telescope("reach", 4), signal="gaussian", channels=128)
    spectrum = Spectrum.read("sky.csv")
    assert 64 < spectrum.freq_mhz.size < 128
    np.testing.assert_allclose(spectrum.temperature_k, clean.on(spectrum.freq_mhz).spectrum())
    for options in ("", "--site reach"):
        result = run(f"recover sky.csv {options} --json")
        assert (result["fixed"]["lst"], result["parameters"]["A"]["value"]) == (4, pytest.approx(0.5, abs=0.01))


@pytest.mark.parametrize(
    "options", ["--site moon", "--site lofar --ionosphere none", "--site mist --ionosphere refraction"]
)
def test_other_sites_are_recovered_as_recorded(run, options):
    run(f"simulate {options} --signal gaussian --band 50 100 --channels 64 -o sky.csv")
    assert run("recover sky.csv --json")["chi2"] < 100


def test_a_map_and_a_beam_of_ones_own(run):
    x, y, z = pixels(8)
    sky = {"ra_deg": np.degrees(np.arctan2(y, x)), "dec_deg": np.degrees(np.arcsin(z))}
    np.savez("map.npz", **sky, t75_k=np.full(768, 2000.0), beta=np.full(768, -2.5))
    grid = {
        "freq_mhz": np.linspace(40, 110, 8),
        "elevation_deg": np.arange(0, 91, 5),
        "azimuth_deg": np.arange(0, 360, 20),
    }
    np.savez("beam.npz", **grid, gain=np.ones((8, 19, 18)) * np.sin(np.radians(grid["elevation_deg"]))[:, None] ** 2)
    own = "--sky-map map.npz --beam beam.npz"
    run(f"simulate {EDGES} {own} --ionosphere none --set A=0 --noiseless -o even.csv")
    even = Spectrum.read("even.csv")
    np.testing.assert_allclose(even.temperature_k, 2000 * (even.freq_mhz / 75) ** -2.5 + 2.725, rtol=1e-4)
    run(f"simulate {EDGES} --beam beam.npz -o sky.csv")
    for options in ("", "--beam beam.npz", "--site edges"):
        assert run(f"recover sky.csv {options} --json")["chi2"] < 100
    assert run(f"fit even.csv --signal none --correct {own} --json")["rms_mk"] < 1
    assert "choose galaxy" in run("simulate --sky-map map.npz -o a.csv", 2)
    assert "without --correct" in run("fit even.csv --beam beam.npz", 2)


def test_forecast_without(run):
    assert run(f"forecast {EDGES} --without beam --json")["bias"] == pytest.approx(
        forecast_without(MODEL, "beam").bias()
    )
    assert "ias" in run(f"forecast {EDGES} --without cmb")
    assert "choose from cmb" in run(f"forecast {EDGES} --without moon", 2)


def test_the_correction_takes_the_recorded_time_unless_told_otherwise(run):
    run(f"simulate {EDGES} --lst 17.8 --ionosphere none --set A=0 --noiseless -o sky.csv")
    left = [run(f"fit sky.csv --signal none {x} --json")["rms_mk"] for x in ("--correct", "", "--correct lst=2.5")]
    assert left[0] < 0.2 * min(left[1:])
    assumed = ForwardModel.build(signal="none", foreground="galaxy", band=(50, 100))
    corrected(Spectrum.read("sky.csv"), assumed, lst=17.8).write("divided.csv")
    assert run("fit divided.csv --signal none --json")["rms_mk"] == pytest.approx(left[0], rel=0.01)


def test_joint_takes_recorded_or_given_times(run):
    for lst in (2, 9):
        run(f"simulate {EDGES} --lst {lst} --seed {lst} --set A=0.3 -o {lst}.csv")
        spectrum = Spectrum.read(f"{lst}.csv")
        Spectrum(spectrum.freq_mhz, spectrum.temperature_k).write(f"bare{lst}.csv")
    bare = "joint bare2.csv bare9.csv --site edges --signal gaussian"
    for command in ("joint 2.csv 9.csv", f"{bare} --times 2 9"):
        result = run(f"{command} --json")
        assert (result["trusted"], result["parameters"]["A"]["value"]) == (True, pytest.approx(0.3, abs=0.02))
    assert "states no sidereal time" in run(bare, 2)
    assert "give one for each" in run(f"{bare} --times 2", 2)


def test_joint_bins_a_waterfall_by_sidereal_time(run):
    times = np.arange(16) / 4
    sky = [MODEL.observe(hours=30, seed=i, lst=lst, A=0.3) for i, lst in enumerate(times)]
    np.savez("nights.npz", freq=MODEL.freq_mhz, T=sky, lst=times)
    fixed = " ".join(f"--prior {name}={MODEL.fiducial[name]}" for name in ("TEC", "D_share"))
    result = run(f"joint nights.npz --site edges --signal gaussian {fixed} --time-bins 2 --json")
    assert (result["channels"], result["parameters"]["A"]["value"]) == (128, pytest.approx(0.3, abs=0.03))
    assert run("recover nights.npz --spectrum 9 --site edges --signal gaussian --hours 30 --json")["fixed"]["lst"] == 2


def test_one_of_many_or_their_average(run):
    many, fit = FILES / "waterfall.npz", "fit --signal none --json"
    reference = run(f"{fit} {FILES / 'reference.csv'}")["rms_mk"]
    pair = f"{FILES / 'pair_temp.npy'} --frequencies"
    for options in (f"{many} --spectrum 1", f"{pair} {FILES / 'pair_freq.npy'}", f"{pair} 50 100"):
        assert run(f"{fit} {options}")["rms_mk"] == pytest.approx(reference)
    assert "holds 120 spectra" in run(f"{fit} {many}", 2)
    assert run(f"{fit} {many} --average --band 51 100 --flag-spikes --bin 3")["channels"] == 33


def test_season_averages_splits_and_saves(run, tmp_path):
    freq, rng = np.linspace(50, 100, 64), np.random.default_rng(0)
    trough = np.outer(np.repeat([0.3, 0.6], 5), np.exp(-(((freq - 75) / 6) ** 2)))
    sky = rng.normal(1700, 50, (10, 1)) * (freq / 75) ** -2.5 - trough + rng.normal(0, 0.02, trough.shape)
    np.savez("nights.npz", freq=freq, T=sky)
    command = "season nights.npz --split halves --signal gaussian --jobs 1 -o mean.csv --table fits.csv"
    result = run(f"{command} --json")
    assert (result["spectra"], result["agrees"], result["integration"]["spectra"][-1]) == (10, False, 10)
    assert [part["depth_k"]["value"] for part in result["parts"]] == pytest.approx([0.3, 0.6], abs=0.03)
    assert '"second half",5' in (tmp_path / "fits.csv").read_text()
    assert run("fit mean.csv --signal gaussian --json")["parameters"]["A"]["value"] == pytest.approx(0.45, abs=0.05)
    assert "would replace mean.csv" in run(command, 2)
    assert "Noise alone (mK)" in run("season nights.npz")
    for options, words in (("--table a.csv", "--each"), ("--split time", "has a time"), ("-o a.xls", ".csv, .npz")):
        assert words in run(f"season nights.npz {options}", 2)
