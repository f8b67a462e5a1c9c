"""What stands above every tab: a notice, and the current step of a lesson."""

from typing import Any

from g21dash.ui import lessons, markup
from g21dash.ui.controls import Controls, button
from g21dash.ui.layout import PADDED, Text, columns, stack
from g21dash.ui.visit import Visit


class Banner:
    def __init__(self, visit: Visit) -> None:
        self._visit, self._state = visit, visit.state
        self._before: dict[str, Any] = {}
        self._message, self._dismiss = Text(), Controls(visit.state)
        self._words, self._buttons = Text(), Controls(visit.state)
        self._notice = columns(self._message, self._dismiss, widths="1fr 5.5em")
        card = PADDED | {"border-color": "var(--accent)"}
        self._lesson = columns(self._words, self._buttons, widths="1fr 15.5em", **card)
        self._dismiss.show([button("Dismiss", lambda: visit.param.update(notice=None))])
        self.view = stack(padding=".6em .7em 0")
        self._show()
        visit.param.watch(self._show, "notice")
        visit.state.param.watch(self._show, ["lesson", "step"])

    def open_lesson(self, name: str, step: int = 1) -> None:
        """Go to a step. The empty name closes the lesson, and brings back the page that it began from."""
        try:
            settings = lessons.load(name).settings(step) if name else self._before
        except ValueError as error:
            self._visit.notice = ("bad", "The lesson did not open.", str(error))
            return
        if not self._state.lesson:
            self._before = self._state.pick(*settings)
        self._state.reset("lesson", "step", **settings)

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
            button("Back", lambda: self.open_lesson(lesson.name, number - 1), disabled=number == 1),
            button("Next", lambda: self.open_lesson(lesson.name, number + 1), disabled=number == last, primary=True),
            button("Close", lambda: self.open_lesson("")),
        ]
        self._buttons.show(buttons)
