"""Training, from the click to its stored result and from a cold command line, beside 0.1.1 in G21DASH_RELEASED."""

import cProfile
import json
import os
import pstats
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import numpy as np
import psutil

from benchmarks.common import heading, row
from g21dash import ForwardModel, Network, TrainingConfig, train
from g21dash.jobs.queue import JobQueue
from g21dash.networks.config import QUICK
from g21dash.networks.replay import Replay
from g21dash.physics import sites
from g21dash.physics.cases import PRACTICAL_PRIORS


def cold(checkout):
    """Seconds and signal R² of `g21dash train --case 1d`."""
    with tempfile.TemporaryDirectory() as out:
        started, command = time.perf_counter(), [sys.executable, "-m", "g21dash", "train", "--out", out, "--json"]
        done = subprocess.run(command, cwd=checkout, env=os.environ | {"PYTHONPATH": checkout}, capture_output=True)
        taken, r2 = time.perf_counter() - started, json.loads(done.stdout)["r2"]
    return taken, np.mean([r2[p.name] for p in ForwardModel.case("1d").signal_parameters])


def clicked(jobs, config):
    """Seconds, signal R² and the worker's peak megabytes, for a run that finds a worker ready."""
    started, peak, run = time.perf_counter(), 0, jobs.submit("train", config.to_dict())
    while jobs.status(run).active:
        with suppress(psutil.Error):
            peak = max(peak, *(worker.memory_info().rss for worker in psutil.Process().children()))
        time.sleep(0.05)
    taken, network = time.perf_counter() - started, Network.load(run.folder)
    return taken, network.signal_mean(network.scores.r2), peak / 1e6


def replay_share(config):
    """The share of a run in this process that goes into recording and storing its frames."""
    profile = cProfile.Profile()
    profile.runcall(train, config, on_frame=Replay.to_bytes)
    functions = pstats.Stats(profile).get_stats_profile().func_profiles
    return (functions["record"].cumtime + functions["to_bytes"].cumtime) / functions["_run"].cumtime


def main():
    (ours, r2), (theirs, old_r2) = cold("."), cold(os.environ["G21DASH_RELEASED"])
    heading(f"Baseline: 0.1.1's default run, cold (R² {old_r2:.3f})")
    row(f"Default, from a cold command line (R² {r2:.3f})", ours, theirs, "s")
    model, jobs = ForwardModel.case("1d"), JobQueue(1)
    clicked(jobs, TrainingConfig(model, spectra=600, epochs=1))
    telescope = ForwardModel.build(signal="gaussian", instrument=["receiver"], **sites.telescope("reach"))
    runs = {
        **{f"Default, seed {seed}": TrainingConfig(model, seed=seed) for seed in range(3)},
        "Quick": TrainingConfig(model, **QUICK),
        "16,384 channels": TrainingConfig(ForwardModel.case("1d", channels=16_384)),
        "2d": TrainingConfig(ForwardModel.case("2d")),
        "Priors as known in practice": TrainingConfig(model.with_priors(PRACTICAL_PRIORS)),
        "A REACH-like telescope": TrainingConfig(telescope.with_priors({"height": (0.8, 0.9), "TEC": (1, 10)})),
    }
    for name, config in runs.items():
        taken, r2, peak = clicked(jobs, config)
        row(f"{name} (R² {r2:.3f}, {peak:,.0f} MB)", taken, theirs, "s")
    train(TrainingConfig(model, spectra=600, epochs=1))
    shares = [replay_share(runs[name]) for name in ("Default, seed 0", "Quick")]
    print("\nThe replay takes {:.1%} of a default run, and {:.1%} of a quick one.".format(*shares))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["G21DASH_RUNS"]:
        main()
