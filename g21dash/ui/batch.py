"""Many changes to a page, sent as one message."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

import panel as pn

_unfrozen: ContextVar[ExitStack | None] = ContextVar("unfrozen", default=None)
_moved = [0.0]  # when any visitor last used a control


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


def note_move() -> None:
    _moved[0] = time.monotonic()


def give_way(*_: object, **__: object) -> None:
    """Wait, for two seconds at most, until no control has moved for 80 ms. Slow work calls this between its steps.

    It shares one interpreter with the sliders, which would otherwise get only half of it.
    """
    for _attempt in range(25):
        if (rest := _moved[0] + 0.08 - time.monotonic()) <= 0:
            return
        time.sleep(rest)
