from urllib.parse import parse_qs

import numpy as np
import param
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from g21dash.physics.cases import CASES
from g21dash.ui import link
from g21dash.ui.session import open_link
from g21dash.ui.state import DEFAULTS, SLIDERS, TABS, State

ODD = st.sampled_from(["", "nan", "inf", "-1", "0", "1", "1e400", "true", "1d", "none", "uploaded", "0" * 24, "a|b"])


def opened(query):
    return open_link(parse_qs(query, keep_blank_values=True))


def valid(name):
    declared = State.param[name]
    if name == "taper":  # a narrower one is refused
        return st.just(0.0) | st.floats(30, 180)
    if isinstance(declared, param.ListSelector):
        return st.lists(st.sampled_from(declared.objects), unique=True)
    if isinstance(declared, param.Selector):
        return st.sampled_from([value for value in declared.objects if value != "table"])
    if isinstance(declared, param.Number):
        low, high = declared.bounds
        return st.integers(low, high) if isinstance(declared, param.Integer) else st.floats(low, high)
    return st.booleans() if isinstance(declared, param.Boolean) else st.just(declared.default)


@given(st.fixed_dictionaries({}, optional={name: valid(name) for name in DEFAULTS if name not in ("fmin", "fmax")}))
def test_the_whole_state_survives_its_link(values):
    state = State(**values)
    state.pin = [link.pin(state, "a|b & <c>")]
    decoded, problems = link.decode_text(link.encode(state))
    assert ({n for n in DEFAULTS if decoded.get(n, DEFAULTS[n]) != getattr(state, n)}, problems) == (set(), [])


@settings(max_examples=150)
@given(
    st.dictionaries(
        st.sampled_from([*DEFAULTS, "v", "x"]), st.lists(ODD | st.text(), min_size=1, max_size=2), max_size=4
    )
)
def test_any_link_applies_or_explains(query):
    decoded, problems = link.decode(query)
    assert State(**decoded).model
    assert problems or set(decoded) == set(query) - {"v"}


@given(st.sampled_from(TABS), st.dictionaries(st.sampled_from([n for n in DEFAULTS if n != "tab"]), ODD, max_size=4))
def test_any_link_opens_a_page(tab, query):
    dashboard = open_link({"tab": [tab], **{name: [value] for name, value in query.items()}})
    assert list(dashboard.tabs) == [tab] or dashboard.visit.state.lesson


def test_bad_values_are_named_and_the_rest_applies():
    visit = opened("T_z0=11&TEC=999&colour=red&CASE=x&a0=3.5&lesson=../x&run=../../etc").visit
    assert (visit.state.T_z0, visit.state.TEC, visit.state.a0) == (11, 10, 3.5)
    for words in ("TEC = 999", "0 to 100", "'colour'", "'../x'", "'../../etc' is not a run"):
        assert words in visit.notice[2]


def test_a_link_of_version_1_opens_whole():
    state = opened(
        "v=1&case=2d&f_star=0.01&tab=Sensitivity&fixed=a0&fixed=TEC&pin=Mine%7Cv%3D1%26T_z0%3D11.0"
    ).visit.state
    assert (state.case, state.f_star, state.tab, state.fixed) == ("2d", 0.01, "Sensitivity", ["a0", "TEC"])
    assert link.unpin(state.pin[0])[1].values["T_z0"] == 11


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["Explore", "Explore", "Ionosphere", "Sensitivity", "Recover"]),
    st.sampled_from(list(CASES)),
    st.fixed_dictionaries({name: st.sampled_from(p.slider) for name, p in SLIDERS.items()}),
)
def test_no_corner_of_the_sliders_breaks_a_tab(caplog, tab, case, corner):
    query = {name: [repr(value)] for name, value in corner.items()} | {"tab": [tab], "case": [case]}
    view = open_link(query).tabs[tab]
    cards = [card for grid in view.grids for card in grid.cards]
    assert cards
    assert "Background work failed" not in caplog.text
    for card in cards:
        for low, high in (card.plot.x_extent(), card.plot.y_extent()):
            assert -np.inf < low < high < np.inf, card.plot.title
        assert tab != "Explore" or all(np.isfinite(series.y).all() for series in card.plot.series)


def state_of(query):
    settings, problems = link.decode_text(query)
    assert not problems
    return State(**settings)


def test_a_link_replaces_parts_and_a_case_brings_its_own_back():
    state = state_of("signal=gaussian&foreground=edges5&A=0.3&instrument=offset&D_share=night")
    assert state.model.name == "gaussian+edges5+full+offset+cmb"
    assert (state.values["A"], state.values["D_share"]) == (0.3, 6e-5)
    assert not state_of("signal=gaussian&cmb=no").model.parts.cmb
    state.assign(case="1d")
    assert state.model.preset == "1d"


@pytest.mark.parametrize("start", ["v=1", "method=edges"])
def test_the_first_versions_signal_and_foreground_are_those_of_the_fit(start):
    state = state_of(f"{start}&signal=none&foreground=poly6&pin=Mine%7Cv%3D1%26T_z0%3D11.0")
    assert (state.fit_signal, state.fit_foreground, state.model.preset) == ("none", "poly6", "1d")
    assert state.pin == ["Mine|v=2&T_z0=11.0"]
