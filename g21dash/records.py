"""How a simulated spectrum records what made it, and how that record is read back."""

import pprint
from contextlib import suppress
from typing import Any

from g21dash import checks
from g21dash.checks import Array
from g21dash.parameters import HOURS, Values, check_hours
from g21dash.physics.forward import ForwardModel
from g21dash.physics.scene import Scene
from g21dash.physics.signals.supplied import Table
from g21dash.spectrum import Spectrum

_DAMAGED = (ValueError, LookupError, TypeError, AttributeError)


def simulated(model: ForwardModel, temperature_k: Array, values: Values, **settings: Any) -> Spectrum:
    """A spectrum that records the model and the values that made it."""
    whole = {name: float(value) for name, value in model.check(values).items()}
    return Spectrum(model.freq_mhz, temperature_k, settings={"model": model.to_dict(), "values": whole, **settings})


def spectrum_of(scene: Scene) -> Spectrum:
    return simulated(scene.model, scene.observed, scene.values, hours=scene.hours, seed=scene.seed)


def recorded_hours(spectrum: Spectrum, otherwise: float = HOURS.fiducial) -> float:
    """The observing time that an export records, or else `otherwise`."""
    return check_hours(spectrum.settings.get("hours") or otherwise)


def recorded_model(spectrum: Spectrum) -> ForwardModel | None:
    """The model that an export records, on the spectrum's channels. None for any other file."""
    with suppress(*_DAMAGED):
        return ForwardModel.from_dict(spectrum.settings["model"]).on(spectrum.freq_mhz)
    return None


def recorded_setup(spectrum: Spectrum) -> ForwardModel | None:
    """`recorded_model`, with each fixed parameter at its recorded value: the site and the time, for example."""
    model = recorded_model(spectrum)
    with suppress(*_DAMAGED):
        return model and model.with_priors(
            {p.name: spectrum.settings["values"][p.name] for p in model.inputs if not p.prior}
        )
    return model


def recorded_truth(spectrum: Spectrum) -> Scene | None:
    """The model and values that an export records, if this installation can compute them."""
    with suppress(*_DAMAGED):
        if model := recorded_model(spectrum):
            stored = spectrum.settings["values"]
            values = {p.name: checks.number(p.name, stored[p.name], *p.limits) for p in model.inputs}
            scene = Scene(model, values, recorded_hours(spectrum))
            return scene if scene.parts else None
    return None


def _construction(model: ForwardModel) -> str:
    """Python that makes a model. Flagged channels, a map or a beam make it spell the model out."""
    stored, signal = model.to_dict(), model.parts.signal
    if "band" not in stored or any(stored["foreground"].get(name) for name in ("sky_map", "beam")):
        return f"ForwardModel.from_dict({pprint.pformat(stored, width=110, compact=True, sort_dicts=False)})"
    options = {"band": tuple(stored["band"]), "channels": stored["channels"]}
    arguments = {name: repr(value) for name, value in (options | model.parts.names).items()}
    arguments["conserve_brightness"] = repr(model.conserve_brightness)
    if isinstance(signal, Table):
        arguments["signal"] = f"Spectrum({list(signal.freq_mhz)}, {list(signal.temperature_k)})"
    listed = "".join(f"    {name}={value},\n" for name, value in arguments.items())
    return f"ForwardModel.build(\n{listed})"


def script(scene: Scene) -> bytes:
    """A Python program that rebuilds a scene's spectrum."""
    model = _construction(scene.model)
    values = "".join(f'    "{name}": {value!r},\n' for name, value in scene.values.items())
    return f"""from g21dash import ForwardModel{", Spectrum" if "=Spectrum(" in model else ""}

model = {model}
values = {{
{values}}}
freq_mhz = model.freq_mhz
spectrum = model.spectrum(**values)  # K, without noise
observed = model.observe(hours={scene.hours!r}, seed={scene.seed}, **values)
print(freq_mhz, observed, sep="\\n")
""".encode()
