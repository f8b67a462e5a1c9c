"""What a chain's run folder holds: enough for a worker to start, and for a reloaded page to resume."""

import io
from typing import Any

import numpy as np

from g21dash.analysis.result import Recovery
from g21dash.checks import Array
from g21dash.inference.likelihood import Likelihood
from g21dash.inference.posterior import Posterior
from g21dash.jobs import store
from g21dash.physics.forward import ForwardModel
from g21dash.spectrum import Spectrum, read_npz


def job(recovery: Recovery) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The settings and files of a chain for this recovery."""
    start = io.BytesIO()
    np.savez(start, sigma_k=recovery.likelihood.sigma_k, best=recovery.best)
    files = {store.SPECTRUM: recovery.spectrum.to_bytes(".npz"), store.START: start.getvalue()}
    return {"model": recovery.model.to_dict(), "known_noise": recovery.likelihood.known_noise}, files


def _read(run: store.Run, name: str) -> bytes:
    try:
        return (run.folder / name).read_bytes()
    except OSError:
        raise ValueError("The chain's files are no longer on the server") from None


def spectrum(run: store.Run) -> Spectrum:
    """The copy of the spectrum that a chain was run on."""
    return Spectrum.from_bytes(_read(run, store.SPECTRUM), store.SPECTRUM)


def model(run: store.Run) -> ForwardModel:
    """The model that a chain samples."""
    return ForwardModel.from_dict(run.settings["model"])


def problem(run: store.Run) -> tuple[Likelihood, Array]:
    """The arguments of `sampler.sample`."""
    start = read_npz(_read(run, store.START))
    return Likelihood(model(run), spectrum(run).temperature_k, start["sigma_k"], run.settings["known_noise"]), start[
        "best"
    ]


def belongs_to(run: store.Run, recovery: Recovery) -> bool:
    """Whether a chain was run on this very spectrum, noise and model. A damaged or deleted one was not."""
    try:
        theirs, ours = problem(run)[0], recovery.likelihood
    except (ValueError, LookupError, TypeError):
        return False
    same_data = np.array_equal(theirs.data_k, ours.data_k) and np.array_equal(theirs.sigma_k, ours.sigma_k)
    return same_data and theirs.model.to_dict() == ours.model.to_dict()


def result(run: store.Run) -> Posterior:
    """A finished chain's draws."""
    return Posterior.from_bytes(_read(run, store.CHAIN), problem(run)[0])
