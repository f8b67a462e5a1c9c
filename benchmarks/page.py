"""The page in headless Chromium, beside the release whose checkout G21DASH_RELEASED names.

`python -m benchmarks.page [PART ...]` runs some of the parts. A tab that the release lacks is set beside its Explore.
"""

import sys
import tempfile
import time
from contextlib import ExitStack

import numpy as np
import psutil

from benchmarks.common import cpu_seconds, heading, row
from benchmarks.servers import RELEASE, ours, released
from tests.harness import PLOTS, Server, Visitor, chromium

# Milliseconds from a move until the last paint of a plot in view, and of any plot, and until nothing is veiled as
# out of date but the Ionosphere tab's sweep. All is over once nothing is veiled, nor has been painted for `quiet` ms.
REPAINT = """async ([slider, value, release, quiet]) => {
    const all = (root) => [...root.querySelectorAll("*")].flatMap((n) => n.shadowRoot ? [n, ...all(n.shadowRoot)] : n)
    const captions = all(document).filter((node) => node.matches(".caption") && node.checkVisibility())
    const veiled = () => captions.filter((node) => node.matches(".pending"))
    const views = [...Bokeh.index.all_views()].filter((view) => view.repainted && view.el.offsetWidth)
    let seen = null, last = null, answered = 0
    const notes = views.map((view) => {
        const inView = view.el.getBoundingClientRect().top < innerHeight
        const note = () => { last = performance.now(); if (inView) seen = last }
        view.repainted.connect(note)
        return note
    })
    const began = performance.now()
    if (slider) {
        slider.value = value
        slider.dispatchEvent(new Event(release ? "change" : "input"))
    } else {
        Bokeh.documents[0].roots()[0].children[0].value = value
    }
    while (last === null || veiled().length || performance.now() - last < quiet) {
        if (performance.now() - began > 60000) throw new Error("nothing was painted")
        await new Promise((done) => setTimeout(done, 10))
        if (veiled().some((node) => !node.textContent.includes("stops working"))) answered = performance.now() - began
    }
    views.forEach((view, i) => view.repainted.disconnect(notes[i]))
    return [(seen ?? last) - began, last - began, answered]
}"""
DRAWN = f"(count) => window.Bokeh?.index && ({PLOTS})().length >= count && performance.now()"
# Milliseconds from a click on a tab until it has drawn the plots in view, and until it has drawn `count`.
OPENING = """async (tab, count) => {
    const plots = () => [...Bokeh.index.all_views()].filter((view) => view.repainted)
    const old = new Set(plots()), drawn = new Map(), began = performance.now()
    tab.click()
    while (drawn.size < count) {  // asking for a position in here would force a layout, and slow the page
        if (performance.now() - began > 60000) throw new Error(`only ${drawn.size} plots were drawn`)
        await new Promise((done) => setTimeout(done, 15))
        for (const view of plots())
            if (!old.has(view) && !drawn.has(view) && view.has_finished()) drawn.set(view, performance.now() - began)
    }
    const seen = [...drawn].filter(([view]) => view.el.getBoundingClientRect().top < innerHeight).map(([, at]) => at)
    return [Math.max(...seen.length ? seen : [Math.min(...drawn.values())]), Math.max(...drawn.values())]
}"""
TAB_PLOTS = {"Telescope": 3, "Ionosphere": 9, "Sensitivity": 7, "Train": 1, "Results": 15, "Recover": 3}


def first_plot(browser, server):
    """Median seconds for a new visitor, whose browser has nothing cached."""
    times = []
    for _ in range(3):
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(server.url, wait_until="commit")
        times.append(page.wait_for_function(DRAWN, arg=1, polling=20).json_value() / 1e3)
        page.close()
    return np.median(times)


def openings(browser, server):
    """{tab: median seconds from its first click until the plots in view are drawn, and until all are}."""
    times = {}
    for _ in range(5):
        visitor = Visitor(browser, server, "")
        visitor.plots(6)
        for name, count in TAB_PLOTS.items():
            if (tab := visitor.page.get_by_role("tab", name=name)).count():
                time.sleep(0.7)  # for what the last tab began
                times.setdefault(name, []).append(tab.evaluate(OPENING, count))
        visitor.close()
    return {name: np.median(found, axis=0) / 1e3 for name, found in times.items()}


def moves(browser, server, query="", count=6, name="T_z0", values=(8, 12), steps=20, release=False, rest=150, tall=768):
    """The three medians of `REPAINT`, and the server's CPU milliseconds for each move."""
    visitor = Visitor(browser, server, None, (1366, tall))
    visitor.page.goto(f"{server.url}?{query}")
    visitor.plots(count)
    time.sleep(1)
    slider = visitor.page.get_by_role("slider", name=name, exact=True).element_handle() if name else None
    process, quiet = (
        psutil.Process(server.process.pid),
        1200 if "Ionosphere" in query else 450 if release or not name else rest,
    )
    before = cpu_seconds(process)
    positions = np.linspace(*values, steps).round(2).tolist()
    times = [visitor.page.evaluate(REPAINT, [slider, value, release, quiet]) for value in positions]
    used = cpu_seconds(process) - before
    visitor.close()
    return *np.median(times, axis=0), 1e3 * used / steps


def sliders(browser, servers):
    heading(RELEASE)
    repaint, _, _, cpu = zip(*(moves(browser, server, steps=40) for server in servers), strict=True)
    row("Slider to repaint of Explore: `T_z0`", *repaint, "ms")
    row("Server CPU for each move", *cpu, "ms")
    row("The same with no rest between moves", *(moves(browser, s, steps=40, rest=0)[3] for s in servers), "ms")
    other, _, _, cpu = zip(*(moves(browser, s, name="TEC", values=(8, 12), steps=40) for s in servers), strict=True)
    row("The same for `TEC`", *other, "ms")
    row("Server CPU for each move", *cpu, "ms")
    row(
        "The same repaint with 10,240 channels",
        *(moves(browser, s, "channels=10240", steps=8)[0] for s in servers),
        "ms",
    )
    enlarged = moves(browser, servers[0], "plot=Explore.signal&slider=T_z0", 1, steps=10)[0]
    row("One enlarged plot, beside the release's six", enlarged, repaint[1], "ms")
    turned = moves(browser, servers[0], "tab=Telescope", 3, "lst", (10, 20), 10)[0]
    row("Telescope's sidereal time, beside the release's Explore", turned, repaint[1], "ms")
    row("First plot, with nothing cached", *(first_plot(browser, server) for server in servers), "s")


def releases(browser, servers):
    heading(RELEASE)
    found = (moves(browser, server, "tab=Sensitivity", 8, steps=6, release=True)[0] for server in servers)
    row("Sensitivity after a release: the plots in view", *found, "ms")
    _, whole, verdicts, _ = zip(
        *(moves(browser, s, "tab=Ionosphere", 10, steps=6, release=True) for s in servers), strict=True
    )
    row("Ionosphere after a release: all but the sweep, beside the release's whole", verdicts[0], whole[1], "ms")
    row("Ionosphere after a release: every plot, with the sweep below the fold", *whole, "ms")
    unseen = {"values": (8.3, 12.3), "steps": 6, "release": True}  # both servers remember their answers
    found = (moves(browser, server, "tab=Ionosphere", 10, **unseen, tall=1400)[1] for server in servers)
    row("The same in a window tall enough to show them all", *found, "ms")


def tabs(browser, servers):
    heading(RELEASE)
    now, then = (openings(browser, server) for server in servers)
    for i, which in enumerate(("the plots in view", "every plot")):
        for name, seconds in now.items():
            other = name if name in then else "Recover"
            beside = "" if other == name else f", beside the release's {other}"
            row(f"First click on {name}{beside}: {which}", seconds[i], then[other][i], "s")


def dynamicmap(browser, servers):
    plain = [sys.executable, "-m", "panel", "serve", "benchmarks/dynamicmap_app.py", "--address", "127.0.0.1"]
    with tempfile.TemporaryDirectory() as runs, Server(runs, plain, app="dynamicmap_app") as server:
        baseline = moves(browser, server, name=None, steps=6)
    found = moves(browser, servers[0])
    heading("Baseline: `DynamicMap`")
    row("Slider to repaint of Explore", found[0], baseline[1], "ms")
    row("Server CPU for each move", found[3], baseline[3], "ms")


PARTS = {"sliders": sliders, "releases": releases, "tabs": tabs, "dynamicmap": dynamicmap}

if __name__ == "__main__":
    with ExitStack() as stack:
        both = [stack.enter_context(serve()) for serve in (ours, released)]
        chrome = stack.enter_context(chromium())
        for part in sys.argv[1:] or PARTS:
            PARTS[part](chrome, both)
