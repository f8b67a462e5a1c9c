"""Zoomed axes as they stand in the state and the link: "axis~low~high", such as "Explore.frequency~60~90"."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from g21dash import checks
from g21dash.parameters import Range
from g21dash.plots.spec import Plot
from g21dash.ui.settings.page import MAX_ZOOMS

_LARGEST = 1e100
_NARROWEST = 1e-12  # of the limits' size; ticks cannot be told apart in less


def axis_names(tab: str, plot: Plot, linked: bool) -> dict[str, str]:
    """{side: name} for a plot's axes. A name holds the title and the label, so no other quantity gets its zoom."""
    labels = {"x": plot.x_label, "y": plot.y_label, "right": plot.right_label}
    title = title_slug(plot)
    names = {side: f"{tab}.{title}.{side}-{slug(label)}" for side, label in labels.items() if label}
    return names | {"x": f"{tab}.frequency"} if linked else names


def title_slug(plot: Plot) -> str:
    return slug(plot.title.partition(" (")[0])  # a remark such as "(out of date)" comes and goes


@lru_cache(256)
def slug(text: str) -> str:
    """`text` as part of a link or of a file's name."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")


@lru_cache(256)
def parse(item: str) -> tuple[str, Range]:
    """An axis's name and its limits."""
    name, *ends = item.split("~")
    if len(ends) == 2 and len(name) <= 200:
        low, high = (checks.number("zoom", end, -_LARGEST, _LARGEST) for end in ends)
        if high - low > _NARROWEST * max(abs(low), abs(high), 1 / _LARGEST):
            return name, (low, high)
    raise ValueError(f"zoom = {item[:40]!r} is not allowed: give AXIS~LOW~HIGH, with LOW below HIGH")


def updated(items: Sequence[str], views: Mapping[str, Range | None]) -> list[str]:
    """`items` with each axis of `views` zoomed to its limits, or unzoomed for None. The newest are kept."""
    zooms = {item.partition("~")[0]: item for item in items}
    for name, limits in views.items():
        try:
            zooms[name] = _item(name, *limits) if limits else ""
        except ValueError:  # nothing can be drawn between such limits
            zooms[name] = ""
    return [item for item in zooms.values() if item][-MAX_ZOOMS:]


def _item(name: str, low: float, high: float) -> str:
    """With only the digits that a screen can show."""
    low, high = parse(f"{name}~{low}~{high}")[1]
    digits = 5 + max(0, round(math.log10(max(abs(low), abs(high)) / (high - low))))
    item = f"{name}~{low:.{digits}g}~{high:.{digits}g}"
    parse(item)
    return item
