"""Every model parameter, declared once. Sliders, priors, fit bounds, help texts and docs derive from these."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from g21dash import checks
from g21dash.checks import Array

Range = tuple[float, float]
Values = Mapping[str, Any]


@dataclass(frozen=True)
class Parameter:
    """One number of the model. Every field is in physical units, even when `log` is true.

    Attributes
    ----------
    symbol : HTML.
    prior : the training range, uniform on the parameter's scale; None for a setting that is held fixed.
    slider : the range on the page.
    limits : what Python and the command line accept.
    log : whether the parameter is drawn, scored and slid in log10.
    """

    name: str
    symbol: str
    unit: str
    title: str
    help: str
    fiducial: float
    prior: Range | None
    slider: Range
    limits: Range
    log: bool = False

    def __post_init__(self) -> None:
        if not self.limits[0] <= self.slider[0] <= self.fiducial <= self.slider[1] <= self.limits[1]:
            raise ValueError(f"{self.name}: the limits must hold the slider, and the slider the fiducial value")

    @property
    def label(self) -> str:
        """The name with its unit, for an axis."""
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def scale_label(self) -> str:
        """The label of the scale on which the parameter is drawn."""
        return f"log10 {self.label}" if self.log else self.label

    @property
    def tour(self) -> Range:
        """The range that sweeps and animations cover: the prior, unless that is too narrow to see."""
        wide = self.prior and np.ptp(self.to_scale(self.prior)) > 0.1 * np.ptp(self.to_scale(self.slider))
        return self.prior if self.prior and wide else self.slider

    def check(self, value: Any) -> Array:
        return checks.numbers(self.name, value, *self.limits, self.unit)

    def to_scale(self, value: Any) -> Array:
        return np.log10(value) if self.log else np.asarray(value, float)

    def from_scale(self, scaled: Any) -> Array:
        return 10.0 ** np.asarray(scaled, float) if self.log else np.asarray(scaled, float)

    def to_unit(self, value: Any) -> Array:
        """Map the prior range onto 0..1."""
        low, high = self.to_scale(self.prior)
        return (self.to_scale(value) - low) / (high - low)

    def from_unit(self, unit: Any) -> Array:
        low, high = self.to_scale(self.prior)
        return self.from_scale(low + (high - low) * np.asarray(unit))

    def slope(self, value: Any) -> Array:
        """d(value) / d(unit scale) at `value`."""
        width = np.ptp(self.to_scale(self.prior))
        return width * (np.log(10) * np.asarray(value) if self.log else np.ones_like(value, float))

    def in_prior(self, value: float) -> bool:
        return self.prior is None or self.prior[0] <= value <= self.prior[1]


def to_unit(parameters: Sequence[Parameter], values: Values) -> Array:
    """Stack named values as points of the prior's unit cube, shape (..., D)."""
    return np.stack([p.to_unit(values[p.name]) for p in parameters], axis=-1)


def from_unit(parameters: Sequence[Parameter], unit: Array) -> dict[str, Any]:
    """Name the columns of points of the unit cube, in physical units. Points inside it stay inside the prior."""
    values = {}
    for p, column in zip(parameters, np.moveaxis(unit, -1, 0), strict=True):
        value = p.from_unit(column)
        if p.prior:
            value = np.where((column >= 0) & (column <= 1), np.clip(value, *p.prior), value)
        values[p.name] = value if value.ndim else float(value)
    return values


def _within(centre: float, share: float) -> Range:
    return (round(centre - share * abs(centre), 10), round(centre + share * abs(centre), 10))


_REDSHIFT, _WIDTH = (-100.0, 200.0), (0.01, 100.0)

# fmt: off
TANH = (
    Parameter("J_ref", "<i>J</i><sub>ref</sub>", "J₂₁", "Lyα strength",
              "Final strength of the Lyman-α background, which ties the spin temperature to the gas.",
              11.69, (5.85, 17.54), (0.0, 60.0), (0.0, 1e6)),
    Parameter("J_z0", "<i>J</i><sub>z0</sub>", "z", "Lyα turn-on",
              "Redshift at which the first stars have raised the Lyman-α background half way.",
              18.54, (9.27, 27.81), (5.0, 38.0), _REDSHIFT),
    Parameter("J_dz", "<i>J</i><sub>dz</sub>", "Δz", "Lyα width",
              "Width in redshift of the rise of the Lyman-α background.",
              3.31, (1.65, 4.96), (0.3, 10.0), _WIDTH),
    Parameter("T_z0", "<i>T</i><sub>z0</sub>", "z", "Heating",
              "Redshift at which X-rays have heated the gas by 500 K, half of the full step.",
              9.77, (4.89, 14.65), (1.0, 25.0), _REDSHIFT),
    Parameter("T_dz", "<i>T</i><sub>dz</sub>", "Δz", "Heating width",
              "Width in redshift of the heating step: a wider one starts to warm the gas earlier.",
              2.82, (1.41, 4.23), (0.3, 10.0), _WIDTH),
    Parameter("X_z0", "<i>X</i><sub>z0</sub>", "z", "Reionisation",
              "Redshift at which half of the hydrogen is ionised.",
              8.68, (4.34, 13.02), (1.0, 20.0), _REDSHIFT),
    Parameter("X_dz", "<i>X</i><sub>dz</sub>", "Δz", "Reion. width",
              "Width in redshift of reionisation, which fades the signal away.",
              2.83, (1.42, 4.25), (0.3, 10.0), _WIDTH),
)
PHYSICAL = (
    Parameter("fx_fxh", "<i>f</i><sub>X</sub><i>f</i><sub>Xh</sub>", "", "X-ray heat",
              "X-ray output per unit of star formation, times the share of it that heats the gas.",
              2.815, (0.0255, 7.98), (0.0, 16.0), (0.0, 1e4)),
    Parameter("f_star", "<i>f</i><sub>★</sub>", "", "Star formation",
              "Share of the gas in collapsed haloes that turns into stars.",
              10**-2.162, (0.003, 0.0099), (1e-4, 0.3), (1e-8, 1.0), log=True),
    Parameter("f_esc", "<i>f</i><sub>esc</sub>", "", "UV escape",
              "Share of ionising photons that leave their galaxy.",
              0.133, (0.06, 0.19), (0.0, 1.0), (0.0, 1.0)),
    Parameter("N_alpha", "<i>N</i><sub>α</sub>", "", "Lyα photons",
              "Photons between Lyman-α and the Lyman limit emitted per baryon in stars.",
              10**4.719, (9000.0, 800000.0), (100.0, 1e7), (1e-3, 1e10), log=True),
    Parameter("f_R", "<i>f</i><sub>R</sub>", "", "Radio excess",
              "Radio output of early galaxies, which brightens the backlight and so deepens the trough.",
              0.0, None, (0.0, 50000.0), (0.0, 1e8)),
)
FOREGROUND = (
    Parameter("a0", "<i>a</i><sub>0</sub>", "log₁₀ K", "Brightness",
              "Logarithm of the foreground's temperature at 80 MHz.",
              3.3094, _within(3.3094, 0.15), (2.0, 4.5), (-3.0, 7.0)),
    Parameter("a1", "<i>a</i><sub>1</sub>", "", "Spectral index",
              "Slope of the foreground in log temperature against log frequency.",
              -2.42096, _within(-2.42096, 0.10), (-3.5, -1.5), (-6.0, 2.0)),
    Parameter("a2", "<i>a</i><sub>2</sub>", "", "Curvature",
              "Quadratic term, which bends the foreground's power law.",
              -0.08062, _within(-0.08062, 0.01), (-0.5, 0.5), (-5.0, 5.0)),
    Parameter("a3", "<i>a</i><sub>3</sub>", "", "Cubic term",
              "Cubic term, which bends the two ends of the band in opposite directions.",
              0.02898, _within(0.02898, 0.01), (-0.5, 0.5), (-5.0, 5.0)),
)
IONOSPHERE = (
    Parameter("TEC", "TEC", "TECU", "Electrons",
              "Column of free electrons overhead (1 TECU is 10¹⁶ per m²), which refracts and absorbs.",
              10.0, _within(10.0, 0.01), (0.0, 100.0), (0.0, 1000.0)),
    Parameter("T_e", "<i>T</i><sub>e</sub>", "K", "Electron temp.",
              "Temperature of the absorbing D layer, and so of its glow.",
              800.0, _within(800.0, 0.01), (100.0, 3000.0), (0.0, 1e5)),
    Parameter("TEC_rms", "σ<sub>TEC</sub>", "TECU", "TEC variation",
              "Standard deviation of TEC during the observation, whose spectra are averaged.",
              0.0, None, (0.0, 20.0), (0.0, 100.0)),
)
HOURS = Parameter("hours", "<i>t</i>", "h", "Observing time",
                  "Integration time: the radiometer noise falls as its square root.",
                  1000.0, None, (0.1, 1e6), (1e-3, 1e9), log=True)
# fmt: on

PARAMETERS = {p.name: p for p in (*TANH, *PHYSICAL, *FOREGROUND, *IONOSPHERE, HOURS)}


def check_hours(hours: Any) -> float:
    return checks.number(HOURS.name, hours, *HOURS.limits, HOURS.unit)


def parse_priors(text: str) -> dict[str, Any]:
    """Prior ranges as people type them: "TEC=4:12, a3=fixed". A `ForwardModel` checks the names and the numbers."""
    priors: dict[str, Any] = {}
    for item in re.findall(r"[^,;\s]+", re.sub(r"\s*([=:])\s*", r"\1", text.replace("−", "-"))):
        match = re.fullmatch(r"(\w+)=(?:(?i:fixed)|([^:]+):([^:]+))", item)
        if not match:
            raise ValueError(f"The prior {item[:40]!r} is not allowed: give NAME=LOW:HIGH or NAME=fixed")
        priors[match[1]] = match[2] and (match[2], match[3])
    return priors


def table() -> str:
    """The declarations as a Markdown table."""
    rows = ["| Name | Unit | Fiducial | Training range | Slider | Meaning |", "|---|---|---|---|---|---|"]
    for p in PARAMETERS.values():
        prior = "{:.6g} to {:.6g}".format(*p.prior) if p.prior else "fixed"
        slider = "{:g} to {:g}".format(*p.slider) + (", log" if p.log else "")
        rows.append(f"| `{p.name}` | {p.unit} | {p.fiducial:.6g} | {prior} | {slider} | {p.help} |")
    return "\n".join(rows)
