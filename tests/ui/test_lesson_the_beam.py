"""The fits of the lesson "The beam", from the page that each step opens."""

import pytest

from g21dash.ui.session import Dashboard
from tests.ui.test_answers import text_of
from tests.ui.test_lessons import Step


def opened(number, **settings):
    step = Step(8, number)
    step.state.assign(**settings)
    tab = Dashboard(step.state).tabs["Recover"]
    return step, tab._shown.recovery, text_of(tab.view)


def test_a_series_leaves_only_noise_finds_a_false_trough_and_is_caught():
    step, found, text = opened(3)
    assert found.chi2 / found.channels == pytest.approx(step.stated("χ² of #"), abs=0.01)
    assert 1e3 * found.depth_k.value == pytest.approx(step.stated("about # mK"), rel=0.025)
    assert found.bias[1] > step.stated("over #σ")
    assert not found.trusted
    assert "one more foreground term" in found.reason
    assert f"Bias: +{found.bias[0]:.0f} mK, or {found.bias[1]:.1f}σ." in text


def test_the_beam_finds_the_truth_unless_its_height_is_wrong():
    step, found, _ = opened(4)
    assert 1e3 * found.depth_k.value == pytest.approx(step.stated("finds # mK"), rel=0.025)
    assert abs(found.bias[1]) < step.stated("within #σ")
    assert found.trusted
    _, wrong, text = opened(4, assumed_height=step.stated("height to #"))
    assert wrong.spectrum == found.spectrum
    assert "It assumes a height of 0.9 m" in text
    assert 1e3 * wrong.depth_k.value == pytest.approx(step.stated("gives # mK"), rel=0.025)
    assert wrong.bias[1] > step.stated("more than #σ")
    assert wrong.trusted


def test_the_correction_is_as_good_as_the_assumed_beam():
    step, found, _ = opened(5)
    assert 1e3 * found.depth_k.value == pytest.approx(step.stated("depth is # mK"), rel=0.025)
    height = step.stated("Assumed height #")
    assert 100 * (height - step.state.height) == pytest.approx(step.stated("with # cm"))
    wrong = opened(5, assumed_height=height)[1]
    assert 1e3 * wrong.depth_k.value == pytest.approx(step.stated("becomes # mK"), rel=0.025)
