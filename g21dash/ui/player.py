"""A slider over the epochs of a run, with a button that plays them."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Any

import param

from g21dash import checks
from g21dash.paths import asset
from g21dash.ui.batch import batch
from g21dash.ui.controls import STYLE
from g21dash.ui.internals import JSComponent
from g21dash.ui.state import State

_STYLE = """
.player { width: 100%; display: flex; align-items: center; gap: .7em; }
.player button { flex: none; width: 5.2em; justify-content: center; color: var(--accent); font-weight: 600; }
.player input { flex: 1; min-width: 0; }
.player output { min-width: 7.5em; white-space: nowrap; font-weight: 600; font-variant-numeric: tabular-nums; }
"""
_IN_LINE = {"flex": "99 1 22em", "min-width": "0", "align-self": "center"}
_FLOATING = {"position": "fixed", "z-index": "31", "inset": "auto 1em .5em", "width": "calc(100% - 2em)"}


class Player(JSComponent):
    """Sets `State.epoch` where it comes to rest. On the way there it only calls `on_move`, which costs far less."""

    epochs = param.List(doc="The epoch of each frame.")
    total = param.Integer(doc="The epochs that there will be in the end.")
    frame = param.Integer()
    subject = param.String(doc="What is being played. A change stops the play.")
    introduces = param.Boolean(doc="Whether it plays once by itself, when it is first seen.")

    script = asset("player.js")

    def __init__(self, state: State, on_move: Callable[[], None]) -> None:
        super().__init__(margin=0, styles=_IN_LINE, stylesheets=[STYLE, _STYLE])
        self._state, self._on_move = state, on_move
        self._passing: int | None = None

    @property
    def epoch(self) -> int | None:
        """The epoch to draw, or None for the latest."""
        return self._state.epoch if self._passing is None else self._passing

    def show(self, subject: str, epochs: Sequence[int], total: int, introduces: bool) -> None:
        """Offer the frames at `epochs`, which ascend."""
        if subject != self.subject:
            self._passing = None
        self.styles = _FLOATING if self._state.plot.startswith("Train.") else _IN_LINE  # under an enlarged plot
        rest = self._state.epoch
        frame = max((len(epochs) if rest is None else bisect_right(epochs, rest)) - 1, 0)
        self.param.update(subject=subject, epochs=list(epochs), total=total, frame=frame, introduces=introduces)

    def receive(self, message: dict[str, Any]) -> None:
        reached = self.epochs[: checks.whole("frame", message["frame"], 0, 10_000) + 1]
        epoch = reached[-1] if len(reached) < len(self.epochs) else None
        with batch():
            if message["passing"]:
                self._passing = self.total if epoch is None else epoch
            else:
                self._passing, self._state.epoch = None, epoch
            self._on_move()
