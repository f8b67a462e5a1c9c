"""Short tasks in warm workers."""

import json
import subprocess
import sys

import numpy as np
import psutil
import pytest

from g21dash import ForwardModel, Spectrum, compare
from g21dash.analysis import fit
from g21dash.analysis.compare import plan
from g21dash.jobs import tasks
from g21dash.jobs.pool import Pool, Request
from tests.conftest import ROOT
from tests.jobs.test_queue import until

MODEL = ForwardModel.build(signal="gaussian", foreground="linlog3", cmb=False, band=(50, 100), channels=48)
SKY = Spectrum(MODEL.freq_mhz, MODEL.observe(seed=0))
CHOICES = ["linlog3"], ["none"], [False], ["white"]
(QUICK,) = tasks.of_trials(SKY, plan(SKY, *CHOICES)[1])
STUCK = """
import pathlib, time
def stuck(freq_mhz, stuck_depth=1.0):
    print("no newline", end="")
    pathlib.Path("started").touch()
    time.sleep(600)
"""


def workers(parent=None):
    children = [child for child in psutil.Process(parent).children() if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in children if "g21dash.jobs.checker" in child.cmdline()]


def submitted(pool, *work, **options):
    request = Request(work, **options)
    pool.submit(request)
    return request


@pytest.fixture
def pool():
    yield Pool(1)
    for worker in workers():
        worker.kill()


@pytest.fixture
def endless(tmp_path, monkeypatch):
    """A task that never ends, with a signal that the worker finds through G21DASH_PARTS in the server's folder."""
    (tmp_path / "slow_parts.py").write_text(STUCK)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("G21DASH_PARTS", "slow_parts:stuck")
    signal = {"name": "stuck", "parameters": [{"name": "stuck_depth", "value": 1, "prior": [0, 2], "log": False}]}
    return QUICK | {"model": QUICK["model"] | {"signal": signal}}


def test_a_worker_gives_the_answers_of_python_and_nobody_waits_for_a_long_request(pool, runs_folder):
    begun, order = fit.begin(SKY, "linlog3", "gaussian"), []
    long = submitted(pool, *[QUICK] * 4, on_change=lambda: order.append("long"))
    dropped = submitted(pool, QUICK, on_change=lambda: order.append("dropped"))
    pool.drop(dropped)
    verdict = submitted(pool, *tasks.of_recovery(begun), on_change=lambda: order.append("verdict"))
    until(lambda: len(order) == 6)
    assert order == ["long", "verdict", "long", "verdict", "long", "long"]

    ours, theirs = tasks.checked(begun, verdict.outcome), begun.finished()
    assert (ours.trusted, ours.reason, tasks.of_recovery(ours)) == (theirs.trusted, theirs.reason, [])
    assert np.allclose(ours.parameters["A"], theirs.parameters["A"], rtol=0.01)
    (there,) = tasks.compared(plan(SKY, *CHOICES)[0], long.outcome[:1]).fits
    (here,) = compare(SKY, *CHOICES[:2], sinusoids=[False], noises=["white"]).fits
    assert (there.label, there.ln_evidence) == (here.label, pytest.approx(here.ln_evidence, abs=0.1))

    (worker,) = workers()
    assert worker.nice() >= 10
    assert not any("tensorflow" in mapped.path for mapped in worker.memory_maps())
    assert not runs_folder.exists()
    refused = submitted(pool, QUICK | {"noise": "pink"})
    assert "pink" in str(until(lambda: refused.outcome))
    assert workers() == [worker]


def test_a_killed_worker_is_reported_and_a_dropped_task_is_stopped(pool, endless, tmp_path):
    killed = submitted(pool, endless)
    until((tmp_path / "started").exists)
    (tmp_path / "started").unlink()
    dropped, waiting = submitted(pool, endless), submitted(pool, QUICK)
    workers()[0].kill()
    assert "The worker was killed (signal 9)" in str(until(lambda: killed.outcome))
    until((tmp_path / "started").exists)
    pool.drop(dropped)
    assert isinstance(until(lambda: waiting.outcome), list)
    assert dropped.outcome is None


def test_a_worker_that_cannot_start_is_reported(pool, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(ROOT / "no-such-python"))
    request = submitted(pool, QUICK)
    assert "No worker could start" in str(until(lambda: request.outcome))


def test_an_idle_worker_ends():
    request = submitted(Pool(1, idle_seconds=0.1), QUICK)
    assert isinstance(until(lambda: request.outcome), list)
    until(lambda: not workers())


def test_a_busy_worker_does_not_outlive_a_killed_server(endless, tmp_path, monkeypatch):
    code = "import json, sys, time; from g21dash.jobs.pool import *; "
    code += "shared().submit(Request([json.loads(sys.argv[1])])); time.sleep(600)"
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    with subprocess.Popen([sys.executable, "-c", code, json.dumps(endless)]) as server:
        try:
            until((tmp_path / "started").exists)
            (worker,) = workers(server.pid)
        finally:
            server.kill()
    until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
