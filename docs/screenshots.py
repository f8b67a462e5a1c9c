"""Takes the screenshots: `python -m docs.screenshots`. With a folder, it saves every tab, size and theme there."""

import itertools
import sys
import tempfile
from pathlib import Path

from tests.harness import TAB_PLOTS, Server, Visitor, chromium

IMAGES = Path(__file__).parent / "images"
LAPTOP, PROJECTOR, PHONE = (1366, 768), (1920, 1080), (390, 780)


def shots():
    """(file, tab, theme, size)"""
    if len(sys.argv) == 1:
        themes = {"Explore": "light", "Telescope": "dark", "Sensitivity": "dark", "Results": "light"}
        return [(IMAGES / f"{tab.lower()}.png", tab, theme, LAPTOP) for tab, theme in themes.items()]
    every = itertools.product(TAB_PLOTS, ("light", "dark"), (LAPTOP, PROJECTOR, PHONE))
    return [(Path(sys.argv[1], f"{tab}-{theme}-{size[0]}.png"), tab, theme, size) for tab, theme, size in every]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as runs, Server(runs) as server, chromium() as browser:
        for file, tab, theme, size in shots():
            visitor = Visitor(browser, server, f"tab={tab}&theme={theme}", size)
            visitor.plots(TAB_PLOTS[tab])
            visitor.page.wait_for_timeout(1000)
            visitor.page.screenshot(path=file)
            visitor.close()
