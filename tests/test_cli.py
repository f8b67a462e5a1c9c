import csv
import io
import json
import sys

import numpy as np
import pytest

from g21dash import ForwardModel, Spectrum, __version__, forecast
from g21dash.cli import main
from g21dash.paper.scoreboard import Scoreboard
from g21dash.physics import ares_bridge


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        assert main(command.split()) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in command else out

    return run


def test_simulate_then_recover(run):
    run("simulate --case 1d --set T_z0=11 --seed 4 -o sky.csv")
    expected = ForwardModel.case("1d").observe(hours=1000, seed=4, T_z0=11.0)
    np.testing.assert_array_equal(Spectrum.read("sky.csv").temperature_k, expected)
    result = run("recover sky.csv --case 1d --json")
    found = result["parameters"]["T_z0"]
    assert result["trusted"]
    assert 10.5 < found["low"] < found["value"] < found["high"] < 11.5
    assert run("recover sky.csv").startswith("Trusted.")


def recover_with_notes(capsys, options):
    capsys.readouterr()
    assert main(f"recover sky.csv --json {options}".split()) == 0
    out, notes = capsys.readouterr()
    return json.loads(out), notes


def test_recover_takes_the_recorded_case_unless_told_otherwise(run, capsys):
    run("simulate --case 1b -o sky.csv")
    for options in ("", "--network none"):
        result, notes = recover_with_notes(capsys, options)
        assert (result["case"], result["trusted"]) == ("1b", True)
        assert "Took case 1b from the file" in notes
    result, notes = recover_with_notes(capsys, "--case 1c")
    assert result["case"] == "1c"
    assert "Took case" not in notes
    result, notes = recover_with_notes(capsys, "--network 1c")
    assert result["case"] == "1c"
    assert "records case 1b, but the network that you chose is for case 1c" in notes


def test_recover_takes_recorded_refraction_unless_told_otherwise(run, capsys):
    run("simulate --conserve-brightness -o sky.csv")
    result, notes = recover_with_notes(capsys, "")
    assert (result["trusted"], list(result["methods"])) == (True, ["Least squares", "MCMC"])
    assert "Took --conserve-brightness" in notes
    result, notes = recover_with_notes(capsys, "--no-conserve-brightness")
    assert (result["trusted"], list(result["methods"])) == (False, ["Network", "Least squares"])


@pytest.mark.parametrize("recorded", ["1b", {"name": ["1b"]}, {"name": "mine"}])
def test_a_users_own_settings_name_no_case(run, recorded):
    model = ForwardModel.case("1d")
    Spectrum(model.freq_mhz, model.observe(seed=0), settings={"model": recorded}).write("sky.csv")
    assert run("recover sky.csv --json")["case"] == "1d"


@pytest.mark.parametrize(
    ("options", "expected"), [("", ("2c", True)), ("--case 1c --no-conserve-brightness", ("1c", False))]
)
def test_train_like_takes_what_the_file_records(run, tmp_path, options, expected):
    run("simulate --case 2c --conserve-brightness --band 50 150 --channels 64 -o sky.npz")
    run(f"train --like sky.npz --recipe paper --epochs 1 --out net {options}")
    record = json.loads((tmp_path / "net" / "network.json").read_bytes())
    model = ForwardModel.from_dict(record["config"]["model"])
    assert (model.preset, model.conserve_brightness) == expected
    assert record["release"] == __version__


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_output_suits_any_encoding(run, monkeypatch, encoding):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    for command in ("serve", "simulate", "train", "recover", "fit", "reproduce"):
        with pytest.raises(SystemExit, match="0"):
            main([command, "--help"])
    for command in ("simulate -o небо.csv", "recover небо.csv", "fit небо.csv --signal none"):
        run(command)
    assert all(words in stream.buffer.getvalue() for words in (b"Trusted.", b"log10"))


def test_the_version_is_the_release(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"{__version__}\n"


def test_a_wrong_model_is_not_presented_as_a_measurement(run):
    run("simulate --set TEC=12 -o sky.csv")
    assert run("recover sky.csv --json")["trusted"] is False
    assert run("recover sky.csv").startswith("NOT TRUSTED.")
    assert run("recover sky.csv --network none --prior TEC=8:14 --json")["trusted"]


def test_train_for_a_masked_spectrum_with_errors(run):
    model = ForwardModel.case(
        "2b", freq_mhz=np.delete(np.linspace(50, 150, 101), range(38, 58)), sigma_k=np.full(81, 0.01)
    )
    Spectrum(model.freq_mhz, model.observe(seed=0), model.sigma_k).write("mine.csv")
    assert "g21dash train --like" in run("recover mine.csv --case 2b", 2)
    assert run("train --case 2b --like mine.csv --spectra 8000 --epochs 10 --out net --json")["r2"]["a0"] > 0.999
    result = run("recover mine.csv --network net --mcmc --json")
    assert result["trusted"]
    assert list(result["methods"]) == ["Network", "Least squares", "MCMC"]


def test_fit_edges(run, edges_folder):
    result = run(f"fit {edges_folder / 'figure1_plotdata.csv'} --foreground edges5 --signal flattened-gaussian --json")
    found = [result["channels"], result["rms_mk"], *(result["parameters"][name]["value"] for name in ("A", "nu0"))]
    assert found == pytest.approx([123, 24.11, 0.553, 78.32], abs=0.005)


def test_fit_takes_a_band_and_reading_options(run, tmp_path):
    freq = np.linspace(50, 100, 101)
    np.savetxt("plain.txt", np.c_[1.5e6 * (freq / 80) ** -2.5, freq / 1e3])
    options = "--frequency-column 2 --temperature-column 1 --frequency-unit GHz --temperature-unit mK"
    result = run(f"fit plain.txt --signal none --band 59.9 100 {options} --json")
    assert (result["channels"], result["rms_mk"]) == (81, pytest.approx(0, abs=1e-3))


@pytest.mark.skipif(bool(ares_bridge.unavailable()), reason=f"needs real ARES: set {ares_bridge.VARIABLE}")
def test_ares_as_the_engine(run):
    run("simulate --engine ares --noiseless -o sky.npz")
    gap = np.abs(Spectrum.read("sky.npz").temperature_k - ForwardModel.case("1d").spectrum()).max()
    assert 0 < gap < 1e-5


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("", "COMMAND"),
        ("simulate", "--out"),
        ("simulate --case 9z -o a.csv", "'9z' is not allowed: choose from 1a"),
        ("simulate --set TEC=-4 -o a.csv", "TEC = -4 is not allowed"),
        ("simulate --set TEC -o a.csv", "NAME=VALUE"),
        ("simulate --set hours=3 -o a.csv", "'hours' is not allowed"),
        ("simulate --hours soon -o a.csv", "hours = 'soon'"),
        ("simulate --case 2d --engine ares -o a.csv", "1a to 1d"),
        ("simulate -o a.xls", ".csv, .npz"),
        ("simulate -o missing/a.csv", "Cannot write"),
        ("train --epochs 0 --out net", "epochs = 0"),
        ("train --prior TEC=12:4 --out net", "TEC"),
        ("recover nothing.csv", "Cannot read nothing.csv"),
        ("simulate --signal square -o a.csv", "'square' is not allowed: choose from none"),
        ("simulate --signal lost.csv -o a.csv", "Cannot read lost.csv"),
        ("simulate --signal lost:function -o a.csv", "Cannot import"),
        ("forecast --case 1a --signal none", "Every parameter is fixed"),
        ("serve --port 70000", "port = 70000"),
        ("reproduce --out here --cases 1x", "'1x'"),
    ],
)
def test_bad_input_gets_one_message(run, tmp_path, command, words):
    message = run(command, 2)
    assert words in message
    assert message.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_reproduce_resumes_and_gives_the_same_on_dask(run, tmp_path):
    from distributed import LocalCluster

    local = run("reproduce --out local --cases 2a --jobs 1 --json")["entries"]
    with (tmp_path / "local" / "table-6.csv").open() as file:
        first = next(csv.DictReader(file))
    assert (first["Parameter"], first["Published"]) == ("fx_fxh", "0.9906")
    assert "| 2a | fx_fxh | 0.991 |" in (tmp_path / "local" / "tables.md").read_text("utf-8")
    assert len(list((tmp_path / "local" / "figures").glob("*.png"))) == 3
    assert float(first["Paper's recipe, co-varying draws"]) > 0.9  # its faintest channels must not magnify the noise
    stored = {entry["method"]: entry for entry in Scoreboard.bundled().entries if entry["case"] == "2a"}
    for entry in local[2:]:  # trained runs differ between processors; these do not
        assert entry["scores"]["r2"] == pytest.approx(stored[entry["method"]]["scores"]["r2"], abs=1e-3)

    records = sorted((tmp_path / "local" / "runs").iterdir())
    kept = [record.stat().st_mtime_ns for record in records[1:]]
    records[0].write_text("{")
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        resumed = run(f"reproduce --out local --cases 2a --scheduler {cluster.scheduler_address} --json")
    assert resumed["entries"] == local
    assert [record.stat().st_mtime_ns for record in records[1:]] == kept


def test_simulating_over_the_same_numbers_loses_nothing(run):
    model = ForwardModel.case("1d")
    Spectrum(model.freq_mhz, model.observe(seed=0, T_z0=11)).write("sky.csv")
    assert "would replace sky.csv" in run("simulate -o sky.csv", 2)
    run("simulate --set T_z0=11 -o sky.csv")
    assert Spectrum.read("sky.csv").settings["values"]["T_z0"] == 11


def test_parts_are_simulated_recorded_and_recovered(run):
    parts = "--signal gaussian --foreground linlog3 --ionosphere none --instrument offset"
    run(f"simulate {parts} --band 50 100 --channels 64 --set A=0.3 -o sky.csv")
    result = run("recover sky.csv --prior w=19 --draws chain.txt --json")
    names = {"signal": "gaussian", "foreground": "linlog3", "ionosphere": "none", "instrument": ["offset"], "cmb": True}
    assert (result["model"], result["fixed"], result["trusted"]) == (names, {"w": 19}, True)
    assert result["parameters"]["A"]["value"] == pytest.approx(0.3, abs=0.02)
    assert -min(result["signal"]["median_k"]) == pytest.approx(0.3, abs=0.02)
    assert np.loadtxt("chain.txt")[:, 2].mean() == pytest.approx(result["parameters"]["A"]["value"])
    run("recover sky.csv --prior w=19 --draws chain.txt")
    assert "would replace chain.txt" in run("recover sky.csv --draws chain.txt", 2)


def test_a_signal_from_a_file_or_a_function(run, tmp_path):
    (tmp_path / "my signal.csv").write_text("z;dTb [mK]\n25;0\n20;-50\n16;-120\n12;-30\n9;20\n")
    run_with = ["simulate", "--case", "1a", "--no-cmb", "--noiseless", "-o", "table.npz"]
    assert main([*run_with, "--signal", "my signal.csv"]) == 0
    assert Spectrum.read("table.npz").temperature_k.min() == pytest.approx(-0.12, abs=1e-4)
    (tmp_path / "my_emulator.py").write_text("def ramp(freq_mhz, slope=0.001):\n    return slope * freq_mhz\n")
    for _ in range(2):
        assert main([*run_with, "--signal", "my_emulator:ramp", "--set", "slope=0.002"]) == 0
    ramp = Spectrum.read("table.npz")
    np.testing.assert_allclose(ramp.temperature_k, 0.002 * ramp.freq_mhz)


def test_forecast_gives_what_python_does(run):
    result = run("forecast --case 2d --hours 100 --prior TEC=4:12 --prior a3=0.03 --set f_esc=0.1 --json")
    model = ForwardModel.case("2d", priors={"TEC": (4, 12), "a3": 0.03})
    assert result["sigma"] == forecast(model, 100, f_esc=0.1).sigma
    assert "Only the products of f_star" in run("forecast --case 2d")


def test_compare_takes_priors_and_gives_a_row_for_each_model(run, edges_folder):
    options = "--foregrounds edges5 --signals none gaussian --prior A=0:4 --noises white --sinusoid no --jobs 1 --json"
    first, second = run(f"compare {edges_folder / 'figure1_plotdata.csv'} {options}")["models"]
    assert (first["signal"], second["signal"], second["rms_mk"]) == ("gaussian", "none", pytest.approx(87.63, abs=0.01))
    assert first["ln_evidence"] - second["ln_evidence"] > 70
