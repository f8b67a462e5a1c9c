"""Timing and reporting. Every benchmark prints Markdown rows: ours, a baseline from the same run, and their ratio."""

import time

import numpy as np

from g21dash.networks import dataset
from g21dash.parameters import from_cube


def seconds(work, repeats=20):
    """The median wall time of `work`, after one call to warm it up."""
    work()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def prior_draws(model, count, seed=12345):
    return from_cube(model.parameters, dataset.draw(model, count, np.random.default_rng(seed)))


def each(values):
    """The rows of a batch of values."""
    return [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]


def cpu_seconds(process):
    return sum(process.cpu_times()[:2])


def figure(value):
    return f"{float(f'{value:.3g}'):,g}"


def heading(baseline):
    print(f"\n| | g21dash | {baseline} | Ratio |\n|---|---|---|---|", flush=True)


def row(name, ours, baseline, unit):
    print(f"| {name} | {figure(ours)} {unit} | {figure(baseline)} {unit} | {ours / baseline:.2g} |", flush=True)
