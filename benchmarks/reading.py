"""Reading and averaging a season, beside a library that only loads the same file and takes a plain mean."""

import argparse
import tempfile
import time
import timeit
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import heading, row
from g21dash import Season, Spectrum

FREQ = np.linspace(50, 100, 1024)


def write_long(path, sky, kept):
    with path.open("w") as file:
        file.write("freq_mhz,Tsky_k,weight\n")
        for day, weights in zip(sky.tolist(), kept.tolist(), strict=True):
            file.writelines(f"{f:.5f},{t:.4f},{w:d}\n" for f, t, w in zip(FREQ.tolist(), day, weights, strict=True))


def write_daily(path, sky, kept):
    with path.open("w") as file:
        for i, (day, weights) in enumerate(zip(sky.tolist(), kept.tolist(), strict=True)):
            stamp = f"{2016 + i // 365}:{1 + i % 365:03}:22:09:16"
            file.writelines(
                f"freq {f:12.6f} tantenna {t:12.6f} K skymodel {t + 1:12.6f} K wt {w:d} {stamp} 538\n"
                for f, t, w in zip(FREQ.tolist(), day, weights, strict=True)
            )


LAYOUTS = {  # how each is written, and the baseline
    "waterfall.npz": (
        lambda path, sky, kept: np.savez(path, freq=FREQ, T=sky, weights=kept),
        lambda path: np.average((file := np.load(path))["T"], 0, file["weights"]),
    ),
    "rows.csv": (
        lambda path, sky, kept: np.savetxt(path, np.r_[[FREQ], np.where(kept, sky, np.nan)], "%.5f", ","),
        lambda path: pd.read_csv(path).mean(),
    ),
    "long.csv": (write_long, lambda path: pd.read_csv(path).query("weight > 0").groupby("freq_mhz").mean()),
    "daily.txt": (write_daily, lambda path: pd.read_csv(path, sep=r"\s+", header=None).groupby(1)[3].mean()),
}


def averaged(path):
    return Season(Spectrum.read_all(path)).average


def processor_seconds(work, path):
    return min(timeit.repeat(lambda: work(path), "gc.enable()", time.process_time, repeat=2, number=1))


def peak_mb(work, path):
    tracemalloc.start()
    work(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def written(folder, name, count):
    rng, path = np.random.default_rng(0), Path(folder) / name
    sky = rng.normal(1700, 50, (count, 1)) * (FREQ / 75) ** -2.5 + rng.normal(0, 0.2, (count, FREQ.size))
    LAYOUTS[name][0](path, sky, rng.random(sky.shape) > 0.1)
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenfold", nargs="*", choices=LAYOUTS, default=["waterfall.npz", "rows.csv"])
    tenfold, times = parser.parse_args().tenfold, {}
    with tempfile.TemporaryDirectory() as folder:
        heading("NumPy or pandas alone")
        for name, (_, baseline) in LAYOUTS.items():
            path = written(folder, name, 1000)
            times[name] = processor_seconds(averaged, path)
            row(f"1,000 spectra of 1,024 channels, {name}", times[name], processor_seconds(baseline, path), "s")
        heading("1,000 spectra")
        for name in tenfold:
            memory = peak_mb(averaged, Path(folder) / name)
            path = written(folder, name, 10_000)
            row(f"10,000 spectra, {name}", processor_seconds(averaged, path), times[name], "s")
            row("Its peak memory", peak_mb(averaged, path), memory, "MB")


if __name__ == "__main__":
    main()
