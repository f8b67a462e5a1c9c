"""No command replaces a file that is not its own earlier output, and a failed write loses nothing."""

import errno
import itertools
import json
import shutil
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pytest

from g21dash import ForwardModel, Network, Spectrum, __version__, paths
from g21dash.cli import main
from g21dash.networks import training
from g21dash.paper import reproduce
from tests.conftest import ROOT

STORED = ROOT / "tests" / "data" / "version-1"
TINY = "train --channels 64 --spectra 600 --layers 8 --epochs 1 --out out"
REPRODUCE = "reproduce --cases 2a --jobs 1 --out out"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command):
    return main(command.split())


def contents(folder="."):
    return {path.as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def assert_refused(command, name, capsys):
    before = contents()
    capsys.readouterr()
    assert run(command) == 2
    (message,) = capsys.readouterr().err.splitlines()  # no progress bar, so no work has started
    assert str(Path(name)) in message
    assert "--overwrite" in message
    assert contents() == before


@pytest.mark.parametrize("name", ["sky.csv", "sky.npz"])
def test_a_simulation_replaces_an_earlier_one(name):
    for options in ("--case 2a --noiseless", "--conserve-brightness --set TEC=7 --band 50 99", "", "", "--seed 3"):
        assert run(f"simulate {options} -o {name}") == 0
    assert Spectrum.read(name).settings["seed"] == 3


def test_a_simulation_replaces_one_from_an_earlier_release():
    shutil.copy(STORED / "simulated.csv", "sky.csv")
    assert run("simulate -o sky.csv") == 0


def one_channel_changed(sky, path):
    kelvin = sky.temperature_k.copy()
    kelvin[5] += 1e-6
    replace(sky, temperature_k=kelvin).write(path)


def annotated(sky, path):
    if path.suffix == ".csv":
        path.write_text(path.read_text() + "# Used in figure 3\n")
    else:
        np.savez(path, **dict(np.load(path)), remark="Used in figure 3")


@pytest.mark.parametrize("name", ["sky.csv", "sky.npz"])
@pytest.mark.parametrize(
    "change",
    [
        lambda sky, path: path.write_text("freq_mhz,temperature_k\n50,6000\n60,4000\n"),
        lambda sky, path: Spectrum(sky.freq_mhz, sky.temperature_k).write(path),
        lambda sky, path: sky.band(50, 100).write(path),
        lambda sky, path: replace(sky, sigma_k=np.ones(64)).write(path),
        lambda sky, path: replace(sky, settings=sky.settings | {"remark": "mine"}).write(path),
        one_channel_changed,
        annotated,
    ],
)
def test_a_measurement_or_an_edited_simulation_is_kept(name, change, capsys):
    assert run(f"simulate --channels 64 -o {name}") == 0
    change(Spectrum.read(name), Path(name))
    assert_refused(f"simulate -o {name}", name, capsys)
    assert run(f"simulate -o {name} --overwrite") == 0
    assert Spectrum.read(name).freq_mhz.size == 1024


@pytest.mark.parametrize("name", ["model.keras", "arrays.npz"])
def test_train_keeps_a_users_file(name, capsys):
    Path("out").mkdir()
    Path("out", name).write_text("mine")
    assert_refused(TINY, f"out/{name}", capsys)


def test_train_keeps_a_file_that_appears_while_it_runs():
    config = training.TrainingConfig(ForwardModel.case("1a", channels=64), "paper", epochs=1)
    with pytest.raises(ValueError, match="would replace"):
        training.train(config, "out", report=lambda *_, **__: Path("out/model.keras").write_text("mine"))
    assert contents() == {"out/model.keras": b"mine"}


def fill_the_disk(patch, at):
    """Make write or rename number `at` fail, a write after half of its bytes."""
    steps, write, rename = itertools.count(), Path.write_bytes, Path.replace

    def failing_write(path, data):
        if next(steps) == at:
            write(path, data[: len(data) // 2])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, data)

    def failing_rename(path, target):
        if next(steps) == at:
            raise OSError(errno.ENOSPC, "No space left on device")
        return rename(path, target)

    patch.setattr(Path, "write_bytes", failing_write)
    patch.setattr(Path, "replace", failing_rename)


@pytest.mark.parametrize("failure", ["keras", *range(9)])
def test_the_old_network_stays_whole_whichever_write_fails(failure, small_run, monkeypatch):
    class Model:
        def save(self, path):
            with path.open("wb") as file:
                file.write(b"new")
            if failure == "keras":
                raise OSError(errno.ENOSPC, "No space left on device")

    shutil.copytree(small_run, "out")
    before = contents()
    monkeypatch.setattr(training, "_run", lambda *_: (Network.pretrained("2a"), Model()))
    with monkeypatch.context() as patch:
        fill_the_disk(patch, failure)
        assert run(f"{TINY} --overwrite") == 2
    assert contents() == before
    failure = None
    assert run(f"{TINY} --overwrite") == 0
    assert contents().keys() == before.keys()
    assert (Network.load("out").model.name, contents()["out/model.keras"]) == ("2a", b"new")


@pytest.mark.parametrize("failure", range(4))
def test_a_failed_write_leaves_no_new_file(failure, monkeypatch):
    fill_the_disk(monkeypatch, failure)
    with pytest.raises(OSError, match="No space"):
        paths.write_together(Path(), {"one": b"1", "two": b"2"})
    assert not contents()


@pytest.fixture
def tasks_run(monkeypatch):
    """Puts instant scores in place of training, and lists the tasks that were run."""
    done = []

    def instant(task, figure):
        done.append(task)
        return task, {"r2": {"fx_fxh": 0.5 + task.seed / 10}}, None if task.method == "limit" else b"picture"

    monkeypatch.setattr(reproduce.Task, "run", instant)
    return done


@pytest.mark.parametrize(
    "name",
    [
        "tables.md",
        "summary.csv",
        "table-6.csv",
        "scoreboard.json",
        "g21dash-checksums.json",
        "runs/2a-limit-seed0-1000h.json",
        "figures/2a-covarying-seed0-1000h.png",
    ],
)
@pytest.mark.parametrize("text", ["mine", "[1]", '{"version": 1, "entries": []}'])
def test_reproduce_keeps_a_users_file(name, text, tasks_run, capsys):
    path = Path("out", name)
    path.parent.mkdir(parents=True)
    path.write_text(text)
    assert_refused(REPRODUCE, path, capsys)
    assert not tasks_run
    assert run(f"{REPRODUCE} --overwrite") == 0
    assert path.read_text("utf-8") != text


def test_reproduce_replaces_its_own_tables_until_they_are_edited(tasks_run, capsys):
    for options in ("", "--seeds 0 1", "--hours 100 1000", ""):
        assert run(f"{REPRODUCE} {options}") == 0
    assert len(tasks_run) == len(set(tasks_run)) == 11
    assert {entry["release"] for entry in json.loads(contents()["out/scoreboard.json"])["entries"]} == {__version__}
    Path("out/tables.md").write_bytes(contents()["out/tables.md"] + b"My remark\n")
    assert_refused(REPRODUCE, "out/tables.md", capsys)


def test_reproduce_resumes_a_folder_without_checksums(tasks_run, capsys):
    shutil.copytree(STORED / "reproduce", "out")
    Path("out/runs/2a-limit-seed0-1000h.json").unlink()
    assert run(f"{REPRODUCE} --seeds 0 1") == 0
    assert [task.method for task in tasks_run if task.seed == 0] == ["limit"]

    shutil.copytree(STORED / "reproduce", "edited")
    Path("edited/summary.csv").write_bytes(contents()["edited/summary.csv"] + b"My remark\n")
    assert_refused(f"{REPRODUCE} --out edited", "edited/summary.csv", capsys)


def test_reproduce_runs_on_the_multiprocessing_backend():
    tasks = [reproduce.Task("2a", "limit", seed, 1000.0) for seed in (0, 1)]
    with joblib.parallel_config("multiprocessing", n_jobs=2):
        board = reproduce.reproduce(tasks, "out", None)
    assert board.entries == reproduce.reproduce(tasks, "alone", None).entries
