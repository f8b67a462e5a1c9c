"""A folder that knows which of its files are still as g21dash wrote them."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from g21dash import paths

FILE = "g21dash-checksums.json"
_KEY = "g21dash_sha256"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class OutputFolder:
    """Writes files, and lists their checksums in `FILE`.

    Parameters
    ----------
    path : Path
    overwrite : bool
        Whether to replace files that are someone else's, or that were edited.
    """

    def __init__(self, path: Path, overwrite: bool) -> None:
        self.path, self.overwrite = path, overwrite
        self._adopted: dict[str, str] = {}

    def _listed(self) -> dict[str, str]:
        with suppress(OSError, ValueError, LookupError, TypeError):
            return dict(json.loads((self.path / FILE).read_bytes())[_KEY])
        return {}

    def lists(self, name: str) -> bool:
        """Whether g21dash ever wrote a file of this name here."""
        return name in self._listed()

    def read(self, name: str) -> bytes | None:
        """A file's content, or None if there is no such file."""
        return (self.path / name).read_bytes() if (self.path / name).is_file() else None

    def adopt(self, files: Mapping[str, bytes]) -> None:
        """Count files as g21dash's own wherever they have exactly this content."""
        self._adopted |= {name: _digest(data) for name, data in files.items() if self.read(name) == data}

    def check(self, names: Iterable[str]) -> None:
        """Raise a ValueError if writing these files would replace one that may not be replaced."""
        listed = self._listed()

        def is_own(name: str) -> bool:
            if name == FILE:
                return bool(listed)
            data = self.read(name)
            return data is not None and _digest(data) in (listed.get(name), self._adopted.get(name))

        paths.check_replaceable([self.path / name for name in (*names, FILE) if not is_own(name)], self.overwrite)

    def write(self, files: Mapping[str, bytes]) -> None:
        """Check the files, then write all of them or none."""
        self.check(files)
        digests = self._adopted | self._listed() | {name: _digest(data) for name, data in files.items()}
        paths.write_together(self.path, {**files, FILE: json.dumps({_KEY: digests}, indent=1).encode()})
