"""The paper's cases beside release 0.1.1, whose checkout G21DASH_RELEASED names. Each side runs in its own process."""

import json
import os
import subprocess
import sys

import numpy as np

from benchmarks.common import heading, row

TIMING = """
import json, timeit
import numpy as np
from threadpoolctl import threadpool_limits
from g21dash import ForwardModel, Network

one, two, network = ForwardModel.case("1d"), ForwardModel.case("2d"), Network.pretrained("1d")
sky, many = one.observe(seed=0), np.linspace(9.9, 10.1, 1000)
work = {
    "A 1d spectrum": lambda: one.spectrum(T_z0=11),
    "A 2d spectrum": lambda: two.spectrum(f_star=0.005),
    "1,000 1d spectra": lambda: one.spectrum(TEC=many, T_z0=many, a0=many / 3),
    "The 1d network's means and intervals": lambda: (network.predict(sky), network.interval(sky)),
}
with threadpool_limits(1):
    times = {name: timeit.repeat(call, number=1, repeat=10 if "1,000" in name else 200) for name, call in work.items()}
print(json.dumps({name: 1e3 * np.median(taken) for name, taken in times.items()}))
"""


def milliseconds(checkout):
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    return json.loads(subprocess.check_output([sys.executable, "-c", TIMING], cwd=checkout, env=environment))


if __name__ == "__main__":
    rounds = [[milliseconds(checkout) for checkout in (".", os.environ["G21DASH_RELEASED"])] for _ in range(6)]
    heading("Baseline: 0.1.1")
    for name in rounds[0][0]:
        # The best round, since a shared machine slows one side or the other for seconds on end.
        row(name, *np.min([[side[name] for side in pair] for pair in rounds], axis=0), "ms")
