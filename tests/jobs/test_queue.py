import errno
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from g21dash import ForwardModel, Network, TrainingConfig, paths
from g21dash.jobs import queue, status, store
from g21dash.jobs.queue import JobQueue
from tests.conftest import ROOT

MODEL = ForwardModel.case("1d", channels=64)
QUICK = TrainingConfig(MODEL, spectra=600, layers=[8], epochs=2).to_dict()
SLOW = TrainingConfig(MODEL, spectra=2000, epochs=5000).to_dict()


def workers():
    """This test's own: the server's shared queue may have one resting from another test."""
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            if "g21dash.jobs.worker" in child.cmdline() and child.environ()["G21DASH_RUNS"] == str(paths.runs()):
                found.append(child)
    return found


def until(condition):
    for _ in range(3000):
        if result := condition():
            return result
        time.sleep(0.05)
    raise TimeoutError


def ended(jobs, run):
    until(lambda: not jobs.status(run).active)
    return jobs.status(run)


@pytest.fixture
def jobs():
    jobs = JobQueue(1, idle_seconds=0.5)
    yield jobs
    until(lambda: not workers())


def test_runs_wait_their_turn_and_all_end(jobs):
    slow, cancelled, quick = (jobs.submit("train", settings) for settings in (SLOW, SLOW, QUICK))
    assert [jobs.status(run).place for run in (slow, cancelled, quick)] == [0, 1, 2]
    assert [worker.nice() for worker in workers()] == [19]
    jobs.cancel(cancelled)
    assert jobs.status(quick).place == 1
    until(lambda: jobs.status(slow).losses and jobs.status(slow).seconds_left)
    jobs.cancel(slow)
    assert [ended(jobs, run).state for run in (slow, cancelled)] == ["cancelled"] * 2
    assert ended(jobs, quick).state == "finished"
    assert len(Network.load(quick.folder).history) == 2


def test_a_ready_worker_takes_one_run_after_another_and_each_can_be_watched():
    jobs = JobQueue(1, idle_seconds=2)
    jobs.warm()
    jobs.warm()
    first = jobs.submit("train", QUICK, {store.WATCHED: b'{"T_z0": 12}'})
    (worker,) = workers()
    second, slow = jobs.submit("train", QUICK), jobs.submit("train", SLOW)
    assert until(lambda: slow.replay).epochs[0] == 0
    assert workers() == [worker]
    watched, usual = (Network.load(run.folder) for run in (first, second))
    assert watched.scores == usual.scores
    assert watched.replay.true_signal_k == pytest.approx(MODEL.signal(T_z0=12), abs=1e-7)
    assert first.replay is None
    jobs.cancel(slow)
    ended(jobs, slow)
    jobs.warm()
    until(lambda: not workers())


def test_a_killed_worker_is_reported_and_the_queue_goes_on(jobs):
    killed, following = jobs.submit("train", SLOW), jobs.submit("train", SLOW)
    workers()[0].kill()
    assert "was killed (signal 9)" in ended(jobs, killed).message
    assert jobs.status(following).state == "running"
    jobs.cancel(following)
    ended(jobs, following)


def test_a_second_server_follows_and_cancels_live_runs_and_cannot_delete_them(jobs):
    other = JobQueue(1)
    running, waiting = jobs.submit("train", SLOW), jobs.submit("train", SLOW)
    assert other.status(waiting) == status.Status("queued", place=1)
    for run in (running, waiting):
        with pytest.raises(ValueError, match="still under way"):
            other.delete(run)
    other.cancel(waiting)
    assert ended(other, waiting).state == "cancelled"
    assert len(until(lambda: other.status(running).losses)[0]) == 2
    other.cancel(running)
    assert ended(other, running).state == ended(jobs, running).state == "cancelled"
    other.delete(running)
    assert jobs.status(running).message == "It was deleted."
    assert not running.folder.exists()


def test_a_killed_servers_runs_have_stopped(jobs):
    code = f"""
import sys
from g21dash.jobs.queue import JobQueue
jobs = JobQueue(1)
print(*(jobs.submit("train", {SLOW!r}).id for _ in range(2)), flush=True)
sys.stdin.read()
"""
    with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT, stdin=-1, stdout=-1, text=True) as server:
        runs = [store.Run.find(run_id) for run_id in server.stdout.readline().split()]
        assert [jobs.status(run).active for run in runs] == [True, True]
        (worker,) = psutil.Process(server.pid).children()
        server.kill()
    assert [jobs.status(run).message for run in runs] == [status.INTERRUPTED] * 2
    until(lambda: not worker.is_running() or worker.status() == "zombie")
    assert not runs[0].finished
    jobs.delete(runs[0])
    assert not runs[0].folder.exists()


def test_a_run_that_cannot_be_deleted_can_still_be_found(jobs, monkeypatch):
    run = store.Run.create("chain", {}, {store.SPECTRUM: b"private"}, store.Origin(3, "v=1", "sky.csv"))
    unlink = Path.unlink

    def refuse(path, **options):
        if path.name == store.SPECTRUM:
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", refuse)
    with pytest.raises(ValueError, match="still on the server"):
        jobs.delete(run)
    assert store.Run.find(run.id) == run


def test_a_diverging_run_says_what_to_try(jobs):
    config = TrainingConfig(MODEL, spectra=3000, layers=[64] * 8, activation="relu", epochs=5, learning_rate=100)
    outcome = ended(jobs, jobs.submit("train", config.to_dict()))
    assert outcome.state == "failed"
    assert "diverged" in outcome.message
    assert "learning rate well below 100" in outcome.message


def test_a_disk_that_fills_during_a_run(jobs):
    run = jobs.submit("train", QUICK)
    psutil.Process(workers()[0].pid).rlimit(psutil.RLIMIT_FSIZE, (2000, 2000))
    assert "cannot be stored" in ended(jobs, run).message
    assert not run.finished


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS, errno.EACCES])
def test_a_full_or_read_only_folder_refuses_at_once_and_keeps_old_runs(jobs, monkeypatch, code):
    old = store.Run.create("train", QUICK, {})

    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(Path, "write_bytes", refuse)
    with pytest.raises(ValueError, match=f"cannot be stored: {os.strerror(code)}"):
        jobs.submit("train", QUICK)
    assert list(paths.runs().iterdir()) == [old.folder]


def test_limits_on_stored_and_waiting_runs(jobs, monkeypatch):
    monkeypatch.setattr(store, "MAX_RUNS", 1)
    store.Run.create("train", QUICK, {})
    with pytest.raises(ValueError, match="limit of 1 runs"):
        jobs.submit("train", QUICK)
    monkeypatch.setattr(queue, "MAX_QUEUED", 0)
    with pytest.raises(ValueError, match="queue is full"):
        jobs.submit("train", QUICK)


@pytest.mark.parametrize("run_id", ["..", "../other", "/tmp", "", "A" * 24, "0" * 24 + "\n"])
def test_a_run_id_never_names_a_path(run_id):
    with pytest.raises(ValueError, match="is not a run"):
        store.Run.find(run_id)
