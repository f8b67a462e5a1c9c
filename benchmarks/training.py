"""The default run, from the click to its stored result, through the server's queue."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil

from benchmarks.common import heading, row
from g21dash import ForwardModel, Network, TrainingConfig
from g21dash.jobs.queue import JobQueue


def watch(process, running):
    """Seconds and peak megabytes of a process."""
    started, peak = time.perf_counter(), 0
    while running():
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    return time.perf_counter() - started, peak / 1e6


def run(config):
    jobs = JobQueue(1)
    stored = jobs.submit("train", config.to_dict())
    (worker,) = psutil.Process().children()
    return *watch(worker, lambda: jobs.status(stored).active), Network.load(stored.folder)


def main():
    bare = subprocess.Popen([sys.executable, "-c", "import keras, tensorflow"], stderr=subprocess.DEVNULL)
    idle = watch(psutil.Process(bare.pid), lambda: bare.poll() is None)
    model = ForwardModel.case("1d")
    runs = [run(TrainingConfig(model, seed=seed)) for seed in range(3)]
    heading("Baseline: a process that only imports TensorFlow")
    row("Default 1d run, slowest of three seeds", max(took for took, _, _ in runs), idle[0], "s")
    row("Its peak memory", max(peak for _, peak, _ in runs), idle[1], "MB")
    print("\nSignal R²:", ", ".join(f"{network.signal_mean(network.scores.r2):.3f}" for *_, network in runs))

    heading("Baseline: the usual size")
    usual = run(TrainingConfig(model, epochs=2))
    larger = {
        "1,000,000 spectra": TrainingConfig(model, epochs=2, spectra=1_000_000),
        "10,240 channels": TrainingConfig(ForwardModel.case("1d", channels=10_240), epochs=2),
    }
    for name, config in larger.items():
        took, peak, _ = run(config)
        row(f"Two epochs with {name}", took, usual[0], "s")
        row("Its peak memory", peak, usual[1], "MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["G21DASH_RUNS"]:
        main()
