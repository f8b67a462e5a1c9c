"""How busy the server's visitors keep it, so that less urgent work can stand back."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

_CROWDED = 0.45  # of the time in our own handlers. Bokeh and the sockets take about half as much again.
_MEMORY_SECONDS = 1.0


class _Load:
    busy = 0.0  # seconds spent on controls, each fading with its age
    moved = 0.0  # when any visitor last used one
    dragged = 0.0  # and last did so in a drag, when more is about to follow


@contextmanager
def handling(dragging: bool = False) -> Iterator[None]:
    """Around the handling of a control's message."""
    started = time.monotonic()
    _Load.busy, _Load.moved = _Load.busy * math.exp((_Load.moved - started) / _MEMORY_SECONDS), started
    if dragging:
        _Load.dragged = started
    used = time.thread_time()
    try:
        yield
    finally:
        _Load.busy += min(time.thread_time() - used, 0.01)  # it takes many visitors, not one slow click


def is_crowded() -> bool:
    """Whether so many sliders are moving that replies would soon queue."""
    return _Load.busy * math.exp((_Load.moved - time.monotonic()) / _MEMORY_SECONDS) > _CROWDED * _MEMORY_SECONDS


def give_way(*_: object, **__: object) -> None:
    """Wait, for two seconds at most, until no slider has been dragged for 80 ms.

    Slow work calls this between its steps. It shares one interpreter with the sliders, which would otherwise get only
    half of it.
    """
    for _attempt in range(25):
        if (rest := _Load.dragged + 0.08 - time.monotonic()) <= 0:
            return
        time.sleep(rest)
