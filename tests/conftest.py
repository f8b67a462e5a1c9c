import os
from pathlib import Path

import pytest
from hypothesis import settings

from g21dash import ForwardModel, TrainingConfig, train

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


def pytest_configure():
    """Tests run side by side, where BLAS's waiting threads would take several times the work's own processor time."""
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")


@pytest.fixture(scope="session")
def edges_folder():
    folder = Path(os.environ.get("G21DASH_EDGES") or ROOT.parent / "shared" / "data")
    if not (folder / "figure1_plotdata.csv").exists():
        pytest.skip("the EDGES release is not redistributed; set G21DASH_EDGES to the folder of its two CSV files")
    return folder


@pytest.fixture(scope="session")
def sky_map():
    path = Path(os.environ.get("G21DASH_SKY") or ROOT.parent / "shared" / "reference" / "sky_nside16.npz")
    if not path.exists():
        pytest.skip("the GSM2016 map is not redistributed; set G21DASH_SKY to a .npz file of it at nside 16")
    return path


@pytest.fixture(autouse=True)
def runs_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("G21DASH_RUNS", str(tmp_path / "runs"))
    return tmp_path / "runs"


@pytest.fixture(scope="session")
def small_run(tmp_path_factory):
    """The folder of a quickly trained network, with its Keras file."""
    folder = tmp_path_factory.mktemp("network")
    model = ForwardModel.case("1d", band=(50, 150), channels=128)
    train(TrainingConfig(model, spectra=4000, layers=(32, 32), epochs=8), folder)
    return folder
