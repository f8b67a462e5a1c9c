"""The server-wide queue: a few workers at the lowest priority, first come first served."""

import contextlib
import json
import logging
import subprocess
import threading
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from filelock import BaseFileLock

from g21dash import paths
from g21dash.jobs import process, status, store
from g21dash.jobs.status import CANCELLED, Status
from g21dash.jobs.store import Origin, Run

MAX_QUEUED = 200
IDLE_SECONDS = 180.0
_SHARE_SECONDS = 0.2


@dataclass
class _Job:
    run: Run
    lock: BaseFileLock
    status: Status = field(default_factory=lambda: Status("running"))
    published: Status | None = None
    process: "subprocess.Popen[str] | None" = None
    error: str = ""
    ended: bool = False
    pace_from: tuple[float, int] | None = None

    def update(self, message: Mapping[str, Any]) -> None:
        if "stage" not in message:
            self.error, self.ended = message.get("error", self.error), "ended" in message
            return
        stage, done, total, now, left = message["stage"], message["done"], message["total"], time.monotonic(), None
        if stage != self.status.stage or not self.pace_from:
            self.pace_from = (now, done) if done else None  # a stage's first step includes its set-up
        elif done > self.pace_from[1]:
            left = (total - done) * (now - self.pace_from[0]) / (done - self.pace_from[1])
        losses = self.status.losses + ((tuple(message["losses"]),) if message["losses"] else ())
        self.status = Status("running", stage=stage, done=done, total=total, seconds_left=left, losses=losses)


class JobQueue:
    """Runs jobs in at most `workers` processes. Safe to call from any thread.

    `status`, `cancel` and `delete` also take the runs of other servers on the same folder. A worker goes on to the
    next job, which saves loading TensorFlow again, and ends once it has had none for `idle_seconds`.
    """

    def __init__(self, workers: int, idle_seconds: float = IDLE_SECONDS) -> None:
        self.workers, self._idle_seconds = workers, idle_seconds
        self._idle: dict[subprocess.Popen[str], threading.Timer] = {}
        self._lock = threading.RLock()
        self._waiting: dict[str, _Job] = {}
        self._running: dict[str, _Job] = {}
        self._unwritten: dict[str, str] = {}  # failures that the disk would not take
        self._sharing = False

    def warm(self) -> None:
        """Make a worker ready for training, if there is none at all."""
        with self._lock, contextlib.suppress(OSError):  # a run says why none can start
            if not self._idle and not self._running:
                process.give(worker := self._hire(), None)
                self._rest(worker)

    def _hire(self) -> "subprocess.Popen[str]":
        while self._idle:
            worker, timer = self._idle.popitem()
            timer.cancel()
            if worker.poll() is None:
                return worker
            process.end(worker)
        return process.start("g21dash.jobs.worker", niceness=19)

    def _rest(self, worker: "subprocess.Popen[str]") -> None:
        def free() -> None:
            with self._lock:
                if self._idle.get(worker) is timer:
                    del self._idle[worker]
                    process.end(worker)

        self._idle[worker] = timer = threading.Timer(self._idle_seconds, free)
        timer.daemon = True
        timer.start()

    def submit(
        self,
        kind: str,
        settings: dict[str, Any],
        files: Mapping[str, bytes] | None = None,
        origin: Origin | None = None,
    ) -> Run:
        """Store a run and queue it. A full queue or a disk that refuses it is a ValueError."""
        with self._lock:
            if len(self._waiting) >= MAX_QUEUED:
                raise ValueError(f"The queue is full, with {MAX_QUEUED} runs waiting: try again later.")
            run = Run.create(kind, settings, files or {}, origin)
            job = _Job(run, status.lock(run))
            try:
                job.lock.acquire()
                status.publish(run, Status("queued", place=len(self._waiting) + 1))
            except OSError as error:
                job.lock.release()
                run.delete()
                raise ValueError(store.disk_message(error)) from None
            self._waiting[run.id] = job
            self._start_next()
            if not self._sharing:
                self._sharing = True
                threading.Thread(target=self._share, daemon=True).start()
        return run

    def status(self, run: Run) -> Status:
        """Where a run stands now."""
        with self._lock:
            if run.id in self._running:
                return self._running[run.id].status
            if run.id in self._waiting:
                return Status("queued", place=list(self._waiting).index(run.id) + 1)
            if run.id in self._unwritten:
                return status.unfinished(self._unwritten[run.id])
        return status.read(run)

    def cancel(self, run: Run) -> None:
        """Stop a run, or ask the server that has it to. A run that has ended stays as it is."""
        with self._lock:
            if job := self._waiting.pop(run.id, None):
                self._end(job, CANCELLED)
            elif (job := self._running.get(run.id)) and job.process:
                job.error = CANCELLED
                job.process.kill()
            elif status.is_live(run):
                try:
                    (run.folder / store.CANCEL).touch()
                except OSError as error:
                    raise ValueError(f"The run cannot be cancelled: {error.strerror}") from None

    def delete(self, run: Run) -> None:
        """Remove a run's folder. A run that is live on any server, or a disk that refuses, is a ValueError."""
        if self.status(run).active:
            raise ValueError("This run is still under way: cancel it first")
        try:
            run.delete()
        except OSError as error:
            raise ValueError(f"The run is still on the server, which could not delete it: {error.strerror}") from None

    def _share(self) -> None:
        """While there are jobs, publish their progress to other servers and take their requests to cancel."""
        while True:
            with self._lock:
                jobs = [*self._waiting.values(), *self._running.values()]
                if not jobs:
                    self._sharing = False
                    return
            for job in jobs:
                with self._lock, contextlib.suppress(OSError):  # the next round tries again
                    if not job.lock.is_locked:
                        continue
                    if (job.run.folder / store.CANCEL).exists():
                        self.cancel(job.run)
                    elif (now := self.status(job.run)) != job.published:
                        status.publish(job.run, now)
                        job.published = now
            time.sleep(_SHARE_SECONDS)

    def _end(self, job: _Job, failure: str = "") -> None:
        """Record why a job has no result, if it has none, and only then let other servers see that it has ended."""
        try:
            if failure:
                paths.write_atomically(job.run.folder / store.FAILURE, failure.encode())
        except OSError:
            self._unwritten[job.run.id] = failure
        with contextlib.suppress(OSError):
            (job.run.folder / store.PROGRESS).unlink()
        job.lock.release()

    def _start_next(self) -> None:
        while self._waiting and len(self._running) < self.workers:
            job = self._waiting.pop(next(iter(self._waiting)))
            try:
                job.process = self._hire()
            except OSError as error:
                self._end(job, f"No worker could start ({error.strerror}). Try again later.")
                continue
            process.give(job.process, str(job.run.folder))
            self._running[job.run.id] = job
            threading.Thread(target=self._follow, args=(job, job.process), daemon=True).start()

    def _follow(self, job: _Job, worker: "subprocess.Popen[str]") -> None:
        log: deque[str] = deque(maxlen=40)
        for line in filter(str.strip, worker.stdout or ()):
            try:
                job.update(json.loads(line))
            except (ValueError, LookupError, TypeError, AttributeError):
                log.append(line)
            if job.ended:
                break
        else:
            worker.wait()
        with self._lock:
            if job.ended and not job.error:
                self._rest(worker)
            else:
                process.end(worker)
            if not job.run.finished and not job.error:
                logging.getLogger(__name__).error("A worker ended with code %s:\n%s", worker.returncode, "".join(log))
            self._end(job, "" if job.run.finished else job.error or _death(worker.returncode or 0))
            del self._running[job.run.id]
            self._start_next()


def _death(code: int) -> str:
    if code < 0:
        return f"The worker was killed (signal {-code}), often for lack of memory. Try again, with fewer spectra."
    return f"The worker crashed (exit code {code}); the server's log says why. Try again with the default settings."


@cache
def shared() -> JobQueue:
    """The one queue of this server. A worker takes about 1.3 GB."""
    return JobQueue(process.allowed_workers())
