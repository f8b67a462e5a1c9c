"""HTML from text. Every plain string is escaped, so whatever a user typed or uploaded stays text."""

import html
from collections.abc import Iterable, Sequence
from typing import Any


class Markup(str):
    """A string that is already safe HTML."""


def join(*parts: Any) -> Markup:
    return Markup("".join(part if isinstance(part, Markup) else html.escape(str(part)) for part in parts))


def tag(name: str, *parts: Any, css: str = "") -> Markup:
    return Markup(f'<{name} class="{css}">{join(*parts)}</{name}>')


def paragraph(*parts: Any, css: str = "") -> Markup:
    return tag("p", *parts, css=css)


def message(tone: str, heading: str, text: str = "") -> Markup:
    """A coloured box. `tone` is "good", "warn", "bad" or "plain"."""
    return tag("div", tag("b", heading), " ", text, css=f"message {tone}")


def folded(summary: str, *parts: Any) -> Markup:
    """Content that opens on a click."""
    return tag("details", tag("summary", summary), *parts)


def bullets(items: Iterable[Any]) -> Markup:
    return tag("ul", *(tag("li", item) for item in items))


def table(header: Sequence[Any], rows: Iterable[Sequence[Any]], css: str = "") -> Markup:
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("div", tag("table", tag("tr", *(tag("th", cell) for cell in header)), *body, css=css), css="scroll")


def number(value: float | None, form: str = ".4g") -> str:
    return "–" if value is None else format(value, form).replace("-", "−")


def progress(done: float, total: float) -> Markup:
    """A bar, which shows only that something is going on until there is a first step to count."""
    return Markup(f'<progress value="{done:f}" max="{total:f}"></progress>' if done else "<progress></progress>")
