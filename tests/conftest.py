from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def edges_folder():
    folder = ROOT.parent / "shared" / "data"
    if not (folder / "figure1_plotdata.csv").exists():
        pytest.skip("the EDGES release is not redistributed; put its two CSV files in ../shared/data")
    return folder
