"""Our own files: a plain table, with a format version, the release and the settings as JSON."""

import io
import json
import re
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from g21dash import upgrade
from g21dash.checks import Array, at_most
from g21dash.release import RELEASE
from g21dash.spectrum.limits import MAX_SETTINGS

VERSION = 2
_VERSION_KEY = "g21dash_format"
RELEASE_KEY = "g21dash_release"
HEAD_LINES, HEAD_KEYS = 2, (_VERSION_KEY, RELEASE_KEY, "settings")  # what a CSV or .npz file has beside its table
_VERSION_LINE = re.compile(rf'{_VERSION_KEY}:\s*([^\s,;"]*)', re.IGNORECASE)
_JSON_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_UNSAFE = re.compile(r'\\"|(\\.)|[,;|=+@]|(?<!\w)-')

Stored = tuple[dict[str, Any], list[str]]  # settings, and notes on reading them


def to_json(settings: Any) -> str:
    """Settings as one line of ASCII."""

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        raise TypeError(f"{type(value).__name__} has no JSON form")

    if not isinstance(settings, dict):
        raise ValueError(f"settings must be a dict, not {type(settings).__name__}")
    try:
        text = json.dumps(settings, allow_nan=False, default=plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"settings cannot be stored as JSON: {error}") from None
    at_most(len(text), MAX_SETTINGS, "characters of settings")
    return text


def to_csv(columns: dict[str, Array], settings: dict[str, Any]) -> bytes:
    """A table whose numbers read back exactly, under two comment lines."""

    def escape(string: re.Match[str]) -> str:
        # Without separators, quotes and operators, no part of a user's text can be a cell that holds a formula.
        return '"' + _UNSAFE.sub(lambda found: found[1] or f"\\u{ord(found[0][-1]):04x}", string[1]) + '"'

    head = [
        f"# {_VERSION_KEY}: {VERSION}, {RELEASE_KEY}: {RELEASE}",  # one line, as users' scripts skip exactly three
        f"# settings: {_JSON_STRING.sub(escape, to_json(settings))}",
    ]
    at_most(len(head[1]), MAX_SETTINGS, "characters of settings")
    rows = (",".join(map(repr, row)) for row in np.column_stack(list(columns.values())).tolist())
    return "\n".join([*head, ",".join(columns), *rows, ""]).encode("ascii")


def to_npz(columns: dict[str, Array], settings: dict[str, Any]) -> bytes:
    """One array for each column, with the version, release and settings as scalars."""
    stream = io.BytesIO()
    content: dict[str, Any] = {**columns, _VERSION_KEY: VERSION, RELEASE_KEY: RELEASE, "settings": to_json(settings)}
    np.savez(stream, **content)
    return stream.getvalue()


def from_comments(comments: list[str]) -> Stored:
    """The settings in a text file's comments, if it is an export."""
    version = next((found[1] for line in comments if (found := _VERSION_LINE.match(line))), None)
    if version is None:
        return {}, []
    text = next((line for line in comments if line.startswith("settings:")), "")
    return _stored(version, text.removeprefix("settings:")[: 2 * MAX_SETTINGS])


def from_arrays(arrays: dict[str, NDArray[Any]]) -> Stored:
    """The settings among the arrays of a .npz file, if it is an export."""
    if _VERSION_KEY not in arrays:
        return {}, []
    scalars = {key: str(array.item()) for key, array in arrays.items() if key in HEAD_KEYS and array.size == 1}
    return _stored(scalars.get(_VERSION_KEY, ""), scalars.get("settings", ""))


def _stored(version: str, text: str) -> Stored:
    if version not in ("1", str(VERSION)):
        if re.fullmatch(r"[1-9][0-9]{0,8}", version):
            raise ValueError(f"The file has format version {version}, newer than version {VERSION}: update g21dash")
        raise ValueError(f"The file is damaged: its format version is {version[:20]!r}")
    with suppress(ValueError, RecursionError):
        settings = json.loads(to_json(json.loads(text)))
        return upgrade.export(settings) if version == "1" else settings, []
    return {}, ["The settings stored in the file are missing or damaged, and were left out."]
