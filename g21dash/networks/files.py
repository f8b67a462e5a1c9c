"""The files that keep a network: a JSON record and its arrays, in a folder or a zip. Neither holds code."""

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from g21dash import upgrade
from g21dash.release import RELEASE
from g21dash.spectrum import MAX_UNPACKED, read_npz

FORMAT, VERSION = "g21dash-network", 2
RECORD, ARRAYS, KERAS = "network.json", "arrays.npz", "model.keras"
MAX_ARCHIVE_BYTES = 100_000_000

Files = dict[str, bytes]


def encode(record: Mapping[str, Any], arrays: Mapping[str, Any]) -> Files:
    """The record comes last: its presence marks a whole network."""
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    digest = hashlib.sha256(buffer.getvalue()).hexdigest()
    whole = {"format": FORMAT, "version": VERSION, "release": RELEASE, **record, "arrays_sha256": digest}
    return {ARRAYS: buffer.getvalue(), RECORD: json.dumps(whole).encode()}


def decode(files: Files) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    record = json.loads(files[RECORD])
    if record["format"] != FORMAT:
        raise ValueError("another program wrote it")
    if record["version"] not in (1, VERSION):
        raise ValueError(f"its format version is not 1 or {VERSION}, so upgrade g21dash")
    if hashlib.sha256(files[ARRAYS]).hexdigest() != record["arrays_sha256"]:
        raise ValueError(f"{ARRAYS} is cut short, or belongs to another network")
    arrays = read_npz(files[ARRAYS])
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("it holds values that are not finite")
    return upgrade.network(record, arrays) if record["version"] == 1 else (record, arrays)


def read(path: Path) -> Files:
    """From a folder, or a zip of one."""
    try:
        if path.is_file():
            with path.open("rb") as file:
                return unzip(file.read(MAX_ARCHIVE_BYTES + 1))
        return {name: (path / name).read_bytes() for name in (RECORD, ARRAYS)}
    except OSError as error:
        raise ValueError(f"No network in {path}: it needs {RECORD} and {ARRAYS} ({error.strerror})") from None


def zipped(files: Files) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def unzip(data: bytes) -> Files:
    """From a download, also one that was unpacked and zipped again inside a folder."""
    if len(data) > MAX_ARCHIVE_BYTES:
        raise ValueError(f"The network file is too large: the limit is {MAX_ARCHIVE_BYTES // 10**6} MB")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = {Path(info.filename).name: info for info in archive.infolist()}
            wanted = {name: members[name] for name in (RECORD, ARRAYS)}
            if sum(info.file_size for info in wanted.values()) <= MAX_UNPACKED:
                return {name: archive.open(info).read(info.file_size) for name, info in wanted.items()}
    except Exception:  # zipfile has a dozen ways to fail on a damaged archive
        raise ValueError(f"This is not a whole g21dash network: give a zip with {RECORD} and {ARRAYS}") from None
    raise ValueError(f"The network is too large: the limit is {MAX_UNPACKED // 10**6} MB unpacked")
