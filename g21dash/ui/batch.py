"""Many changes to a page, sent as one message."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

import panel as pn

_unfrozen: ContextVar[ExitStack | None] = ContextVar("unfrozen", default=None)


@contextmanager
def batch() -> Iterator[None]:
    with pn.io.hold(), ExitStack() as stack:
        token = _unfrozen.set(stack)
        try:
            yield
        finally:
            _unfrozen.reset(token)


def restructuring() -> None:
    """Say that the current batch adds or removes Bokeh models.

    Bokeh walks through the whole page after each such change, unless it is frozen. Thawing costs one walk, so a batch
    that only changes data is better off without it.
    """
    if (stack := _unfrozen.get()) is not None and pn.state.curdoc:
        stack.enter_context(pn.state.curdoc.models.freeze())
        _unfrozen.set(None)
