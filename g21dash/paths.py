"""Where the bundled files and the user's runs live."""

import os
import tempfile
import uuid
from contextlib import suppress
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


def write_atomically(path: Path, data: bytes) -> None:
    """Write a file that is either whole or absent, whatever interrupts the writing."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()
