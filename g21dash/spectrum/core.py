"""A spectrum in MHz and kelvin."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import checks
from ..checks import Array

MAX_CHANNELS = 200_000


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Temperatures on ascending, distinct frequencies."""

    freq_mhz: Array
    temperature_k: Array
    sigma_k: Array | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        order = np.argsort(checks.numbers("freq_mhz", self.freq_mhz, 1e-3, 1e6, "MHz"))
        for name in ("freq_mhz", "temperature_k", "sigma_k"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, checks.numbers(name, getattr(self, name), -1e12, 1e12)[order])
