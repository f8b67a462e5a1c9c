"""The paper's experiments, run again: independent tasks through joblib, then tables and figures."""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from joblib import delayed

from g21dash import checks, paths
from g21dash.inference.fisher import forecast_limit
from g21dash.inference.progress import Report, silent
from g21dash.networks.config import TrainingConfig
from g21dash.networks.network import Network
from g21dash.networks.training import train
from g21dash.paper import ladder, methods, scoreboard
from g21dash.paper.checksums import OutputFolder
from g21dash.paper.scoreboard import LADDER, METHODS, OTHER_METHODS, Scoreboard, Table
from g21dash.parallel import in_rounds
from g21dash.parameters import HOURS, check_hours
from g21dash.physics.cases import CASES
from g21dash.physics.forward import ForwardModel
from g21dash.release import RELEASE
from g21dash.spreadsheet import csv_bytes

Figure = Callable[[Network, str], bytes]
_UNDRAWN = ("exact", "limit", OTHER_METHODS, LADDER)
_EXACT_CASES = ("1d", "2d")


@dataclass(frozen=True)
class Task:
    case: str
    method: str
    seed: int
    hours: float

    @property
    def name(self) -> str:
        return f"{self.case}-{self.method}-seed{self.seed}-{self.hours:.15g}h"

    @property
    def record_file(self) -> str:
        return f"runs/{self.name}.json"

    @property
    def figure_file(self) -> str:
        return f"figures/{self.name}.png"

    @property
    def files(self) -> list[str]:
        return [self.record_file] if self.method in _UNDRAWN else [self.figure_file, self.record_file]

    def run(self, figure: Figure) -> tuple["Task", dict[str, Any], bytes | None]:
        """The task, its scores and its figure. It writes nothing, so a remote worker needs no shared disk."""
        if self.method == OTHER_METHODS:
            return self, methods.percent_errors(self.case, self.hours, self.seed), None
        if self.method == LADDER:
            return self, ladder.scores(self.case, self.hours, self.seed), None
        model = ForwardModel.case(self.case)
        if self.method == "exact":
            return self, {"r2": methods.exact_limit(model, self.hours, self.seed)}, None
        if self.method == "limit":
            return self, {"r2": forecast_limit(model, self.hours, seed=self.seed)}, None
        if self.method == "pretrained":
            network = Network.pretrained(self.case)
        else:
            recipe: dict[str, Any] = {} if self.method == "tuned" else {"recipe": "paper", "draws": self.method}
            network = train(TrainingConfig(model, hours=self.hours, seed=self.seed, **recipe))
        title = f"Case {self.case}. {METHODS[self.method]}, {self.hours:g} h"
        scores = asdict(network.scores)
        if not network.config.is_tuned:
            scores["history"] = [[float(f"{loss:.3g}") for loss in epoch] for epoch in network.history]
        return self, scores, figure(network, title)


def plan(
    cases: Iterable[str],
    seeds: Iterable[int],
    hours: Iterable[float],
    tuned: bool,
    exact: bool = False,
    rungs: bool = False,
) -> list[Task]:
    """Every task, once. The pretrained networks give their stored scores, so only at the hours that they learned.

    `exact` adds the exact limit of cases 1d and 2d, and the other methods of Table 12. `rungs` adds the ladder.
    """
    tasks = (
        Task(checks.choice("case", case, CASES), method, checks.seed(seed), check_hours(time))
        for time in hours
        for seed in seeds
        for case in cases
        for method in METHODS
        if (method != "tuned" or tuned) and (method != "pretrained" or time == HOURS.fiducial)
        if method != "exact" or (exact and case in _EXACT_CASES)
    )
    planned = list(dict.fromkeys(tasks))
    settings = dict.fromkeys((task.seed, task.hours) for task in planned if task.hours == HOURS.fiducial)
    further = {OTHER_METHODS: methods.SIGNALS if exact else (), LADDER: ladder.RUNGS if rungs else ()}
    return planned + [
        Task(name, method, *one) for one in settings for method, names in further.items() for name in names
    ]


def _stored(folder: OutputFolder, task: Task) -> dict[str, Any] | None:
    """A finished task's entry."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        entry = json.loads(folder.read(task.record_file) or b"")
        if entry.pop("version") == scoreboard.VERSION and asdict(task).items() <= entry.items() and entry["scores"]:
            return dict(entry)
    return None


def _tables(entries: Sequence[Mapping[str, Any]]) -> dict[str, bytes]:
    """The scoreboard and the tables that these entries give, by file name."""
    board = Scoreboard(entries)
    files = {scoreboard.FILE: board.to_json()}
    times = list(dict.fromkeys(entry["hours"] for entry in entries))
    seeds = ", ".join(map(str, dict.fromkeys(entry["seed"] for entry in entries)))
    for time in times:
        suffix, part = f"-{time:.15g}h" if len(times) > 1 else "", board.at(time)
        tables = [table for table in (part.summary(), *part.tables(), part.ladder()) if table.rows]
        files |= {f"{table.name}{suffix}.csv": csv_bytes([table.header, *table.rows]) for table in tables}
        sections = [f"# The paper, side by side\n\n{time:g} h of observing; the mean over seeds {seeds}."]
        sections += [f"## {table.title}\n\n{markdown(table)}" for table in tables]
        files[f"tables{suffix}.md"] = ("\n\n".join(sections) + "\n").encode()
    return files


def _adopt_unlisted(folder: OutputFolder) -> list[Task]:
    """Recognise output that has no checksums, by making its tables again from its records. Returns its tasks."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        entries = json.loads(folder.read(scoreboard.FILE) or b"")["entries"]
        tasks = [Task(entry["case"], entry["method"], entry["seed"], entry["hours"]) for entry in entries]
        records = [_stored(folder, task) for task in tasks]
        if any(records):
            folder.adopt(_tables([record or entry for record, entry in zip(records, entries, strict=True)]))
            for task in tasks:
                image = folder.read(task.figure_file) or b""
                if b"Matplotlib version" in image and not folder.lists(task.figure_file):
                    folder.adopt({task.figure_file: image})
            return tasks
    return []


def _adopt_damaged(folder: OutputFolder, task: Task) -> None:
    """Let a record that g21dash wrote be written again, if it is no longer JSON."""
    data = folder.read(task.record_file) or b""
    try:
        json.loads(data)
    except ValueError:
        folder.adopt({task.record_file: data})


def reproduce(
    tasks: Sequence[Task],
    out: str | os.PathLike[str],
    figure: Figure,
    report: Report = silent,
    overwrite: bool = False,
) -> Scoreboard:
    """Run the tasks that a folder does not hold yet, under `joblib.parallel_config`, and write the tables.

    Parameters
    ----------
    tasks : sequence of Task
    out : path
        The folder.
    figure : callable
        Makes the PNG file of a network under a title.
    report : callable
        Is told of progress.
    overwrite : bool
        Whether to replace files that this function did not write, or that were edited since.

    Raises
    ------
    ValueError
        Before any task runs, if such a file is in the way.
    """
    folder = OutputFolder(Path(out), overwrite)
    entries = {task: entry for task in tasks if (entry := _stored(folder, task))}
    # Tasks of one method take about as long as each other, so few workers wait for the end of a round.
    waiting = sorted(
        (task for task in tasks if task not in entries),
        key=lambda task: [*METHODS, OTHER_METHODS, LADDER].index(task.method),
    )
    earlier = _adopt_unlisted(folder)
    for task in waiting:
        if task in earlier or folder.lists(task.record_file):
            _adopt_damaged(folder, task)
    tables = _tables([entries.get(task, asdict(task) | {"scores": {}}) for task in tasks])
    folder.adopt(tables)
    folder.check([*tables, *(name for task in waiting for name in task.files)])
    for name in ("runs", "figures"):
        paths.prepare_folder(folder.path / name)

    report("Running", len(entries), len(tasks))
    for task, scores, image in in_rounds([delayed(task.run)(figure) for task in waiting], per_worker=1):
        entries[task] = asdict(task) | {"release": RELEASE, "scores": scores}
        record = json.dumps({"version": scoreboard.VERSION, **entries[task]}).encode()
        folder.write(({task.figure_file: image} if image else {}) | {task.record_file: record})
        report("Running", len(entries), len(tasks))

    board = Scoreboard([entries[task] for task in tasks])
    folder.write(_tables(board.entries))
    return board


def markdown(table: Table) -> str:
    def line(cells: Iterable[Any]) -> str:
        words = ("–" if cell is None else cell if isinstance(cell, str) else f"{cell:z.3f}" for cell in cells)
        return f"| {' | '.join(words)} |"

    return "\n".join([line(table.header), "|---" * len(table.header) + "|", *map(line, table.rows)])
