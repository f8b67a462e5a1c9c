import re

import numpy as np

from tests.browser.test_recover import upload
from tests.inference.test_season import season, trough
from tests.ui.test_seasons import FILES, npz


def test_a_season_whose_days_disagree(visit):
    visitor = visit("tab=Recover&source=file&fit_signal=gaussian")
    upload(visitor, "nights.npz", npz(season(3, trough(np.array([0.2, 0.5, 0.9])), noise=0.5)))
    visitor.sees(re.compile("Not trusted.*spectra in this average disagree"))
    visitor.plots(6)
    visitor.field("season").select_option("each")
    visitor.press("Fit each")
    visitor.sees("of 4 fits")
    visitor.sees("The signal's depth differs between the 3 spectra")
    assert visitor.download(lambda: visitor.field("Save…").select_option("fits.csv")).count(b"\n") == 6
    visitor.field("season").select_option("average")
    visitor.type("spectrum", 2)
    visitor.field("flag_spikes").check()
    visitor.sees("This is spectrum 2 alone. Flagged 0 of")
    visitor.until(lambda: visitor.query.get("spectrum") == ["2"])


def test_frequencies_given_apart(visit):
    visitor = visit("tab=Recover&source=file&method=edges")
    upload(visitor, "sky.npy", (FILES / "pair_temp.npy").read_bytes())
    visitor.sees("The frequencies are missing")
    visitor.type("first_mhz", 55)
    visitor.type("last_mhz", 100)
    visitor.sees("101 channels from 55.00 to 100.00 MHz")
    visitor.page.locator('[name="frequency file"]').set_input_files(FILES / "pair_freq.npy")
    visitor.sees("101 channels from 50.00 to 100.00 MHz")
