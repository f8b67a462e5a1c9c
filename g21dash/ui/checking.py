"""The heavy work that an answer on the Recover tab waits for, and where it stands."""

from collections.abc import Callable, Sequence

from g21dash.jobs.pool import Request
from g21dash.jobs.tasks import Result
from g21dash.ui import markup
from g21dash.ui.answers import Shown
from g21dash.ui.controls import Field, button
from g21dash.ui.visit import Visit


class Checking:
    """Has the server's workers do the tasks of the current answer: a recovery's at once, a job's when asked.

    `on_results` gets the answer and the results of its tasks. `on_change` is called at any other news.
    """

    def __init__(
        self, visit: Visit, on_results: Callable[[Shown, Sequence[Result]], None], on_change: Callable[[], None]
    ) -> None:
        self._visit, self._on_results, self._on_change = visit, on_results, on_change
        self._shown: Shown | None = None
        self._request: Request | None = None
        self._stopped = ""
        self.failure = ""

    def follow(self, shown: Shown | None) -> None:
        """Drop the work for any other answer. None is for settings that have no answer yet."""
        if shown is self._shown:
            return
        if self._request and self._shown and self._shown.planned and self._request.outcome is None:
            self._stopped = f"{self._shown.planned.name} was stopped, because its settings changed."
        self._drop()
        self._shown, self.failure = shown, ""
        if shown and shown.tasks and not shown.planned:
            self._start()

    def _drop(self) -> None:
        if self._request:
            self._visit.drop(self._request)
        self._request = None

    def _start(self) -> None:
        if self._shown and not self._request:
            self._request, self.failure, self._stopped = Request(self._shown.tasks), "", ""
            self._visit.offload(self._request, self._advance)

    def _advance(self, request: Request) -> None:
        if request is not self._request or not self._shown:
            return
        outcome = request.outcome
        if isinstance(outcome, ValueError):
            self._request, self.failure = None, str(outcome)
        if isinstance(outcome, list):
            self._on_results(self._shown, outcome)
        else:
            self._on_change()

    def _press(self) -> None:
        if not self._shown:
            raise ValueError("The settings have changed: wait for their answer")
        self._start()
        self._on_change()

    def _cancel(self) -> None:
        self._drop()
        if self._shown and self._shown.planned:
            self._stopped = f"{self._shown.planned.name} was cancelled."
        self._on_change()

    def status(self) -> markup.Markup:
        """What replaces the answer's own verdict while a job runs, or after a failure; otherwise empty."""
        shown, request = self._shown, self._request
        if shown and self.failure:
            work = shown.planned.name if shown.planned else "Not trusted: the checks"
            return markup.message("bad", f"{work} did not finish.", self.failure)
        if not shown or not shown.planned:
            return markup.join()
        if not request:
            return markup.join(markup.message("warn", self._stopped), shown.verdict) if self._stopped else shown.verdict
        done, total = len(request.results), len(request.tasks)
        count = f"{done} of {total} fits." if total > 1 else "one fit."
        return markup.join(markup.message("plain", f"{shown.planned.doing}:", count), markup.progress(done, total))

    def fields(self) -> list[Field]:
        """The button that starts, stops or repeats the work, if one would help."""
        if self._shown and (job := self._shown.planned):
            return [button("Cancel", self._cancel) if self._request else button(job.button, self._press, primary=True)]
        return [button("Check again", self._press, primary=True)] if self.failure else []
