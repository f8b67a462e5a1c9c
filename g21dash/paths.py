"""Where the bundled files and the user's runs live, and how files are written without losing any."""

import os
import tempfile
import uuid
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
_BUNDLED = PACKAGE / "_bundled" if (PACKAGE / "_bundled").is_dir() else PACKAGE.parent

ASSETS = _BUNDLED / "assets"
PRETRAINED = _BUNDLED / "pretrained"


def asset(name: str) -> str:
    return (ASSETS / name).read_text("utf-8")


def runs() -> Path:
    """The folder for runs started from the page."""
    return Path(os.environ.get("G21DASH_RUNS") or Path.home() / ".g21dash" / "runs").resolve()


def prepare_folder(folder: Path) -> None:
    """Make a folder for results, and find out before the work starts if it cannot be written to."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ValueError(f"Cannot write to {folder}: {error.strerror}") from None


def check_replaceable(files: Iterable[Path], overwrite: bool) -> None:
    """Refuse to write where something already is, unless it is a file and `overwrite` is set.

    Parameters
    ----------
    files : iterable of Path
        What is about to be written, less the files that the caller knows to be its own earlier output.
    overwrite : bool
    """
    taken = [path for path in files if os.path.lexists(path)]
    for path in taken:
        if path.exists() and not path.is_file():
            raise ValueError(f"Cannot write {path}: it is not a file")
    if taken and not overwrite:
        named = ", ".join(map(str, taken[:5])) + (f" and {len(taken) - 5} more" if len(taken) > 5 else "")
        raise ValueError(f"This would replace {named}: choose another --out, or allow it with --overwrite")


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(f".{uuid.uuid4().hex}.{suffix}")


def _discard(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def write_atomically(path: Path, data: bytes) -> None:
    """Write a file that is either whole or absent, whatever interrupts the writing."""
    partial = _beside(path, "partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        _discard(partial)


def write_together(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write all of the files or, if any step fails, leave the old ones as they were.

    Parameters
    ----------
    folder : Path
    files : mapping of name to content
        They appear in this order, once every one is on the disk.
    """
    check_replaceable((folder / name for name in files), overwrite=True)
    partials = {folder / name: _beside(folder / name, "partial") for name in files}
    old = {path: _beside(path, f"{path.name}.old") for path in partials if os.path.lexists(path)}
    with ExitStack() as undo:
        for partial, data in zip(partials.values(), files.values(), strict=True):
            undo.callback(_discard, partial)
            partial.write_bytes(data)
        for path, partial in partials.items():
            if path in old:
                path.replace(old[path])
                undo.callback(old[path].replace, path)
            else:
                undo.callback(_discard, path)
            partial.replace(path)
        undo.pop_all()
    for path in old.values():
        _discard(path)
