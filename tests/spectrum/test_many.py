"""Every layout of many spectra gives the same ones."""

import h5py
import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st

from g21dash import Spectrum
from g21dash.spectrum import preview
from tests.conftest import ROOT

FREQ, LST = np.linspace(50, 100, 21), np.arange(30) * 0.5
RNG = np.random.default_rng(0)
SKY = RNG.uniform(1500, 2500, (30, 1)) * (FREQ / 80) ** -2.5
KEPT = RNG.random(SKY.shape) > 0.1
GAPS = np.where(KEPT, SKY, np.nan)
LONG = pd.DataFrame({"lst": LST.repeat(21), "freq": np.tile(FREQ, 30), "T": GAPS.ravel()})
WIDE = pd.DataFrame(GAPS, pd.Index(LST, name="lst"), FREQ)


def daily(path):
    """The layout that EDGES's pipeline writes."""
    rows = (
        f"freq {FREQ[f]:12.6f} tantenna {SKY[d, f]:14.9f} K skymodel {SKY[d, f] + 1:12.6f} K wt {KEPT[d, f]:d} "
        f"2016:{250 + d}:22:09:16 {500 + d:5d}\n"
        for d, f in np.ndindex(SKY.shape)
    )
    path.write_text("".join(rows))


def groups(path):
    with h5py.File(path, "w") as file:
        for day, sky in enumerate(GAPS):
            file[f"day{day:02}/freq"], file[f"day{day:02}/T"] = FREQ, sky


LAYOUTS = {
    "daily.txt": daily,
    "long lst.csv": lambda path: LONG.to_csv(path, index=False),
    "by channel lst.csv": lambda path: LONG.sort_values(["freq", "lst"]).to_csv(path, index=False),
    "without gaps.csv": lambda path: LONG.dropna()[["freq", "T"]].to_csv(path, index=False),
    "bare.txt": lambda path: np.savetxt(path, LONG[["freq", "T"]]),
    "rows lst.csv": WIDE.to_csv,
    "german lst.csv": lambda path: WIDE.to_csv(path, sep=";", decimal=","),
    "numbered.csv": lambda path: WIDE.T.rename_axis("freq").to_csv(path),
    "named.csv": lambda path: WIDE.T.set_axis([f"day{i}" for i in range(30)], axis=1).rename_axis("MHz").to_csv(path),
    "columns.txt": lambda path: np.savetxt(path, np.c_[FREQ, GAPS.T]),
    "rows.txt": lambda path: np.savetxt(path, np.r_[[FREQ], GAPS]),
    "rows.npy": lambda path: np.save(path, np.r_[[FREQ], GAPS]),
    "flags lst.npz": lambda path: np.savez(path, freqs=FREQ, data=SKY * KEPT, flags=~KEPT, lst_deg=15 * LST),
    "turned lst.npz": lambda path: np.savez(path, freq=FREQ, T=SKY.T, weights=KEPT.T, lst_rad=LST * np.pi / 12),
    "vectors lst.fits": lambda path: Table({"LST": LST, "FREQ": np.tile(FREQ, (30, 1)), "T": GAPS}).write(path),
    "groups.h5": groups,
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts(tmp_path, name):
    LAYOUTS[name](path := tmp_path / name)
    spectra = Spectrum.read_all(path)
    for spectrum, sky, kept, lst in zip(spectra, SKY, KEPT, LST, strict=True):
        np.testing.assert_allclose([spectrum.freq_mhz, spectrum.temperature_k], [FREQ[kept], sky[kept]])
        assert spectrum.settings.get("lst") == (pytest.approx(lst) if "lst" in name else None)
    assert Spectrum.read(path, spectrum=3) == spectra[2]
    with pytest.raises(ValueError, match=r"holds 30 spectra.*--spectrum"):
        Spectrum.read(path)


def test_a_bare_waterfall_with_its_frequencies_apart(tmp_path):
    np.save(tmp_path / "sky.npy", GAPS)
    np.savetxt(tmp_path / "sky.txt", GAPS)
    for name in ("sky.npy", "sky.txt"):
        for frequencies in (FREQ, (50, 100)):
            last = Spectrum.read_all(tmp_path / name, frequencies)[-1]
            np.testing.assert_allclose([last.freq_mhz, last.temperature_k], [FREQ[KEPT[-1]], SKY[-1, KEPT[-1]]])


def test_numbers_times_and_previews(tmp_path):
    folder = ROOT / "tests" / "data" / "files"
    first, *others = Spectrum.read_all(folder / "waterfall.npz")
    assert len(others) == 119
    assert first.temperature_k.tolist() == Spectrum.read(folder / "reference.csv").temperature_k.tolist()
    assert Spectrum.read_all(folder / "reference.csv") == [Spectrum.read(folder / "reference.csv", spectrum=1)]
    daily(path := tmp_path / "daily.txt")
    assert Spectrum.read(path, spectrum=2).settings == {"spectrum": 2, "time": "2016:251:22:09:16"}
    for number in (0, 31, 1.5):
        with pytest.raises(ValueError, match="from 1 to 30"):
            Spectrum.read(path, spectrum=number)
    asked, chosen = (preview(path.read_bytes(), path.name, spectrum=number) for number in (None, "2"))
    assert (asked.count, len(asked.spectra), asked.spectrum) == (30, 30, None)
    assert (chosen.spectrum, chosen.problem) == (asked.spectra[1], None)


def test_an_empty_night_is_left_out_and_a_bad_value_is_placed(tmp_path):
    sky = SKY.copy()
    sky[1] = np.nan
    np.savez(path := tmp_path / "sky.npz", freq=FREQ, T=sky)
    spectra = Spectrum.read_all(path)
    assert [s.settings["spectrum"] for s in spectra[:2]] == [1, 3]
    assert spectra[0].notes[-1] == "Left out 1 of 30 spectra with no usable channel."
    sky[4, 6] = -999
    np.savez(path, freq=FREQ, T=sky)
    with pytest.raises(ValueError, match="Spectrum 5: The temperature '-999' at row 7 is a placeholder"):
        Spectrum.read_all(path)


def test_errors_are_not_taken_for_a_second_spectrum(tmp_path):
    np.savetxt(tmp_path / "sky.txt", np.c_[FREQ, SKY[0], np.full(21, 0.02)])
    with pytest.raises(ValueError, match="which column"):
        Spectrum.read_all(tmp_path / "sky.txt")


@given(st.integers(2, 6), st.integers(5, 21), st.booleans(), st.sampled_from([",", "\t", " ", ";"]), st.booleans())
def test_files_put_one_after_another(count, channels, falling, separator, headers):
    order, header = slice(channels - 1, None, -1) if falling else slice(channels), f"freq_mhz{separator}T_k\n"
    bodies = [
        "".join(f"{f}{separator}{t}\n" for f, t in zip(FREQ[order], sky[order], strict=True)) for sky in SKY[:count]
    ]
    spectra = preview((header + (header if headers else "").join(bodies)).encode(), "sky.txt").spectra
    assert [spectrum.temperature_k.tolist() for spectrum in spectra] == SKY[:count, :channels].tolist()
