"""The model that the page asks to train or fit, and how it differs from the paper's or a network's, in words."""

from dataclasses import replace
from typing import Any

from g21dash.networks.config import TrainingConfig
from g21dash.parameters import HOURS, Parameter, parse_priors
from g21dash.physics.forward import ForwardModel
from g21dash.spectrum import Spectrum
from g21dash.ui import markup
from g21dash.ui.state import State


def priors_of(state: State) -> dict[str, Any]:
    """A model's `priors`, from the Other priors box and the sliders. `NAME=fixed` takes the slider's value."""
    return {
        name: state.all_values.get(name) if prior is None else prior
        for name, prior in parse_priors(state.priors).items()
    }


def model_to_train(state: State) -> ForwardModel:
    """The page's case and band, with its priors."""
    return state.model.with_priors(priors_of(state))


def model_to_fit(state: State, spectrum: Spectrum, case: str) -> ForwardModel:
    """A case on a spectrum's channels, with the page's priors and refraction."""
    return ForwardModel.case(
        case,
        freq_mhz=spectrum.freq_mhz,
        sigma_k=spectrum.sigma_k,
        priors=priors_of(state),
        conserve_brightness=state.conserve,
    )


def with_errors(model: ForwardModel, spectrum: Spectrum) -> ForwardModel:
    """A model whose noise is the spectrum's error column, if it has one."""
    return replace(model, sigma_k=spectrum.sigma_k)


def case_of(model: ForwardModel) -> dict[str, Any]:
    """The page's Case and Conserve brightness for a model."""
    return {"case": model.name, "conserve": model.conserve_brightness}


def recorded_case(spectrum: Spectrum) -> dict[str, Any]:
    """The same for the model that an export records; empty for any other spectrum."""
    try:
        return case_of(ForwardModel.from_dict(spectrum.settings["model"]))
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}


def held_fixed(model: ForwardModel, state: State) -> str:
    """Sentences that give every input that a model does not infer, with its value; empty if there is none."""
    at_slider, elsewhere = [], []
    for p in model.inputs:
        if p.prior:
            continue
        text, slider = f"{p.label} = {markup.number(p.fiducial, '.6g')}", state.all_values.get(p.name)
        if slider == p.fiducial:
            at_slider.append(text)
        else:
            elsewhere.append(text if slider is None else f"{text}, not its slider's {markup.number(slider, '.6g')}")
    groups = {"Held at the slider's value": at_slider, "Held fixed": elsewhere}
    return " ".join(f"{heading}: {'; '.join(held)}." for heading, held in groups.items() if held)


def _prior(p: Parameter, form: str) -> str:
    return f"{p.name}={p.prior[0]:{form}}:{p.prior[1]:{form}}" if p.prior else f"{p.name}={p.fiducial:{form}}"


def _prior_or_value(p: Parameter) -> str:
    return _prior(p, ".6g") if p.prior else f"{p.name} fixed at {p.fiducial:.6g}"


def changed_priors(model: ForwardModel) -> list[Parameter]:
    """The inputs whose range or fixed value is not the paper's."""
    paper = ForwardModel.case(model.name).inputs
    return [p for p in model.inputs if p not in paper]


def priors_text(model: ForwardModel) -> str:
    """What the Other priors box would hold for a model."""
    return ", ".join(_prior(p, "") for p in changed_priors(model))


def departures(config: TrainingConfig) -> list[str]:
    """Each way in which a run's spectra differ from the paper's, in a few words."""
    model, found = config.model, []
    freq, paper = model.freq_mhz, ForwardModel.case(model.name).freq_mhz
    if model.sigma_k is not None:
        found.append("a file's errors")
    elif config.hours != HOURS.fiducial:
        found.append(f"{config.hours:,.10g} h")
    if (freq[0], freq[-1]) != (paper[0], paper[-1]):
        found.append(f"{freq[0]:.5g}–{freq[-1]:.5g} MHz")
    if freq.size != paper.size:
        found.append(f"{freq.size:,} channels")
    if model.has_refraction and model.conserve_brightness:
        found.append("brightness conserved")
    return found + [_prior_or_value(p) for p in changed_priors(model)]


def mismatch(learned: ForwardModel, asked: ForwardModel, state: State) -> str:
    """How the model that a network learned differs from the one asked for; empty if it does not.

    A prior that the Other priors box does not name may be the network's own.
    """
    if learned.name != asked.name:
        return f"It learned case {learned.name}, and Case is {asked.name}"
    if asked.has_refraction and learned.conserve_brightness != asked.conserve_brightness:
        return f"It learned with Conserve brightness {'on' if learned.conserve_brightness else 'off'}"
    named = priors_of(state)
    other = [p for p in learned.inputs if p.name in named and p not in asked.inputs]
    return f"It learned {', '.join(map(_prior_or_value, other))}, unlike Other priors" if other else ""
