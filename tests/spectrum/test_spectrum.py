import csv
import io
import re

import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from g21dash import __version__
from g21dash.spectrum import Spectrum, preview

SETTINGS = {"model": {"case": "1d"}, "values": {"a1": -2.4}, "label": 'a,=1+1;@b\t-c\n"d",\\ -e\r\u2028é'}
SAMPLE = Spectrum([50, 60.1, 70], [6000 + 1 / 3, 4000, 3000], [0.1, 0.2, 0.3], SETTINGS)


def test_arrays_are_sorted_copied_and_read_only():
    freq = np.array([60.0, 50.0])
    spectrum = Spectrum(freq, [1, 2], [3, 4], {"seed": np.int64(1)})
    freq[0] = 1
    assert spectrum == Spectrum([50, 60], [2, 1], [4, 3], {"seed": 1})
    assert spectrum != Spectrum([50, 60], [2, 1], None, {"seed": 1})
    assert not spectrum.temperature_k.flags.writeable


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], []), "freq_mhz"),
        (([50, 60], [[1, 2]]), "one-dimensional"),
        (([50, 60], [1]), "has 1 values"),
        (([50, 50], [1, 2]), "repeated"),
        (([50, 60], [1, np.nan]), "nan at index 1"),
        (([50, 60], np.ma.array([1, 2], mask=[0, 1])), "nan at index 1"),
        (([50], [1], None, {"a": object()}), "JSON"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        Spectrum(*arguments)


def test_band():
    assert SAMPLE.band(60.1) == Spectrum([60.1, 70], [4000, 3000], [0.2, 0.3], SETTINGS)
    assert SAMPLE.band(high_mhz=50).freq_mhz.tolist() == [50]
    with pytest.raises(ValueError, match="covers 50 to 70"):
        SAMPLE.band(71, 80)


def test_paths(tmp_path):
    SAMPLE.write(tmp_path / "sky.NPZ")
    assert Spectrum.read(tmp_path / "sky.NPZ") == SAMPLE
    (tmp_path / "folder.csv").mkdir()
    for name in ("sky.txt", "folder.csv", "missing/sky.csv"):
        with pytest.raises(ValueError, match=r"suffix|Cannot write"):
            SAMPLE.write(tmp_path / name)
        with pytest.raises(ValueError, match="Cannot read"):
            Spectrum.read(tmp_path / name)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["folder.csv", "sky.NPZ"]


def test_exports_record_the_release():
    assert SAMPLE.to_bytes(".csv").decode().startswith(f"# g21dash_format: 2, g21dash_release: {__version__}\n")
    assert np.load(io.BytesIO(SAMPLE.to_bytes(".npz")))["g21dash_release"] == __version__


def test_csv_is_a_plain_table_without_formulas():
    text = SAMPLE.to_bytes(".csv").decode()
    assert np.loadtxt(text.splitlines(), delimiter=",", skiprows=3)[:, 1].tolist() == SAMPLE.temperature_k.tolist()
    assert not re.search(r'[=@]|[,;\t]\s*"?[-+]', text)


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("separator", ",;\t")
def test_the_numbers_survive_a_spreadsheet(separator, quoting):
    rows = list(csv.reader(SAMPLE.to_bytes(".csv").decode().splitlines()))
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, quoting=quoting).writerows(row + [""] * (5 - len(row)) for row in rows)
    spectrum = Spectrum.from_bytes(stream.getvalue().encode("utf-8-sig"), "sky.csv")
    assert spectrum == Spectrum(SAMPLE.freq_mhz, SAMPLE.temperature_k, SAMPLE.sigma_k)
    assert any("settings stored in the file are missing or damaged" in note for note in spectrum.notes)


def test_newer_versions_are_refused_and_damaged_settings_reported():
    data = SAMPLE.to_bytes(".csv")
    with pytest.raises(ValueError, match="version 3, newer"):
        Spectrum.from_bytes(data.replace(b"format: 2", b"format: 3"), "sky.csv")
    spectrum = Spectrum.from_bytes(data.replace(b"{", b"", 1), "sky.csv")
    assert spectrum.settings == {}
    assert any("damaged" in note for note in spectrum.notes)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)
CHANNEL = st.tuples(st.floats(0.1, 1e5), st.floats(-1e9, 1e9), st.floats(0, 1e9, exclude_min=True))


@pytest.mark.parametrize("suffix", [".csv", ".npz"])
@given(st.lists(CHANNEL, min_size=1, max_size=6), st.booleans(), st.dictionaries(st.text(), JSON, max_size=3))
def test_every_export_reads_back_equal(suffix, channels, with_errors, stored):
    freq, kelvin, sigma = np.transpose(channels)
    try:
        spectrum = Spectrum(freq, kelvin, sigma if with_errors else None, stored)
    except ValueError:
        reject()
    assert Spectrum.from_bytes(spectrum.to_bytes(suffix), "sky" + suffix) == spectrum


PIECES = [*',;\t \n\n"#-|', "50", "1,5", "2e3", "1e308", "0", "nan", "inf", "freq", "z", "T [K]", "weight", "MHz"]


@st.composite
def files(draw):
    suffix = draw(st.sampled_from([".csv", ".npz", ".npy"]))
    stream = io.BytesIO()
    np.save(stream, [SAMPLE.freq_mhz, SAMPLE.temperature_k])
    sound = stream.getvalue() if suffix == ".npy" else SAMPLE.to_bytes(suffix)
    noise = draw(st.binary() | st.lists(st.sampled_from(PIECES), max_size=40).map(lambda p: "".join(p).encode()))
    at = draw(st.integers(0, len(sound)))
    return draw(st.sampled_from([noise, sound[:at] + noise + sound[at + len(noise) :]])), "sky" + suffix


@settings(max_examples=300)
@given(files())
def test_any_bytes_give_a_spectrum_or_a_value_error(file):
    shown = preview(*file)
    if shown.problem is None:
        assert Spectrum.from_bytes(*file) == shown.spectrum
    else:
        with pytest.raises(ValueError, match=re.escape(shown.problem[:30])):
            Spectrum.from_bytes(*file)
