"""What a fit on the Recover tab assumes, where that is not the model that made the spectrum."""

from collections.abc import Mapping

from g21dash.analysis import omissions
from g21dash.parameters import Values
from g21dash.physics.forward import ForwardModel
from g21dash.physics.instrument import INTERFERENCE
from g21dash.physics.overhead import galaxy_of
from g21dash.spectrum import Spectrum
from g21dash.ui import experiment
from g21dash.ui.settings.recover import AUTO, CASE
from g21dash.ui.state import State

SETTINGS = ("left_out", "assumed_height", "correct", "times")


def left_out(state: State) -> str:
    """What the page leaves out of its model, if the model has that."""
    return state.left_out if state.left_out in omissions.omissions(state.model) else ""


def options(model: ForwardModel) -> Mapping[str, str]:
    """{name: title} of what could be left out."""
    return {"": "Nothing"} | omissions.omissions(model)


def in_a_sentence(title: str) -> str:
    """One of the titles of `options`, without its capital."""
    return f"{title[0].lower()}{title[1:]}"


def fits_beam(state: State) -> bool:
    """Whether the fit goes through the sidebar's beam."""
    return bool(galaxy_of(state.model)) and state.method in (AUTO, CASE) and left_out(state) != omissions.BEAM


def can_correct(state: State) -> bool:
    """Whether there is a beam that the fit does not know."""
    return bool(galaxy_of(state.model)) and not fits_beam(state)


def uses_height(state: State) -> bool:
    return "height" in state.model.fiducial and (fits_beam(state) or (can_correct(state) and state.correct))


def times(state: State) -> int:
    """How many sidereal times are fitted together."""
    return state.times if state.source == "sliders" and fits_beam(state) else 1


def _height(state: State) -> dict[str, float]:
    return {"height": state.assumed_height} if uses_height(state) and state.assumed_height is not None else {}


def _height_words(state: State) -> list[str]:
    wrong = [height for height in _height(state).values() if height != state.values["height"]]
    return [f"It assumes a height of {height:g} m, not the sidebar's {state.values['height']:g} m." for height in wrong]


def corrected(state: State, spectrum: Spectrum) -> tuple[Spectrum, list[str]]:
    """A spectrum after the chromaticity correction, if that is asked for, and sentences on it."""
    if not (state.correct and can_correct(state)):
        return spectrum, []
    divided = omissions.corrected(spectrum, state.model, **state.values | _height(state))
    return divided, [f"{divided.notes[-1][:-1]}, from the sidebar's sky and beam.", *_height_words(state)]


def model(
    state: State, spectrum: Spectrum, like: ForwardModel | None = None, values: Values | None = None
) -> tuple[ForwardModel, list[str]]:
    """The model to fit, and sentences on how it departs from the sidebar's. The rest is as for `model_to_fit`."""
    is_assumed = fits_beam(state) and "height" not in experiment.priors_of(state)
    values, words = {**state.values, **(values or {})}, _height_words(state) if is_assumed else []
    fitted = experiment.model_to_fit(state, spectrum, like, {**values, **_height(state)})
    possible = omissions.omissions(fitted)
    if INTERFERENCE.name in possible:
        fitted = omissions.without(fitted, INTERFERENCE.name, {})
        words.append("No fit can know the interference: flag it, or it stays in the data.")
    if (name := left_out(state)) in omissions.omissions(fitted):
        fitted = omissions.without(fitted, name, fitted.own(values))
        words.append(f"Left out of the fit: {in_a_sentence(possible[name])}.")
    return fitted, words
