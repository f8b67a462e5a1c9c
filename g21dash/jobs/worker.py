"""Runs one job: `python -m g21dash.jobs.worker FOLDER`. It reports as JSON lines, and ends when nobody reads them."""

import json
import os
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

_HEARTBEAT_SECONDS = 0.1


def _send(**message: Any) -> None:
    print(json.dumps(message), flush=True)


def _report(stage: str, done: int, total: int, losses: Sequence[float] = ()) -> None:
    _send(stage=stage, done=done, total=total, losses=losses)


def _exit_with_server() -> None:
    """Write empty lines until the pipe breaks, which it does when the server dies, even by SIGKILL.

    Waiting on a piped input would do too, but on Windows a pending read of it hangs the loading of NumPy's libraries.
    """
    try:
        while True:
            os.write(sys.stdout.fileno(), b"\n")
            time.sleep(_HEARTBEAT_SECONDS)
    finally:
        os._exit(1)


def _work(folder: Path) -> None:
    import joblib

    from g21dash import paths
    from g21dash.inference import sampler
    from g21dash.jobs import chains, store
    from g21dash.networks import training
    from g21dash.networks.config import TrainingConfig
    from g21dash.physics import parts

    parts.register_from_environment()
    run = store.Run.open(folder)
    try:
        if run.kind == "train":
            with joblib.parallel_config("threading", n_jobs=2):  # threads cannot outlive this process
                training.train(TrainingConfig.from_dict(run.settings), folder, report=_report)
        else:
            chain = sampler.sample(*chains.problem(run), report=_report)
            paths.write_atomically(folder / store.CHAIN, chain.to_bytes())
    except OSError as error:
        raise ValueError(store.disk_message(error)) from None


def main() -> None:
    threading.Thread(target=_exit_with_server, daemon=True).start()
    try:
        _work(Path(sys.argv[1]))
    except ValueError as error:
        _send(error=str(error))
    except MemoryError:
        _send(error="The server ran out of memory. Try fewer spectra or smaller layers.")
    os._exit(0)  # skips seconds of TensorFlow teardown


if __name__ == "__main__":
    main()
