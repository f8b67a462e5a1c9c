"""The paper's eight cases, as presets of parts. None has the CMB."""

from typing import Any, NamedTuple


class Case(NamedTuple):
    title: str
    signal: str
    foreground: str
    ionosphere: str

    @property
    def parts(self) -> dict[str, Any]:
        """Its arguments for `ForwardModel.build`."""
        chosen = {"signal": self.signal, "foreground": self.foreground, "ionosphere": self.ionosphere}
        return chosen | {"instrument": [], "cmb": False}


CASES = {
    "1a": Case("tanh, signal only", "tanh", "none", "none"),
    "1b": Case("tanh, + foreground", "tanh", "logpoly4", "none"),
    "1c": Case("tanh, + refraction", "tanh", "logpoly4", "refraction"),
    "1d": Case("tanh, + full ionosphere", "tanh", "logpoly4", "full"),
    "2a": Case("physical, signal only", "physical", "none", "none"),
    "2b": Case("physical, + foreground", "physical", "logpoly4", "none"),
    "2c": Case("physical, + refraction", "physical", "logpoly4", "refraction"),
    "2d": Case("physical, + full ionosphere", "physical", "logpoly4", "full"),
}
DEFAULT_CASE = "1d"
# The paper takes these four as known to 1%. These are the ranges that real skies and nights span.
PRACTICAL_PRIORS = {"a2": (-0.2, 0.2), "a3": (-0.1, 0.1), "TEC": (2.0, 15.0), "T_e": (400.0, 1600.0)}


def fullest(signal: str) -> str:
    """The case with every effect that has this signal, or the default case if the paper has none."""
    matches = (name for name, case in CASES.items() if (case.signal, case.ionosphere) == (signal, "full"))
    return next(matches, DEFAULT_CASE)
