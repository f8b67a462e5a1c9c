"""Checks on what users type. Each failure is a ValueError that names the value and what is allowed."""

import reprlib
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def numbers(name: str, value: Any, low: float, high: float, unit: str = "") -> Array:
    """Return `value` as float64, if every element lies from `low` to `high`."""
    if isinstance(value, float) and low <= value <= high:  # a slider's move checks dozens of these
        return np.asarray(value)
    try:
        array = np.asarray(value)
        if array.dtype.kind not in "fiuU":
            raise TypeError
        array = array.astype(float, copy=False)
    except (TypeError, ValueError):
        shown = reprlib.repr(value)
    else:
        inside = (array >= low) & (array <= high)
        if inside.all():
            return array
        shown = f"{array[~inside].flat[0]:.12g}"
    raise ValueError(f"{name} = {shown} is not allowed: give a number from {low:,.12g} to {high:,.12g} {unit}".strip())


def number(name: str, value: Any, low: float, high: float, unit: str = "") -> float:
    """Return `value` as one float from `low` to `high`."""
    array = numbers(name, value, low, high, unit)
    if array.ndim:
        raise ValueError(f"{name} = {reprlib.repr(value)} is not allowed: give one number, not a list")
    return float(array)


def whole(name: str, value: Any, low: int, high: int) -> int:
    """Return `value` as one integer from `low` to `high`."""
    checked = number(name, value, low, high)
    if not checked.is_integer():
        raise ValueError(f"{name} = {checked:g} is not allowed: give a whole number from {low:,} to {high:,}")
    return int(checked)


def seed(value: Any) -> int:
    """Return `value` as a random seed."""
    return whole("seed", value, 0, 2**32 - 1)


def flag(name: str, value: Any) -> bool:
    """Return `value`, if it is True or False."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} = {reprlib.repr(value)} is not allowed: give True or False")
    return bool(value)


def choice(name: str, value: Any, allowed: Collection[str]) -> str:
    """Return `value`, if it is one of `allowed`."""
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} = {reprlib.repr(value)} is not allowed: choose from {', '.join(allowed)}")
    return value


def at_most(count: int, limit: int, what: str) -> None:
    """Refuse a `count` of `what` that is over `limit`."""
    if count > limit:
        raise ValueError(f"Too many {what}: the limit is {limit:,}")
