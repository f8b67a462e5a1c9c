"""Pins, zooms, notes and the sidebar, without a browser."""

import itertools
from urllib.parse import parse_qs

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_rgb

from g21dash.plots.explore import Panels
from g21dash.plots.palette import colour
from g21dash.plots.tables import plot_csv
from g21dash.ui import link, pins, zoom
from g21dash.ui.session import open_link
from g21dash.ui.sidebar import Sidebar
from g21dash.ui.state import MAX_PINS, SLIDERS, State

CHANGES = st.dictionaries(st.sampled_from(list(SLIDERS)), st.floats(0, 1), max_size=4).map(
    lambda shares: {name: float(np.interp(share, (0, 1), SLIDERS[name].slider)) for name, share in shares.items()}
)


def labels(state):
    return [link.unpin(pin)[0] for pin in state.pin]


def test_a_pins_label_says_what_differs():
    state = State()
    for change in ({}, {}, {"hours": 1}, {"hours": 1e5}, {"J_z0": 20, "J_ref": 8}, {"T_e": 900}):
        state.assign(**change)
        state.pin = pins.add(state)
    assert labels(state)[:3] == ["Fiducial 1d", "1d: 1 h", "1d: 100,000 h"]
    assert labels(state)[-1].startswith("1d: T_e 900")
    state.pin = pins.add(state, "Warm")
    assert labels(state)[4:] == ["Warm"]


@given(st.lists(st.tuples(CHANGES, st.sampled_from(["", "", "x" * 40])), max_size=MAX_PINS))
def test_no_two_pins_share_a_label(steps):
    state = State()
    for change, label in steps:
        state.assign(**change)
        state.pin = pins.add(state, label)
    assert len(set(labels(state))) == len(state.pin)


@pytest.mark.parametrize("dark", [False, True])
def test_pins_have_colours_of_their_own(dark):
    scene = link.scene_of(State())
    plots = Panels(scene, [(f"Pin {i}", scene) for i in range(MAX_PINS)], spread=scene.model).all()
    inks = {s.label: np.array(to_rgb(colour(s.colour, dark))) for plot in plots for s in plot.series}
    for one, other in itertools.permutations(inks, 2):
        assert not one.startswith("Pin") or np.linalg.norm(inks[one] - inks[other]) > 0.15, (one, other)


@given(st.floats(), st.floats())
def test_any_zoom_is_dropped_or_survives_its_link(low, high):
    items = zoom.updated([], {"Explore.frequency": (low, high)})
    assert link.decode({"zoom": items}) == ({"zoom": items}, [])
    assert items or not -1e9 < low < high - 1 < 1e9
    for item in items:
        assert zoom.parse(item)[1] == pytest.approx((low, high), rel=0, abs=1e-3 * (high - low))


def test_a_zoom_belongs_to_one_axis_and_leaves_the_table_whole():
    zooms = ["Explore.frequency~60~90", "Explore.Thermal-history.y-Temperature-K~-5~9", "Explore.frequency~9~1"]
    dashboard = open_link({"zoom": zooms})
    signal, thermal, *_ = dashboard.tabs["Explore"].grids[0].cards
    assert signal.on_screen.x_extent() == thermal.on_screen.x_extent() == (60, 90)
    assert thermal.on_screen.y_extent()[0] > 0  # a logarithmic axis cannot show that zoom
    assert plot_csv(signal.on_screen) == plot_csv(signal.plot)
    assert "LOW below HIGH" in dashboard.visit.notice[2]


def test_a_dip_too_faint_to_see_is_no_trough():
    assert Panels(link.scene_of(State(case="1a", J_ref=0, T_z0=1))).signal().note == "No trough in this band"


@pytest.mark.parametrize("query", ["", "case=2c", "mystery=5", "mystery=5&case=2a", "tab=Sensitivity&quantity=excess"])
def test_every_input_of_the_sidebar_changes_a_plot(query):
    dashboard = open_link(parse_qs(f"{query}&channels=32"))
    state = dashboard.visit.state
    others = {"fmin": 50, "fmax": 150, "channels": 40, "conserve": True, "seed": 1}
    others |= {name: 0.9 * p.fiducial or 1.0 for name, p in SLIDERS.items()}

    def tables():
        return [plot_csv(plot) for grid in dashboard.tabs[state.tab].grids for plot in grid.plots]

    for field in Sidebar(dashboard.visit).view.fields:
        if field["kind"] not in ("heading", "button", "disclosure", "dock"):
            name, before = field["name"], tables()
            choices = [value for value, _ in field.get("options", ()) if value != state.case] or [others[name]]
            for value in choices:
                old = state.pick(name)
                state.assign(**{name: value})
                assert tables() != before, name
                state.assign(**old)
