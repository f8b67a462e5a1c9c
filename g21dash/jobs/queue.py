"""The server-wide queue: a few workers at the lowest priority, first come first served."""

import contextlib
import json
import logging
import os
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from g21dash import checks, paths
from g21dash.jobs.store import FAILURE, Run

MAX_QUEUED = 200
CANCELLED = "Cancelled."
INTERRUPTED = "The server stopped before this run finished. Start it again."
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "TF_CPP_MIN_LOG_LEVEL": "3"}


@dataclass(frozen=True)
class Status:
    """Where a run stands. `state` is "queued", "running", "finished" or "failed".

    `place` counts from 1 in the queue. `seconds_left` is for the current `stage`, once its pace is known.
    """

    state: str
    message: str = ""
    place: int = 0
    stage: str = "Starting"
    done: int = 0
    total: int = 1
    seconds_left: float | None = None
    losses: tuple[tuple[float, float], ...] = ()

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")


@dataclass
class _Job:
    run: Run
    status: Status = field(default_factory=lambda: Status("running"))
    process: "subprocess.Popen[str] | None" = None
    error: str = ""
    pace_from: tuple[float, int] | None = None

    def hear(self, message: Mapping[str, Any]) -> None:
        if "error" in message:
            self.error = message["error"]
            return
        stage, done, total, now, left = message["stage"], message["done"], message["total"], time.monotonic(), None
        if stage != self.status.stage or not self.pace_from:
            self.pace_from = (now, done) if done else None  # a stage's first step includes its set-up
        elif done > self.pace_from[1]:
            left = (total - done) * (now - self.pace_from[0]) / (done - self.pace_from[1])
        losses = self.status.losses + ((tuple(message["losses"]),) if message["losses"] else ())
        self.status = Status("running", stage=stage, done=done, total=total, seconds_left=left, losses=losses)


class JobQueue:
    """Runs jobs in at most `workers` processes. Safe to call from any thread."""

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._lock = threading.RLock()
        self._waiting: dict[str, _Job] = {}
        self._running: dict[str, _Job] = {}
        self._unwritten: dict[str, str] = {}  # failures that the disk would not take

    def submit(self, kind: str, settings: dict[str, Any], files: Mapping[str, bytes] | None = None) -> Run:
        with self._lock:
            if len(self._waiting) >= MAX_QUEUED:
                raise ValueError(f"The queue is full, with {MAX_QUEUED} runs waiting: try again later.")
            run = Run.create(kind, settings, files or {})
            self._waiting[run.id] = _Job(run)
            self._start_next()
        return run

    def status(self, run: Run) -> Status:
        with self._lock:
            if run.id in self._running:
                return self._running[run.id].status
            if run.id in self._waiting:
                return Status("queued", place=list(self._waiting).index(run.id) + 1)
        if run.finished:
            return Status("finished")
        return Status("failed", self._unwritten.get(run.id) or run.failure or INTERRUPTED)

    def cancel(self, run: Run) -> None:
        with self._lock:
            if self._waiting.pop(run.id, None):
                self._record_failure(run, CANCELLED)
            elif (job := self._running.get(run.id)) and job.process:
                job.error = CANCELLED
                job.process.kill()

    def _record_failure(self, run: Run, message: str) -> None:
        try:
            paths.write_atomically(run.folder / FAILURE, message.encode())
        except OSError:
            self._unwritten[run.id] = message

    def _start_next(self) -> None:
        while self._waiting and len(self._running) < self.workers:
            job = self._waiting.pop(next(iter(self._waiting)))
            try:
                job.process = subprocess.Popen(
                    [sys.executable, "-m", "g21dash.jobs.worker", str(job.run.folder)],
                    cwd=paths.PACKAGE.parent,  # lets a checkout that is not installed find the package
                    env=os.environ | _ONE_THREAD,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                    errors="replace",
                    creationflags=getattr(subprocess, "IDLE_PRIORITY_CLASS", 0),
                )
            except OSError as error:
                self._record_failure(job.run, f"No worker could start ({error.strerror}). Try again later.")
                continue
            with contextlib.suppress(AttributeError, OSError):  # Windows has the flag above
                os.setpriority(os.PRIO_PROCESS, job.process.pid, 19)
            self._running[job.run.id] = job
            threading.Thread(target=self._follow, args=(job, job.process), daemon=True).start()

    def _follow(self, job: _Job, process: "subprocess.Popen[str]") -> None:
        log: deque[str] = deque(maxlen=40)
        for line in process.stdout or ():
            try:
                job.hear(json.loads(line))
            except (ValueError, LookupError, TypeError):
                log.append(line)
        code = process.wait()
        process.communicate()  # closes the pipes
        with self._lock:
            if not job.run.finished:
                if not job.error:
                    logging.getLogger(__name__).error("A worker ended with code %s:\n%s", code, "".join(log))
                self._record_failure(job.run, job.error or _death(code))
            del self._running[job.run.id]
            self._start_next()


def _death(code: int) -> str:
    if code < 0:
        return f"The worker was killed (signal {-code}), often for lack of memory. Try again, with fewer spectra."
    return f"The worker crashed (exit code {code}); the server's log says why. Try again with the default settings."


@cache
def shared() -> JobQueue:
    """The one queue of this server. A worker takes about 1.2 GB."""
    return JobQueue(checks.whole("G21DASH_WORKERS", os.environ.get("G21DASH_WORKERS") or 2, 1, 256))
