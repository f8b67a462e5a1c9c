"""This checkout's server, and that of the release which is its baseline."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.harness import ROOT, Server

RELEASE = "Baseline: release 0.1.1"


@contextmanager
def _serve(checkout):
    with tempfile.TemporaryDirectory() as runs, Server(runs, cwd=checkout, PYTHONPATH=str(checkout)) as server:
        yield server


def ours():
    return _serve(ROOT)


def released():
    checkout = Path(os.environ.get("G21DASH_RELEASED", ""))
    if not checkout.name or not (checkout / "app.py").exists():
        raise SystemExit("Set G21DASH_RELEASED to a checkout of release 0.1.1")
    return _serve(checkout.resolve())
