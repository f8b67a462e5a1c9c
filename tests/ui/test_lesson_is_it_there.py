"""Every number that the lesson "Is it there?" states, from the page that each step opens."""

import json

import numpy as np
import pytest

from g21dash.analysis import fit
from g21dash.ui.session import Dashboard
from tests.ui.test_answers import press, text_of
from tests.ui.test_lessons import Step


def opened(number):
    step = Step(7, number)
    tab = Dashboard(step.state).tabs["Recover"]
    return step, tab


def test_the_sky_has_only_a_ripple():
    step = Step(7, 1)
    assert not step.parts.signal.any()
    assert (step.stated("ripple of # mK"), step.stated("period of # MHz")) == (
        1e3 * step.state.amplitude,
        step.state.period,
    )
    brighter = np.interp(75, step.freq, step.parts.foreground) / step.state.amplitude
    assert brighter == pytest.approx(step.stated("about # times"), rel=0.025)
    assert all(np.array_equal(Step(7, number).scene.observed, step.scene.observed) for number in (2, 3, 4))


def test_a_deep_trough_is_found_and_its_rival_is_named():
    step, tab = opened(2)
    found = tab._shown.recovery
    depth, low, high = found.parameters["A"]
    assert 1e3 * depth == pytest.approx(step.stated("about # mK deep"), rel=0.025)
    assert depth > step.stated("over # times") * (high - low) / 2
    assert round(found.foreground_only_rms_mk) == step.stated("from # mK")
    assert round(found.rms_mk) == step.stated("to # mK")
    assert found.reason.startswith("A ripple of")
    assert "Not trusted. The best fit has a trough" in text_of(tab.view)


def test_the_rival_does_as_well():
    step, tab = opened(3)
    found = tab._shown.recovery
    assert round(found.rms_mk) == step.stated("leaves # mK")
    assert abs(1e3 * found.parameters["amplitude"].value - step.stated("ripple's # mK")) < step.stated("within # mK")
    assert len(fit.begin(found.spectrum).model.parameters) == len(found.model.parameters) + 1
    assert fit.begin(found.spectrum, sinusoid=True).with_rivals().undetected


def test_the_evidence_is_for_the_ripple():
    step, tab = opened(4)
    assert press(tab.view, "Compare") is None
    models = json.loads(tab._shown.files["comparison.json"]())["models"]
    evidence = {(model["signal"] != "none", model["sinusoid"]): model["ln_evidence"] for model in models}
    assert max(evidence, key=evidence.get) == (False, True)
    assert evidence[False, True] - evidence[True, False] > step.stated("by over # in")
    assert evidence[True, False] - evidence[False, False] > step.stated("no signal by over #")
