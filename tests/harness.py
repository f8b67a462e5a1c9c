"""A real server and a real Chromium, for the tests, the benchmarks and the screenshots."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
TAB_PLOTS = {"Explore": 6, "Telescope": 3, "Ionosphere": 10, "Sensitivity": 8, "Train": 4, "Results": 15, "Recover": 3}
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-gpu",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

# The Bokeh models of the plots that the open tab has drawn, in reading order.
PLOTS = """() => [...Bokeh.index.all_views()]
    .filter((view) => view.repainted && view.el.offsetWidth && view.has_finished())
    .map((view) => [view.model, (view.el.closest(".card") ?? view.el).getBoundingClientRect()])
    .sort(([, a], [, b]) => a.top - b.top || a.left - b.left)
    .map(([plot]) => plot)"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """`panel serve` on loopback. `command` replaces it, and gets the port added."""

    def __init__(self, runs, command=None, cwd=ROOT, port=None, app="app", **env):
        self.runs, self.port = Path(runs), port or free_port()
        self.url = f"http://127.0.0.1:{self.port}/{app}"
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        command = command or [sys.executable, "-m", "panel", "serve", "app.py", "--address", "127.0.0.1"]
        self.process = subprocess.Popen(
            [*command, "--port", str(self.port)],
            cwd=cwd,
            env=os.environ | {"G21DASH_RUNS": str(runs)} | env,
            stdout=self._log,
            stderr=subprocess.STDOUT,
        )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for _ in range(1200):
            with contextlib.suppress(OSError), direct.open(self.url):
                return
            if self.process.poll() is not None or "Traceback" in self.log:
                break
            time.sleep(0.1)
        self.stop()
        raise RuntimeError(f"The server did not start:\n{self.log}")

    @property
    def log(self):
        return os.pread(self._log.fileno(), 10**7, 0).decode()

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


@contextlib.contextmanager
def chromium():
    """The Chromium named by CHROMIUM or found on the PATH, or else Playwright's own."""
    names = (os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, names)), None)
        if not path and not Path(playwright.chromium.executable_path).exists():
            subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


class Visitor:
    """One person at a page. `faults` collects console errors and any request that would leave the server."""

    def __init__(self, browser, server, query="", size=(1366, 768), touch=False):
        self.server, self.faults = server, []
        self.context = browser.new_context(viewport={"width": size[0], "height": size[1]}, has_touch=touch)
        self.page = page = self.context.new_page()
        page.set_default_timeout(120_000)
        own = (f"http://127.0.0.1:{server.port}/", "blob:", "data:")
        self.context.route(lambda url: not url.startswith(own), self._block)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        page.on("dialog", lambda dialog: dialog.accept())
        if query is not None:
            self.open(query)

    def _block(self, route):
        self.faults.append(f"outside request: {route.request.url}")
        route.abort()

    def open(self, query):
        self.page.goto(f"{self.server.url}?{query}")
        self.page.locator(".header .tabs").wait_for()

    def tab(self, name):
        if self.field("tab").count():  # a narrow screen
            self.field("tab").select_option(name)
        else:
            self.page.get_by_role("tab", name=name).click()
        self.page.locator(f'section[data-tab="{name}"]').wait_for()

    @property
    def query(self):
        """The settings in the address, as {name: [values]}."""
        return parse_qs(urlsplit(self.page.evaluate("location.href")).query)

    def until(self, condition, timeout=120):
        """Wait until `condition()` is true, and return its value."""
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            assert time.monotonic() < deadline, f"still not so at {self.page.url}"
            self.page.wait_for_timeout(50)
        return value

    def slider(self, name):
        return self.page.get_by_role("slider", name=name)

    def zoom(self, index=0, hesitation_ms=0):
        """Drag a box on a plot of the open tab."""
        canvas, mouse = self.page.locator(".bk-Canvas:visible").nth(index), self.page.mouse
        canvas.scroll_into_view_if_needed()
        box = canvas.bounding_box()

        def move(across, down):
            mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"], steps=3)

        move(0.35, 0.35)
        self.page.locator('[title="Reset"]:visible').first.wait_for()  # the tools come with the pointer
        mouse.down()
        self.page.wait_for_timeout(hesitation_ms)
        move(0.65, 0.65)
        mouse.up()

    def field(self, name):
        return self.page.locator(f'[name="{name}"]:visible').last

    def type(self, name, value):
        self.field(name).fill(str(value))
        self.field(name).press("Enter")

    def press(self, label):
        self.page.get_by_role("button", name=label, exact=True).click()

    def sees(self, text, timeout=120):
        found = self.page.get_by_text(text).locator("visible=true").first
        found.wait_for(timeout=1000 * timeout)
        return found

    def plots(self, count):
        """Wait until the open tab has drawn at least `count` plots."""
        self.page.wait_for_function(f"() => window.Bokeh?.index && ({PLOTS})().length >= {count}")

    def of_plots(self, expression):
        """A JavaScript `expression` of `plot`, for each plot on the open tab."""
        return self.page.evaluate(f"() => ({PLOTS})().map((plot) => {expression})")

    def download(self, action):
        with self.page.expect_download() as pending:
            action()
        return Path(pending.value.path()).read_bytes()

    def close(self):
        self.context.close()
