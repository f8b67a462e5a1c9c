"""Runs on disk. A run's id is a secret of 96 bits: whoever has it has the run, and nobody else."""

import json
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from g21dash import paths, upgrade
from g21dash.networks.files import RECORD
from g21dash.networks.replay import Replay
from g21dash.release import RELEASE

VERSION = 2
MAX_RUNS = 2000
ID = re.compile(r"[0-9a-f]{24}")
JOB, FAILURE, CHAIN, SPECTRUM, START = "job.json", "failure.txt", "chain.npz", "spectrum.npz", "start.npz"
WATCHED, REPLAY = "watched.json", "replay.npz"
LOCK, PROGRESS, CANCEL = "live.lock", "progress.json", "cancel"
_RESULTS = {"train": RECORD, "chain": CHAIN}


@dataclass(frozen=True)
class Origin:
    """What the page knew of a run when it started it. Each field is optional in `job.json`.

    Attributes
    ----------
    number : counts the page's runs of one kind from 1; 0 if the run has none.
    link : the page's settings, as a link's query.
    file : the name of the user's file that the run was made for.
    """

    number: int = 0
    link: str = ""
    file: str = ""


@dataclass(frozen=True)
class Run:
    """A folder with a job's settings and, once it has ended, its result or the reason why it has none."""

    folder: Path
    kind: str
    settings: dict[str, Any]
    origin: Origin = field(default_factory=Origin)

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def finished(self) -> bool:
        return (self.folder / _RESULTS[self.kind]).exists()

    @property
    def failure(self) -> str | None:
        path = self.folder / FAILURE
        return path.read_text("utf-8") if path.exists() else None

    @property
    def replay(self) -> Replay | None:
        """The frames of a training run so far. A finished run has them in its network."""
        try:
            return Replay.from_bytes((self.folder / REPLAY).read_bytes())
        except OSError:
            return None

    def delete(self) -> None:
        """Remove the folder. The job's file goes last, so that a run that is partly deleted can still be found."""
        with suppress(FileNotFoundError):
            for path in sorted(self.folder.iterdir(), key=lambda path: path.name == JOB):
                path.unlink(missing_ok=True)
            self.folder.rmdir()

    @classmethod
    def create(
        cls, kind: str, settings: dict[str, Any], files: Mapping[str, bytes], origin: Origin | None = None
    ) -> "Run":
        run = cls(paths.runs() / secrets.token_hex(12), kind, settings, origin or Origin())
        try:
            paths.runs().mkdir(mode=0o700, parents=True, exist_ok=True)
            if sum(1 for _ in paths.runs().iterdir()) >= MAX_RUNS:
                raise ValueError(f"The server holds its limit of {MAX_RUNS:,} runs: delete some, or ask its owner to.")
            run.folder.mkdir(mode=0o700)
            job = json.dumps(
                {"version": VERSION, "release": RELEASE, "kind": kind, "settings": settings, **asdict(run.origin)}
            ).encode()
            for name, data in {**files, JOB: job}.items():
                paths.write_atomically(run.folder / name, data)
        except OSError as error:
            with suppress(OSError):
                run.delete()
            raise ValueError(disk_message(error)) from None
        return run

    @classmethod
    def find(cls, run_id: str) -> "Run":
        if not ID.fullmatch(run_id):
            raise ValueError(f"{run_id[:40]!r} is not a run: a run's id is 24 hexadecimal digits")
        return cls.open(paths.runs() / run_id)

    @classmethod
    def open(cls, folder: Path) -> "Run":
        try:
            job = json.loads((folder / JOB).read_bytes())
            if job["version"] in (1, VERSION) and job["kind"] in _RESULTS:
                origin = Origin(int(job.get("number", 0)), str(job.get("link", "")), str(job.get("file", "")))
                settings = upgrade.run(job["kind"], job["settings"]) if job["version"] == 1 else job["settings"]
                return cls(folder, job["kind"], settings, origin)
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            raise ValueError(f"Run {folder.name[:6]} is not on this server: it was deleted or damaged") from None
        raise ValueError(f"Run {folder.name[:6]} was made by a newer g21dash: upgrade to open it")


def disk_message(error: OSError) -> str:
    return (
        f"The run cannot be stored: {error.strerror or 'the disk refused it'}. Finished runs are safe. "
        "Free some space, or have the server's owner set G21DASH_RUNS to a writable folder."
    )
