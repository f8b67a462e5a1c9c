"""What every tab has."""

from typing import Any

from g21dash.ui.layout import Grid, stack
from g21dash.ui.visit import Visit


class Tab:
    """Built when it is first opened. While it is open, `refresh` hears of every change of the state and the runs."""

    def __init__(self, visit: Visit) -> None:
        self.visit, self.state, self.runs = visit, visit.state, visit.runs
        self.view = stack(padding=".6em .7em", min_height="100%", box_sizing="border-box")
        self._keys: dict[str, Any] = {}

    @property
    def grids(self) -> list[Grid]:
        return [part for part in vars(self).values() if isinstance(part, Grid)]

    def follow(self) -> None:
        """Catch up with the state, and with the theme."""
        self.refresh()
        if self.changed("look", "theme", "projector"):
            for grid in self.grids:
                grid.show(grid.plots)

    def changed(self, part: str, *names: str, also: Any = None) -> bool:
        """Whether the settings `names`, or `also`, differ from when `part` last asked."""
        key = self.state.pick(*names), also
        old, self._keys[part] = self._keys.get(part), key
        return old != key

    def refresh(self) -> None:
        raise NotImplementedError
