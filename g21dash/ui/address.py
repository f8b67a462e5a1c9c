"""The page's address and the browser's memory of runs, which between them let a visitor come back."""

import time
from typing import Any

from g21dash.jobs.store import Run
from g21dash.ui import link, load
from g21dash.ui.batch import batch
from g21dash.ui.browser import Browser
from g21dash.ui.state import DEFAULTS, MAX_RUNS, SLIDERS, State

_DRAG_SECONDS = 0.5  # browsers refuse to change an address many times a second
_MOST_REMEMBERED = 500


class Address:
    """Keeps the address in step with the state, and has the browser remember each run and chain that is started here.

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
        private = self._recalled - {state.network, state.recover_with, state.chain}
        return f"?{link.encode(state, run=[run_id for run_id in state.run if run_id not in private])}"

    def _publish(self) -> None:
        self._published = time.monotonic()
        look = self._state.pick("tab", "theme", "projector", "source", "method")
        self._browser.show(look, self._query())

    def _follow(self, *events: Any) -> None:
        mid_drag = self._state.dragging and all(event.name in SLIDERS or event.name == "view_mhz" for event in events)
        if not mid_drag or (time.monotonic() - self._published > _DRAG_SECONDS and not load.is_crowded()):
            self._publish()

    def _remember(self, *_: Any) -> None:
        if started := [run_id for run_id in (*self._state.run, self._state.chain) if run_id not in self._seen]:
            self._seen.update(started)
            self._browser.call("remember", started)

    def _recall(self, ids: list[Any]) -> None:
        """Add the remembered runs that the server still has, and have the browser forget the others."""
        linked, own, gone = self._state.run, [], []
        for run_id in dict.fromkeys(map(str, ids[-_MOST_REMEMBERED:])):
            try:
                own.append(Run.find(run_id).id)
            except ValueError:
                gone.append(run_id)
        newest = [run_id for run_id in reversed(own) if run_id not in linked][: MAX_RUNS - len(linked)]
        self._recalled.update(newest)
        self._seen.update(own)
        others = [run_id for run_id in linked if run_id not in own]
        with batch():
            self._state.run = [*others, *(run_id for run_id in own if run_id in linked or run_id in newest)]
            self._browser.call("forget", gone)
