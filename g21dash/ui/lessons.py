"""Guided lessons, read from the text files in `assets/lessons`. `docs/teaching.md` gives their format."""

import re
from dataclasses import dataclass
from typing import Any

from g21dash import checks, paths
from g21dash.ui import link
from g21dash.ui.state import DEFAULTS

FOLDER = paths.ASSETS / "lessons"
_PERSONAL = ("theme", "projector", "run", "chain", "before")  # a step leaves these as they are
REPLACED = tuple(name for name in DEFAULTS if name not in _PERSONAL)
_LABELS = ("state", "look", "question", "answer")
_LABEL = re.compile(rf"^[ \t*-]*({'|'.join(_LABELS)})[ \t*]*:\**", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Step:
    title: str
    settings: dict[str, Any]
    look: str
    question: str
    answer: str


@dataclass(frozen=True)
class Lesson:
    name: str
    title: str
    steps: list[Step]

    def settings(self, number: int) -> dict[str, Any]:
        """The state that a step, counted from 1, puts the page in."""
        step = self.steps[checks.whole("step", number, 1, len(self.steps)) - 1]
        whole = DEFAULTS | step.settings | {"lesson": self.name, "step": number}
        return {name: whole[name] for name in REPLACED}


def _step(text: str) -> Step:
    title, *rest = _LABEL.split(text)
    labels = [label.lower() for label in rest[::2]]
    if sorted(labels) != sorted(_LABELS):
        raise ValueError(f"the step {title.strip()[:40]!r} needs one each of State:, Look:, Question: and Answer:")
    parts = {label: " ".join(words.split()) for label, words in zip(labels, rest[1::2], strict=True)}
    settings, problems = link.decode_text(parts.pop("state").strip("`<>").rpartition("?")[2])
    if problems:
        raise ValueError(f"in the step {title.strip()[:40]!r}, {problems[0]}")
    return Step(title.strip(), settings, **parts)


def parse(name: str, text: str) -> Lesson:
    head, *steps = re.split(r"^[ \t]*##", text, flags=re.MULTILINE)
    if not steps:
        raise ValueError("it has no step: start each with a line such as '## First step'")
    return Lesson(name, head.strip().partition("\n")[0].strip("# \r") or name, [_step(step) for step in steps])


def _files() -> dict[str, Any]:
    ordered = sorted(FOLDER.iterdir(), key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(6), path.name))
    return {path.stem: path for path in ordered if path.suffix.lower() in (".md", ".txt")}


def titles() -> dict[str, str]:
    """{name: title}. A file's name gives the title in the menu, so that a broken file can still be chosen."""
    return {name: re.sub(r"^(\d+) ", r"\1. ", re.sub("[-_]", " ", name)) for name in _files()}


def load(name: str) -> Lesson:
    files = _files()
    path = files[checks.choice("lesson", name, files)]
    try:
        return parse(name, path.read_text("utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"The lesson {path.name} cannot be read: {error}") from None
