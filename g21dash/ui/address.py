"""The page's address and the browser's memory of runs, which between them let a visitor come back."""

import time
from typing import Any

from g21dash.jobs.store import Run
from g21dash.ui import link
from g21dash.ui.batch import batch
from g21dash.ui.browser import Browser
from g21dash.ui.state import DEFAULTS, MAX_RUNS, SLIDERS, State

_DRAG_SECONDS = 0.5  # browsers refuse to change an address many times a second
_MOST_REMEMBERED = 500


class Address:
    """Keeps the address in step with the state, and has the browser remember each run that is started here.

    A run that came from the browser's memory stays out of the link unless it is chosen, since whoever has its id can
    delete it.
    """

    def __init__(self, state: State, browser: Browser) -> None:
        self._state, self._browser = state, browser
        self._seen = {*state.run, state.chain, ""}
        self._recalled: set[str] = set()
        self._published = 0.0
        self._publish()
        state.param.watch(self._follow, [*DEFAULTS, "dragging"])
        state.param.watch(self._remember, ["run", "chain"])
        browser.on_msg(lambda event: self._recall(event.data))

    def copy(self) -> None:
        """Put the link on the clipboard."""
        self._browser.call("copy", self._query())

    def _query(self) -> str:
        state = self._state
        private = self._recalled - {state.network, state.recover_with}
        runs = [run_id for run_id in state.run if run_id not in private]
        return f"?{link.encode(state, run=runs, chain='' if state.chain in private else state.chain)}"

    def _publish(self) -> None:
        self._published = time.monotonic()
        look = self._state.pick("tab", "theme", "projector", "source", "method")
        self._browser.param.update(look=look, link=self._query())

    def _follow(self, *events: Any) -> None:
        mid_drag = self._state.dragging and all(event.name in SLIDERS for event in events)
        if not mid_drag or time.monotonic() - self._published > _DRAG_SECONDS:
            self._publish()

    def _remember(self, *_: Any) -> None:
        if started := [run_id for run_id in (*self._state.run, self._state.chain) if run_id not in self._seen]:
            self._seen.update(started)
            self._browser.call("remember", started)

    def _recall(self, ids: list[Any]) -> None:
        """Add the remembered runs that the server still has, and have the browser forget the others."""
        state, kinds, gone = self._state, {}, []
        for run_id in map(str, ids[-_MOST_REMEMBERED:]):
            try:
                kinds[run_id] = Run.find(run_id).kind
            except ValueError:
                gone.append(run_id)
        own = [run_id for run_id, kind in kinds.items() if kind == "train"]
        chains = [run_id for run_id, kind in kinds.items() if kind == "chain"]
        absent = [run_id for run_id in own if run_id not in state.run]
        fitting = {*state.run, *absent[::-1][: MAX_RUNS - len(state.run)]}
        runs = [
            *(run_id for run_id in state.run if run_id not in own),
            *(run_id for run_id in own if run_id in fitting),
        ]
        self._recalled |= kinds.keys() - self._seen
        self._seen.update(kinds)
        with batch():
            state.assign(run=runs, chain=state.chain or next(reversed(chains), ""))
            self._browser.call("forget", gone)
