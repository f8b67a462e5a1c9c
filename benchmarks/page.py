"""The page in headless Chromium, beside a plain `DynamicMap` version of the same panels."""

import sys
import tempfile
import time

import numpy as np
import psutil

from benchmarks.common import cpu_seconds, heading, row
from tests.harness import PLOTS, Server, Visitor, chromium

# Milliseconds from a move until the last plot has been painted. Painting is over after `quiet` ms without any.
REPAINT = """async ([slider, value, release, quiet]) => {
    let last = null
    const note = () => last = performance.now()
    const views = [...Bokeh.index.all_views()].filter((view) => view.repainted)
    views.forEach((view) => view.repainted.connect(note))
    const began = performance.now()
    if (slider) {
        slider.value = value
        slider.dispatchEvent(new Event(release ? "change" : "input"))
    } else {
        Bokeh.documents[0].roots()[0].children[0].value = value
    }
    while (last === null || performance.now() - last < quiet) await new Promise((done) => setTimeout(done, 20))
    views.forEach((view) => view.repainted.disconnect(note))
    return last - began
}"""
DRAWN = f"(count) => window.Bokeh?.index && ({PLOTS})().length >= count && performance.now()"


def first_plot(browser, server):
    """Median seconds for a new visitor, whose browser has nothing cached."""
    times = []
    for _ in range(5):
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(server.url, wait_until="commit")
        times.append(page.wait_for_function(DRAWN, arg=1, polling=20).json_value() / 1e3)
        page.close()
    return np.median(times)


def opening(browser, server, tab, count):
    """Median seconds from a click on a tab until it has drawn `count` plots."""
    times = []
    for _ in range(3):
        visitor = Visitor(browser, server, "")
        visitor.plots(6)
        time.sleep(1)
        began = visitor.page.get_by_role("tab", name=tab).evaluate("(tab) => (tab.click(), performance.now())")
        visitor.page.locator(f'section[data-tab="{tab}"]').wait_for()
        times.append((visitor.page.wait_for_function(DRAWN, arg=count, polling=100).json_value() - began) / 1e3)
        visitor.close()
    return np.median(times)


def moves(browser, server, query="", count=6, ours=True, release=False, name="T_z0", values=(8, 12), digits=1):
    """Median milliseconds to repaint, and the server's CPU milliseconds, for each move."""
    visitor = Visitor(browser, server, None)
    visitor.page.goto(f"{server.url}?{query}")
    visitor.plots(count)
    time.sleep(2)
    slider = visitor.page.get_by_role("slider", name=name, exact=True).element_handle() if ours else None
    process, steps = psutil.Process(server.process.pid), np.linspace(*values, 20).round(digits).tolist()
    before = cpu_seconds(process)
    times = [visitor.page.evaluate(REPAINT, [slider, value, release, 1200 if count > 8 else 500]) for value in steps]
    used = cpu_seconds(process) - before
    visitor.close()
    return np.median(times), 1e3 * used / len(steps)


def main(runs):
    plain = [sys.executable, "-m", "panel", "serve", "benchmarks/dynamicmap_app.py", "--address", "127.0.0.1"]
    with chromium() as browser:
        with Server(runs, plain, app="dynamicmap_app") as server:
            baseline = first_plot(browser, server), *moves(browser, server, ours=False)
        with Server(runs) as server:
            heading("Baseline: `DynamicMap`")
            first = first_plot(browser, server)
            row("First plot, with nothing cached", first, baseline[0], "s")
            repaint, cpu = moves(browser, server)
            row("Slider to repaint of six panels", repaint, baseline[1], "ms")
            row("Server CPU for each move", cpu, baseline[2], "ms")
            heading("Baseline: Explore's repaint")
            row("Explore with 10,240 channels", moves(browser, server, "channels=10240")[0], repaint, "ms")
            dials = {"lst": (10, 20), "view_mhz": (55, 95), "height": (0.5, 1.5)}
            for label, (name, values) in zip(("sidereal time", "frequency", "height"), dials.items(), strict=True):
                turned = moves(browser, server, "tab=Telescope", 3, name=name, values=values, digits=2)[0]
                row(f"Telescope, moving the {label}", turned, repaint, "ms")
            row(
                "Sensitivity, after a release",
                moves(browser, server, "tab=Sensitivity", 8, release=True)[0],
                repaint,
                "ms",
            )
            changed = moves(browser, server, "tab=Ionosphere", 10, release=True)[0]
            row("Ionosphere, with its sweep, after a release", changed, repaint, "ms")
            heading("Baseline: the first plot")
            for tab, count in {"Telescope": 3, "Ionosphere": 9, "Sensitivity": 7, "Results": 15, "Recover": 3}.items():
                row(f"First click on {tab}", opening(browser, server, tab, count), first, "s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
