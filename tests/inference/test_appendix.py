import pytest

from g21dash.paper import appendix


@pytest.mark.parametrize(("case", "error_mk"), [("1b", 111), ("1d", 272)])
def test_the_unconstrained_fit_does_not_follow_scipys_defaults(case, error_mk):
    """With its parameters scaled, the same fit finds no signal at all, which is an error of 39 mK."""
    assert appendix.compare(case)[1]["Unconstrained, all at once"].error_mk == pytest.approx(error_mk, rel=0.1)
