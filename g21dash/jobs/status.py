"""Where a run stands, as every server on the same runs folder sees it.

The server that started a run holds a lock in its folder until the run ends, and keeps its progress in a file there. The
operating system frees the lock of a server that dies, so a run with no result and no lock has stopped.
"""

import json
from dataclasses import dataclass

from filelock import BaseFileLock, FileLock, Timeout

from g21dash import paths
from g21dash.jobs.store import LOCK, PROGRESS, Run

CANCELLED = "Cancelled."
INTERRUPTED = "The server stopped before this run finished. Start it again."


@dataclass(frozen=True)
class Status:
    """Where a run stands. `state` is "queued", "running", "finished", "cancelled" or "failed".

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


def lock(run: Run) -> BaseFileLock:
    """The lock that marks a run as live. It never waits, and any thread may release it."""
    return FileLock(run.folder / LOCK, timeout=0, thread_local=False)


def publish(run: Run, status: Status) -> None:
    """Store a live run's progress for other servers."""
    paths.write_atomically(run.folder / PROGRESS, json.dumps(vars(status)).encode())


def is_live(run: Run) -> bool:
    """Whether some server has this run in its queue or in a worker."""
    if not (run.folder / PROGRESS).exists():  # taking the lock would make a deleted run's folder again
        return False
    try:
        with lock(run):
            return False
    except OSError as error:  # no server is at work in a folder that cannot be written to
        return isinstance(error, Timeout)


def read(run: Run) -> Status:
    """A run's status, from its folder alone."""
    if is_live(run):
        try:
            stored = json.loads((run.folder / PROGRESS).read_bytes())
        except OSError:  # it is being replaced or removed
            return Status("running")
        return Status(**stored | {"losses": tuple(map(tuple, stored["losses"]))})
    if run.finished:
        return Status("finished")
    return unfinished(run.failure or (INTERRUPTED if run.folder.exists() else "It was deleted."))


def unfinished(reason: str) -> Status:
    """The status of a run that ended with no result."""
    return Status("cancelled" if reason == CANCELLED else "failed", reason)
