"""Each feature through Python, a cold command line and the page, on a small and a large input.

A command's baseline is the same one in the release that G21DASH_RELEASED names, where that has it. The page is timed
from the choice of a file or a typed value until its answer, with the server's workers ready.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import figure, seconds
from benchmarks.servers import ours
from g21dash import ForwardModel, Network, Season, Spectrum, compare, fit, forecast, recover, split
from tests.harness import ROOT, Visitor, chromium

SIZES = (300, 12_000)  # channels, and a tenth as many spectra of 256 channels in a season
VERDICT = re.compile(r"^(Trusted|Not trusted)\.")
COMPARED = {"foregrounds": ["edges5", "linlog6"], "signals": ["none", "gaussian"], "noises": ["sky"]}


def write_inputs(folder, size):
    def save(name, model, kelvin):
        np.savetxt(folder / name, np.c_[model.freq_mhz, kelvin], delimiter=",", header="freq_mhz,T_k", comments="")

    model = ForwardModel.case("1d", channels=size)
    save("sky.csv", model, model.observe(seed=size, T_z0=7.3, J_z0=21.0))
    usual = ForwardModel.case("1d")
    save("usual.csv", usual, usual.observe(seed=size, T_z0=7.3))
    parts = {"band": (55, 110), "signal": "flattened-gaussian", "foreground": "edges5", "cmb": False}
    model = ForwardModel.build(channels=size, **parts)
    save("trough.csv", model, model.observe(100, size, A=0.3))
    model = ForwardModel.build(channels=256, **parts)
    nights = model.observe(8, size, A=np.full(size // 10, 0.3))
    np.savez(folder / "nights.npz", freq_mhz=model.freq_mhz, sky_k=nights)


def features(folder, size):
    """{name: (Python, (the command, whether the release has it), (the page's link, file, button and answer))}"""
    sky, usual, trough, nights = (folder / name for name in ("sky.csv", "usual.csv", "trough.csv", "nights.npz"))
    options = " ".join(f"--{name} {' '.join(values)}" for name, values in COMPARED.items())
    chips = "".join(f"&compare_{name}={value}" for name, values in COMPARED.items() for value in values)
    found = {
        "Simulate": (
            lambda: ForwardModel.case("1d", channels=size).observe(seed=0),
            (f"simulate --channels {size} -o made.csv", True),
            None,
        ),
        "Forecast": (
            lambda: forecast(ForwardModel.case("1d", channels=size)).sigma,
            (f"forecast --channels {size}", False),
            (f"tab=Sensitivity&channels={size}", None, None, "Time to measure"),
        ),
        "Recover with the exact posterior": (
            lambda: recover(Spectrum.read(sky), ForwardModel.case("1d")),
            ("recover sky.csv --network none --mcmc", True),
            ("recover_with=none", sky, None, VERDICT),
        ),
        "Fit": (lambda: fit(Spectrum.read(trough)), ("fit trough.csv", True), ("method=edges", trough, None, VERDICT)),
        "Compare four models": (
            lambda: compare(Spectrum.read(trough), **COMPARED, sinusoids=[False]),
            (f"compare trough.csv {options} --sinusoid no", False),
            (f"method=compare&compare_ripple=no{chips}", trough, "Compare", "The evidence is highest"),
        ),
        f"Split a season of {size // 10:,} spectra": (
            lambda: split(Season(Spectrum.read_all(nights)), "halves"),
            ("season nights.npz --split halves", False),
            ("season=halves", nights, "Fit the parts", "Trusted fits"),
        ),
    }
    with_network = (
        lambda: recover(Spectrum.read(usual), Network.pretrained("1d")),
        ("recover usual.csv", True),
        ("", usual, None, VERDICT),
    )
    named = {name if "season" in name else f"{name}, {size:,} channels": ways for name, ways in found.items()}
    return named | ({"Recover with the network, 1,024 channels": with_network} if size == SIZES[0] else {})


def command(words, folder, checkout):
    started, environment = time.perf_counter(), os.environ | {"PYTHONPATH": str(checkout)}
    (folder / "made.csv").unlink(missing_ok=True)
    run = [sys.executable, "-m", "g21dash", *words.split()]
    subprocess.run(run, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - started


def page(browser, server, query, file, button, answer):
    visitor = Visitor(browser, server, f"tab=Recover&source=file&{query}" if file else query)
    visitor.sees("Choose a file" if file else answer)
    time.sleep(3)
    started = time.perf_counter()
    if file:
        visitor.page.locator('[name="spectrum file"]').set_input_files(file)
    else:
        before = visitor.sees(answer).locator("..").inner_text()
        visitor.type("T_z0", 7.3)
        visitor.until(lambda: visitor.sees(answer).locator("..").inner_text() != before)
    if button:
        visitor.press(button)
    visitor.until(visitor.page.get_by_text(answer).count)
    taken = time.perf_counter() - started
    visitor.close()
    return taken


def main(folder, browser, server):
    print("| | Python | Page | Command | Baseline: 0.1.1's command | Ratio |\n" + "|---" * 6 + "|")
    for size in SIZES:
        write_inputs(folder, size)
        for name, (call, (words, is_old), on_page) in features(folder, size).items():
            times = [seconds(call, 1), on_page and page(browser, server, *on_page), command(words, folder, ROOT)]
            times.append(is_old and command(words, folder, os.environ["G21DASH_RELEASED"]))
            cells = [f"{figure(taken)} s" if taken else "–" for taken in times]
            print("|", " | ".join([name, *cells, f"{times[2] / times[3]:.2g}" if is_old else "–"]), "|", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ours() as running, chromium() as chrome:
        main(Path(scratch), chrome, running)
