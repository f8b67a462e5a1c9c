"""Decide the units, from options, names or physics, or ask."""

from collections.abc import Sequence

import numpy as np

from g21dash.checks import Array
from g21dash.physics import cosmology
from g21dash.spectrum import names
from g21dash.spectrum.limits import MAX_CHANNELS
from g21dash.spectrum.options import FREQUENCY_UNITS, TEMPERATURE_UNITS, ReadOptions, spell
from g21dash.spectrum.table import Column

PER_KELVIN = {"K": 1.0, "mK": 1e3, "uK": 1e6}


def to_mhz(values: Array, unit: str) -> Array:
    """Frequencies or redshifts as MHz. A negative redshift gives a negative frequency, which is refused later."""
    with np.errstate(all="ignore"):
        if unit == "z":
            return np.where(values < 0, values, cosmology.frequency(values))
        return values * 1e3 if unit == "GHz" else values / {"MHz": 1.0, "kHz": 1e3, "Hz": 1e6}[unit]


def _possible(column: Column, given: str | None, known: Sequence[str]) -> list[str]:
    """The units that the option and the column's name leave open; none if the name states a foreign one."""
    if stated := given or names.unit(column.name):
        return [stated] if stated in known else []
    return [unit for unit in known if unit != "z" or names.role(column.name) != "frequency"]


def _in_band(freq_mhz: Array) -> bool:
    """Whether these could be frequencies of a 21-cm experiment."""
    usable = np.sort(freq_mhz[freq_mhz > 0])
    return bool(usable.size and 1 <= usable[usable.size // 2] <= 1500)


def _is_sky(freq_mhz: Array, kelvin: Array) -> bool:
    """Whether most values follow a falling power law within a factor 30 of 2000 K (nu / 80 MHz)^-2.5."""
    usable = np.isfinite(freq_mhz) & np.isfinite(kelvin) & (freq_mhz > 0) & (kelvin > 0)
    if usable.sum() < max(2, int((kelvin < 0).sum())) or not _in_band(freq_mhz):
        return False
    order = np.argsort(freq_mhz[usable])
    x, y = np.log10(freq_mhz[usable][order]) - np.log10(80), np.log10(kelvin[usable][order])
    half = len(x) // 2
    run, rise = (np.median(values[-half:]) - np.median(values[:half]) for values in (x, y))
    if run <= 0 or not -3.5 * run < rise < -1.5 * run:
        return False
    level = y - rise / run * x
    scatter = np.median(np.abs(level - np.median(level)))
    return bool(scatter < 0.1 and abs(np.median(y + 2.5 * x) - np.log10(2000)) < np.log10(30))


def _one_spectrum(frequency: Column, temperature: Column) -> tuple[Array, Array]:
    """The first value at each frequency, where there may be many spectra."""
    axis, sky = (a.flat[: 2 * MAX_CHANNELS] for a in np.broadcast_arrays(frequency.values, temperature.values))
    filled = np.flatnonzero(np.isfinite(sky) & (sky != 0))
    first = filled[np.unique(axis[filled], return_index=True)[1]]
    return axis[first], sky[first]


def sky_readings(frequency: Column, temperature: Column, options: ReadOptions) -> list[tuple[str, str]]:
    """The pairs of units under which two columns are the Galactic sky."""
    axis, sky = _one_spectrum(frequency, temperature)
    return [
        (frequency_unit, temperature_unit)
        for frequency_unit in _possible(frequency, options.frequency_unit, FREQUENCY_UNITS)
        for temperature_unit in _possible(temperature, options.temperature_unit, TEMPERATURE_UNITS)
        if _is_sky(to_mhz(axis, frequency_unit), sky / PER_KELVIN[temperature_unit])
    ]


def choose_units(chosen: dict[str, Column], options: ReadOptions, units: dict[str, str]) -> list[str]:
    """Fill `units` for each role and return notes. What was settled stays there if the rest raises ValueError."""
    frequency, temperature = chosen["frequency"], chosen["temperature"]
    known = {"frequency": FREQUENCY_UNITS, "temperature": TEMPERATURE_UNITS}
    possible = {role: _possible(chosen[role], getattr(options, f"{role}_unit"), known[role]) for role in known}
    notes = []
    if any(len(candidates) > 1 for candidates in possible.values()):
        if len(readings := sky_readings(frequency, temperature, options)) == 1:
            possible = {role: [unit] for role, unit in zip(known, readings[0], strict=True)}
            notes.append(
                f"Took the units from the values: only in {' and '.join(readings[0])} are they the Galactic sky."
            )
        elif len(possible["frequency"]) > 1:
            axis = frequency.values.ravel()[:MAX_CHANNELS]
            in_band = [unit for unit in possible["frequency"] if _in_band(to_mhz(axis, unit))]
            possible["frequency"] = in_band or possible["frequency"]
            notes.append("Took the frequency unit from the values: no other puts them between 1 and 1500 MHz.")
    units.update({role: candidates[0] for role, candidates in possible.items() if len(candidates) == 1})
    if questions := [
        f"{chosen[role].name!r} {'has no unit' if candidates else 'is not in a supported unit'}: "
        f"choose from {', '.join(candidates or known[role])} with {spell(f'{role}_unit')}"
        for role, candidates in possible.items()
        if role not in units
    ]:
        raise ValueError("The file does not settle the units. " + "; ".join(questions))

    for role in known:
        if (stated := names.unit(chosen[role].name)) not in (None, "?", units[role]):
            notes.append(f"Read {chosen[role].name!r} in {units[role]} as asked, although its name says {stated}.")
    if error := chosen.get("error"):
        stated = names.unit(error.name)
        # An option that corrects the temperature's label corrects the same label on its errors.
        own = units["temperature"] if stated in (None, names.unit(temperature.name)) else str(stated)
        if (options.error_unit or own) not in TEMPERATURE_UNITS:
            raise ValueError(
                f"The errors in {error.name!r} are not in K, mK or uK: set {spell('error_column')} to none"
            )
        units["error"] = options.error_unit or own
    return notes


def error_notes(
    kelvin: Array, sigma_k: Array, chosen: dict[str, Column], options: ReadOptions, units: dict[str, str]
) -> list[str]:
    """Note errors that are far from the scatter of ascending channels, or ask if nothing states their unit."""
    if len(kelvin) < 16:
        return []
    scatter = np.median(np.abs(np.diff(kelvin, 6))) / 20.5  # the median size of a sixth difference of unit noise
    error, name = np.median(sigma_k), chosen["error"].name
    # Further above the scatter still, the spectrum is a simulation with no noise.
    if not (100 * scatter < error < 1e5 * scatter or (units["error"] != "K" and 100 * error < scatter)):
        return []
    doubt = f"The errors in {name!r} come to {error:.3g} K, but the channels scatter by {scatter:.2g} K"
    if options.error_unit or names.unit(name):
        return [f"{doubt}."]
    raise ValueError(f"{doubt}. Are they in K or mK? Say which with {spell('error_unit')}")
