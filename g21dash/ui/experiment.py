"""The model that the page asks to train or fit, and how it differs from the paper's or a network's, in words."""

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from g21dash.networks.config import TrainingConfig
from g21dash.parameters import HOURS, Parameter, Values, parse_priors
from g21dash.physics import parts
from g21dash.physics.cases import CASES, DEFAULT_CASE, PRACTICAL_PRIORS, fullest
from g21dash.physics.component import Component
from g21dash.physics.forward import CHANNELS, ForwardModel
from g21dash.physics.galaxy import Galaxy
from g21dash.physics.ionosphere import FULL
from g21dash.physics.overhead import galaxy_of
from g21dash.physics.signals.supplied import SCALE, TABLE, Table
from g21dash.records import recorded_setup, recorded_truth
from g21dash.spectrum import Spectrum
from g21dash.ui import markup
from g21dash.ui.settings.model import table_key
from g21dash.ui.settings.telescope import inputs_of
from g21dash.ui.state import SLIDERS, State


def priors_of(state: State) -> dict[str, Any]:
    """A model's `priors`, from the Other priors box and the sliders. `NAME=fixed` takes the slider's value."""
    return {
        name: state.all_values.get(name) if prior is None else prior
        for name, prior in parse_priors(state.priors).items()
    }


def held(model: ForwardModel, values: Values) -> dict[str, Any]:
    """The `priors` that move a model's fixed parameters to `values`."""
    return {
        p.name: values[p.name] for p in model.inputs if not p.prior and values.get(p.name, p.fiducial) != p.fiducial
    }


def _set_priors(model: ForwardModel, values: Values) -> dict[str, Any]:
    """Those of `held`. Over a site, TEC is also known only to a factor of two, and T_e as in practice."""
    priors = held(model, values)
    if galaxy_of(model):
        tec = values.get("TEC", 0)
        priors |= model.own({"TEC": (round(tec / 2, 1), round(2 * tec + 0.5, 1)), "T_e": PRACTICAL_PRIORS["T_e"]})
    return priors


@lru_cache(32)
def with_priors(model: ForwardModel, /, **priors: Any) -> ForwardModel:
    """`ForwardModel.with_priors`, giving the same object again, so that what is cached for a model is found."""
    return model.with_priors(priors) if priors else model


def as_set(state: State) -> ForwardModel:
    """The page's model, with its fixed parameters, such as the site and the time, where the page has them."""
    return with_priors(state.model, **_set_priors(state.model, state.all_values))


def model_to_train(state: State) -> ForwardModel:
    """The page's parts and band, with its priors."""
    return as_set(state).with_priors(priors_of(state))


def parts_to_average(state: State) -> parts.Parts:
    """The parts whose ionosphere varies: those of the paper's fullest case, or the page's own with both layers."""
    model = state.model
    if model.preset:
        return ForwardModel.case(fullest(model.parts.signal.name)).parts
    return replace(model.parts, ionosphere=FULL)


def model_to_fit(
    state: State, spectrum: Spectrum, like: ForwardModel | None = None, values: Values | None = None
) -> ForwardModel:
    """The page's model on a spectrum's channels, with the page's priors and refraction.

    `like` gives the parts instead, such as those of a network that is tried on another sky. `values` replace
    some of the page's.
    """
    chosen = state.model.parts
    if like:
        usual = _as_declared(like)
        layers = usual.ionosphere
        chosen = parts.Parts.of(usual.signal, usual.foreground, layers, usual.instrument, usual.cmb, state.conserve)
    model = ForwardModel(chosen, spectrum.freq_mhz, spectrum.sigma_k)
    return model.with_priors(_set_priors(model, {**state.all_values, **(values or {})})).with_priors(priors_of(state))


def _as_declared(model: ForwardModel) -> parts.Parts:
    """A model's parts with the priors and the values of their tables."""
    own = model.parts
    scalable = isinstance(own.signal, Table) and own.signal.parameters
    foreground = parts.FOREGROUNDS.get(own.foreground.name, own.foreground)
    if isinstance(own.foreground, Galaxy):  # it keeps its map and its beam
        foreground = replace(own.foreground, parameters=tuple(SLIDERS[p.name] for p in own.foreground.parameters))
    return parts.Parts(
        replace(own.signal, parameters=(SCALE,)) if scalable else parts.SIGNALS.get(own.signal.name, own.signal),
        foreground,
        own.cmb,
        parts.IONOSPHERES.get(own.ionosphere.name, own.ionosphere),
        tuple(parts.INSTRUMENT.get(effect.name, effect) for effect in own.instrument),
    )


def with_errors(model: ForwardModel, spectrum: Spectrum) -> ForwardModel:
    """A model whose noise is the spectrum's error column, if it has one."""
    return replace(model, sigma_k=spectrum.sigma_k)


def called(model: ForwardModel) -> str:
    """Such as "case 1d" or "gaussian+edges5+cmb", for use in a sentence."""
    return f"case {model.preset}" if model.preset else model.name


def _table_of(model: ForwardModel) -> str:
    return table_key(signal) if isinstance(signal := model.parts.signal, Table) else ""


def _map_and_beam(model: ForwardModel) -> Any:
    return (galaxy := galaxy_of(model)) and (galaxy.t75_k, galaxy.beta, galaxy.beam)


def settings_of(model: ForwardModel) -> dict[str, Any]:
    """The settings that give the page a model's parts: the nearest case, what replaces its parts, and Conserve.

    They are for `State.assign` or `State.reset`, and move the sliders of the parameters that are fixed unless a prior
    frees them, such as the site and the time. Other priors and channels are not among them: see `priors_text`.

    Raises
    ------
    ValueError
        If this server does not offer one of the parts.
    """
    own, names = model.parts, model.parts.names
    offered: list[tuple[Component, Collection[str]]] = [
        (own.signal, [*parts.SIGNALS, TABLE]),
        (own.foreground, parts.FOREGROUNDS),
        (own.ionosphere, parts.IONOSPHERES),
        *((effect, parts.INSTRUMENT) for effect in own.instrument),
    ]
    if missing := [component.name for component, table in offered if component.name not in table]:
        raise ValueError(f"This server does not offer the part {', '.join(missing)}")

    def replaced(case: str) -> dict[str, Any]:
        return {role: names[role] for role, part in CASES[case].parts.items() if role != "cmb" and part != names[role]}

    case = min([DEFAULT_CASE, *CASES], key=lambda case: len(replaced(case)))
    settings = {"case": case, **replaced(case), "conserve": model.conserve_brightness}
    if own.cmb != bool(replaced(case)):
        settings["cmb"] = own.cmb
    if isinstance(own.signal, Table):
        table = Table.of(own.signal.freq_mhz, own.signal.temperature_k)
        settings |= {"table": table_key(table), "tables": {table_key(table): table}}
    if galaxy := galaxy_of(model):
        inputs = inputs_of(galaxy, "a stored model")
        settings |= inputs | {"tables": settings.get("tables", {}) | inputs["tables"]}
    fixed = {
        p.name: p.fiducial for p in model.inputs if not p.prior and p.name in SLIDERS and not SLIDERS[p.name].prior
    }
    return settings | {name: float(np.clip(value, *SLIDERS[name].slider)) for name, value in fixed.items()}


def band_of(model: ForwardModel) -> dict[str, Any]:
    """The settings that go with `settings_of` to give the page a model's channels; empty if they are uneven."""
    freq, usual = model.freq_mhz, model.parts.signal.band
    if not np.array_equal(freq, np.linspace(freq[0], freq[-1], freq.size)):
        return {}
    low, high = (None if edge == own else edge for edge, own in zip(freq[[0, -1]].tolist(), usual, strict=True))
    return {"fmin": low, "fmax": high, "channels": freq.size}


def recorded_settings(spectrum: Spectrum) -> dict[str, Any]:
    """`settings_of` the model that an export records; empty for any other spectrum."""
    model, scene = recorded_setup(spectrum), recorded_truth(spectrum)
    settings = settings_of(model) if model else {}
    if scene and galaxy_of(scene.model) and scene.model.has_refraction:  # the range of TEC is set about its slider
        settings["TEC"] = float(np.clip(scene.values["TEC"], *SLIDERS["TEC"].slider))
    return settings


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
    """The inputs whose range or fixed value is not the one that their part declares."""
    usual = [p for component in _as_declared(model).components for p in component.parameters]
    return [p for p in model.inputs if p not in usual]


def priors_text(model: ForwardModel) -> str:
    """What the Other priors box would hold for a model."""
    return ", ".join(_prior(p, "") for p in changed_priors(model))


def priors_example(model: ForwardModel) -> str:
    """Something that the Other priors box could hold for a model."""
    if model.has_absorption:
        return "TEC=4:12, TEC_rms=0:3"
    return ", ".join(f"{p.name}={p.sweep[0]:.3g}:{p.sweep[1]:.3g}" for p in islice(model.inputs, 1))


def departures(config: TrainingConfig) -> list[str]:
    """Each way in which a run's spectra differ from those usual for its parts, in a few words."""
    model, found = config.model, []
    freq, usual = model.freq_mhz, model.parts.signal.band
    if model.sigma_k is not None:
        found.append("a file's errors")
    elif config.hours != HOURS.fiducial:
        found.append(f"{config.hours:,.10g} h")
    if (freq[0], freq[-1]) != usual:
        found.append(f"{freq[0]:.5g}–{freq[-1]:.5g} MHz")
    if freq.size != CHANNELS:
        found.append(f"{freq.size:,} channels")
    if model.has_refraction and model.conserve_brightness:
        found.append("brightness conserved")
    return found + [_prior_or_value(p) for p in changed_priors(model)]


def mismatch(learned: ForwardModel, asked: ForwardModel, state: State) -> str:
    """How the model that a network learned differs from the one asked for; empty if it does not.

    A prior that the Other priors box does not name may be the network's own.
    """
    if learned.name != asked.name:
        chosen = f"Case is {asked.name}" if asked.preset else f"the page's model is {asked.name}"
        return f"It learned {called(learned)}, and {chosen}"
    if _table_of(learned) != _table_of(asked):
        return "It learned the signal of another file"
    if asked.has_refraction and learned.conserve_brightness != asked.conserve_brightness:
        return f"It learned with Conserve brightness {'on' if learned.conserve_brightness else 'off'}"
    if _map_and_beam(learned) != _map_and_beam(asked):
        return "It learned another sky map or beam"
    named, fixed = priors_of(state), {p.name: p.fiducial for p in asked.inputs if not p.prior}
    if moved := [
        p for p in learned.inputs if not p.prior and p.name not in named and fixed.get(p.name, p.fiducial) != p.fiducial
    ]:
        return f"It learned {', '.join(map(_prior_or_value, moved))}, unlike the sidebar"
    other = [p for p in learned.inputs if p.name in named and p not in asked.inputs]
    return f"It learned {', '.join(map(_prior_or_value, other))}, unlike Other priors" if other else ""
