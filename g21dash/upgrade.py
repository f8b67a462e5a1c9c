"""The one step from version 1 to version 2 of each stored format.

Version 1 named a model by its case, and left the rest to the declarations of the day. Those are frozen here.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

# Each part's name, and its parameters in order with the value at which each was held if it had no prior.
_TANH = "tanh", {"J_ref": 11.69, "J_z0": 18.54, "J_dz": 3.31, "T_z0": 9.77, "T_dz": 2.82, "X_z0": 8.68, "X_dz": 2.83}
_PHYSICAL = "physical", {"fx_fxh": 2.815, "f_star": 10**-2.162, "f_esc": 0.133, "N_alpha": 10**4.719, "f_R": 0.0}
_CUBIC = "logpoly4", {"a0": 3.3094, "a1": -2.42096, "a2": -0.08062, "a3": 0.02898}
_REFRACTION = "refraction", {"TEC": 10.0}
_FULL = "full", {"TEC": 10.0, "T_e": 800.0, "TEC_rms": 0.0, "D_share": 8e-4}
_NOTHING: tuple[str, dict[str, float]] = "none", {}
_CASES = {
    digit + letter: (signal, foreground, ionosphere)
    for digit, signal in {"1": _TANH, "2": _PHYSICAL}.items()
    for letter, (foreground, ionosphere) in {
        "a": (_NOTHING, _NOTHING),
        "b": (_CUBIC, _NOTHING),
        "c": (_CUBIC, _REFRACTION),
        "d": (_CUBIC, _FULL),
    }.items()
}
_LOGARITHMIC = ("f_star", "N_alpha", "D_share")


def model(old: Mapping[str, Any]) -> dict[str, Any]:
    """A model's settings, with its parts, order, scales and fixed values spelled out."""

    def part(name: str, values: Mapping[str, float]) -> dict[str, Any]:
        parameters = [
            {"name": key, "value": value, "prior": old["priors"].get(key), "log": key in _LOGARITHMIC}
            for key, value in values.items()
        ]
        settings = {"conserve_brightness": old["conserve_brightness"]} if "TEC" in values else {}
        return {"name": name, **settings, "parameters": parameters}

    signal, foreground, ionosphere = (part(*entry) for entry in _CASES[old["name"]])
    channels = {key: old[key] for key in ("band", "channels", "freq_mhz") if key in old}
    parts = {"signal": signal, "foreground": foreground, "cmb": False, "ionosphere": ionosphere, "instrument": []}
    return channels | parts | {"sigma_k": old["sigma_k"]}


def _with_model(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {**settings, "model": model(settings["model"])}


def _training(config: Mapping[str, Any]) -> dict[str, Any]:
    return _with_model(config) | {"gaussians": 8}


def run(kind: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of a training run or a chain."""
    return _with_model(settings) | {"known_noise": True} if kind == "chain" else _training(settings)


def export(settings: dict[str, Any]) -> dict[str, Any]:
    """A spectrum's settings. Those that the user wrote, and not a simulation, stay as they are."""
    try:
        held = _CASES[settings["model"]["name"]][-1][1]
        values = {**settings["values"], **{key: held[key] for key in held if key not in settings["values"]}}
        return _with_model(settings) | {"values": values}
    except (LookupError, TypeError, AttributeError):
        return settings


def network(record: Mapping[str, Any], arrays: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A network's record and arrays. Its features knew a0 to a3, TEC and T_e by position, and tracked only TEC."""
    values = {key: value for _, part in _CASES[record["config"]["model"]["name"]] for key, value in part.items()}
    centre = dict(zip(("a0", "a1", "a2", "a3", "TEC", "T_e"), arrays["features.centre"], strict=True))
    new = {key.replace("targets.trust", "targets.reweighting"): array for key, array in arrays.items()}
    new["features.centre"] = np.array([centre.get(key, value) for key, value in values.items()])
    new["features.tracked"] = np.array(list(values).index("TEC") if arrays["features.design"].shape[1] > 4 else -1)
    return {**record, "config": _training(record["config"])}, new


def chain(old: Mapping[str, Any], draws: Mapping[str, Any], fits: Any) -> dict[str, Any]:
    """A chain's arrays, given its draws in physical units and their log likelihoods. It had 64 walkers."""
    lengths, kept = old["steps"] / old["autocorrelation"], old["kept_share"]
    problem = f"it spans {lengths:.0f} of the 50 autocorrelation times needed, and reweighting kept {kept:.0%} of it"
    new = {
        "names": list(draws),
        "draws": np.column_stack(list(draws.values())),
        "fits": fits,
        "ln_evidence": np.nan,
        "ln_evidence_error": np.nan,
        "effective_draws": min(64 * lengths, len(fits)) * kept,
        "problem": "" if lengths >= 50 and kept > 0.25 else problem,
        "seconds": old["seconds"],
    }
    return {name: np.asarray(value) for name, value in new.items()}


def link(query: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """A link's query. `signal` and `foreground` chose the parts of an EDGES-style fit; now they choose the model's."""
    return {f"fit_{key}" if key in ("signal", "foreground") else key: items for key, items in query.items()}
