"""A season with sidereal times, fitted through the beam."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from g21dash import checks
from g21dash.analysis.joint import MAX_SPECTRA, JointRecovery, recover_jointly
from g21dash.analysis.season import Season
from g21dash.checks import Array
from g21dash.inference.progress import Report, silent
from g21dash.parallel import one_thread
from g21dash.physics.forward import ForwardModel
from g21dash.spectrum import Spectrum

Telescope = ForwardModel | Callable[[float], ForwardModel]  # a model, or the model for each sidereal time


def sidereal_bins(lst_h: Array, bins: int) -> list[NDArray[np.intp]]:
    """The places of the times in each of at most `bins` equal bins, which start after the longest gap."""
    times = np.unique(lst_h)
    start = times[np.round(np.diff(times, prepend=times[-1] - 24), 6).argmax()]
    since = (lst_h - start) % 24
    which = (
        np.unique(since, return_inverse=True)[1] if len(times) <= bins else since / since.max() * (1 - 1e-9) * bins // 1
    )
    order = np.argsort(since, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(which[order])) + 1)


def by_sidereal_time(
    season: Season, telescope: Telescope, bins: int = MAX_SPECTRA
) -> tuple[list[Spectrum], list[ForwardModel]]:
    """The average in each bin of sidereal time, and the model there. The arguments are those of `recover_season`.

    The mean of a turning sky is not the sky at the mean time. So each spectrum is first moved to that time, by taking
    off the change that the model expects, which leaves the signal as it is.
    """
    if (lst := season.lst_h) is None:
        raise ValueError("Not every spectrum has a sidereal time: add a column or an array named lst, in hours")
    spectra, models = [], []
    for rows in sidereal_bins(lst, checks.whole("bins", bins, 2, MAX_SPECTRA)):
        times, part = lst[rows[0]] + (lst[rows] - lst[rows[0]]) % 24, season.part(rows)
        middle = float(times.mean())
        model = telescope if isinstance(telescope, ForwardModel) else telescope(middle % 24)
        if "lst" not in model.fiducial:
            raise ValueError(f"The model {model.name} has no beam: choose a site, or the foreground galaxy")
        model = model.on(part.freq_mhz).with_priors({"lst": middle % 24})
        if np.ptp(times) > 1e-6:
            knots = np.linspace(times[0], times[-1], 5 + int(8 * np.ptp(times)))
            change = CubicSpline(knots, model.spectrum(lst=knots % 24) - model.spectrum())
            moved = [
                replace(s, temperature_k=s.temperature_k - change(time)[np.searchsorted(part.freq_mhz, s.freq_mhz)])
                for s, time in zip(part.spectra, times, strict=True)
            ]
            part = Season(moved, season.foreground)
        spectra.append(replace(part.mean, settings=part.mean.settings | {"lst": middle % 24}))
        models.append(model)
    return spectra, models


@one_thread()
def recover_season(
    season: Season,
    telescope: Telescope,
    bins: int = MAX_SPECTRA,
    hours: float | None = None,
    seed: int = 0,
    report: Report = silent,
) -> JointRecovery:
    """Recover one signal from spectra with sidereal times, averaged within bins of time.

    Parameters
    ----------
    season : Season
    telescope : ForwardModel, or a function from the sidereal time in hours to one
        With a galaxy for its foreground. A function lets the ionosphere change with the time.
    bins : int
        From 2 to 12.
    hours : float, optional
        Of a spectrum that is alone in its bin and has no errors.
    seed, report : as for `recover_jointly`

    Returns
    -------
    JointRecovery
        The `spectrum` of each of its fits is a bin's average.
    """
    report("Averaging by sidereal time", 0, 1)
    spectra, models = by_sidereal_time(season, telescope, bins)
    if len(spectra) < 2:
        raise ValueError("The spectra all have one sidereal time: recover their average")
    return recover_jointly(spectra, models, hours, seed, report)
