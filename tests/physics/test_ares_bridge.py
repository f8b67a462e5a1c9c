import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import g21dash
from g21dash.physics import ares_bridge, cosmology
from g21dash.physics.ares_bridge import ares_signal, unavailable

FREQ = np.linspace(40, 200, 9)
VALUES = {"J_ref": 11.69, "J_z0": 18.54, "J_dz": 3.31, "T_z0": 9.77, "T_dz": 2.82, "X_z0": 8.68, "X_dz": 2.83}
MODEL = """
import os, time, types

class Tanh21cm:
    def __init__(self, **options):
        self.cosm = types.SimpleNamespace()
        print("chatter")

    def __call__(self, z, **keywords):
        if keywords["tanh_J0"] == 1:
            raise RuntimeError("no convergence")
        if keywords["tanh_J0"] == 2:
            os._exit(3)
        if keywords["tanh_J0"] == 3:
            time.sleep(60)
        return {"dTb": z * (float("nan") if keywords["tanh_J0"] == 4 else keywords["tanh_Tz0"])}
"""


def expected(t_z0):
    return np.multiply.outer(t_z0, cosmology.redshift(FREQ)) / 1e3


@pytest.fixture(autouse=True)
def fresh():
    yield
    ares_bridge.shutdown()
    ares_bridge._probe.cache_clear()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a mock package called ares on the path of this interpreter's children."""

    def install(init="", model=MODEL):
        (tmp_path / "ares" / "phenom").mkdir(parents=True)
        (tmp_path / "ares" / "__init__.py").write_text(init)
        if model:
            (tmp_path / "ares" / "phenom" / "Tanh21cm.py").write_text(model)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        monkeypatch.delenv(ares_bridge.VARIABLE, raising=False)
        ares_bridge._probe.cache_clear()

    return install


def test_absent_says_how_to_get_it(tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv(
        ares_bridge.VARIABLE, str(tmp_path / ("Scripts" if sys.platform == "win32" else "bin") / "python")
    )
    assert "not installed" in unavailable()
    with pytest.raises(ValueError, match="mirochaj/ares"):
        ares_signal(FREQ, VALUES)


def test_missing_interpreter_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv(ares_bridge.VARIABLE, str(tmp_path / "nowhere"))
    assert "nowhere" in unavailable()


def test_namesake_is_named(install):
    install(model=None)
    assert "PyPI" in unavailable()


def test_probe_imports_nothing_and_a_failed_import_gives_its_cause(install):
    install(init="raise ImportError('cannot import cumtrapz')")
    assert unavailable() is None
    with pytest.raises(ValueError, match=r"cumtrapz.*SciPy below"):
        ares_signal(np.linspace(40, 200, 20_000), VALUES)


def test_numbers_and_batches_come_back_in_kelvin(install):
    install()
    result = ares_signal(FREQ, VALUES)
    np.testing.assert_allclose(result.signal_k, expected(9.77), strict=True)
    assert result.seconds_per_spectrum > 0
    for t_z0 in (np.array([7.0]), np.linspace(5, 14, 600)):
        np.testing.assert_allclose(ares_signal(FREQ, {**VALUES, "T_z0": t_z0}).signal_k, expected(t_z0), strict=True)


def test_threads_share_one_process_and_get_their_own_answers(install, tmp_path):
    install(init=f"open({str(tmp_path / 'imports')!r}, 'a').write('x')")
    t_z0 = np.linspace(5, 14, 24)
    with ThreadPoolExecutor(4) as pool:
        spectra = list(pool.map(lambda value: ares_signal(FREQ, {**VALUES, "T_z0": value}).signal_k, t_z0))
    np.testing.assert_allclose(spectra, expected(t_z0))
    assert (tmp_path / "imports").read_text() == "x"


@pytest.mark.parametrize(("j_ref", "cause"), [(1, "no convergence"), (2, "status 3"), (3, "no answer"), (4, "finite")])
def test_a_failure_gives_its_cause_and_the_next_call_works(install, monkeypatch, j_ref, cause):
    install()
    ares_signal(FREQ, VALUES)
    with monkeypatch.context() as patch, pytest.raises(ValueError, match=cause):
        patch.setattr(ares_bridge, "TIMEOUT_SECONDS", 0.2 if j_ref == 3 else 30)
        ares_signal(FREQ, {**VALUES, "J_ref": j_ref})
    np.testing.assert_allclose(ares_signal(FREQ, VALUES).signal_k, expected(9.77))


def test_child_exits_when_its_input_closes(install):
    install()
    ares_signal(FREQ, VALUES)
    (child,) = ares_bridge._children.values()
    child.process.stdin.close()
    assert child.process.wait(timeout=30) == 0
    np.testing.assert_allclose(ares_signal(FREQ, VALUES).signal_k, expected(9.77))


@pytest.mark.parametrize(
    ("freq", "values", "message"),
    [
        ([10.0], VALUES, "freq_mhz = 10"),
        ([], VALUES, "list of frequencies"),
        (FREQ, {"T_z0": 9.0}, "J_ref"),
        (FREQ, {**VALUES, "TEC": 10}, "TEC"),
        (FREQ, {**VALUES, "T_dz": 0}, "T_dz = 0"),
        (FREQ, {**VALUES, "T_z0": np.nan}, "T_z0 = nan"),
        (FREQ, {**VALUES, "T_z0": [9, 10], "X_z0": [7, 8, 9]}, "one length"),
        (FREQ, {**VALUES, "T_z0": []}, "one length"),
    ],
)
def test_bad_input_is_named(freq, values, message):
    with pytest.raises(ValueError, match=message):
        ares_signal(freq, values)


def test_real_ares_agrees_with_the_built_in_model():
    if reason := unavailable():
        pytest.skip(reason)
    rng = np.random.default_rng(0)
    values = {name: value * rng.uniform(0.51, 1.49, 50) for name, value in VALUES.items()}
    model = g21dash.ForwardModel.case("1a", band=cosmology.VALID_MHZ)
    result = ares_signal(model.freq_mhz, values)
    np.testing.assert_allclose(result.signal_k, model.spectrum(**values), rtol=0, atol=1e-5)
