"""Checks an installed copy from outside the checkout: `python -m tests.installed BIN_FOLDER`."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.harness import ROOT, TAB_PLOTS, Server, Visitor, chromium


def main(programs, outside):
    def run(*command):
        return subprocess.run(command, cwd=outside, check=True, stdout=subprocess.PIPE, text=True).stdout

    assets = Path(run(programs / "python", "-c", "from g21dash import paths; print(paths.ASSETS)").strip())
    assert assets != ROOT / "assets", "this is the checkout, not an installed copy"
    command = programs / "g21dash"
    run(command, "simulate", "-o", "sky.csv")
    assert run(command, "recover", "sky.csv").startswith("Trusted.")
    with Server(outside, [command, "serve"], cwd=outside) as server, chromium() as browser:
        visitor = Visitor(browser, server, "spectra=2000&epochs=2")
        for tab, count in TAB_PLOTS.items():
            visitor.tab(tab)
            visitor.plots(count)
        visitor.tab("Train")
        visitor.press("Train")
        visitor.sees("See the results").click()
        visitor.sees("--spectra 2000")
        assert not visitor.faults, visitor.faults
    print("The installed copy serves, recovers and trains.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).absolute(), folder)
