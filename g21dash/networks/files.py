"""The files that keep a network: a JSON record and its arrays, in a folder or a zip. Neither holds code."""

import hashlib
import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from g21dash import upgrade
from g21dash.npz import MAX_UNPACKED, read_npz, unzipped
from g21dash.release import RELEASE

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


def unzip(data: bytes) -> Files:
    """From a download, also one that was unpacked and zipped again inside a folder."""
    if len(data) > MAX_ARCHIVE_BYTES:
        raise ValueError(f"The network file is too large: the limit is {MAX_ARCHIVE_BYTES // 10**6} MB")
    members = {Path(name).name: content for name, content in unzipped(data, "network", MAX_UNPACKED, (RECORD, ARRAYS))}
    if len(members) < 2:
        raise ValueError(f"This is not a whole g21dash network: give a zip with {RECORD} and {ARRAYS}")
    return members
