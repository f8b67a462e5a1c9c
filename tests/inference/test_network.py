import io
import json
import shutil
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import r2_score

from g21dash import ExtrapolationWarning, ForwardModel, Network, Spectrum, paths
from g21dash.analysis.recover import begin
from g21dash.inference.fisher import forecast_limit
from g21dash.networks import dataset
from g21dash.networks.network import PRETRAINED, TELESCOPES
from g21dash.parameters import from_cube

PHYSICAL_FLOORS = {"fx_fxh": 0.87, "f_star": 0.64, "f_esc": 0.53, "N_alpha": 0.97}
CEILINGS = {"fx_fxh": 0.89, "f_star": 0.69, "f_esc": 0.62, "N_alpha": 0.98}


def fresh(network, count):
    rng = np.random.default_rng(2718)
    truth = from_cube(network.model.parameters, dataset.draw(network.model, count, rng))
    return truth, network.model.observe(network.config.hours, rng, **truth)


@pytest.mark.filterwarnings("ignore::g21dash.ExtrapolationWarning")  # a few in thousands are at the very edge
@pytest.mark.parametrize("name", PRETRAINED)
def test_pretrained_networks_are_accurate_and_honest(name):
    network = Network.pretrained(name)
    model = network.model
    truth, spectra = fresh(network, 4000)
    guess = network.predict(spectra)
    r2 = {p.name: r2_score(p.to_scale(truth[p.name]), p.to_scale(guess[p.name])) for p in model.parameters}
    assert r2 == pytest.approx({p.name: network.scores.r2[p.name] for p in model.parameters}, abs=0.04)

    if name in ("1b", "1c"):
        assert network.signal_mean(r2) == pytest.approx(network.signal_mean(forecast_limit(model, 1000)), abs=0.02)
    elif name == "2a":
        assert r2 == pytest.approx(CEILINGS, abs=0.02)
    elif name in TELESCOPES:
        assert r2["A"] > 0.97
    elif model.parts.signal.name == "tanh":
        assert network.signal_mean(r2) > {"1a": 0.99, "1d": 0.86, "1d-wide": 0.85}[name]
    else:
        assert all(r2[parameter] > floor for parameter, floor in PHYSICAL_FLOORS.items())
        products = [score for product, score in network.scores.r2.items() if "*" in product]
        assert (np.array(products) > [0.995, 0.91, 0.995]).all()

    for level, least, most in ((0.68, 0.64, 0.73), (0.95, 0.92, 0.98)):
        for parameter, (low, high) in network.interval(spectra, level).items():
            assert least < np.mean((low <= truth[parameter]) & (truth[parameter] <= high)) < most, parameter

    coarse, estimator = model.thinned(200), network.estimator
    bands, depths = estimator.rebuilt(estimator.inputs(spectra)[0], coarse.freq_mhz)
    signals = coarse.signal(**truth)
    for levels, true in ((bands, signals), (depths, np.maximum(-model.signal(**truth).min(axis=1), 0))):
        learned = levels[:, 3] - levels[:, 1] > 3e-6  # a band is never narrower than ±1 µK
        for low, high, share, slack in ((1, 3, 0.68, 0.04), (0, 4, 0.95, 0.025)):
            held = (levels[:, low] <= true) & (true <= levels[:, high])
            assert held.mean() > share - slack
            assert name == "2a" or held[learned].mean() < share + slack


@pytest.mark.parametrize("case", ["1b", "1d", "2d"])
def test_the_signals_band_is_about_as_tight_as_the_exact_posteriors(case):
    network, ratios = Network.pretrained(case), []
    for sky in fresh(network, 31)[1]:  # one spectrum's ratio is anything from 0.85 to 1.9
        found = begin(Spectrum(network.model.freq_mhz, sky), network)
        exact = found.run_chain()
        (_, low, middle, high, _), own = exact.answers["MCMC"].signal_k, found.answers["Network"].signal_k
        ratios.append(np.mean(own[3] - own[1]) / np.mean(high - low))
        assert np.mean(np.abs(own[2] - middle)) < np.mean(own[3] - own[1])
        assert abs(found.depth_k.value - exact.depth_k.value) < 1.5 * (found.depth_k.high - found.depth_k.low)
    assert 0.9 < np.median(ratios) < 1.25


def test_an_unfamiliar_spectrum_gets_a_signal_that_the_prior_allows():
    network = Network.pretrained("1d")
    found = begin(Spectrum(network.model.freq_mhz, network.model.observe(seed=0, TEC=60)), network)
    assert np.abs(found.answers["Network"].signal_k).max() < 0.4


def test_the_pretrained_networks_are_small_and_rebuild_the_signal():
    assert sum(file.stat().st_size for file in paths.PRETRAINED.rglob("*") if file.is_file()) < 25e6
    assert Network.pretrained("1d").scores.signal_error_mk < 2


@pytest.mark.parametrize("case", ["1d", "2d"])
def test_samples_agree_with_the_mean_and_the_intervals(case):
    network = Network.pretrained(case)
    sky = network.model.observe(seed=1)
    draws, mean, intervals = network.sample(sky, 40_000, seed=0), network.predict(sky), network.interval(sky)
    for p in network.model.parameters:
        values, (low, high) = draws[p.name], intervals[p.name]
        assert p.prior[0] <= values.min() <= values.max() <= p.prior[1]
        assert np.mean((low <= values) & (values <= high)) == pytest.approx(0.68, abs=0.012)
        scaled = p.to_scale(values)
        assert abs(scaled.mean() - p.to_scale(mean[p.name])) < 0.1 * scaled.std()


def test_the_posterior_is_joint():
    network = Network.pretrained("2d")
    draws = network.sample(network.model.observe(seed=1), 4000, seed=0)
    assert np.ptp(np.quantile(np.log(draws["f_star"] * draws["N_alpha"]), [0.16, 0.84])) < 0.4 * np.ptp(
        np.quantile(np.log(draws["N_alpha"]), [0.16, 0.84])
    )


@pytest.mark.filterwarnings("error::g21dash.ExtrapolationWarning")
def test_one_spectrum_gives_numbers_and_a_batch_gives_arrays():
    network = Network.pretrained("1d")
    batch = network.model.observe(seed=0, T_z0=np.array([7, 10, 13]))
    assert network.predict(batch)["T_z0"].shape == network.interval(batch)["T_z0"][0].shape == (3,)
    assert network.sample(batch, 7)["T_z0"].shape == (3, 7)
    assert network.predict(batch[1])["T_z0"] == pytest.approx(network.predict(batch)["T_z0"][1], rel=1e-5)


def test_extrapolation_names_its_rows():
    network = Network.pretrained("1d")
    spectra = network.model.observe(seed=0, TEC=np.array([10, 12, 10]))
    with pytest.warns(ExtrapolationWarning, match=r"1 of 3 spectra \(rows 1\)"):
        network.predict(spectra)


def test_other_channels_are_refused():
    network, shifted = Network.pretrained("1d"), ForwardModel.case("1d", band=(40, 200))
    with pytest.raises(ValueError, match="never interpolated"):
        network.predict(Spectrum(shifted.freq_mhz, shifted.spectrum()))
    with pytest.raises(ValueError, match=r"shape \(500,\).*1024"):
        network.predict(np.ones(500))


def test_a_download_reads_back_equal(small_run, tmp_path):
    network = Network.load(small_run)
    (tmp_path / "net.zip").write_bytes(network.to_zip(small_run / "model.keras"))
    assert "model.keras" in zipfile.ZipFile(tmp_path / "net.zip").namelist()
    rezipped = shutil.make_archive(tmp_path / "again", "zip", small_run.parent, small_run.name)
    sky = network.model.observe(seed=0)
    for path in (tmp_path / "net.zip", rezipped):
        assert Network.load(path).interval(sky) == network.interval(sky)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("arrays.npz", lambda data: data[: len(data) // 2], "cut short"),
        ("arrays.npz", lambda data: bytes(70_000_000), "Too many bytes"),
        ("network.json", lambda data: data[:100], "damaged or foreign"),
        ("network.json", lambda data: b'{"format": "other"}', "another program"),
        ("network.json", lambda data: json.dumps(json.loads(data) | {"version": 3}), "upgrade"),
        ("network.json", lambda data: json.dumps(json.loads(data) | {"history": []}), "do not belong together"),
    ],
)
def test_damaged_and_foreign_networks_are_refused(small_run, name, change, message):
    files = Network.load(small_run).files()
    with pytest.raises(ValueError, match=message):
        Network.from_zip(zipped(files | {name: change(files[name])}))


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_a_changed_byte_is_refused_or_harmless(small_run, where, flip):
    network = Network.load(small_run)
    data = bytearray(network.to_zip())
    data[int(where * len(data))] ^= flip
    with suppress(ValueError):
        assert Network.from_zip(bytes(data)).files() == network.files()
