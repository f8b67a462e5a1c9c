"""Fewer channels that say the same about a smooth model, so that the cost of sampling it does not grow with them.

Only the residual about a reference model is averaged. The model itself is always computed at the new channels, so the
foreground, which is a million times the noise, is never interpolated.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.linalg import eigh_tridiagonal

from g21dash.checks import Array
from g21dash.inference.likelihood import Likelihood
from g21dash.parameters import from_cube

_NODES = (32, 48, 64, 96, 128, 192)
_BINS = 2048


def _standing_in(whole: Likelihood, reference: Array, freq: Array, residual_k: Array, weight: Array) -> Likelihood:
    """A likelihood on `freq` with this residual and inverse variance, and the same chi-square at `reference`."""
    model = whole.model.on(freq)
    data = model.evaluate(from_cube(model.parameters, reference)) + residual_k
    rest = float(whole.chi2(reference) - weight @ residual_k**2)
    return replace(whole, model=model, data_k=data, sigma_k=weight**-0.5, whole=whole.whole or whole, rest=rest)


def binned(likelihood: Likelihood, reference: Array, bins: int) -> Likelihood:
    """Average the residual about the point `reference` in about `bins` groups that are neither wide nor crowded."""
    freq = likelihood.model.freq_mhz
    if freq.size <= 1.5 * bins or likelihood.correlation is not None:
        return likelihood
    by_width = np.searchsorted(freq, np.linspace(freq[0], freq[-1], bins // 4, endpoint=False))
    edges = np.union1d(by_width, np.arange(bins) * freq.size // bins)
    weight = likelihood.sigma_k**-2.0
    total = np.add.reduceat(weight, edges)
    residual = likelihood.residual(reference) * likelihood.sigma_k
    centres, means = (np.add.reduceat(values * weight, edges) / total for values in (freq, residual))
    return _standing_in(likelihood, reference, np.clip(centres, freq[0], freq[-1]), means, total)


def quadratures(freq_mhz: Array, root: Array) -> Iterator[tuple[Array, Array]]:
    """Ever finer rules of Gaussian quadrature in ln ν, for the weights `root`² on these channels (Golub & Welsch 1969).

    Yields
    ------
    nodes_mhz : ndarray, shape (K,)
    projection : ndarray, shape (F, K)
        Orthonormal columns. For a polynomial p of degree below K, (`root` p) @ it is (`root` @ it) p at the nodes.
    """
    x = np.log(freq_mhz / freq_mhz[0])
    polynomials = np.empty((_NODES[-1] + 1, x.size))  # orthonormal under the weights, by Lanczos's recurrence
    polynomials[0] = root / np.linalg.norm(root)
    diagonal: list[float] = []
    beside: list[float] = []
    for count in _NODES:
        if count > 0.6 * x.size:
            return
        for k in range(len(diagonal), count):
            following, known = x * polynomials[k], polynomials[: k + 1]
            diagonal.append(following @ polynomials[k])
            for _ in range(2):  # twice is enough against rounding
                following -= (known @ following) @ known
            beside.append(float(np.linalg.norm(following)))
            polynomials[k + 1] = following / beside[-1]
        nodes, vectors = eigh_tridiagonal(diagonal, beside[:-1])
        kept = np.abs(vectors[0]) > 1e-6 * np.abs(vectors[0]).max()  # a node in a gap between channels has no weight
        at = np.clip(freq_mhz[0] * np.exp(nodes[kept]), freq_mhz[0], freq_mhz[-1])
        if (np.diff(at) > 0).all():
            yield at, polynomials[:count].T @ (vectors * np.sign(vectors[0]))[:, kept]


def ever_finer(likelihood: Likelihood, reference: Array) -> Iterator[Likelihood]:
    """Stand-ins on more and more channels, and at last the likelihood itself.

    The channels are the nodes of `quadratures` for the noise weights. On K of them chi-square is exact for any model
    that differs from `reference` by a polynomial of degree below K.
    """
    coarse = binned(likelihood, reference, _BINS)
    root, pulls = 1 / coarse.sigma_k, coarse.residual(reference)
    for nodes, projection in quadratures(coarse.model.freq_mhz, root) if likelihood.correlation is None else ():
        roots = root @ projection
        yield _standing_in(coarse, reference, nodes, pulls @ projection / roots, roots**2)
    if coarse is not likelihood:
        yield coarse
    yield likelihood
