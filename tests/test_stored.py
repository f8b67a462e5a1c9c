"""Files written at format version 1 give the answers that they gave then. Never regenerate them."""

import json

import pytest

from g21dash import Network, Spectrum, TrainingConfig, recover
from g21dash.jobs import chains
from g21dash.jobs.store import Run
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


def test_intervals():
    assert Network.load(FOLDER / "tuned").interval(SKY)["T_z0"] == pytest.approx(ANSWERS["interval"], rel=1e-3)


def test_chains():
    run = Run.open(FOLDER / "chain")
    recovery = recover(chains.spectrum(run), chains.problem(run)[0].model)
    assert chains.belongs_to(run, recovery)
    assert recovery.with_chain(chains.result(run)).parameters["T_z0"] == pytest.approx(ANSWERS["chain"])
