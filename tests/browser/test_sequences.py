"""Seeded random sequences of actions. After each, the controls, the plots and the link must agree."""

import random

import numpy as np
import pytest

from g21dash.ui import link, zoom
from g21dash.ui.state import SLIDERS, State
from tests.harness import PLOTS

TINY = {"channels": 64, "spectra": 600, "layers": 8, "epochs": 2}

# Everything at one instant, since a slider may be playing.
SNAPSHOT = f"""() => {{
    const all = (root) => [...root.querySelectorAll("*")].flatMap((n) => n.shadowRoot ? [n, ...all(n.shadowRoot)] : n)
    const nodes = all(document), shown = (css) => nodes.filter((node) => node.matches(css) && node.checkVisibility())
    const plots = ({PLOTS})()
    const shared = plots[0]?.renderers.findLast(({{glyph}}) => glyph.type === "Line")  // a pin has its own source
    return {{
        query: location.search.slice(1),
        tabs: [...shown("section").map((s) => s.dataset.tab), ...shown("[aria-selected=true]").map((b) => b.value)],
        inputs: Object.fromEntries(shown("input[type=text], select").map((input) => [input.name, input.value])),
        playing: shown(".slider [aria-pressed=true]").map((button) => button.ariaLabel.slice(5)),
        legend: shown(".legend").slice(0, 1).flatMap((legend) => [...legend.children].map((e) => e.textContent)),
        headings: shown(".prose h3").map((heading) => heading.textContent),
        curves: Object.values(shared?.data_source.data ?? {{}}).map((column) => Array.from(column)),
        across: plots.map((plot) => [plot.x_range.start, plot.x_range.end]),
    }}
}}"""


class Walk:
    """The actions, and what each should leave behind. An action that the open tab lacks goes to a tab that has it."""

    def __init__(self, visitor, rng):
        self.visitor, self.rng, self.state = visitor, rng, State()
        self.playing, self.runs, self.expected = [], 0, {}

    def go(self, tab):
        self.visitor.tab(tab)
        if tab in ("Train", "Results"):
            self.playing = []

    def tab(self):
        name = self.rng.choice(["Explore", "Telescope", "Sensitivity", "Train", "Recover"])
        self.go(name)
        self.expected = {"tab": name}

    def play(self):
        self.go("Explore")
        name = self.rng.choice([name for name in list(self.state.values)[:4] if name not in self.playing])
        self.visitor.press(f"Play {name}")
        self.playing = [name]

    def telescope(self):
        self.go("Telescope")
        use = "Go back to case" if self.state.telescope else "Use this telescope everywhere"
        self.visitor.page.get_by_role("button", name=use).click()
        self.expected = {"tab": "Telescope", "telescope": not self.state.telescope}

    def pin(self):
        self.go("Explore")
        label = f"Pin {self.rng.randrange(1000)}"
        self.visitor.type("label", label)
        self.visitor.sees(label)

    def lesson(self):
        if not self.state.lesson:
            self.visitor.field("lesson").select_option(index=self.rng.choice([1, 2, 4]))
            self.visitor.sees(", 1 of ")
        elif self.state.step == 1:
            self.visitor.press("Next")
            self.visitor.sees(", 2 of ")
        else:
            self.visitor.press("Close")
            self.expected = {"lesson": ""}
        self.playing = []
        if not self.expected:
            self.expected = {"zoom": []}

    def train(self):
        self.go("Train")
        for name, value in TINY.items():
            self.visitor.type(name, value)
        self.visitor.press("Train")
        self.runs += 1

    def zoom(self):
        self.go("Explore")
        self.visitor.plots(2)
        self.visitor.zoom()
        self.visitor.until(lambda: self.visitor.query.get("zoom", []) not in ([], self.state.zoom))

    def reset(self):
        self.go("Explore")
        self.visitor.press("Reset")
        self.playing, self.expected = [], State().pick(*SLIDERS, "zoom")

    def reload(self):
        self.visitor.page.reload()
        self.visitor.plots(1)
        self.expected = self.state.pick("tab", "case", "telescope", "lesson", "step", "pin", "run", "zoom")
        self.playing = []

    def compare(self):
        seen = self.visitor.page.evaluate(SNAPSHOT)
        settings, problems = link.decode_text(seen["query"])
        state = State(**settings)
        assert not problems
        assert (seen["tabs"], seen["playing"]) == ([state.tab] * 2, self.playing)
        assert (len(state.run), state.pick(*self.expected)) == (self.runs, self.expected)
        assert any(f", {state.step} of " in text for text in seen["headings"]) == bool(state.lesson)
        if state.tab == "Telescope":
            assert (seen["inputs"]["site"], seen["legend"][0]) == (state.site, "Beam at 90%")
            assert np.allclose(seen["across"][1:], state.model_with(**state.for_telescope).freq_mhz[[0, -1]])
        else:
            assert seen["inputs"]["case"] == ("built" if state.telescope else state.case)
        for name in seen["inputs"].keys() & SLIDERS.keys() - set(self.playing):
            assert float(seen["inputs"][name]) == pytest.approx(getattr(state, name), rel=1e-3)
        for name in self.playing:
            assert getattr(state, name) != getattr(self.state, name)
        if state.tab in ("Explore", "Sensitivity"):
            signal = 1e3 * link.scene_of(state).parts.signal
            assert any(len(curve) == len(signal) and np.allclose(curve, signal, atol=1e-3) for curve in seen["curves"])
        if state.tab == "Explore":
            band = dict(map(zoom.parse, state.zoom)).get("Explore.frequency", state.model.freq_mhz[[0, -1]])
            assert np.allclose(seen["across"], band)
            assert seen["legend"] == [*(link.unpin(pin)[0] for pin in state.pin), "Signal"]
        self.state, self.expected = state, {}

    def settle(self):
        """Wait until all agree, and otherwise fail with the last disagreement."""

        def agrees():
            try:
                self.compare()
            except AssertionError:
                return False
            return True

        try:
            self.visitor.until(agrees)
        except AssertionError:
            self.compare()


@pytest.mark.parametrize("seed", range(2))
def test_controls_plots_and_link_agree_after_every_action(visit, server, monkeypatch, seed):
    monkeypatch.setenv("G21DASH_RUNS", str(server.runs))
    rng = random.Random(seed)
    walk = Walk(visit(), rng)
    actions = ["train", *3 * ["play", "lesson"], *2 * ["pin", "tab", "telescope", "zoom", "reset", "reload"]]
    rng.shuffle(actions)
    for action in actions:
        print(action)
        getattr(walk, action)()
        walk.settle()
