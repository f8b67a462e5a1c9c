"""One signal in several spectra, such as one for each sidereal time."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from g21dash import checks
from g21dash.analysis import rivals, verdict
from g21dash.analysis.recover import begin
from g21dash.analysis.result import Recovery
from g21dash.display import Displayed, Summary
from g21dash.inference import least_squares, sampler
from g21dash.inference.estimate import Estimate
from g21dash.inference.posterior import Posterior
from g21dash.inference.progress import Report, silent
from g21dash.parallel import one_thread
from g21dash.parameters import to_cube
from g21dash.physics.forward import ForwardModel
from g21dash.physics.galaxy import Galaxy
from g21dash.release import RELEASE
from g21dash.spectrum import Spectrum

VERSION = 1
MAX_SPECTRA = 12


@dataclass(frozen=True, eq=False)
class JointRecovery(Displayed):
    """The signal that several spectra share.

    Attributes
    ----------
    posterior : Posterior
        Of the signal's parameters, and the antenna's if any is free.
    each : list of Recovery
        Every spectrum's own fit, with its rivals.
    chi2 : list of float
        What each leaves at the shared signal, with its own foreground fitted again.
    """

    posterior: Posterior
    each: list[Recovery] = field(repr=False)
    chi2: list[float]

    @property
    def channels(self) -> int:
        return sum(one.channels for one in self.each)

    @cached_property
    def parameters(self) -> dict[str, Estimate]:
        """Medians with their 68% intervals; nothing if the sampler failed."""
        draws = self.posterior.draws if self.posterior.converged else {}
        return {name: Estimate.of(column) for name, column in draws.items()}

    @cached_property
    def doubts(self) -> list[str]:
        doubts = [f"the sampler did not converge: {self.posterior.problem}"] if self.posterior.problem else []
        for number, one in enumerate(self.each, 1):
            own = [*one.doubts, *rivals.doubts([rival for rival in one.rivals or [] if rival.has_signal])]
            doubts += [f"in spectrum {number}, {doubt}" for doubt in own]
        cost = sum(self.chi2) - sum(one.chi2 for one in self.each)
        if verdict.is_unlikely(cost, len(self.posterior.draws) * len(self.each)):
            doubts.append(f"the spectra disagree: one signal raises chi-square by {cost:,.0f}")
        gains: dict[str, float] = {}
        for rival in (rival for one in self.each for rival in one.rivals or [] if not rival.has_signal):
            gains[rival.name] = gains.get(rival.name, 0) + rival.gain
        together = [rivals.Rival(name, False, gain + cost, "", 0, 0, "") for name, gain in gains.items()]
        return rivals.doubts(together) + doubts

    @property
    def trusted(self) -> bool:
        return not self.doubts

    @property
    def reason(self) -> str:
        fits = f"one signal leaves only noise (chi-square {sum(self.chi2):.0f} for {self.channels} channels)"
        text = "; ".join(self.doubts) or fits
        return f"{text[0].upper()}{text[1:]}."

    def to_dict(self) -> dict[str, Any]:
        found = {name: estimate._asdict() for name, estimate in self.parameters.items()}
        plain = {name: getattr(self, name) for name in ("trusted", "reason", "channels", "chi2")}
        return {"version": VERSION, "release": RELEASE, **plain, "parameters": found}

    def summary(self) -> Summary:
        heading = "Trusted." if self.trusted else "Not trusted, so not a measurement."
        rows = [[name, str(found)] for name, found in self.parameters.items()]
        return Summary(f"{heading} {self.reason}", ["", "Value (68% interval)"], rows)


def _with_one_antenna(model: ForwardModel) -> ForwardModel:
    """The model with its beam's parameters searched for, and so shared, and no longer solved for."""
    galaxy = model.parts.foreground
    if not isinstance(galaxy, Galaxy):
        return model
    antenna = {p.name for p in galaxy.beam.parameters}
    return model.with_parts(foreground=replace(galaxy, linear=tuple(n for n in galaxy.linear if n not in antenna)))


@one_thread()
def recover_jointly(
    spectra: Sequence[Spectrum],
    models: Sequence[ForwardModel],
    hours: float | None = None,
    seed: int = 0,
    report: Report = silent,
) -> JointRecovery:
    """Recover one signal from several spectra.

    They share the antenna too. Each keeps a sky and an ionosphere of its own: shared regions would give smaller errors,
    but cannot absorb the errors of a sky map, and then the answer is wrong by many sigmas.

    Parameters
    ----------
    spectra : list of Spectrum
        From 2 to 12.
    models : list of ForwardModel
        One for each, with the same signal: `model.with_priors({"lst": lst})` for each time, say.
    hours : float, optional
        Of each spectrum, as for `recover`.
    seed : int
    report : callable

    Returns
    -------
    JointRecovery
    """
    checks.whole("The number of spectra", len(spectra), 2, MAX_SPECTRA)
    if (
        len(models) != len(spectra)
        or len({(model.parts.signal, _with_one_antenna(model).searched) for model in models}) > 1
    ):
        raise ValueError(
            "These models are not allowed: give one for each spectrum, all with the same signal and antenna"
        )
    for model in models:
        if not model.signal_parameters or model.searched != model.signal_parameters:
            others = ", ".join(p.name for p in model.searched if p not in model.signal_parameters)
            raise ValueError(f"A joint fit searches for the signal alone: {f'fix {others}' if others else 'free it'}")
    each = []
    for done, (spectrum, model) in enumerate(zip(spectra, models, strict=True)):
        report("Fitting each", done, len(spectra))
        each.append(begin(spectrum, model, hours).with_rivals())
    fits = [(one.likelihood.of(_with_one_antenna(one.model)), one.best) for one in each]
    posterior, free = sampler.sample_jointly(fits, seed, report), fits[0][0].model.searched
    if posterior.converged:
        shared = to_cube(free, posterior.draws)[posterior.log_likelihood.argmax()]
    else:  # often because the spectra disagree, which a compromise then shows
        shared = np.mean([one.best[one.model.columns(free)] for one in each], axis=0)
    chi2 = []
    for likelihood, best in fits:
        cube = best.copy()
        cube[likelihood.model.columns(free)] = shared
        chi2.append(float(likelihood.chi2(least_squares.solve_linear(likelihood, cube))))
    return JointRecovery(posterior, each, chi2)
