"""Our scores beside the paper's, as tables. `g21dash reproduce` makes the entries."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from g21dash import paths
from g21dash.paper import ladder, methods, published
from g21dash.physics.cases import CASES
from g21dash.physics.forward import ForwardModel
from g21dash.physics.parts import SIGNALS

VERSION = 1
FILE = "scoreboard.json"
METHODS = {
    "covarying": "Paper's recipe, co-varying draws",
    "independent": "Paper's recipe, independent draws",
    "tuned": "Tuned recipe, default run",
    "pretrained": "Pretrained, independent draws",
    "exact": "Exact limit",
    "limit": "Forecast limit",
}
OTHER_METHODS = "methods"  # an entry of this method has a signal for its case, and {method: errors} for its scores
LADDER = "ladder"  # and one of this has a rung for its case, and {network: R²}
_METRICS = {"r2": "R²", "rmse_scaled": "RMSE, min-max scale", "rmse_relative": "RMSE, relative", "mape": "MAPE (%)"}


@dataclass(frozen=True)
class Table:
    """Rows of names, then numbers; None where there is no value."""

    name: str
    title: str
    header: list[str]
    rows: list[list[Any]]


@dataclass(frozen=True)
class Scoreboard:
    """Each entry has a case, a method, a seed, hours, and {metric: {parameter: value}} under "scores"."""

    entries: Sequence[Mapping[str, Any]]

    def to_json(self) -> bytes:
        return json.dumps({"version": VERSION, "entries": self.entries}).encode()

    @staticmethod
    @cache
    def bundled() -> "Scoreboard":
        return Scoreboard(json.loads((paths.PRETRAINED / FILE).read_bytes())["entries"])

    def at(self, hours: float) -> "Scoreboard":
        return Scoreboard([entry for entry in self.entries if entry["hours"] == hours])

    def r2(self, case: str, method: str) -> dict[str, float]:
        """Each parameter's R² for a case and a method, as the mean over seeds."""
        tables = [e["scores"]["r2"] for e in self.entries if (e["case"], e["method"]) == (case, method)]
        return {name: float(np.mean([table[name] for table in tables])) for name in tables[0]}

    def _mean(self, case: str, method: str, metric: str, names: Iterable[str]) -> float | None:
        """The mean over seeds and over `names`."""
        found = [e["scores"].get(metric, {}) for e in self.entries if (e["case"], e["method"]) == (case, method)]
        values = [scores[name] for name in names for scores in found if name in scores]
        return float(np.mean(values)) if values else None

    def _cases(self, wanted: Iterable[str]) -> list[str]:
        return [case for case in wanted if any(entry["case"] == case for entry in self.entries)]

    def _methods(self, metric: str) -> list[str]:
        return [m for m in METHODS if any(e["method"] == m and metric in e["scores"] for e in self.entries)]

    def summary(self) -> Table:
        shown, rows = self._methods("r2"), []
        for case in self._cases(CASES):
            names = [p.name for p in ForwardModel.case(case).signal_parameters]
            paper = float(np.mean([published.R2[case][name] for name in names]))
            rows.append([case, paper, *(self._mean(case, method, "r2", names) for method in shown)])
        header = ["Case", "Published", *(METHODS[method] for method in shown)]
        return Table("summary", "Mean R² over the signal's parameters", header, rows)

    def _table(self, number: int, cases: Iterable[str], paper: Mapping[str, Any], *metrics: str) -> Table:
        ours = [(method, metric) for metric in metrics for method in self._methods(metric)]
        rows = [
            [case, name, value, *(self._mean(case, method, metric, [name]) for method, metric in ours)]
            for case in self._cases(cases)
            for name, value in paper[case].items()
        ]
        named = [f"{METHODS[m]}: {_METRICS[metric]}" if len(metrics) > 1 else METHODS[m] for m, metric in ours]
        title = f"Table {number}: {_METRICS[metrics[0]].partition(',')[0]}"
        return Table(f"table-{number}", title, ["Case", "Parameter", "Published", *named], rows)

    def _other_methods(self) -> Table:
        rows: list[list[Any]] = []
        for signal, studies in published.OTHER_STUDIES.items():
            scores = next(
                (e["scores"] for e in self.entries if (e["case"], e["method"]) == (signal, OTHER_METHODS)), None
            )
            for p in SIGNALS[signal].parameters if scores is not None else ():
                theirs = [
                    f"{study}: {errors[p.name] or 'not constrained'}"
                    for study, errors in studies.items()
                    if p.name in errors
                ]
                if theirs:
                    ours = (self._mean(signal, OTHER_METHODS, method, [p.name]) for method in methods.TITLES)
                    rows.append([signal, p.name, "; ".join(theirs), *ours])
        if rows:
            counts = "; ".join(f"{name}: {count}" for name, count in published.TURNING_POINT_COUNTS.items())
            rows.append(
                ["any", "turning points in the residual", f"{counts} (Bevins 2021)", *(None for _ in methods.TITLES)]
            )
        header = ["Signal", "Parameter", "Published, each on its own spectra", *methods.TITLES.values()]
        return Table("table-12-methods", "Table 12: MAPE (%) of other methods, ours on the same spectra", header, rows)

    def ladder(self) -> Table:
        """The mean R² over the signal's parameters on each rung that has been run."""
        names = [p.name for p in ForwardModel.case(ladder.CASE).signal_parameters]
        rows = [
            [ladder.RUNGS[rung][0], *(self._mean(rung, LADDER, network, names) for network in ladder.NETWORKS)]
            for rung in self._cases(ladder.RUNGS)
        ]
        title = f"Signal R² when case {ladder.CASE} meets what the paper leaves out"
        return Table(LADDER, title, ["Added", *ladder.NETWORKS.values()], rows)

    def tables(self) -> list[Table]:
        """The paper's Tables 4 to 7 and 12."""
        tanh, physical = ([c for c in CASES if name in published.R2[c]] for name in ("J_ref", "f_star"))
        return [
            self._table(4, tanh, published.R2, "r2"),
            self._table(5, tanh, published.RMSE, "rmse_scaled", "rmse_relative"),
            self._table(6, physical, published.R2, "r2"),
            self._table(7, physical, published.RMSE, "rmse_scaled", "rmse_relative"),
            self._table(12, published.MAPE, published.MAPE, "mape"),
            *([table] if (table := self._other_methods()).rows else []),
        ]
