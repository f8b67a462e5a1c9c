"""What `recover` and `fit` return: each method's answer for one spectrum, and a verdict."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from g21dash.analysis import rivals, verdict
from g21dash.analysis.rivals import Rival
from g21dash.checks import Array
from g21dash.display import Displayed, Summary
from g21dash.inference import fisher, sampler
from g21dash.inference.estimate import Estimate
from g21dash.inference.likelihood import Likelihood
from g21dash.inference.posterior import DRAWS, Posterior
from g21dash.inference.progress import Report, silent
from g21dash.networks.metrics import rms
from g21dash.networks.rebuilder import BAND_LEVELS
from g21dash.parallel import one_thread
from g21dash.parameters import from_cube, to_cube
from g21dash.physics.forward import ForwardModel
from g21dash.physics.scene import Scene
from g21dash.physics.smooth_fits import smooth_terms
from g21dash.records import recorded_truth
from g21dash.release import RELEASE
from g21dash.spectrum import Spectrum

VERSION = 2
NETWORK, LEAST_SQUARES, MCMC = "Network", "Least squares", "MCMC"
_BAND_DRAWS = 400


@dataclass(frozen=True, eq=False)
class Answer:
    """What one method found.

    Attributes
    ----------
    draws : (N, D) posterior draws on the prior's unit scale.
    signal_k : (5, channels) the rebuilt signal at `BAND_LEVELS`, on `Recovery.signal_freq_mhz`.
    seconds : processor time for the network and least squares, so that a busy server does not decide their race.
    usable : False if this method's intervals should not be quoted; `note` says why.
    depth_k : the trough's depth, if the method gives it directly and not through its draws.
    """

    parameters: dict[str, Estimate]
    draws: Array
    signal_k: Array
    seconds: float
    note: str
    usable: bool = True
    depth_k: Estimate | None = None


def estimates(model: ForwardModel, value: Array, low: Array, high: Array) -> dict[str, Estimate]:
    """Name three points of the unit cube."""
    named = from_cube(model.parameters, np.clip([value, low, high], 0, 1))
    return {name: Estimate(*three.tolist()) for name, three in named.items()}


def signal_bands(likelihood: Likelihood, draws: Array) -> Array:
    """`Answer.signal_k` for draws (N, D) from the unit cube."""
    model = likelihood.thinned().model
    values = from_cube(model.parameters, np.clip(draws[:_BAND_DRAWS], 0, 1))
    return np.quantile(model.evaluate(values, signal_only=True), BAND_LEVELS, axis=0)


def least_squares_answer(likelihood: Likelihood, best: Array, seconds: float, origin: str) -> Answer:
    root, model = likelihood.forecast(best).root(), likelihood.thinned().model
    error, values = np.linalg.norm(root, axis=1), from_cube(model.parameters, best)
    draws = best + np.random.default_rng(0).standard_normal((DRAWS, len(best))) @ root.T
    spread = np.linalg.norm(fisher.jacobian(model, values, model.parameters, signal_only=True) @ root, axis=1)
    bands = model.evaluate(values, signal_only=True) + ndtri(BAND_LEVELS)[:, None] * spread
    note = f"{origin}; its errors come from the curvature, and have not been checked."
    return Answer(estimates(model, best, best - error, best + error), draws, bands, seconds, note, usable=False)


def _checked(fitted: Answer, exact: Answer) -> Answer:
    """Least squares, with whether the exact posterior bears out its errors."""
    ours, theirs = (np.array(list(answer.parameters.values()))[:, 1:] for answer in (fitted, exact))
    agrees = bool(np.all(np.abs(ours - theirs) < 0.25 * np.ptp(theirs, axis=1, keepdims=True)))
    outcome = "agree with the exact posterior" if agrees else "differ from the exact posterior's"
    return replace(fitted, note=fitted.note.replace("have not been checked", outcome), usable=agrees)


@dataclass(frozen=True, eq=False)
class Recovery(Displayed):
    """The answers for one spectrum. They are `trusted` only once every check has passed.

    Attributes
    ----------
    spectrum : Spectrum
        The channels that were used.
    likelihood : Likelihood
    best : ndarray, shape (D,)
        The least-squares fit, on the prior's unit scale.
    answers : dict of Answer
        By method.
    doubts : list of str
        Those that need neither the rivals nor the sampler.
    shape_doubts : list of str
        Those about the signal's shape, which mean nothing unless there is a signal.
    notes : tuple of str
        What was assumed, where it was not what was asked for.
    quotes_best : bool
        Whether the exact posterior's values are the best fit's, as is usual for EDGES-style fits, or else its means.
    rivals : list of Rival, or None until they have been fitted
    chain : Posterior, or None until it has been sampled
    """

    spectrum: Spectrum = field(repr=False)
    likelihood: Likelihood = field(repr=False)
    best: Array = field(repr=False)
    answers: dict[str, Answer] = field(repr=False)
    doubts: list[str]
    shape_doubts: list[str] = field(default_factory=list)
    notes: tuple[str, ...] = ()
    quotes_best: bool = False
    rivals: list[Rival] | None = field(default=None, repr=False)
    chain: Posterior | None = field(default=None, repr=False)

    @property
    def model(self) -> ForwardModel:
        return self.likelihood.model

    @property
    def channels(self) -> int:
        return self.model.freq_mhz.size

    @property
    def units(self) -> dict[str, str]:
        return {p.name: p.unit for p in self.model.parameters}

    @property
    def signal_freq_mhz(self) -> Array:
        return self.likelihood.thinned().model.freq_mhz

    @cached_property
    def signal_k(self) -> Array:
        """The least-squares model's 21-cm signal, on every channel."""
        return self.model.evaluate(from_cube(self.model.parameters, self.best), signal_only=True)

    @cached_property
    def residual_k(self) -> Array:
        """The spectrum less the least-squares model."""
        return self.likelihood.residual(self.best) * self.likelihood.sigma_k

    @cached_property
    def foreground_only_residual_k(self) -> Array:
        """The spectrum less the foreground that fits it best with no signal and no effects."""
        data, weight = self.likelihood.data_k, 1 / self.likelihood.sigma_k
        return data - smooth_terms(self.model.parts.foreground, self.model.freq_mhz, data, weight)[1]

    @property
    def rms_mk(self) -> float:
        return 1e3 * rms(self.residual_k)

    @property
    def foreground_only_rms_mk(self) -> float:
        return 1e3 * rms(self.foreground_only_residual_k)

    @property
    def chi2(self) -> float:
        return float(np.sum((self.residual_k / self.likelihood.sigma_k) ** 2))

    @property
    def needs_chain(self) -> bool:
        """Whether an answer or an upper limit waits for the exact posterior."""
        usable = any(answer.usable for answer in self.answers.values()) and not self.undetected
        return not (usable or self.chain or verdict.is_gross(self.likelihood, self.best))

    @property
    def pending(self) -> bool:
        """Whether the verdict still waits for the rivals or the exact posterior."""
        return self.rivals is None or self.needs_chain

    @property
    def all_doubts(self) -> list[str]:
        """The rivals' doubts, the fit's own, and the sampler's."""
        found = rivals.doubts(self.rivals or [])
        if verdict.is_gross(self.likelihood, self.best):  # the misfit comes first, and only a far better model tells
            better = [r for r in self.rivals or [] if self.chi2 - r.gain < 2 * self.channels]
            return [*self.doubts, *self.shape_doubts, *rivals.doubts(better)]
        if self.undetected and (limit := self.upper_limit_k):
            found = [f"{found[0]}; any trough is less than {1e3 * limit:,.3g} mK deep (95%)"]
        failed = [f"the sampler did not converge: {self.chain.problem}"] if self.chain and self.chain.problem else []
        return [*found, *self.doubts, *(() if self.undetected else self.shape_doubts), *failed]

    @property
    def trusted(self) -> bool:
        return not self.pending and not self.all_doubts and self.answers[self.method].usable

    @property
    def undetected(self) -> bool:
        """Whether the data do about as well with no signal."""
        return any(rival.name == rivals.NO_SIGNAL and rival.doubt for rival in self.rivals or [])

    @property
    def reason(self) -> str:
        size = f"chi-square {self.chi2:.0f}" if self.likelihood.known_noise else f"{self.rms_mk:.3g} mK RMS"
        text = f"the best model leaves only noise ({size} for {self.channels} channels)"
        if self.pending:
            text = "the checks have not finished"
        elif self.rivals:
            text += ", and the signal survives its rivals"
        text = "; ".join(self.all_doubts) or text
        first, _, rest = text.partition(" ")
        return f"{first if first in self.model.fiducial else first.capitalize()} {rest}."

    @property
    def method(self) -> str:
        """The method to quote: the exact posterior if it converged, else the network, else least squares."""
        return next((m for m in (MCMC, NETWORK) if m in self.answers and self.answers[m].usable), LEAST_SQUARES)

    @property
    def parameters(self) -> dict[str, Estimate]:
        """The quoted answer. The curvature's errors are not to be relied on, so least squares alone gives none."""
        found = self.answers[self.method].parameters
        if self.method == LEAST_SQUARES:
            return {name: Estimate(value, value, value) for name, (value, _, _) in found.items()}
        return found

    @cached_property
    def limits(self) -> dict[str, str]:
        """The parameters whose posterior piles up at an edge of the prior, so that their intervals are only limits.

        "lower" means that the data give only a lower limit, "upper" only an upper one, and "prior" neither.
        """
        draws, found = self.answers[self.method].draws, {}
        for p, column in zip(self.model.parameters, draws.T, strict=True) if self.method != LEAST_SQUARES else ():
            low, high = np.quantile(column, [0.16, 0.84])
            reach = min((high - low) / 4, 0.1)  # half a sigma, in which a peak holds a fifth of the draws
            crowded = [np.mean(gap <= reach) * (high - low) >= 0.55 * 0.68 * reach for gap in (column, 1 - column)]
            if any(crowded) and p.name != "phase":
                found[p.name] = "prior" if all(crowded) else "upper" if crowded[0] else "lower"
        return found

    def stated(self, name: str) -> str:
        """A parameter's quoted answer in words: a value with its 68% interval, or a 95% limit."""
        (p,) = (p for p in self.model.parameters if p.name == name)
        found, limit = self.parameters[name], self.limits.get(name)
        if not limit or not p.prior:
            return str(found)
        if limit == "prior":
            return f"not measured: the prior, {p.prior[0]:.4g} to {p.prior[1]:.4g}"
        share, sign, edge = (0.05, ">", p.prior[1]) if limit == "lower" else (0.95, "<", p.prior[0])
        bound = float(p.from_cube(np.quantile(self.answers[self.method].draws[:, self.model.columns([p])], share)))
        return f"{sign} {found.rounded(bound)} (95%; the prior ends at {edge:.4g})"

    @cached_property
    def depth_k(self) -> Estimate:
        """The depth of the quoted signal's deepest absorption in the band: its median and 68% interval."""
        if stated := self.answers[self.method].depth_k:
            return stated
        model, draws = self.likelihood.thinned().model, self.answers[self.method].draws[:1000]
        cube = self.best[None] if self.method == LEAST_SQUARES else np.clip(draws, 0, 1)
        signals = np.atleast_2d(model.evaluate(from_cube(model.parameters, cube), signal_only=True))
        return Estimate.of_depth(signals)

    @property
    def bias(self) -> tuple[float, float | None] | None:
        """For a simulation, the quoted depth less the true one: in mK, and in sigmas if it has an interval."""
        if self.true_signal_k is None or not self.model.signal_parameters:
            return None
        value, low, high = self.depth_k
        gap = value - max(-float(self.true_signal_k.min()), 0)
        return 1e3 * gap, gap / ((high - low) / 2) if high > low else None

    @cached_property
    def upper_limit_k(self) -> float | None:
        """The depth of trough that 95% of the exact posterior stays under, if that says more than the prior does."""
        if self.method != MCMC:
            return None
        model, draws = self.likelihood.thinned().model, self.answers[MCMC].draws[:1000]
        deepest = (
            np.quantile(-model.evaluate(from_cube(model.parameters, cube), signal_only=True).min(axis=-1), 0.95)
            for cube in (draws, np.random.default_rng(0).random(draws.shape))
        )
        seen, allowed = map(float, deepest)
        return seen if 0 < seen < 0.8 * allowed else None

    @cached_property
    def posterior(self) -> Posterior:
        """The quoted method's draws by name, in physical units, with their log likelihoods."""
        if self.chain and self.method == MCMC:
            return self.chain
        if self.method == LEAST_SQUARES:
            raise ValueError(f"There is no posterior to give. {self.reason}")
        answer = self.answers[self.method]
        fits = self.likelihood.log_in_blocks(answer.draws)
        return Posterior(
            from_cube(self.model.parameters, answer.draws), fits, effective_draws=len(fits), seconds=answer.seconds
        )

    @cached_property
    def true_scene(self) -> Scene | None:
        """The model and values that a simulated spectrum records about itself."""
        return recorded_truth(self.spectrum)

    @cached_property
    def truth(self) -> dict[str, float]:
        """The recorded values of those of this model's inputs that the simulation had too."""
        return self.model.own(self.true_scene.values) if self.true_scene else {}

    @cached_property
    def true_signal_k(self) -> Array | None:
        """The recorded signal on `signal_freq_mhz`, whatever model is fitted."""
        scene = self.true_scene
        return np.interp(self.signal_freq_mhz, scene.model.freq_mhz, scene.parts.signal) if scene else None

    def draw_files(self, name: str) -> dict[str, bytes]:
        """`Posterior.files` of the quoted draws, with the verdict in their comment."""
        return self.posterior.files(name, self.summary().title)

    def with_rivals(self, report: Report = silent) -> "Recovery":
        """The same after the signal's rivals have been fitted."""
        return replace(self, rivals=rivals.contest(self.likelihood, self.best, report))

    def with_chain(self, chain: Posterior) -> "Recovery":
        """The same with the exact posterior's answer. A chain that failed keeps the other answers, and adds a doubt."""
        if not chain.log_likelihood.size:
            return replace(self, chain=chain)
        draws = to_cube(self.model.parameters, chain.draws)
        low, high = np.quantile(draws, [0.16, 0.84], axis=0)
        beaten = chain.log_likelihood.max() > self.likelihood.log(self.best) + 1
        best = draws[chain.log_likelihood.argmax()] if beaten else self.best
        value = best if self.quotes_best else draws.mean(axis=0)
        found = estimates(self.model, value, np.minimum(low, value), np.maximum(high, value))
        answer = Answer(
            found, draws, signal_bands(self.likelihood, draws), chain.seconds, chain.summary, chain.converged
        )
        answers = {**self.answers, MCMC: answer}
        if chain.converged:
            answers[LEAST_SQUARES] = _checked(answers[LEAST_SQUARES], answer)
        return replace(self, answers=answers, chain=chain)

    @one_thread()
    def run_chain(self, seed: int = 0, report: Report = silent) -> "Recovery":
        """The same with the exact posterior and its evidence, sampled in this process: see `inference.sampler`."""
        return self.with_chain(sampler.sample(self.likelihood, self.best, seed, report))

    def finished(self, seed: int = 0, report: Report = silent) -> "Recovery":
        """The same with all that its verdict waits for."""
        judged = self.with_rivals(report) if self.rivals is None else self
        return judged.run_chain(seed, report) if judged.needs_chain else judged

    def to_dict(self) -> dict[str, Any]:
        """The verdict, the quoted answer and every method's, as JSON types."""

        def plain(parameters: dict[str, Estimate]) -> dict[str, Any]:
            return {name: estimate._asdict() for name, estimate in parameters.items()}

        _, low, median, high, _ = self.answers[self.method].signal_k.tolist()
        has_evidence = self.chain and self.chain.converged and np.isfinite(self.chain.ln_evidence)
        return {
            "version": VERSION,
            "release": RELEASE,
            "case": self.model.preset,
            "model": self.model.parts.names,
            **{name: getattr(self, name) for name in ("trusted", "reason", "method")},
            "parameters": {
                name: found | {"limit": self.limits.get(name)} for name, found in plain(self.parameters).items()
            },
            "depth_k": self.depth_k._asdict(),
            "bias": self.bias and dict(zip(("mk", "sigma"), self.bias, strict=True)),
            "detected": bool(self.rivals) and not self.undetected,
            "upper_limit_k": self.upper_limit_k if self.undetected else None,
            "ln_evidence": self.chain.ln_evidence if has_evidence and self.chain else None,
            "ln_evidence_error": self.chain.ln_evidence_error if has_evidence and self.chain else None,
            "rivals": [asdict(rival) for rival in self.rivals or []],
            "notes": list(self.notes),
            "fixed": {p.name: p.fiducial for p in self.model.inputs if not p.prior},
            **{name: getattr(self, name) for name in ("units", "channels", "chi2", "rms_mk", "foreground_only_rms_mk")},
            "band_mhz": self.model.freq_mhz[[0, -1]].tolist(),
            "signal": {"freq_mhz": self.signal_freq_mhz.tolist(), "median_k": median, "low_k": low, "high_k": high},
            "methods": {
                method: {"parameters": plain(a.parameters), "seconds": a.seconds, "usable": a.usable, "note": a.note}
                for method, a in self.answers.items()
            },
        }

    def cell(self, method: str, name: str) -> str:
        """One method's answer for one parameter. One that is not to be quoted stands in brackets."""
        answer = self.answers[method]
        if not answer.usable:
            return f"[{answer.parameters[name]}]"
        return self.stated(name) if method == self.method else str(answer.parameters[name])

    def summary(self) -> Summary:
        heading = "Trusted." if self.trusted else "Not trusted, so not a measurement."
        rows = [[p.label, *(self.cell(method, p.name) for method in self.answers)] for p in self.model.parameters]
        return Summary(" ".join([heading, self.reason, *self.notes]), ["Value (68% interval)", *self.answers], rows)
