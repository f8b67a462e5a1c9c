"""The turning-point signal: a smooth curve through the extremes A to E of the signal's history."""

import itertools

import numpy as np

from g21dash.checks import Array
from g21dash.parameters import Parameter, Range, Values
from g21dash.physics.component import Signal

_EVENTS = {
    "A": "the trough of the dark ages",
    "B": "the start of Lyman-α coupling",
    "C": "the start of heating",
    "D": "the start of reionisation",
    "E": "the end of reionisation",
}


def _frequency(point: str, fiducial: float, prior: Range | None, slider: Range) -> Parameter:
    words = f"Point {point}", f"Frequency of {_EVENTS[point]}."
    return Parameter(f"nu_{point}", f"<i>ν</i><sub>{point}</sub>", "MHz", *words, fiducial, prior, slider, (0.1, 1e5))


def _brightness(point: str, fiducial: float, prior: Range | None, slider: Range) -> Parameter:
    words = f"Height {point}", f"Brightness at {_EVENTS[point]}."
    return Parameter(f"T_{point}", f"<i>T</i><sub>{point}</sub>", "K", *words, fiducial, prior, slider)


# The sliders' ranges do not overlap, so the points stay in order. A lies below every usual band, so it is fixed.
_PARAMETERS = (
    _frequency("A", 16.1, None, (10.0, 28.0)),
    _brightness("A", -0.042, None, (-0.1, 0.0)),
    _frequency("B", 46.2, (38.0, 52.0), (30.0, 55.0)),
    _brightness("B", -0.005, (-0.02, 0.0), (-0.05, 0.01)),
    _frequency("C", 65.3, (58.0, 85.0), (56.0, 90.0)),
    _brightness("C", -0.107, (-0.25, -0.03), (-0.6, 0.0)),
    _frequency("D", 99.4, (93.0, 130.0), (91.0, 140.0)),
    _brightness("D", 0.027, (0.0, 0.04), (-0.02, 0.06)),
    _frequency("E", 180.0, (150.0, 210.0), (141.0, 235.0)),
)


class TurningPoints(Signal):
    """A cubic between each two neighbouring points, level at both. It is zero from E on, and constant below A."""

    def check(self, freq_mhz: Array, values: Values) -> None:
        for low, high in itertools.pairwise(f"nu_{point}" for point in _EVENTS):
            if np.any(values[low] >= values[high]):
                raise ValueError(f"{low} = {np.max(values[low]):g} is not allowed: it must lie below {high}")

    def check_priors(self, freq_mhz: Array) -> None:
        ranges = {p.name: p.prior or (p.fiducial, p.fiducial) for p in self.parameters}
        for low, high in itertools.pairwise(f"nu_{point}" for point in _EVENTS):
            if ranges[low][1] >= ranges[high][0]:
                raise ValueError(f"The priors of {low} and {high} overlap: keep all of {low}'s below {high}'s")

    def temperature(self, channels: Array, values: Values) -> Array:
        points = [(values[f"nu_{point}"], values.get(f"T_{point}", 0.0)) for point in _EVENTS]
        total = values["T_A"]
        for (start, before), (end, after) in itertools.pairwise(points):
            share = np.clip((channels - start) / (end - start), 0, 1)
            total = total + (after - before) * (share * share * (3 - 2 * share))
        return total


TURNING_POINTS = TurningPoints("turning-points", "Turning points", _PARAMETERS)
