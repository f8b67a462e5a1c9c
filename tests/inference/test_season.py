"""Synthetic seasons whose truth is known."""

import csv

import joblib
import numpy as np
import pytest
from scipy.stats import kstest

from g21dash import ForwardModel, Season, Spectrum, fit, fit_each, recover_season, split, telescope
from g21dash.analysis import stacking
from g21dash.analysis.sidereal import by_sidereal_time, sidereal_bins

FREQ = np.linspace(50, 100, 101)
X = FREQ / 75
NOISE = 0.05 * X**-2.5
BASIS = np.column_stack([X**-2.5, X**-2.5 * np.log(X), X**-2.5 * np.log(X) ** 2, X**-4.5, X**-2])


def trough(depth=0.5, centre=78):
    return -np.multiply.outer(depth, np.exp(-np.log(2) * (2 * (FREQ - centre) / 12) ** 2))


def rough(kelvin):
    return kelvin - BASIS @ np.linalg.lstsq(BASIS, kelvin)[0]


def season(days=40, signal=None, seed=0, noise=1.0, errors=False):
    """The sky changes by 3% from day to day, and each day lacks a tenth of its channels and one block of them."""
    rng = np.random.default_rng(seed)
    sky = (rng.normal([1700, -100, 20, -10, 30], [50, 10, 3, 2, 5], (days, 5))) @ BASIS.T
    sigma = np.broadcast_to(np.multiply.outer(noise, NOISE), sky.shape)
    sky = sky + (trough() if signal is None else signal) + sigma * rng.standard_normal(sky.shape)
    kept = (rng.random(sky.shape) > 0.1) & (np.abs(FREQ - rng.uniform(55, 95, (days, 1))) > 3)
    rows = enumerate(zip(sky, sigma, kept, strict=True))
    return Season([Spectrum(FREQ[k], t[k], s[k] if errors else None, {"time": -day}) for day, (t, s, k) in rows])


def compare_parts(season, groups, signal_k):
    return stacking.compare_parts(season.stack, season.freq_mhz, groups, signal_k)


def test_the_average_keeps_the_signal_whatever_the_masks():
    exact = season(noise=0)
    assert np.abs(rough(exact.average.temperature_k - trough())).max() < 1e-5
    assert rough(np.nanmean(exact.temperature_k, axis=0) - trough()).std() > 1
    assert np.abs(rough(np.nanmean(exact.residual_k, axis=0) - trough())).max() > 1e-3


def test_with_equal_masks_and_noise_it_is_the_mean():
    skies = np.outer([1600, 1800], X**-2.5) + np.outer([1, -1], 0.02 * (-1) ** np.arange(101))
    average = Season([Spectrum(FREQ, sky) for sky in skies]).average
    np.testing.assert_allclose(average.temperature_k, skies.mean(axis=0), rtol=1e-6)
    np.testing.assert_allclose(average.sigma_k, 0.02, rtol=0.1)


@pytest.mark.parametrize(("days", "errors"), [(3, False), (8, False), (8, True), (60, False)])
def test_the_errors_match_the_scatter_and_noisy_days_count_less(days, errors):
    noise, pulls, sizes = np.resize([1, 1, 5], days), [], []
    for seed in range(15):
        made = season(days, seed=seed, noise=noise, errors=errors)
        average, seen = made.average, np.isin(FREQ, made.freq_mhz)
        basis, scaled = (
            BASIS[seen] / average.sigma_k[:, None],
            (average.temperature_k - trough()[seen]) / average.sigma_k,
        )
        pulls.append(np.linalg.lstsq(basis, scaled)[1] / (seen.sum() - 5))
        sizes.append(np.median(average.sigma_k / NOISE[seen]))
    assert (0.8 if days > 3 else 0.6) < np.mean(pulls) < 1.2  # three days cannot quite tell which is the noisy one
    assert np.mean(sizes) == pytest.approx((0.8 * np.sum(noise**-2.0)) ** -0.5, rel=0.2 if days > 3 else 0.5)


def test_noise_falls_with_more_days_and_a_signal_stays():
    empty, full = season(200, signal=0).integration(), season(200).integration()
    assert empty.spectra[-1] == 200
    np.testing.assert_allclose(empty.rms_mk, empty.noise_mk, rtol=0.35)
    assert empty.noise_mk[-1] == pytest.approx(1e3 * np.sqrt(np.mean(NOISE**2) / 160), rel=0.1)
    assert full.rms_mk[-1] == pytest.approx(1e3 * rough(trough()).std(), rel=0.05)


def test_spikes_are_flagged_and_nothing_else():
    clean = season()
    assert clean.flagged().notes[0].startswith("Flagged 0 of")
    assert season(3, signal=trough(2), noise=0.01).flagged().notes[0].startswith("Flagged 0 of")
    sky = 1700 * X**-2.5 + trough() + NOISE * np.random.default_rng(0).standard_normal(101)
    sky[[0, 40, 41, 80]] += [5, 3000, 40, 0.6]
    flagged = Season([Spectrum(FREQ, sky)]).flagged()
    assert np.setdiff1d(FREQ, flagged.freq_mhz).tolist() == [50, 70, 70.5, 90]
    assert flagged.average.notes == (
        "Flagged 4 of 101 values as spikes of over 6 sigma, at 50.00, 70.00, 70.50, 90.00 MHz.",
    )


def test_bins_with_gaps_stay_on_the_sky():
    kept = np.random.default_rng(0).random(101) > 0.2
    both = [Spectrum(FREQ[k], 1700 * X[k] ** -2.5, np.full(k.sum(), 0.1)) for k in (FREQ > 0, kept)]
    binned = Season(both).binned(4)
    assert binned.notes == ("Binned 101 channels into 26, each 2 MHz wide.",)
    for spectrum in binned.spectra:
        np.testing.assert_allclose(spectrum.temperature_k, 1700 * (spectrum.freq_mhz / 75) ** -2.5, rtol=1e-9)
    np.testing.assert_allclose(binned.spectra[0].sigma_k, [*[0.05] * 25, 0.1])
    np.testing.assert_allclose(binned.freq_mhz[:2], [50.75, 52.75])


def test_what_cannot_be_averaged_is_refused():
    shifted = [Spectrum(FREQ + i / 100, 1700 * X**-2.5) for i in range(5)]
    for spectra, words in ((shifted, "different channels"), (shifted[:2], "share too few"), ([], "No spectrum")):
        with pytest.raises(ValueError, match=words):
            Season(spectra).average  # noqa: B018
    with pytest.raises(ValueError, match="Not every spectrum has a time"):
        split(Season(shifted), "time")


@pytest.mark.parametrize("varying", [0, 0.2])
def test_the_test_of_agreement_raises_few_false_alarms(varying):
    chances = []
    for seed in range(60):
        depths = np.random.default_rng(seed + 100).normal(0.5, varying, 20)
        chances.append(compare_parts(season(20, trough(depths), seed), np.arange(20).reshape(2, 10), trough())[0])
    assert kstest(chances, "uniform", alternative="greater").pvalue > 0.01
    assert 0.001 < min(chances) < 0.15


def test_splits_show_where_the_signal_differs():
    drifting = season(signal=trough(np.repeat([0.3, 0.7], 20)))
    alternate = np.arange(40).reshape(20, 2).T
    assert compare_parts(drifting, alternate, trough())[0] > 0.05
    halves, dated = split(drifting, "halves", "gaussian"), split(drifting, "time", "gaussian")
    assert (halves.agrees, [part.trusted for part in halves.parts]) == (False, [False, False])
    assert "depth differs" in halves.finding
    assert [part.depth_k.value for part in halves.parts] == pytest.approx([0.3, 0.7], abs=0.04)
    assert [part.parameters["A"].value for part in dated.parts] == pytest.approx([0.7, 0.3], abs=0.06)
    moving = season(signal=np.resize([trough(centre=77), trough(centre=79)], (40, 101)))
    assert compare_parts(moving, alternate, trough())[:2] == (pytest.approx(0, abs=1e-9), "centre")


def test_a_season_with_no_signal_has_nothing_to_agree_on():
    result = split(season(signal=0), "odd-even", "gaussian")
    assert (result.agrees, [part.trusted for part in result.parts]) == (None, [False, False])


def test_each_is_fitted_into_one_table():
    steps = []
    with joblib.parallel_config("threading", n_jobs=2):
        result = fit_each(season(5, noise=0.3), "gaussian", report=lambda *step: steps.append(step))
    assert result.agrees
    assert steps[-1] == ("Fitting each", 5, 5)
    rows = list(csv.DictReader(result.to_csv().decode().splitlines()[2:]))
    assert [row["label"] for row in rows] == ["1", "2", "3", "4", "5"]
    assert [float(row["A"]) for row in rows] == pytest.approx([0.5] * 5, abs=0.08)


def test_bins_of_sidereal_time_cross_midnight():
    assert [rows.tolist() for rows in sidereal_bins(np.array([0.5, 23, 1, 23.5]), 2)] == [[1, 3], [0, 2]]
    assert [len(rows) for rows in sidereal_bins(np.arange(120) / 5, 12)] == [10] * 12


def test_a_season_goes_through_the_beam():
    model = ForwardModel.build(**telescope("edges"), signal="gaussian", channels=64)
    times = (22 + np.arange(24) / 4) % 24
    nights = [
        Spectrum(model.freq_mhz, model.observe(hours=30, seed=i, lst=lst, A=0.3), settings={"lst": lst})
        for i, lst in enumerate(times)
    ]
    for average, there in zip(*by_sidereal_time(Season(nights), model, 3), strict=True):
        assert np.mean(((average.temperature_k - there.spectrum(A=0.3)) / average.sigma_k) ** 2) < 1.7
    result = recover_season(Season(nights), model, 3)
    assert sum(one.chi2 for one in result.each) < 1.3 * result.channels
    assert result.trusted, result.reason
    value, low, high = result.parameters["A"]
    assert abs(value - 0.3) < 1.5 * (high - low) < 0.1


def test_no_fit_of_an_average_is_trusted_if_its_spectra_disagree():
    model = ForwardModel.build(signal="gaussian", foreground="edges5", cmb=False, band=(50, 100), channels=64)
    noise = 0.02 * np.random.default_rng(0).standard_normal((8, 64))
    for depths, agree in ((np.full(8, 0.5), True), (np.linspace(0.2, 0.8, 8), False)):
        season = Season([Spectrum(model.freq_mhz, night) for night in model.spectrum(A=depths, w=12) + noise])
        result = fit(Spectrum.from_bytes(season.average.to_bytes(".csv"), "average.csv"), signal="gaussian")
        assert ("disagree" not in result.reason, result.trusted) == (agree, agree), result.reason
