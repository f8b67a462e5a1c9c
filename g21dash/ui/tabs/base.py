"""What every tab has."""

from collections.abc import Callable
from functools import partial
from typing import Any

from g21dash.ui.internals import Row
from g21dash.ui.layout import Grid, stack
from g21dash.ui.visit import Visit


class Tab:
    """Built when it is first opened. While it is open, `refresh` runs at every change of the state and the runs."""

    def __init__(self, visit: Visit) -> None:
        self.visit, self.state, self.runs = visit, visit.state, visit.runs
        self.view = stack(padding=".6em .7em", min_height="100%", box_sizing="border-box")
        self._keys: dict[str, Any] = {}
        self._put_off: set[str] = set()
        self.pending: set[str] = set()  # the parts whose last answer belongs to older settings

    @property
    def grids(self) -> list[Grid]:
        return [part for part in vars(self).values() if isinstance(part, Grid)]

    def below_the_fold(self, *parts: Any) -> Row:
        """A column that gets its `parts` after those in view have been drawn."""
        column = stack()
        self.visit.shortly(partial(column.extend, parts))
        return column

    def follow(self) -> None:
        """Catch up with the state, and with the theme, the zoom, the enlarged plot and the end of a drag."""
        self.refresh()
        if self.changed("look", "theme", "projector", "zoom", "plot", "lesson", "step", "dragging"):
            for grid in self.grids:
                grid.redraw()

    def changed(self, part: str, *names: str, also: Any = None) -> bool:
        """Whether the settings `names`, or `also`, differ from when `part` last asked."""
        key = self.state.pick(*names), also
        old, self._keys[part] = self._keys.get(part), key
        return old != key

    def ask(
        self,
        part: str,
        *names: str,
        job: Callable[[], Callable[[], Any]],
        then: Callable[[Any], None],
        also: Any = None,
    ) -> None:
        """Keep slow work in step with the settings. `part` is in `pending` from a change until its answer.

        Parameters
        ----------
        names, also : what the answer depends on, as for `changed`.
        job : reads the state, and returns the work for another thread. It is not called during a drag.
        then : gets the result, or the ValueError, of the latest settings only.
        """
        if self.changed(part, *names, also=also):
            self.pending.add(part)
            self._put_off.add(part)
        if part in self._put_off and not self.state.dragging:
            self._put_off.remove(part)
            self.visit.background(part, job(), partial(self._answer, part, then))

    def _answer(self, part: str, then: Callable[[Any], None], result: Any) -> None:
        if part not in self._put_off:
            self.pending.discard(part)
            then(result)

    def refresh(self) -> None:
        raise NotImplementedError
