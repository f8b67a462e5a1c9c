"""The Galaxy, the beam, the sites and the instrument, against spherical harmonics and published check values."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from g21dash import ForwardModel
from g21dash.physics import ionosphere, sites, sky
from g21dash.physics.cosmology import LIGHT
from tests.conftest import ROOT

REFERENCE = np.load(ROOT / "tests" / "data" / "observing_reference.npz")
FREQ = np.linspace(50, 100, 201)


def telescope(**options):
    return ForwardModel.build(**{"signal": "none", "foreground": "galaxy", "freq_mhz": FREQ} | options)


def leftover_mk(temperature, terms=5):
    x = FREQ[:, None] / 75
    basis = x**-2.5 * np.log(x) ** np.arange(terms)
    return 1e3 * np.sqrt(np.mean((temperature - basis @ np.linalg.lstsq(basis, temperature)[0]) ** 2))


def dipole_table(freq=None, height=0.85):
    """The dipole's formula, written out on a grid as a simulation would give it."""
    freq = np.linspace(50, 100, 26) if freq is None else freq
    elevation, azimuth = np.arange(0, 91, 2.0), np.arange(0, 360, 10.0)
    kh, mu = 2e8 * np.pi * freq[:, None, None] * height / LIGHT, np.sin(np.radians(elevation))[:, None]
    gain = (np.sin(kh * mu) / kh) ** 2 * (1 - (1 - mu**2) * np.cos(np.radians(azimuth)) ** 2)
    return {"freq_mhz": freq, "elevation_deg": elevation, "azimuth_deg": azimuth, "gain": gain}


def reference(row, sky_map=None):
    given = json.loads(REFERENCE["settings"][row])
    names = {"lat": "latitude", "lst": "lst", "h": "height", "e": "dipole", "az": "azimuth", "w": "taper"}
    values = {ours: given[theirs] for theirs, ours in (names | {"tec": "TEC", "t_e": "T_e"}).items()}
    options = {"foreground": "galaxy-moon" if given["moon"] else "galaxy", "conserve_brightness": given["conserve"]}
    return telescope(freq_mhz=REFERENCE["freq_mhz"][row], ionosphere="full", sky_map=sky_map, **options), values


@pytest.mark.parametrize("row", range(6))
def test_the_map_through_the_beam_agrees_with_spherical_harmonics(sky_map, row):
    model, values = reference(row, sky_map)
    np.testing.assert_allclose(model.spectrum(**values), REFERENCE["t_ant_k"][row], rtol=6e-4)
    np.testing.assert_allclose(model.spectrum(**values), REFERENCE["t_ant_nside16_k"][row], atol=1e-3, rtol=0)


@pytest.mark.parametrize("row", range(6))
def test_refraction_and_absorption_by_direction_agree_with_the_reference(row):
    model, values = reference(row)
    gain, offset = model.transfer(values)
    absorbed = REFERENCE["absorbed"][row]
    np.testing.assert_allclose(offset / values["T_e"], absorbed, atol=1e-9)
    np.testing.assert_allclose(gain, REFERENCE["gain"][row] * (1 - absorbed), atol=1e-9)
    np.testing.assert_allclose(model.spectrum(**values), REFERENCE["t_ant_k"][row], rtol=0.06)


@pytest.mark.parametrize("site", sites.SITES)
def test_our_galaxy_drifts_as_the_map_does(sky_map, site):
    options = sites.telescope(site) | {"freq_mhz": np.array([74.0, 75.0])}
    ours, theirs = (telescope(**options, sky_map=own).spectrum(lst=np.arange(0, 24, 0.5)) for own in (None, sky_map))
    np.testing.assert_allclose(ours, theirs, rtol=0.03)


@given(st.floats(-90, 90), st.floats(0, 24), st.floats(0, 15))
def test_a_uniform_sky_under_cos_squared_is_the_papers(latitude, lst, tec):
    uniform = sky.SkyMap(np.full(3072, 2000.0), np.full(3072, -2.5))
    ours = telescope(sky_map=uniform, ionosphere="full").spectrum(
        height=0, dipole=0, latitude=latitude, lst=lst, TEC=tec
    )
    paper = telescope(foreground="linlog3", ionosphere="full").spectrum(c0=2000, c1=0, c2=0, TEC=tec)
    np.testing.assert_allclose(ours, paper, rtol=1e-8)


def test_a_range_of_times_is_the_mean_of_its_sums_and_a_batch_is_its_rows():
    model, times = telescope(), np.array([1.25, 1.75, 2.25, 2.75])
    each = model.spectrum(lst=times, height=np.array([0.8, 0.9, 1.0, 1.1]))
    np.testing.assert_allclose(each[2], model.spectrum(lst=2.25, height=1.0), rtol=1e-12)
    np.testing.assert_allclose(model.spectrum(lst=2, lst_span=2), model.spectrum(lst=times).mean(axis=0), rtol=1e-4)


def test_the_chromaticity_factor_and_what_it_leaves(sky_map):
    model = telescope(sky_map=sky_map)
    factor = model.chromaticity(lst=17.8)
    assert factor[[0, 100, -1]] == pytest.approx([1.040, 1, 0.934], abs=1e-3)
    spectrum = model.spectrum(lst=17.8)
    left = [leftover_mk(spectrum / c) for c in (1, factor, model.chromaticity(lst=17.8, height=0.85 * 1.03))]
    assert left == pytest.approx([53.7, 0.41, 13.4], rel=0.05)


def test_a_table_of_the_dipole_is_the_dipole_and_is_stored_whole():
    table, values = telescope(beam=dipole_table(), ionosphere="full"), {"lst": 17.8, "azimuth": 30, "TEC": 3}
    difference = table.spectrum(**values) - telescope(ionosphere="full").spectrum(**values)
    assert np.abs(difference).max() < 0.05
    assert leftover_mk(difference) < 0.5
    again = ForwardModel.from_dict(json.loads(json.dumps(table.to_dict())))
    np.testing.assert_array_equal(again.spectrum(**values), table.spectrum(**values))


def test_galactic_healpix_maps_give_the_sky_that_made_them():
    own = sky.galaxy(sky.TO_GALACTIC.T @ sky.pixels(64))
    maps = {"freq_mhz": [50, 100], "maps_k": [own.t75_k * (freq / 75) ** own.beta for freq in (50, 100)]}
    times = np.array([2.5, 17.8])
    np.testing.assert_allclose(telescope(sky_map=maps).spectrum(lst=times), telescope().spectrum(lst=times), rtol=0.01)


def test_the_pixels_are_those_of_healpix(sky_map):
    theirs = np.load(sky_map)
    np.testing.assert_allclose(sky.grid(), sky.direction(theirs["ra_deg"], theirs["dec_deg"]), atol=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sky_map": {"t75_k": [1]}}, "has no ra_deg, dec_deg, beta"),
        ({"sky_map": {"ra_deg": [0], "dec_deg": [0], "t75_k": [1], "beta": [-2]}}, "whole sky"),
        ({"sky_map": {"freq_mhz": [50], "maps_k": np.ones((1, 3072))}}, "two or more frequencies"),
        ({"sky_map": "absent.npz"}, "Cannot read absent.npz"),
        ({"beam": dipole_table() | {"gain": dipole_table()["gain"] - 1}}, "not dB"),
        ({"beam": dipole_table() | {"gain": np.ones((3, 3))}}, "frequencies, elevations, azimuths"),
        ({"beam": dipole_table(np.linspace(60, 90, 7))}, "60 to 90"),
        ({"beam": dipole_table(), "foreground": "logpoly4"}, "choose galaxy"),
        ({"instrument": ["receiver"], "priors": {"T_rx": (0, 100)}}, "only the noise"),
    ],
)
def test_bad_maps_beams_and_priors_are_explained(options, message):
    with pytest.raises(ValueError, match=message):
        telescope(**options)


def test_the_instrument_follows_its_equations():
    sky_k, x = telescope().spectrum(), FREQ / 75
    model = telescope(instrument=["receiver", "gain", "ripple"])
    ripple = 1 + 4e-5 * 10 ** (-0.04 * (np.sqrt(x) - 1)) * np.cos(2 * np.pi * FREQ / 12.441387)
    expected = sky_k * (1.01 - 0.005 * (x - 1)) * ripple
    np.testing.assert_allclose(model.spectrum(g0=0.01, g1=-0.005), expected, rtol=1e-9)
    np.testing.assert_allclose(model.noise(sky_k, 1), (sky_k + 200) / np.sqrt(0.25e6 * 3600))


def test_interference_is_in_its_bands_and_flagging_drops_just_those_channels():
    freq = np.linspace(50, 150, 2001)
    clean, model = telescope(freq_mhz=freq), telescope(freq_mhz=freq, instrument=["rfi"], priors={"fm_share": 0.5})
    added = model.spectrum() - clean.spectrum()
    fm, orbcomm = (freq >= 88) & (freq <= 108), (freq >= 137) & (freq <= 138)
    assert np.mean(added[fm] > 0) == pytest.approx(0.5, abs=0.07)
    assert added[orbcomm] == pytest.approx(1000)
    assert not added[~fm & ~orbcomm].any()
    np.testing.assert_array_equal(model.flagged().freq_mhz, freq[added == 0])


def test_the_ionosphere_over_a_site_follows_the_sun():
    night, noon = (sites.ionosphere_over("edges", lst, "december", "active") for lst in (9, 18))
    assert (night["D_share"], noon["D_share"]) == (ionosphere.NIGHT_SHARE, ionosphere.DAY_SHARE)
    assert noon["TEC"] > 2 * night["TEC"]
    assert noon["TEC"] > 1.5 * sites.ionosphere_over("edges", 18, "december", "quiet")["TEC"]
    assert {sites.ionosphere_over("mist", lst, "june")["D_share"] for lst in range(24)} == {ionosphere.DAY_SHARE}
    assert not ForwardModel.build(**sites.telescope("moon")).has_refraction
