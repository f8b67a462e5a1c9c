"""The server-wide queue of short tasks, with warm workers of its own so that no verdict waits for a training run."""

import contextlib
import json
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from g21dash.jobs import process
from g21dash.jobs.tasks import Result, Task

MAX_WORKERS = 2
IDLE_SECONDS = 300.0
_NICENESS = 10  # below the server, and above training
_GRACE_SECONDS = 1.0  # an unwanted task may go on for as long as a fresh worker would take to start


@dataclass(eq=False)
class Request:
    """Tasks that one visitor waits for. `on_change` is called, from another thread, after each result or a failure."""

    tasks: Sequence[Task]
    on_change: Callable[[], None] = lambda: None
    results: dict[int, Result] = field(default_factory=dict)
    failure: str = ""
    started: int = 0
    dropped_at: float | None = None

    @property
    def outcome(self) -> list[Result] | ValueError | None:
        """Every result in order, or why there are none; None while some are still to come."""
        if self.failure:
            return ValueError(self.failure)
        return [self.results[i] for i in range(len(self.tasks))] if len(self.results) == len(self.tasks) else None


class _Worker:
    """One process. `reply` raises ValueError for a task that it refuses, and ChildProcessError once it has ended."""

    def __init__(self) -> None:
        self.process = process.start("g21dash.jobs.checker", _NICENESS)

    def reply(self, request: Request | None = None) -> Any:
        log: deque[str] = deque(maxlen=40)
        for line in self.process.stdout or ():  # its heartbeat brings an empty one ten times a second
            if line.startswith(('{"result": ', '{"error": ')) and line.endswith("\n"):
                message = json.loads(line)
                if "error" in message:
                    raise ValueError(message["error"])
                return message["result"]
            if line.strip():
                log.append(line)
            if request and request.dropped_at and time.monotonic() > request.dropped_at + _GRACE_SECONDS:
                self.process.kill()
        if (code := self.process.wait()) < 0:
            raise ChildProcessError(f"The worker was killed (signal {-code}), often for lack of memory.")
        logging.getLogger(__name__).error("A worker ended with code %s:\n%s", code, "".join(log))
        raise ChildProcessError(f"The worker crashed (exit code {code}); the server's log says why.")


class Pool:
    """Does tasks in at most `workers` processes, first come first served. Safe to call from any thread.

    A request goes to the back of the queue after each of its tasks, so a long one holds up nobody by more than one.
    A worker ends once it has had nothing to do for `idle_seconds`.
    """

    def __init__(self, workers: int, idle_seconds: float = IDLE_SECONDS) -> None:
        self.workers, self._idle_seconds = workers, idle_seconds
        self._changed = threading.Condition()
        self._waiting: deque[Request] = deque()
        self._alive = self._busy = 0

    def warm(self) -> None:
        """Start a worker if there is none, because a task is about to come."""
        with self._changed:
            self._hire(least=1)

    def submit(self, request: Request) -> None:
        """Queue a request that has at least one task."""
        with self._changed:
            self._waiting.append(request)
            self._hire()
            self._changed.notify_all()

    def drop(self, request: Request) -> None:
        """Forget a request's waiting tasks, and stop those under way unless they end by themselves at once."""
        with self._changed:
            request.dropped_at = request.dropped_at or time.monotonic()
            if request in self._waiting:
                self._waiting.remove(request)

    def _hire(self, least: int = 0) -> None:
        work = self._busy + sum(len(request.tasks) - request.started for request in self._waiting)
        while self._alive < min(max(work, least), self.workers):
            self._alive += 1
            threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        try:
            with contextlib.ExitStack() as stack:
                worker = _Worker()
                stack.callback(process.end, worker.process)
                worker.reply()
                while taken := self._take(worker):
                    self._perform(worker, *taken)
        except OSError as error:  # someone must be told, or workers that cannot start would be tried for ever
            with self._changed:
                first = self._waiting.popleft() if self._waiting else None
            if first:
                self._fail(first, f"No worker could start: {error.strerror or error}")
        finally:
            with self._changed:
                self._alive -= 1
                self._hire()

    def _take(self, worker: _Worker) -> tuple[Request, int] | None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._waiting, self._idle_seconds):
                return None
            if worker.process.poll() is not None:
                return None
            request = self._waiting.popleft()
            request.started += 1
            self._busy += 1
            if request.started < len(request.tasks):
                self._waiting.append(request)
            return request, request.started - 1

    def _perform(self, worker: _Worker, request: Request, index: int) -> None:
        try:
            process.give(worker.process, request.tasks[index])
            request.results[index] = worker.reply(request)
        except (ValueError, ChildProcessError) as error:
            self._fail(request, str(error))
        else:
            if not request.dropped_at:
                request.on_change()
        finally:
            with self._changed:
                self._busy -= 1

    def _fail(self, request: Request, reason: str) -> None:
        if not request.dropped_at:
            request.failure = reason
            self.drop(request)
            request.on_change()


@cache
def shared() -> Pool:
    """The one pool of this server. Its workers never load TensorFlow, and take about 150 MB each."""
    return Pool(min(process.allowed_workers(), MAX_WORKERS))
