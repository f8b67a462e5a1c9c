"""Files written at format version 1 give the answers that they gave then. Never regenerate them."""

import json
from dataclasses import replace

import numpy as np
import pytest

from g21dash import ForwardModel, Network, Spectrum, TrainingConfig, recover
from g21dash.jobs import chains
from g21dash.jobs.store import Run
from g21dash.physics.parts import SIGNALS
from g21dash.physics.signals.tanh import TANH
from g21dash.records import recorded_truth
from tests.conftest import ROOT

FOLDER = ROOT / "tests" / "data" / "version-1"
ANSWERS = json.loads((FOLDER / "answers.json").read_bytes())
SKY = Spectrum.read(FOLDER / "sky.csv")


def test_spectra():
    assert Spectrum.read(FOLDER / "sky.npz") == SKY
    assert (SKY.freq_mhz.size, SKY.settings["values"]["T_z0"]) == (16, 9.77)


@pytest.mark.parametrize("recipe", ["tuned", "paper"])
def test_training_runs(recipe):
    run = Run.open(FOLDER / recipe)
    network = Network.load(run.folder)
    assert TrainingConfig.from_dict(run.settings).to_dict() == network.config.to_dict()
    assert network.predict(SKY) == pytest.approx(ANSWERS[recipe], rel=1e-5)


def test_a_network_keeps_its_number_of_gaussians():
    network = Network.load(FOLDER / "tuned")
    assert network.config.outputs == network.estimator.weights[-1].size


def test_intervals():
    assert Network.load(FOLDER / "tuned").interval(SKY)["T_z0"] == pytest.approx(ANSWERS["interval"], rel=1e-3)


def test_chains():
    run = Run.open(FOLDER / "chain")
    recovery = recover(chains.spectrum(run), chains.problem(run)[0].model)
    assert chains.belongs_to(run, recovery)
    assert recovery.with_chain(chains.result(run)).parameters["T_z0"] == pytest.approx(ANSWERS["chain"])


@pytest.mark.parametrize("name", ["wide", "physical"])
def test_networks_with_an_ionosphere_and_their_exports(name, tmp_path):
    network, sky = Network.load(FOLDER / name), Spectrum.read(FOLDER / name / "sky.csv")
    network.save(tmp_path)
    for version in (network, Network.load(tmp_path)):
        assert version.predict(sky) == pytest.approx(ANSWERS[name], rel=1e-5)
    scene = recorded_truth(sky)
    assert scene.model.parts == network.model.parts
    np.testing.assert_allclose(scene.observed, sky.temperature_k, rtol=1e-13)


@pytest.mark.parametrize(("case", "stored"), json.loads((FOLDER / "cases.json").read_bytes()).items())
def test_the_eight_cases_keep_their_spectra(case, stored):
    kelvin = ForwardModel.case(case, channels=16).spectrum(**stored["values"])
    np.testing.assert_allclose(kelvin, stored["kelvin"], rtol=1e-13)


def test_a_later_edit_of_the_declarations_leaves_a_saved_network_alone(monkeypatch, tmp_path):
    Network.load(FOLDER / "tuned").save(tmp_path)
    edited = [replace(p, log=True, fiducial=1.1 * p.fiducial, prior=(1, 99)) for p in reversed(TANH.parameters)]
    monkeypatch.setitem(SIGNALS, "tanh", replace(TANH, parameters=tuple(edited)))
    for folder in (FOLDER / "tuned", tmp_path):
        network = Network.load(folder)
        assert network.predict(SKY) == pytest.approx(ANSWERS["tuned"], rel=1e-5)
        assert recover(SKY, network).chi2 < 40


def test_a_users_own_settings_are_not_upgraded():
    text = b'# g21dash_format: 1\n# settings: {"model": "mine", "signal": 3}\nfreq_mhz,temperature_k\n50,9\n60,8\n'
    assert Spectrum.from_bytes(text, "mine.csv").settings == {"model": "mine", "signal": 3}
