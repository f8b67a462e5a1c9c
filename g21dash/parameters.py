"""What a parameter is. Each component declares its own once; sliders, priors, help texts and docs derive from that."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from g21dash import checks
from g21dash.checks import Array

Range = tuple[float, float]
Values = Mapping[str, Any]
Priors = Mapping[str, Any]  # a range frees a parameter, a number fixes it there, and None fixes it where it is


@dataclass(frozen=True)
class Parameter:
    """One number of the model. Every field is in physical units, even when `log` is true.

    Attributes
    ----------
    name : str
        The key in Python, in links and on the command line.
    symbol : str
        HTML.
    unit, title, help : str
    fiducial : float
        The value wherever no other is given.
    prior : (float, float) or None
        The range of fits and training sets, uniform on the parameter's scale. None holds it at `fiducial`.
    slider : (float, float)
        The range on the page.
    limits : (float, float)
        What Python and the command line accept.
    log : bool
        Whether the parameter is drawn, scored and slid in log10.
    presets : tuple of (str, float)
        Words that may be given in place of a number.
    """

    name: str
    symbol: str
    unit: str
    title: str
    help: str
    fiducial: float
    prior: Range | None
    slider: Range
    limits: Range = (-1e30, 1e30)
    log: bool = False
    presets: tuple[tuple[str, float], ...] = ()

    @classmethod
    def plain(cls, name: str, value: float) -> "Parameter":
        """A fixed parameter of which only the name and the value are known, such as a function's keyword."""
        reach = abs(value) or 1.0
        return cls(name, name, "", name, f"The signal's {name}.", value, None, (value - reach, value + reach))

    @property
    def label(self) -> str:
        """The name with its unit, for an axis."""
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def scale_label(self) -> str:
        """The label of the scale on which the parameter is drawn."""
        return f"log10 {self.label}" if self.log else self.label

    @property
    def sweep(self) -> Range:
        """The range that sweeps and animations cover: the prior, unless that is too narrow to see."""
        wide = self.prior and np.ptp(self.to_scale(self.prior)) > 0.1 * np.ptp(self.to_scale(self.slider))
        return self.prior if self.prior and wide else self.slider

    def resolve(self, value: Any) -> Any:
        """The number that a preset's word stands for. Anything else passes through."""
        return dict(self.presets).get(value.strip().lower(), value) if isinstance(value, str) else value

    def check(self, value: Any) -> Array:
        """`value` as float64, if it is inside the limits."""
        return checks.numbers(self.name, self.resolve(value), *self.limits, self.unit)

    def with_prior(self, prior: Any) -> "Parameter":
        """A copy that is free over a range (low, high), fixed at a number, or fixed where it is by None."""
        if prior is None:
            return replace(self, prior=None)
        edges = self.check(prior)
        if not edges.ndim:
            return replace(self, prior=None, fiducial=float(edges))
        if edges.shape != (2,) or not edges[0] < edges[1]:
            raise ValueError(f"The prior {prior} of {self.name} is not allowed: give a low value and a higher one")
        if self.log and edges[0] <= 0:
            raise ValueError(
                f"The prior {prior} of {self.name} is not allowed: it is uniform in log10, so start above 0"
            )
        return replace(self, prior=(float(edges[0]), float(edges[1])))

    def to_dict(self) -> dict[str, Any]:
        """All that gives the parameter its meaning in a stored model."""
        return {"name": self.name, "value": self.fiducial, "prior": self.prior and list(self.prior), "log": self.log}

    def restored(self, stored: Mapping[str, Any]) -> "Parameter":
        """A copy with the scale, value and prior of `to_dict`, whatever today's declaration says."""
        return replace(self, log=bool(stored["log"])).with_prior(stored["value"]).with_prior(stored["prior"])

    def to_scale(self, value: Any) -> Array:
        return np.log10(value) if self.log else np.asarray(value, float)

    def from_scale(self, scaled: Any) -> Array:
        return 10.0 ** np.asarray(scaled, float) if self.log else np.asarray(scaled, float)

    @cached_property
    def _scaled_prior(self) -> list[float]:
        return self.to_scale(self.prior).tolist()

    def to_cube(self, value: Any) -> Array:
        """Map the prior range onto 0..1."""
        low, high = self._scaled_prior
        return (self.to_scale(value) - low) / (high - low)

    def from_cube(self, share: Any) -> Array:
        low, high = self._scaled_prior
        return self.from_scale(low + (high - low) * np.asarray(share))

    def slope(self, value: Any) -> Array:
        """d(value) / d(share of the prior range) at `value`."""
        low, high = self._scaled_prior
        return (high - low) * (np.log(10) * np.asarray(value) if self.log else np.ones_like(value, float))

    def in_prior(self, value: float) -> bool:
        return self.prior is None or self.prior[0] <= value <= self.prior[1]


def to_cube(parameters: Sequence[Parameter], values: Values) -> Array:
    """Stack named values as points of the prior's unit cube, shape (..., D)."""
    return np.stack([p.to_cube(values[p.name]) for p in parameters], axis=-1)


def from_cube(parameters: Sequence[Parameter], points: Array) -> dict[str, Any]:
    """Name the columns of points (..., D) of the unit cube, in physical units. Points inside it stay in the prior."""
    values = {}
    for p, column in zip(parameters, np.moveaxis(points, -1, 0), strict=True):
        value = p.from_cube(column)
        if p.prior and (column.ndim or not p.prior[0] <= value <= p.prior[1]):
            value = np.where((column >= 0) & (column <= 1), np.clip(value, *p.prior), value)
        values[p.name] = value if value.ndim else float(value)
    return values


def within(centre: float, share: float) -> Range:
    """The range of `centre` ± `share` of itself."""
    return (round(centre - share * abs(centre), 10), round(centre + share * abs(centre), 10))


# fmt: off
HOURS = Parameter("hours", "<i>t</i>", "h", "Observing time",
                  "Integration time: the radiometer noise falls as its square root.",
                  1000.0, None, (0.1, 1e6), (1e-3, 1e9), log=True)
# fmt: on


def check_hours(hours: Any) -> float:
    return checks.number(HOURS.name, hours, *HOURS.limits, HOURS.unit)


def parse_priors(text: str) -> dict[str, Any]:
    """Priors as people type them: "TEC=4:12, a2=-0.08, a3=fixed". A `ForwardModel` checks the names and numbers."""
    priors: dict[str, Any] = {}
    for item in re.findall(r"[^,;\s]+", re.sub(r"\s*([=:])\s*", r"\1", text.replace("−", "-"))):
        match = re.fullmatch(r"(\w+)=(?:(?i:fixed)|([^:]+)(?::([^:]+))?)", item)
        if not match:
            raise ValueError(f"The prior {item[:40]!r} is not allowed: give NAME=LOW:HIGH, NAME=VALUE or NAME=fixed")
        priors[match[1]] = (match[2], match[3]) if match[3] else match[2]
    return priors


def table(parameters: Iterable[Parameter]) -> str:
    """Declarations as a Markdown table."""
    rows = ["| Name | Unit | Fiducial | Prior | Slider | Meaning |", "|---|---|---|---|---|---|"]
    for p in parameters:
        prior = "{:.6g} to {:.6g}".format(*p.prior) if p.prior else "fixed"
        slider = "{:g} to {:g}".format(*p.slider) + (", log" if p.log else "")
        rows.append(f"| `{p.name}` | {p.unit} | {p.fiducial:.6g} | {prior} | {slider} | {p.help} |")
    return "\n".join(rows)
