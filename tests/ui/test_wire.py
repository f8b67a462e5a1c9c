"""What the page is sent, and how little of Panel's insides that takes."""

import json
import random
import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from g21dash import ForwardModel
from g21dash.analysis.mystery import mystery
from g21dash.plots.tables import plot_csv
from g21dash.ui import load, wire
from g21dash.ui.controls import GAPS
from g21dash.ui.layout import Cards
from g21dash.ui.session import Dashboard, open_link
from g21dash.ui.state import DEFAULTS, State
from tests.conftest import ROOT

CURVES = st.sampled_from([1.0, 2.0, np.nan]).map(lambda value: wire.Numbers.of(np.full(3000, value, "float32")))


def as_a_new_page_reads(component):
    found = {}
    for (packet,) in component.tags[0].data.values():
        for name, version, kind, value in json.loads(packet["index"]):
            if version > found.get(name, (0,))[0]:
                found[name] = version, value if kind == "json" else packet["curves"][slice(*value)]
    return {name: value for name, (_, value) in found.items()}


@given(st.lists(st.dictionaries(st.sampled_from("abcde"), CURVES | st.integers(0, 2)), max_size=8))
def test_the_source_always_holds_the_latest_parts(updates):
    component = Cards()
    for parts in updates:
        component.publish(parts)
        assert as_a_new_page_reads(component) == {name: getattr(part, "data", part) for name, part in parts.items()}


def test_a_drag_sends_only_the_curves_that_move():
    dashboard = open_link({"spread": ["1"]})
    source, sent = dashboard.tabs["Explore"].grids[0].view.tags[0], []
    for value in (801.0, 802.0, 803.0, 804.0):
        before = dict(source.data)
        dashboard.visit.state.assign(T_e=value, dragging=True)
        sent.append([name for name, column in source.data.items() if column is not before[name]])
    assert sent[1:] == [["moving"]] * 3
    assert len(source.data["moving"][0]["curves"]) <= 7 * 1024 * 4 < len(source.data["still"][0]["curves"]) / 5


def test_private_names_stay_in_one_module_and_in_the_docs():
    theirs = r"\b(_esm|_stylesheets|_send_msg|_handle_msg|_process_\w+|_dispatch_msgs|_WRITE_\w+)\b"
    using = {path.name: set(re.findall(theirs, path.read_text("utf-8"))) for path in (ROOT / "g21dash").rglob("*.py")}
    assert [name for name, found in using.items() if found] == ["internals.py"]
    assert using["internals.py"] == set(re.findall(theirs, (ROOT / "docs" / "development.md").read_text("utf-8")))


def test_the_app_starts_on_a_panel_that_lacks_any_of_them():
    code = """
from panel import custom
from panel.io import document
from bokeh.document import Document
for owner, name in [(document, "_WRITE_MSGS"), (document, "_WRITE_BLOCK"), (document, "_dispatch_msgs")]:
    if name in vars(owner):
        kept = vars(owner)[name]
        delattr(owner, name)
        from g21dash.ui import internals
        internals.fix_message_queue()
        setattr(owner, name, kept)
for name in ("_WRITE_MSGS", "_WRITE_BLOCK", "_dispatch_msgs"):
    vars(document).pop(name, None)
del custom.ReactiveESM._send_msg, custom.ReactiveESM._handle_msg
from g21dash.ui import dashboard
assert len(dashboard.build().server_doc(Document()).roots) > len(dashboard.TABS)
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


def test_a_drag_leaves_out_only_what_cannot_be_seen_and_its_end_sends_that():
    dragged, typed = open_link({}), open_link({})
    grids = [page.tabs["Explore"].grids[0] for page in (dragged, typed)]

    def stale():
        curves = [[{n: p for n, p in card.parts.items() if " y" in n} for card in grid.cards] for grid in grids]
        return [plot.key for plot, ours, theirs in zip(grids[0].plots, *curves, strict=True) if ours != theirs]

    for change, unseen in (({"T_z0": 11.0}, {"sky", "refraction", "excess"}), ({"TEC": 11.0}, set())):
        dragged.visit.state.assign(**change, dragging=True)
        typed.visit.state.assign(**change)
        assert set(stale()) == unseen
        assert len({tuple(plot_csv(card.on_screen) for card in grid.cards) for grid in grids}) == 1
        dragged.visit.state.assign(dragging=False)
        assert stale() == []


CHANGES = {
    "T_z0": [8.0, 8.001, 12.0],
    "TEC": [10.0, 10.001, 60.0],
    "hours": [1.0, 1000.0],
    "seed": [0, 1],
    "case": ["1a", "1d", "2d"],
    "signal": ["", "none", "gaussian"],
    "foreground": ["", "none", "edges5"],
    "fmax": [None, 100.0],
    "spread": [False, True],
    "theme": ["light", "dark"],
    "projector": [False, True],
    "mystery": [None, 3],
    "zoom": [[], ["Explore.frequency~60~90"]],
    "pin": [[], ["Early|T_z0=14"]],
}
STEPS = [(name, value) for name, values in CHANGES.items() for value in values]


@pytest.mark.parametrize("seed", range(4))
def test_any_way_to_some_settings_draws_what_their_link_does(seed):
    def drawn(page):  # all but the limits, which move only when they must
        cards = page.tabs["Explore"].grids[0].cards
        return [{name: part for name, part in card.parts.items() if name != "view"} for card in cards]

    page = open_link({})
    state, rng = page.visit.state, random.Random(seed)
    for name, value in rng.sample(2 * STEPS, 2 * len(STEPS)):
        state.assign(**{name: value}, dragging=rng.random() < 0.5)
        state.assign(dragging=False)
        assert drawn(page) == drawn(Dashboard(State(**state.pick(*DEFAULTS)))), (name, value)


def test_slow_work_gives_way_to_a_drag_but_not_to_its_end(monkeypatch):
    clock = SimpleNamespace(now=100.0)
    timer = SimpleNamespace(monotonic=lambda: clock.now, thread_time=lambda: 0.0)
    timer.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(load, "_Load", SimpleNamespace(busy=0.0, moved=0.0, dragged=0.0))
    monkeypatch.setattr(load, "time", timer)
    for dragging, until in ((False, 100), (True, 100.08)):
        with load.handling(dragging):
            pass
        load.give_way()
        assert clock.now == pytest.approx(until)


def test_in_a_crowd_the_smooth_fit_is_veiled_until_the_slider_rests(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(load, "_Load", SimpleNamespace(busy=0.0, moved=0.0))
    monkeypatch.setattr(load, "time", SimpleNamespace(monotonic=lambda: clock.now, thread_time=lambda: clock.now))
    page, alone = open_link({}), open_link({"TEC": ["12"]})
    grid = page.tabs["Explore"].grids[0]
    for rest, tec, veiled in ((0.026, 11.0, []), (0.001, 12.0, ["leftover"])):  # one visitor's drag, then a hall's
        for _ in range(500):
            with load.handling():
                clock.now += 0.004
            clock.now += rest
        page.visit.state.assign(TEC=tec, dragging=True)
        assert [card.plot.key for card in grid.cards if card.pending] == veiled
    page.visit.state.assign(dragging=False)
    assert not any(card.pending for card in grid.cards)
    assert list(map(plot_csv, grid.plots)) == list(map(plot_csv, alone.tabs["Explore"].grids[0].plots))


def test_the_tapers_gap_is_what_the_beam_refuses():
    model, (low, high) = ForwardModel.build(foreground="galaxy", channels=16), GAPS["taper"]
    model.check({"taper": np.array([low, high])})
    for refused in (low + 0.01, high - 0.01):
        with pytest.raises(ValueError, match="taper"):
            model.check({"taper": refused})


@pytest.mark.parametrize("seed", range(1, 9))
def test_an_easy_mystery_yields_to_one_slider_at_a_time(seed):
    hidden = mystery("tanh", seed, easy=True)
    sliders = [p for p in hidden.network.model.parameters if p.name in hidden.truth]
    guess = {p.name: p.fiducial for p in sliders}
    for p in 3 * sliders:
        steps = np.arange(*p.slider, 0.1)  # those of a drag
        guess[p.name] = steps[np.mean(hidden.residual(guess | {p.name: steps}) ** 2, axis=1).argmin()]
    assert hidden.chi2_per_channel(guess) < 1.6
    assert guess["J_z0"] == pytest.approx(hidden.truth["J_z0"], abs=0.5)
