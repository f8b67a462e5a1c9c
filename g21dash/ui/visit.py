"""One visitor: their state, their browser, their runs, and a way to work without holding up anyone else."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import panel as pn
import param
from panel.io.state import set_curdoc

from g21dash.jobs import pool, tasks
from g21dash.ui.batch import batch, restructuring
from g21dash.ui.browser import Browser
from g21dash.ui.runs import Runs
from g21dash.ui.state import State

# Work that takes a second has a thread of its own, so that a class doing it holds up nobody's upload or fit.
_THREADS = {False: ThreadPoolExecutor(2, "g21dash"), True: ThreadPoolExecutor(1, "g21dash-slow")}
_DRAWING_MS = 600


class Visit(param.Parameterized):
    notice = param.Parameter(None, doc="(tone, heading, text) of the message at the top of the page.")

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state, self.browser, self.runs = state, Browser(), Runs(state)
        self._document = pn.state.curdoc if pn.state.curdoc and pn.state.curdoc.session_context else None
        self._next: dict[str, tuple[Callable[[], Any], Callable[[Any], None], bool] | None] = {}
        self._held: list[Callable[[], None]] = []
        self._requests: set[pool.Request] = set()
        if self._document:
            self._document.on_session_destroyed(partial(_drop_all, self._requests))
        state.param.watch(self._release, "dragging", precedence=2)  # after the tab has asked its new questions

    def background(self, key: str, work: Callable[[], Any], then: Callable[[Any], None], slow: bool = False) -> None:
        """Run `work` on a thread, and give its result, or its ValueError, to `then` on the page.

        Each `key` has one job at a time. A newer one replaces any that waits, and discards the running one's result.
        A result that arrives during a drag waits for its end, when the tab has had its chance to ask anew.
        """
        if not self._document:  # a notebook or a test, with nobody else to hold up
            then(_attempt(work))
        elif key in self._next:
            self._next[key] = work, then, slow
        else:
            self._next[key] = None
            self.state.working = True
            _THREADS[slow].submit(self._work, key, work, then)

    def _work(self, key: str, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        self._on_page(partial(self._deliver, key, then, _attempt(work)))

    def _on_page(self, action: Callable[[], None]) -> None:
        """From any thread, have `action` run on the page, if it is still open."""
        if (document := self._document) and (session := document.session_context):
            # Only the event loop may touch a document: Bokeh 3.9 keeps the current one in a global that threads share.
            loop = session.server_context.application_context.io_loop
            # Panel drops changes made between sending the page and its being drawn, so wait for that.
            loop.add_callback(document.add_next_tick_callback, partial(self._when_loaded, action))

    def _when_loaded(self, action: Callable[[], None]) -> None:
        with set_curdoc(self._document):
            pn.state.onload(action)

    def _deliver(self, key: str, then: Callable[[Any], None], result: Any) -> None:
        if self.state.dragging:
            self._held.append(partial(self._deliver, key, then, result))
        elif newer := self._next.pop(key):
            self.background(key, *newer)
        else:
            with set_curdoc(self._document), batch():
                try:
                    then(result)
                finally:
                    self.state.working = bool(self._next)

    def _release(self, *_: Any) -> None:
        held, self._held = self._held, []
        for deliver in held:
            deliver()

    def shortly(self, action: Callable[[], None]) -> None:
        """Do `action` once the browser has had time to draw what is on its way. For a new page, do it now."""

        def act() -> None:
            with set_curdoc(self._document), batch():
                restructuring()
                action()

        if self._document and pn.state.loaded:
            self._document.add_timeout_callback(act, _DRAWING_MS)
        else:
            action()

    def warm_up(self) -> None:
        """Have a worker ready for `offload`."""
        if self._document:
            pool.shared().warm()

    def offload(self, request: pool.Request, then: Callable[[pool.Request], None]) -> None:
        """Have the server's workers do a request's tasks. `then` gets it on the page, as it advances and at its end."""
        if self._document:
            request.on_change = partial(self._on_page, partial(self._report, request, then))
            self._requests.add(request)
            pool.shared().submit(request)
            return
        results = _attempt(lambda: dict(enumerate(map(tasks.perform, request.tasks))))
        request.results, request.failure = ({}, str(results)) if isinstance(results, ValueError) else (results, "")
        then(request)

    def _report(self, request: pool.Request, then: Callable[[pool.Request], None]) -> None:
        if request in self._requests:
            if request.outcome is not None:
                self._requests.remove(request)
            with set_curdoc(self._document), batch():
                then(request)

    def drop(self, request: pool.Request) -> None:
        """Stop the work of `offload`, and hear no more of it."""
        if request in self._requests:
            self._requests.remove(request)
            pool.shared().drop(request)

    def download(self, name: str, make: Callable[[], bytes]) -> None:
        def send(result: bytes | ValueError) -> None:
            if isinstance(result, ValueError):
                self.notice = ("bad", f"{name} was not saved.", str(result))
            else:
                self.browser.download(name, result)

        self.background(f"download {name}", make, send)


def _drop_all(requests: set[pool.Request], _session: Any) -> None:
    while requests:
        pool.shared().drop(requests.pop())


def _attempt(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except ValueError as error:
        return error
    except Exception as error:  # the page must not wait for ever on a fault of ours
        logging.getLogger(__name__).exception("Background work failed")
        return ValueError(f"This failed unexpectedly ({type(error).__name__}); the server's log has the details.")
