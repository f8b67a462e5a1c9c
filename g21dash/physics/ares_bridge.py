"""ARES as an optional engine for the tanh signal. It runs in a child process, since it needs an older SciPy."""

import atexit
import contextlib
import functools
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from g21dash import checks
from g21dash.checks import Array
from g21dash.physics import cosmology
from g21dash.physics.signals.tanh import TANH

VARIABLE = "G21DASH_ARES_PYTHON"
TIMEOUT_SECONDS = 120.0
KEYWORDS = {
    "J_ref": "tanh_J0",
    "J_z0": "tanh_Jz0",
    "J_dz": "tanh_Jdz",
    "T_z0": "tanh_Tz0",
    "T_dz": "tanh_Tdz",
    "X_z0": "tanh_xz0",
    "X_dz": "tanh_xdz",
}

_SCRIPT = str(Path(__file__).with_name("ares_script.py"))
_VALUES_PER_REQUEST = 250_000
_ADVICE = (
    "Install ARES from https://github.com/mirochaj/ares in an environment with SciPy below 1.14, "
    f"set {VARIABLE} to that environment's python, and restart."
)


class AresResult(NamedTuple):
    """Spectra in kelvin, and the time that ARES itself spent on each."""

    signal_k: Array
    seconds_per_spectrum: float


def unavailable() -> str | None:
    """Return None if ARES is installed, or else a message saying how to get it."""
    return _probe(_interpreter())


def ares_signal(freq_mhz: ArrayLike, values: Mapping[str, ArrayLike]) -> AresResult:
    """Return ARES's tanh signal: shape (F,) if all seven `values` are numbers, (N, F) if any is an (N,) array."""
    freq = checks.numbers("freq_mhz", freq_mhz, *cosmology.VALID_MHZ, "MHz")
    if freq.ndim != 1 or not freq.size:
        raise ValueError(f"freq_mhz of shape {freq.shape} is not allowed: give a list of frequencies")
    table = _table(values)
    if reason := unavailable():
        raise ValueError(reason)
    far, near = cosmology.redshift(np.array(cosmology.VALID_MHZ))
    z = np.linspace(near - 0.01, far + 0.01, 221)  # ARES gives nonsense for a channel beyond this history
    history = {"z": z, "xe": cosmology.residual_electrons(z), "Tk": cosmology.adiabatic_temperature(z)}
    request = {"z": cosmology.redshift(freq).tolist(), "history": {key: row.tolist() for key, row in history.items()}}

    rows = [dict(zip(KEYWORDS.values(), row, strict=True)) for row in np.atleast_2d(table).tolist()]
    signal, seconds = np.empty((len(rows), freq.size)), 0.0
    step = max(1, _VALUES_PER_REQUEST // max(freq.size, 1000))
    for start in range(0, len(rows), step):
        reply = _ask({**request, "rows": rows[start : start + step]})
        signal[start : start + step] = np.array(reply["signal_mk"]) / 1e3
        seconds += reply["seconds"]
    if not np.isfinite(signal).all():
        raise ValueError("ARES failed: it returned temperatures that are not finite")
    return AresResult(signal if table.ndim == 2 else signal[0], seconds / len(rows))


@atexit.register
def shutdown() -> None:
    """End the child process. The next call starts another."""
    while _children:
        _children.popitem()[1].close()


def _interpreter() -> str:
    return os.environ.get(VARIABLE) or sys.executable


def _table(values: Mapping[str, ArrayLike]) -> Array:
    for name in values:
        checks.choice("parameter", name, KEYWORDS)
    if missing := [name for name in KEYWORDS if name not in values]:
        raise ValueError(f"ARES needs all seven tanh parameters: give {', '.join(missing)}")
    declared = {p.name: p for p in TANH.parameters}
    columns = [declared[name].check(values[name]) for name in KEYWORDS]
    shapes = {column.shape for column in columns} - {()}
    if len(shapes) > 1 or any(len(shape) > 1 or 0 in shape for shape in shapes):
        raise ValueError(f"parameters of shapes {sorted(shapes)} are not allowed: give numbers, or lists of one length")
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


@functools.cache
def _probe(python: str) -> str | None:
    try:
        run = subprocess.run([python, _SCRIPT, "--probe"], stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"{VARIABLE} = {python!r} could not be run ({error}). {_ADVICE}"
    match run.stdout.split()[-1:]:
        case [b"real"]:
            return None
        case [b"namesake"]:
            return f'The installed "ares" is not the 21-cm code; the package on PyPI is an unrelated one. {_ADVICE}'
        case [b"absent"]:
            return f"ARES is not installed. {_ADVICE}"
    return f"{VARIABLE} = {python!r} is not a working Python 3. {_ADVICE}"


class _Child:
    """A running `ares_script.py`, kept between calls because importing ARES takes seconds."""

    def __init__(self, python: str) -> None:
        self.log = tempfile.TemporaryFile()  # noqa: SIM115 (a full pipe would block the child; closed in close)
        self.process = subprocess.Popen(
            [python, _SCRIPT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            env={**os.environ, "MPLBACKEND": "agg"},
        )

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        timed_out = threading.Event()

        def give_up() -> None:
            timed_out.set()
            self.process.kill()

        timer = threading.Timer(TIMEOUT_SECONDS, give_up)
        timer.daemon = True
        timer.start()
        try:
            with contextlib.suppress(OSError, ValueError):
                self.process.stdin.write(json.dumps(request).encode() + b"\n")
                self.process.stdin.flush()
                return json.loads(self.process.stdout.readline())
            status = self.process.wait()
        finally:
            timer.cancel()
        if timed_out.is_set():
            raise ValueError(f"ARES failed: no answer within {TIMEOUT_SECONDS:g} s")
        self.log.seek(0)
        cause = self.log.read().decode(errors="replace").strip().rpartition("\n")[2][:300]
        advice = f" {_ADVICE}" if cause.startswith(("ImportError", "ModuleNotFoundError")) else ""
        raise ValueError(f"ARES failed with exit status {status}: {cause or 'no message'}.{advice}")

    def close(self) -> None:
        self.process.kill()
        with contextlib.suppress(OSError), self.log, self.process:  # leaving closes the pipes and reaps the child
            pass


_lock = threading.Lock()
_children: dict[str, _Child] = {}  # at most one, under its interpreter


def _ask(request: dict[str, Any]) -> dict[str, Any]:
    python = _interpreter()
    with _lock:
        try:
            if python not in _children or _children[python].process.poll() is not None:
                shutdown()
                _children[python] = _Child(python)
            return _children[python].ask(request)
        except BaseException as error:
            shutdown()  # an unread reply would answer the next request
            if isinstance(error, OSError):
                raise ValueError(f"ARES failed to start: {error}") from error
            raise
