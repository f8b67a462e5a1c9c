"""Kinds of setting that several tabs declare."""

from collections.abc import Iterable, Mapping

import param


def choice(label: str, options: Mapping[str, str], doc: str, default: str | None = None) -> param.Selector:
    """A choice among `options`, given as {value: what the page calls it}."""
    objects = {text: value for value, text in options.items()}
    return param.Selector(objects=objects, default=default or next(iter(options)), label=label, doc=doc)


def plain(values: Iterable[str]) -> dict[str, str]:
    """Options that the page calls by their values."""
    return {value: value for value in values}


def seed_field(label: str, doc: str, default: int | None = 0) -> param.Integer:
    """A seed for NumPy's generator."""
    return param.Integer(default, bounds=(0, 2**32 - 1), label=label, doc=doc)
