"""Named draws in physical units, whatever made them, and the files that hold them."""

import io
import os
import re
from dataclasses import dataclass, field
from pathlib import Path, PurePath

import numpy as np

from g21dash import checks, paths, upgrade
from g21dash.checks import Array
from g21dash.inference.likelihood import Likelihood
from g21dash.parameters import from_cube
from g21dash.release import RELEASE
from g21dash.spectrum import read_npz
from g21dash.spreadsheet import csv_bytes

VERSION, EXPORT_VERSION = 2, 1
DRAWS = 4000
_SCALARS = ("ln_evidence", "ln_evidence_error", "effective_draws", "problem", "seconds")


@dataclass(frozen=True, eq=False)
class Posterior:
    """Equally weighted draws from a posterior.

    Attributes
    ----------
    draws : dict of ndarray, each of shape (N,)
        By parameter, in physical units.
    log_likelihood : ndarray, shape (N,)
    ln_evidence, ln_evidence_error : float
        The natural logarithm of the evidence and its standard error; NaN if the method gives none.
    effective_draws : float
        How many independent draws these are worth.
    problem : str
        Why they cannot be relied on; empty if they can.
    seconds : float
        The processor time that they took.
    """

    draws: dict[str, Array] = field(repr=False)
    log_likelihood: Array = field(repr=False)
    ln_evidence: float = np.nan
    ln_evidence_error: float = np.nan
    effective_draws: float = np.nan
    problem: str = ""
    seconds: float = 0.0

    @property
    def converged(self) -> bool:
        return not self.problem

    @property
    def summary(self) -> str:
        if self.problem:
            return f"Not converged: {self.problem}."
        evidence = f"; ln Z = {self.ln_evidence:,.2f} ± {self.ln_evidence_error:.2f}"
        size = f"Converged, with {self.effective_draws:,.0f} effective draws"
        return f"{size}{evidence}." if np.isfinite(self.ln_evidence) else f"{size}."

    def files(self, name: str, remark: str = "") -> dict[str, bytes]:
        """The draws as files that other programs read.

        Parameters
        ----------
        name : str
            A name that ends in ".csv" gives a table with a column for each parameter and `logL`. One that ends in
            ".txt" gives a chain for GetDist and anesthetic, with its ".paramnames".
        remark : str
            Goes into a comment.

        Returns
        -------
        dict
            The content of each file, by name.
        """
        path, table = PurePath(name), np.column_stack(list(self.draws.values()))
        words = re.sub(r"[\s,;]+", " ", remark)  # one cell of a spreadsheet, which starts with "#"
        head = f"# g21dash_draws: {EXPORT_VERSION} g21dash_release: {RELEASE}\n# {words}\n".encode()
        if checks.choice("The draws' suffix", path.suffix.lower(), (".csv", ".txt")) == ".csv":
            return {name: head + csv_bytes([[*self.draws, "logL"], *np.c_[table, self.log_likelihood].tolist()])}
        text = io.BytesIO()
        np.savetxt(text, np.c_[np.ones(len(table)), -self.log_likelihood, table], fmt="%.17g")
        labels = "".join(f"{key}\t\\mathrm{{{key.replace('_', chr(92) + '_')}}}\n" for key in self.draws)
        return {name: head + text.getvalue(), str(path.with_suffix(".paramnames")): labels.encode()}

    def write(self, path: str | os.PathLike[str], remark: str = "") -> None:
        """Write `files` at `path`, replacing any that are there."""
        paths.write_together(Path(path).parent, self.files(Path(path).name, remark))

    def to_bytes(self) -> bytes:
        """The stored form, a .npz file."""
        buffer, table = io.BytesIO(), np.column_stack(list(self.draws.values()))
        scalars = {name: getattr(self, name) for name in _SCALARS}
        np.savez(buffer, version=VERSION, names=list(self.draws), draws=table, fits=self.log_likelihood, **scalars)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, likelihood: Likelihood) -> "Posterior":
        """Read the stored form of a posterior of `likelihood`."""
        arrays = read_npz(data)
        if arrays.get("version") == 1:
            cube, free = arrays["draws"], likelihood.model.parameters
            arrays = upgrade.chain(arrays, from_cube(free, cube), likelihood.log_in_blocks(cube))
        elif arrays.get("version") != VERSION:
            raise ValueError(f"This chain cannot be read: its format version is not 1 or {VERSION}")
        draws = dict(zip(arrays["names"].tolist(), arrays["draws"].T, strict=True))
        return cls(draws, arrays["fits"], *(arrays[name].item() for name in _SCALARS))
