"""What it costs to leave part of the sky or the telescope out of a fit, and how a chromatic beam is corrected for."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from g21dash import checks
from g21dash.inference.fisher import Forecast, forecast
from g21dash.parallel import one_thread
from g21dash.parameters import HOURS, Values
from g21dash.physics.component import NONE
from g21dash.physics.forward import ForwardModel
from g21dash.physics.galaxy import Galaxy
from g21dash.physics.instrument import RECEIVER
from g21dash.physics.parts import FOREGROUNDS, IONOSPHERES
from g21dash.physics.smooth_fits import open_priors, smooth_terms
from g21dash.spectrum import Spectrum

CMB, IONOSPHERE, BEAM = "cmb", "ionosphere", "beam"
_IN_PLACE_OF_THE_BEAM = "linlog6"


def omissions(model: ForwardModel) -> dict[str, str]:
    """{name: title} of all that a fit could leave out of this model."""
    parts = model.parts
    possible = {
        CMB: ("The CMB", parts.cmb),
        IONOSPHERE: ("The ionosphere", model.has_refraction),
        BEAM: (f"The beam ({_IN_PLACE_OF_THE_BEAM} in its place)", isinstance(parts.foreground, Galaxy)),
        **{effect.name: (effect.title, effect.name != RECEIVER.name) for effect in parts.instrument},
    }
    return {name: title for name, (title, present) in possible.items() if present}


def without(model: ForwardModel, name: str, values: Values) -> ForwardModel:
    """The model less one of its `omissions`. A series that replaces the beam starts at the sky that `values` give."""
    parts = model.parts
    if checks.choice("What is left out", name, omissions(model)) == CMB:
        return model.with_parts(cmb=False)
    if name == IONOSPHERE:
        return model.with_parts(ionosphere=IONOSPHERES[NONE])
    if name != BEAM:
        return model.with_parts(instrument=tuple(effect for effect in parts.instrument if effect.name != name))
    series, sky = FOREGROUNDS[_IN_PLACE_OF_THE_BEAM], model.components(**values).foreground
    weight = 1 / model.noise(sky)
    fitted = dict(zip(series.linear, smooth_terms(series, model.freq_mhz, sky, weight)[0], strict=True))
    return model.with_parts(
        foreground=series.with_priors(fitted).with_priors(open_priors(series, model.freq_mhz, sky, weight))
    )


@one_thread()
def forecast_without(
    model: ForwardModel, left_out: str, hours: float = HOURS.fiducial, *, fixed: Collection[str] = (), **values: Any
) -> Forecast:
    """Forecast the errors and the bias of a fit that leaves something out.

    Parameters
    ----------
    model : ForwardModel
        What makes the spectrum.
    left_out : str
        "cmb", "ionosphere", "beam", or the name of an instrument's effect.
    hours, fixed, **values : as for `forecast`

    Returns
    -------
    Forecast
        Its `bias()` is of first order, so one of many times the prior's width says only that the fit fails.
    """
    fitted = without(model, left_out, values)
    result = forecast(fitted, hours, fixed=[name for name in fixed if name in fitted.fiducial], **fitted.own(values))
    assumed = fitted.evaluate(result.values)
    return replace(result, omitted=(model.spectrum(**values) - assumed) / fitted.noise(assumed, hours, result.values))


def corrected(spectrum: Spectrum, assumed: ForwardModel, **values: Any) -> Spectrum:
    """A spectrum divided by the chromaticity factor of an assumed sky and beam.

    Parameters
    ----------
    spectrum : Spectrum
    assumed : ForwardModel
        With a galaxy for its foreground. It need not be the true one.
    **values : float
        Of the assumed site and beam, such as `lst` and `height`.

    Returns
    -------
    Spectrum
        The signal is divided too, by a few percent.
    """
    factor = assumed.on(spectrum.freq_mhz).chromaticity(**values)
    sigma = None if spectrum.sigma_k is None else spectrum.sigma_k / factor
    notes = (*spectrum.notes, f"Divided by a chromaticity factor of {factor.min():.3f} to {factor.max():.3f}.")
    return Spectrum(spectrum.freq_mhz, spectrum.temperature_k / factor, sigma, spectrum.settings, notes)
