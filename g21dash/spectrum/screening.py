"""Refuse values that cannot be part of a spectrum, and say where they are."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from g21dash.checks import Array

MIN_MHZ, MAX_MHZ = 0.1, 1e5
MAX_KELVIN = 1e9
_NINES = [10.0**digits - last for digits in range(3, 10) for last in (1, 0.1, 0.01)]
_SENTINELS = [*_NINES, *(-value for value in _NINES), -32768, -32767, 32767, 65535]
_ADVICE = "write NaN or leave the cell empty to drop the channel"

Describe = Callable[[str, int], str]  # (role, index) -> the value as it was given, and its place


def screen(freq_mhz: Array, kelvin: Array, sigma_k: Array | None, describe: Describe, per_kelvin: float = 1.0) -> None:
    """Raise ValueError for the first unusable value. `per_kelvin` is 1000 if the temperatures were given in mK."""

    def refuse(role: str, wrong: NDArray[np.bool_], reason: str) -> None:
        if count := int(wrong.sum()):
            more = f" ({count:,} channels in all)" if count > 1 else ""
            raise ValueError(f"The {role} {describe(role, int(wrong.argmax()))} {reason}{more}")

    refuse("frequency", freq_mhz <= 0, "is not positive")
    outside = ~((freq_mhz >= MIN_MHZ) & (freq_mhz <= MAX_MHZ))
    refuse("frequency", outside, f"is not from {MIN_MHZ} to {MAX_MHZ:,.0f} MHz: check the value and its unit")
    order = np.argsort(freq_mhz, kind="stable")
    if (repeats := np.flatnonzero(np.diff(freq_mhz[order]) == 0)).size:
        first, second = (describe("frequency", int(i)) for i in order[repeats[0] : repeats[0] + 2])
        raise ValueError(f"A frequency is repeated, {first} and {second}: keep one row for each channel")

    refuse("temperature", ~(np.abs(kelvin) <= MAX_KELVIN), f"cannot be a temperature: the limit is ±{MAX_KELVIN:g} K")
    placeholder = _placeholders(freq_mhz, kelvin, order, per_kelvin)
    refuse("temperature", placeholder, f"is a placeholder and cannot be a temperature here: {_ADVICE}")
    if sigma_k is not None:
        refuse("error", ~((sigma_k > 0) & (sigma_k <= MAX_KELVIN)), f"is not above 0 and at most {MAX_KELVIN:g} K")


def _placeholders(freq_mhz: Array, kelvin: Array, order: NDArray[np.intp], per_kelvin: float) -> NDArray[np.bool_]:
    """Values such as -999 that are far from their neighbours, and such as 0 in a sky that is warm elsewhere."""
    large = np.isin(kelvin, np.divide(_SENTINELS, per_kelvin))
    small = np.isin(kelvin, np.divide([0, -1, -9, -99, -99.9, -99.99], per_kelvin))
    if not (large.any() or small.any()):
        return large
    if not (others := order[~large[order]]).size:
        return large & (kelvin < 0)
    expected = np.interp(freq_mhz, freq_mhz[others], kelvin[others])
    rest = kelvin[~large & ~small]
    warm = bool(rest.size and np.quantile(rest, 0.1) > 10)
    return (large & (np.abs(kelvin - expected) > 0.3 * np.abs(kelvin))) | (small & warm)
