"""The paper's experiments, run again: independent tasks through joblib, then tables and figures."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from g21dash import checks, paths
from g21dash.inference.fisher import forecast_limit
from g21dash.inference.progress import Report, silent
from g21dash.networks import dataset
from g21dash.networks.config import TrainingConfig
from g21dash.networks.evaluation import evaluate
from g21dash.networks.network import Network
from g21dash.networks.training import train
from g21dash.paper import scoreboard
from g21dash.paper.scoreboard import METHODS, Scoreboard, Table
from g21dash.parameters import HOURS, check_hours
from g21dash.physics.forward import CASES, ForwardModel
from g21dash.spreadsheet import csv_bytes

TEST_SPECTRA = 20_000
_TEST_STREAM = 21  # keeps the test spectra apart from those of any training seed

Figure = Callable[[Network, str], bytes]


@dataclass(frozen=True)
class Task:
    case: str
    method: str
    seed: int
    hours: float

    @property
    def name(self) -> str:
        return f"{self.case}-{self.method}-seed{self.seed}-{self.hours:.15g}h"

    def run(self, figure: Figure) -> tuple["Task", dict[str, Any], bytes | None]:
        """The task, its scores and its figure. It writes nothing, so a remote worker needs no shared disk."""
        model = ForwardModel.case(self.case)
        if self.method == "limit":
            return self, {"r2": forecast_limit(model, self.hours, seed=self.seed)}, None
        if self.method == "pretrained":
            stored, rng = Network.pretrained(self.case), np.random.default_rng([self.seed, _TEST_STREAM])
            tested = evaluate(stored.estimator, dataset.draw(model, TEST_SPECTRA, rng), rng)
            network = Network(stored.estimator, tested.scores, tested.examples, stored.history, stored.command)
        else:
            recipe = {} if self.method == "tuned" else {"recipe": "paper", "draws": self.method}
            network = train(TrainingConfig(model, hours=self.hours, seed=self.seed, **recipe))
        title = f"Case {self.case}. {METHODS[self.method]}, {self.hours:g} h"
        return self, asdict(network.scores), figure(network, title)


def plan(cases: Iterable[str], seeds: Iterable[int], hours: Iterable[float], tuned: bool) -> list[Task]:
    """Every task, once. The pretrained networks are scored only at the hours that they learned."""
    tasks = (
        Task(checks.choice("case", case, CASES), method, checks.seed(seed), check_hours(time))
        for time in hours
        for seed in seeds
        for case in cases
        for method in METHODS
        if (method != "tuned" or tuned) and (method != "pretrained" or time == HOURS.fiducial)
    )
    return list(dict.fromkeys(tasks))


def _stored(path: Path) -> dict[str, Any] | None:
    try:
        entry = json.loads(path.read_bytes())
        return entry if entry.pop("version") == scoreboard.VERSION else None
    except (OSError, ValueError, LookupError):
        return None


def reproduce(
    tasks: Sequence[Task], out: str | os.PathLike[str], figure: Figure, report: Report = silent
) -> Scoreboard:
    """Run the tasks that the folder `out` does not hold yet, under `joblib.parallel_config`, and write the tables.

    `figure` makes the PNG file of a network under a title.
    """
    out = Path(out)
    runs, figures = out / "runs", out / "figures"
    for folder in (runs, figures):
        paths.prepare_folder(folder)
    entries = {task: entry for task in tasks if (entry := _stored(runs / f"{task.name}.json"))}
    report("Running", len(entries), len(tasks))
    waiting = [delayed(task.run)(figure) for task in tasks if task not in entries]
    for task, scores, image in Parallel(return_as="generator_unordered", batch_size=1)(waiting):
        entries[task] = asdict(task) | {"scores": scores}
        if image:
            paths.write_atomically(figures / f"{task.name}.png", image)
        record = json.dumps({"version": scoreboard.VERSION, **entries[task]}).encode()
        paths.write_atomically(runs / f"{task.name}.json", record)
        report("Running", len(entries), len(tasks))

    board = Scoreboard([entries[task] for task in tasks])
    paths.write_atomically(out / scoreboard.FILE, board.to_json())
    times = list(dict.fromkeys(task.hours for task in tasks))
    for time in times:
        suffix, part = f"-{time:.15g}h" * (len(times) > 1), board.at(time)
        tables = [table for table in (part.summary(), *part.tables()) if table.rows]
        for table in tables:
            paths.write_atomically(out / f"{table.name}{suffix}.csv", csv_bytes([table.header, *table.rows]))
        seeds = ", ".join(map(str, dict.fromkeys(task.seed for task in tasks)))
        sections = [f"# The paper, side by side\n\n{time:g} h of observing; the mean over seeds {seeds}."]
        sections += [f"## {table.title}\n\n{markdown(table)}" for table in tables]
        paths.write_atomically(out / f"tables{suffix}.md", ("\n\n".join(sections) + "\n").encode())
    return board


def markdown(table: Table) -> str:
    def line(cells: Iterable[Any]) -> str:
        words = ("–" if cell is None else cell if isinstance(cell, str) else f"{cell:.3f}" for cell in cells)
        return f"| {' | '.join(words)} |"

    return "\n".join([line(table.header), "|---" * len(table.header) + "|", *map(line, table.rows)])
