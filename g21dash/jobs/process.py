"""Both ends of the pipe between the server and a worker, which writes JSON lines and ends when nobody reads them."""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from typing import Any

from g21dash import checks, paths

_HEARTBEAT_SECONDS = 0.1
_SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "MALLOC_ARENA_MAX": "1",  # glibc would keep a pool for each thread, which adds 250 MB over a few runs
}
_WRITING = threading.Lock()


def allowed_workers() -> int:
    """How many runs the server's owner allows at once."""
    return checks.whole("G21DASH_WORKERS", os.environ.get("G21DASH_WORKERS") or 2, 1, 256)


def start(module: str, niceness: int) -> "subprocess.Popen[str]":
    """Run a module at a low priority, in the server's folder, where G21DASH_PARTS may have its modules."""
    found_in = [str(paths.PACKAGE.parent), os.environ.get("PYTHONPATH")]  # a checkout need not be installed
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", module],
        env=os.environ | _SETTINGS | {"PYTHONPATH": os.pathsep.join(filter(None, found_in))},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        creationflags=getattr(subprocess, "IDLE_PRIORITY_CLASS", 0),
    )
    with contextlib.suppress(AttributeError, OSError):  # Windows has the flag above
        os.setpriority(os.PRIO_PROCESS, process.pid, niceness)
    return process


def give(worker: "subprocess.Popen[str]", job: Any) -> None:
    """Hand a worker its next job. If it has died, reading its output finds out how."""
    with contextlib.suppress(OSError):
        print(json.dumps(job), file=worker.stdin, flush=True)


def end(worker: "subprocess.Popen[str]") -> None:
    with contextlib.suppress(OSError), worker:  # closes the pipes, and waits
        worker.kill()


def send(**message: Any) -> None:
    """Tell the server something, on a line of its own whatever a user's part has printed."""
    line = json.dumps(message)
    with _WRITING:
        print(f"\n{line}", flush=True)


def exit_with_server() -> None:
    """Write empty lines until the pipe breaks, which it does when the server dies, even by SIGKILL.

    A thread waiting on the input would do too, but on Windows a pending read hangs the loading of NumPy's libraries.
    """

    def beat() -> None:
        try:
            while True:
                with _WRITING:
                    os.write(sys.stdout.fileno(), b"\n")
                time.sleep(_HEARTBEAT_SECONDS)
        finally:
            os._exit(1)

    threading.Thread(target=beat, daemon=True).start()
