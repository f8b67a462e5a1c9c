"""Runs one stored job: `python -m g21dash.jobs.worker FOLDER`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from g21dash.jobs import process


def _report(stage: str, done: int, total: int, losses: Sequence[float] = ()) -> None:
    process.send(stage=stage, done=done, total=total, losses=losses)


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
    process.exit_with_server()
    try:
        _work(Path(sys.argv[1]))
    except ValueError as error:
        process.send(error=str(error))
    except MemoryError:
        process.send(error="The server ran out of memory. Try fewer spectra or smaller layers.")
    os._exit(0)  # skips seconds of TensorFlow teardown


if __name__ == "__main__":
    main()
