"""Compare the built-in tanh signal with ARES, in agreement and in speed, on the same seeded prior draws."""

import sys
import time
import timeit

import numpy as np

from g21dash import ForwardModel
from g21dash.parameters import from_cube
from g21dash.physics.ares_bridge import ares_signal, unavailable

DRAWS, REPEATS = 1000, 5


def main() -> None:
    if reason := unavailable():
        sys.exit(reason)
    model = ForwardModel.case("1a")
    values = from_cube(model.parameters, np.random.default_rng(0).random((DRAWS, len(model.parameters))))
    one = {name: column[0] for name, column in values.items()}

    started = time.perf_counter()
    ares_signal(model.freq_mhz, one)
    print(f"First call, with the import of ARES: {time.perf_counter() - started:.1f} s")
    later = min(timeit.repeat(lambda: ares_signal(model.freq_mhz, one), number=1, repeat=20))
    print(f"Later calls, one spectrum: {1e3 * later:.1f} ms")

    ares = batch = single = np.inf
    for _ in range(REPEATS):
        result = ares_signal(model.freq_mhz, values)
        ares = min(ares, result.seconds_per_spectrum)
        batch = min(batch, timeit.timeit(lambda: model.spectrum(**values), number=1) / DRAWS)
        single = min(single, timeit.timeit(lambda: model.spectrum(**one), number=DRAWS) / DRAWS)
    difference = np.abs(result.signal_k - model.spectrum(**values)).max()
    print(f"Largest difference over {DRAWS} draws of {len(model.freq_mhz)} channels: {1e3 * difference:.2g} mK")
    print(f"ARES, inside its own process: {1e3 * ares:.3f} ms per spectrum (best of {REPEATS})")
    for label, seconds in (("one at a time", single), ("in a batch", batch)):
        print(f"g21dash, {label}: {1e3 * seconds:.3f} ms per spectrum, {ares / seconds:.1f} times as fast")


if __name__ == "__main__":
    main()
