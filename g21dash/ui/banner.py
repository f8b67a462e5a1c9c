"""What stands above every tab: a notice, and the current step of a lesson."""

from contextlib import suppress
from typing import Any

from g21dash.ui import lessons, link, markup
from g21dash.ui.controls import Controls, button
from g21dash.ui.layout import PADDED, Text, columns, stack
from g21dash.ui.state import DEFAULTS, MAX_PINS, State
from g21dash.ui.visit import Visit

_SCROLLING = """
.prose { max-height: var(--lesson-height); overflow-y: auto; }
.prose:has([open]) { max-height: calc(1.4 * var(--lesson-height)); }
"""


class Banner:
    def __init__(self, visit: Visit) -> None:
        self._visit, self._state = visit, visit.state
        self._message, self._dismiss = Text(), Controls(visit.state)
        self._words, self._buttons = Text(), Controls(visit.state, look="steps")
        self._notice = columns(self._message, self._dismiss, widths="1fr 5.5em")
        card = PADDED | {"border-color": "var(--accent)", "padding": ".4em .8em", "gap": ".3em .8em"}
        self._words.stylesheets = [*self._words.stylesheets, _SCROLLING]
        self._lesson = columns(self._words, self._buttons, widths="var(--lesson-columns, 1fr auto)", **card)
        self._dismiss.show([button("Dismiss", lambda: visit.param.update(notice=None))])
        self.view = stack(padding=".6em .7em 0")
        self._show()
        visit.param.watch(self._show, "notice")
        visit.state.param.watch(self._show, ["lesson", "step"])

    def open_lesson(self, name: str, step: int = 1) -> None:
        """Go to a step. The empty name closes the lesson, and brings back the page that it began from."""
        before = self._before()
        if not name:
            self._state.reset("before", **before)
            return
        try:
            settings = lessons.load(name).settings(step)
        except ValueError as error:
            self._visit.notice = ("bad", "The lesson did not open.", str(error))
            return
        self._state.reset(**settings, before=link.encode(State(**before)))

    def _before(self) -> dict[str, Any]:
        """The page to come back to, with any pins made in this step. For a lesson opened by its link, this one."""
        state = self._state
        before = state.pick(*lessons.REPLACED)
        if state.lesson and state.before:
            stored, own = DEFAULTS | link.decode_text(state.before, state.tables)[0], state.pin
            with suppress(ValueError):  # the lesson's file has changed
                given = lessons.load(state.lesson).settings(state.step)["pin"]
                own = [pin for pin in own if pin not in given]
            before = {name: stored[name] for name in before}
            before["pin"] = list(dict.fromkeys([*before["pin"], *own]))[:MAX_PINS]
        return before | {"lesson": "", "step": 1}

    def _show(self, *_: Any) -> None:
        notice, lesson = self._visit.notice, self._state.lesson
        if notice:
            self._message.show(markup.message(*notice))
        if lesson:
            self._show_step(lessons.load(lesson), self._state.step)
        rows = [row for row, wanted in ((self._notice, notice), (self._lesson, lesson)) if wanted]
        self.view.param.update(objects=rows, visible=bool(rows))

    def _show_step(self, lesson: lessons.Lesson, number: int) -> None:
        step, last = lesson.steps[number - 1], len(lesson.steps)
        self._words.show(
            markup.tag("h3", f"{lesson.title}, {number} of {last}: {step.title}"),
            markup.paragraph(step.look, " ", markup.tag("b", step.question)),
            markup.folded("Answer", markup.paragraph(step.answer)),
        )
        buttons = [
            button("Back", lambda: self.open_lesson(lesson.name, number - 1), disabled=number == 1, repeats=True),
            button(
                "Next",
                lambda: self.open_lesson(lesson.name, number + 1),
                disabled=number == last,
                primary=True,
                repeats=True,
            ),
            button("Close", lambda: self.open_lesson("")),
        ]
        self._buttons.show(buttons)
