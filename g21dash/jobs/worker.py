"""Runs stored jobs, one for each line of its input: `python -m g21dash.jobs.worker`.

A line is a run's folder as JSON, or null to load the libraries that training needs.
"""

import gc
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import joblib

from g21dash import paths
from g21dash.inference import sampler
from g21dash.jobs import chains, process, store
from g21dash.networks import training
from g21dash.networks.config import TrainingConfig
from g21dash.networks.replay import Replay
from g21dash.physics import parts
from g21dash.physics.forward import ForwardModel


def _report(stage: str, done: int, total: int, losses: Sequence[float] = ()) -> None:
    process.send(stage=stage, done=done, total=total, losses=losses)


def _train(run: store.Run) -> None:
    def on_frame(replay: Replay) -> None:
        paths.write_atomically(run.folder / store.REPLAY, replay.to_bytes())

    watched = run.folder / store.WATCHED
    values = json.loads(watched.read_bytes()) if watched.exists() else None
    with joblib.parallel_config("threading", n_jobs=2):  # threads cannot outlive this process
        training.train(
            TrainingConfig.from_dict(run.settings), run.folder, report=_report, watched=values, on_frame=on_frame
        )
    (run.folder / store.REPLAY).unlink(missing_ok=True)  # the network holds it now


def _work(folder: Path) -> None:
    run = store.Run.open(folder)
    try:
        if run.kind == "train":
            _train(run)
        else:
            chain = sampler.sample(*chains.problem(run), report=_report)
            paths.write_atomically(folder / store.CHAIN, chain.to_bytes())
    except OSError as error:
        raise ValueError(store.disk_message(error)) from None


def _warm_up() -> None:
    """A tiny run loads every library, and all that TensorFlow sets up on first use."""
    training.train(TrainingConfig(ForwardModel.case("2a", channels=16), spectra=60, layers=[1], epochs=1, gaussians=1))


def main() -> None:
    process.exit_with_server()
    parts.register_from_environment()
    for line in sys.stdin:
        if (folder := json.loads(line)) is None:
            _warm_up()
            continue
        try:
            _work(Path(folder))
        except ValueError as error:
            process.send(error=str(error))
        except MemoryError:
            process.send(error="The server ran out of memory. Try fewer spectra or smaller layers.")
        process.send(ended=True)
        gc.collect()  # TensorFlow's graphs are cycles
    os._exit(0)  # skips seconds of TensorFlow teardown


if __name__ == "__main__":
    main()
