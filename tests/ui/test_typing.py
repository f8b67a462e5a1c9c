import pytest
from hypothesis import given
from hypothesis import strategies as st

from g21dash.ui.parsing import parse


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("spectra", "20,000", 20_000),
        ("spectra", "20 000", 20_000),
        ("spectra", "2e4", 20_000),
        ("channels", "1,024", 1024),
        ("channels", "64.0", 64),
        ("hours", "20,000", 20_000),
        ("hours", "1.000.000", 1e6),
        ("hours", "1,234.5", 1234.5),
        ("hours", "1.500", 1.5),
        ("T_e", "1,500", 1500),
        ("T_z0", "9,77", 9.77),
        ("a1", " −2.5 ", -2.5),
        ("learning_rate", "0,001", 0.001),
        ("fmin", " ", None),
    ],
)
def test_numbers_as_people_type_them(name, text, value):
    assert parse(name, text) == value


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("hours", "1,500", "comma may mark decimals or thousands, so type 1.5 or 1500"),
        ("epochs", "1.000", "point may mark decimals or thousands, so type 1 or 1000"),
        ("TEC", "20,000", "= 20000 is not allowed"),
        ("TEC", "1, 2", "give one number"),
        ("TEC", "1 2", "give a number from 0 to 100"),
        ("TEC", "", "give a number from 0 to 100"),
    ],
)
def test_a_refusal_names_the_label_and_the_cause(name, text, cause):
    with pytest.raises(ValueError, match=f"^My label.*{cause}|^My label {cause}"):
        parse(name, text, "My label")


@given(st.integers(0, 2**32 - 1), st.sampled_from([",", " ", "'", "\u202f", ""]))
def test_any_grouped_whole_number_reads_back(number, separator):
    assert parse("seed", f"{number:,}".replace(",", separator)) == number


@given(st.floats(0.1, 1e6))
def test_any_number_of_a_link_reads_back(number):
    assert parse("hours", repr(number)) == number
