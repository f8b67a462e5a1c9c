"""A component that is defined only here reaches every part of the product.

The page declares its settings when it is imported, so this file also runs as a program, with G21DASH_PARTS naming it.
"""

import contextlib
import io
import json
import os
import subprocess
import sys
import time

import numpy as np

from g21dash.parameters import Parameter
from g21dash.physics.component import Effect, Stage
from tests.conftest import ROOT


class Bump(Effect):
    def stages(self, channels, values):
        return [Stage(self.name, offset=values["bump_k"] * np.exp(-(((channels - 110) / 4) ** 2)))]


HEIGHT = Parameter("bump_k", "<i>B</i>", "K", "Bump", "Height of a resonance at 110 MHz.", 0.2, (0.0, 1.0), (0.0, 2.0))
BUMP = Bump("bump", "Resonance", (HEIGHT,), linear=(HEIGHT.name,))


def emulator(freq_mhz, depth=0.1):
    return -depth * np.exp(-(((freq_mhz - 70) / 10) ** 2))


def command(line):
    from g21dash.cli import main

    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert main(line.split()) == 0
    return json.loads(out.getvalue()) if "--json" in line else None


def use_it_on_the_command_line():
    from g21dash import Spectrum

    model = "--case 1a --signal gaussian --instrument bump"
    command(f"simulate {model} --channels 64 --set bump_k=0.6 -o sky.csv")
    assert Spectrum.read("sky.csv").settings["values"]["bump_k"] == 0.6
    sigma = command(f"forecast {model} --channels 64 --json")["sigma"]["bump_k"]
    assert 0 < sigma < 0.01
    fitted = command("recover sky.csv --json")["parameters"]["bump_k"]  # with the model that the export records
    assert abs(fitted["value"] - 0.6) < 10 * sigma


def use_it_on_the_page():
    from g21dash.ui import link, networks
    from g21dash.ui.session import open_link
    from g21dash.ui.sidebar import Sidebar
    from g21dash.ui.tabs.train import config_of

    query = {"case": "1a", "signal": "emulator", "depth": "0.15", "instrument": "bump", "bump_k": "0.6"}
    query |= {"channels": "64", "spectra": "2000", "layers": "16", "epochs": "10", "priors": "depth=0:0.2"}
    page = open_link({name: [value] for name, value in query.items()})
    visit, state = page.visit, page.visit.state
    assert visit.notice is None
    assert "bump_k=0.6" in link.encode(state)
    sliders = [field["name"] for field in Sidebar(visit).view.fields if field["kind"] == "slider"]
    assert sliders == ["depth", "bump_k", "hours"]
    added = next(plot for plot in page.tabs["Explore"].grids[0].plots if plot.key == "instrument")
    assert 550 < added.series[0].y.max() <= 600

    state.tab = "Sensitivity"
    assert "Response to bump_k" not in [plot.title for plot in page.tabs["Sensitivity"].grids[0].plots]
    state.focus = "bump_k"
    assert "Response to bump_k" in [plot.title for plot in page.tabs["Sensitivity"].grids[0].plots]

    run = visit.runs.train(config_of(state))
    while visit.runs.statuses[run].active:
        time.sleep(0.2)
        visit.runs.poll()
    assert min(networks.load(visit, run).scores.r2[name] for name in ("bump_k", "depth")) > 0.8


def test_a_new_component_is_everywhere(tmp_path):
    name = "tests.test_new_component"
    env = os.environ | {"G21DASH_PARTS": f"{name}:BUMP, {name}:emulator", "PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, "-m", name], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    use_it_on_the_command_line()
    use_it_on_the_page()
